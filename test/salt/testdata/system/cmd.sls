plain: {cmd.run: [name: 'echo out; echo err >&2']}
fails: {cmd.run: [name: exit 3, ignore_retcode: true]}
codes: {cmd.run: [name: exit 3, success_retcodes: [3]]}
code: {cmd.run: [name: exit 3, success_retcodes: 3]}
stdout: {cmd.run: [name: echo it is fine; exit 3, success_stdout: [is fine]]}
stderr: {cmd.run: [name: echo fine >&2; exit 3, success_stderr: fine]}
hidden: {cmd.run: [name: echo secret, hide_output: true]}
setting: {cmd.run: [name: 'pwd; umask; echo $A; id -un; cat', cwd: /tmp, umask: 077, env: [A: 1], runas: deploy, stdin: given]}
no-folder: {cmd.run: [name: pwd, cwd: /nowhere]}
no-user: {cmd.run: [name: pwd, runas: nobody-here]}
bad-env: {cmd.run: [name: pwd, env: A=1]}
background: {cmd.run: [name: 'true', bg: true]}
late: {cmd.run: [name: sleep 5, timeout: 0.1, ignore_timeout: true]}
templated: {cmd.run: [name: {% raw %}'echo {{ 1 + 1 }}'{% endraw %}, template: jinja]}
terminal: {cmd.run: [name: echo a, use_vt: false, output_loglevel: quiet, user: ops]}
pairs: {cmd.run: [name: 'echo work; echo; echo "changed=yes comment=''it is done'' more=1"', stateful: true]}
pair: {cmd.run: [name: echo a; echo changed=yes, stateful: true]}
same: {cmd.run: [name: echo changed=no, stateful: true]}
silent: {cmd.run: [name: echo why >&2, stateful: true]}
json: {cmd.run: [name: 'echo ''{"changed": true, "comment": "c", "n": [1]}''', stateful: true]}
prose: {cmd.run: [name: echo not pairs, stateful: true]}
tested: {cmd.run: [name: echo changed=yes comment=real, stateful: [test_name: echo changed=yes comment=dry]]}
idle: {cmd.wait: [name: echo idle, watch: [same]]}
woken: {cmd.watch: [name: echo woken, watch: [plain]]}
script: {cmd.script: [name: script a 'b c', source: salt://files/script.sh, template: jinja, defaults: {x: 1, z: 2}, context: {x: 3}]}
script-args: {cmd.script: [source: salt://files/script.sh, args: '$HOME "two words"', cwd: /tmp, runas: deploy]}
no-script: {cmd.script: [source: salt://files/none.sh]}
woken-script: {cmd.wait_script: [source: salt://files/script.sh, watch: [plain]]}
