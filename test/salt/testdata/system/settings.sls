limit: {sysctl.present: [name: kernel.msgmax, value: 9000]}
limit-again: {sysctl.present: [name: kernel.msgmni, value: '100', config: /etc/sysctl.conf]}
unset: {cmd.run: [name: echo 100 >/proc/sys/kernel/msgmnb; printf 'kernel.msgmnb=200\n' >/etc/sysctl.d/own.conf, creates: /etc/sysctl.d/own.conf]}
stale: {sysctl.present: [name: kernel.msgmnb, value: 200, config: /etc/sysctl.d/own.conf]}
unsaved: {sysctl.present: [name: kernel.msgmax, value: 9000, config: /etc/sysctl.d/new.conf]}
hosts: {cmd.run: [name: 'printf "# mine\n127.0.0.1\t\tlocalhost\n10.0.0.9  old keep # why\n10.0.0.8 gone\n10.0.0.7 a\n10.0.0.7 b\n" >/etc/hosts; touch /etc/seeded', creates: /etc/seeded]}
web: {host.present: [ip: [10.0.0.1, 'fd00::1']]}
web2: {host.present: [ip: 10.0.0.1]}
noted: {host.present: [ip: 10.0.0.5, comment: A note]}
old: {host.present: [ip: 10.0.0.2, clean: true]}
keep: {host.present: [ip: 10.0.0.3]}
bad-ip: {host.present: [ip: nonsense]}
gone: {host.absent: [ip: [10.0.0.8, 10.0.0.1]]}
10.0.0.7: {host.only: [hostnames: [c, a]]}
10.0.0.6: {host.only: [hostnames: d]}
aliases: {cmd.run: [name: 'printf "# mine\nroot:   ann\nold: x\n" >/etc/aliases; touch /etc/seeded2', creates: /etc/seeded2]}
root: {alias.present: [target: bob]}
team: {alias.present: [target: [a, b]]}
old-alias: {alias.absent: [name: old]}
look: {cmd.run: [name: 'cat /etc/hosts /etc/aliases /etc/sysctl.d/own.conf; grep msg /etc/sysctl.conf']}
ask: {module.run: [sysctl.get: [kernel.msgmax], hosts.get_ip: [web], hosts.get_alias: [10.0.0.1], hosts.has_pair: [10.0.0.1, web], hosts.list_hosts: [], aliases.get_target: [team], aliases.list_aliases: []]}
