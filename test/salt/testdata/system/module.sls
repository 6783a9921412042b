old: {module.run: [name: test.echo, text: hello, ignored: 1]}
old-name: {module.run: [name: user.primary_group, m_name: root]}
old-missing: {module.run: [name: user.primary_group]}
old-unknown: {module.run: [name: no.such]}
old-false: {module.run: [name: test.false]}
old-exit: {module.run: [name: cmd.run, cmd: exit 1, python_shell: true]}
old-retcode: {module.run: [name: cmd.run_all, cmd: 'false']}
old-rest: {module.run: [name: test.arg_clean, args: [1], kwargs: {a: {result: false}}]}
old-none: {module.run: [name: cmd.which, cmd: no-such-program]}
old-user: {module.run: [name: cmd.run, cmd: id -un, runas: deploy]}
new: {module.run: [test.echo: [text: hello], 'test.echo:again': [again], test.true: []]}
new-bare: {module.run: [test.true: null]}
new-false: {module.run: [test.false: [], test.true: []]}
new-retcode: {module.run: [cmd.run_all: ['false']]}
new-nested: {module.run: [test.arg_clean: [1, result: false]]}
new-unknown: {module.run: [no.such: []]}
new-missing: {module.run: [test.echo: []]}
new-user: {module.run: [cmd.run: [id -un], runas: deploy]}
idle: {module.wait: [name: test.true]}
woken: {module.wait: [name: test.echo, text: woken, watch: [old]]}
woken-new: {module.watch: [test.echo: [woken], watch: [old]]}
