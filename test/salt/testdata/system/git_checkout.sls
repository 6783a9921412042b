seed:
  cmd.run:
    - creates: /tmp/checkout
    - name: |
        git init -qb main /tmp/checkout; cd /tmp/checkout
        echo 1 >f; git add f; git -c user.name=a -c user.email=a@example.com commit -qm 1; git branch side; echo edited >f
switch: {module.run: [git.checkout: [/tmp/checkout, rev: side]]}
force: {module.run: [git.checkout: [/tmp/checkout, rev: main, force: true]]}
create: {module.run: [git.checkout: [/tmp/checkout, opts: -B mine, git_opts: -c core.abbrev=9]]}
look: {cmd.run: [name: git status -sb, cwd: /tmp/checkout]}
