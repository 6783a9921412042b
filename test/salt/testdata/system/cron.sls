seed: {cmd.run: [name: 'printf "# mine\nA=1\n1 2 * * * by-hand\n" | crontab -u ops -', unless: crontab -l -u ops]}
job: {cron.present: [name: echo  one > /dev/null, user: ops, minute: 5, hour: '*/2']}
named: {cron.present: [name: echo two, user: ops, identifier: TWO, comment: "Why\nand how", dayweek: 0]}
disabled: {cron.present: [name: echo off, user: ops, commented: true, identifier: seven]}
boot: {cron.present: [name: echo boot, user: ops, special: '@reboot', comment: At boot]}
hand: {cron.present: [name: by-hand, user: ops, minute: 1, hour: 2]}
path: {cron.env_present: [name: PATH, value: /bin, user: ops]}
empty: {cron.env_present: [name: MAILTO, value: '""', user: ops]}
look: {cmd.run: [name: crontab -l -u ops]}
list: {module.run: [cron.list_tab: [ops], cron.get_entry: [ops, identifier: TWO], cron.raw_cron: [deploy-none]]}
one: {cron.present: [name: echo a, user: deploy, identifier: ID, comment: kept, minute: 1]}
one-changed: {cron.present: [name: echo b, user: deploy, identifier: ID, minute: 2]}
look1: {cmd.run: [name: crontab -l -u deploy]}
one-special: {cron.present: [name: echo b, user: deploy, identifier: ID, special: '@daily']}
two: {cron.present: [name: echo c, user: deploy]}
two-id: {cron.present: [name: echo c, user: deploy, identifier: C]}
var: {cron.env_present: [name: V, value: a b, user: deploy]}
var-changed: {cron.env_present: [name: V, value: 3, user: deploy]}
look2: {cmd.run: [name: crontab -l -u deploy]}
var-gone: {cron.env_absent: [name: V, user: deploy]}
var-never: {cron.env_absent: [name: W, user: deploy]}
one-gone: {cron.absent: [name: other, user: deploy, identifier: ID, special: '@daily']}
two-gone: {cron.absent: [name: echo c, user: deploy]}
never: {cron.absent: [user: deploy]}
look3: {cmd.run: [name: crontab -l -u deploy]}
bad: {cron.present: [user: deploy, minute: 99]}
stranger: {cron.present: [user: nobody-here]}
whole: {cron.file: [name: salt://files/crontab, user: games, template: jinja, context: {x: 1}]}
look4: {cmd.run: [name: crontab -l -u games]}
