# What a new owner or group does to setuid and setgid.
setup: |
  cd /srv; mkdir tree; echo run >/tmp/run; chmod 6755 /tmp/run
  for name in owner group symbolic copied same kept templated remote tree/a; do echo old >$name; chmod 6755 $name; done
  echo old >lock; chmod 2644 lock; chmod 2755 tree
cases:
  - {name: file with an owner, file: {path: /srv/owner, owner: ops}}
  - {name: file with a group, file: {path: /srv/group, group: adm}}
  - {name: setgid without execute, file: {path: /srv/lock, owner: ops}}
  # Ansible's diff gives the mode that chown left, and Drover's the one that the task found.
  - {name: file with an owner and a symbolic mode, own_check: true, volatile: [before], file: {path: /srv/symbolic, owner: ops, mode: o-x}}
  - {name: a tree with an owner, file: {path: /srv/tree, owner: ops, recurse: true}}
  - {name: new content and owner, copy: {dest: /srv/copied, content: "new\n", owner: ops}}
  - {name: the same content and a new group, copy: {dest: /srv/same, content: "old\n", group: adm}}
  - {name: new content alone, copy: {dest: /srv/kept, content: "new\n"}}
  - {name: a setuid source and an owner, copy: {src: /tmp/run, dest: /srv/remote, remote_src: true, owner: ops, mode: preserve}}
  - {name: a template with an owner, template: {src: files/app.conf, dest: /srv/templated, owner: ops}}
