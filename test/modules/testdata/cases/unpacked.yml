# The owners and modes that unarchive leaves.
setup: |
  mkdir -p /tmp/in/app/bin /tmp/in/app/conf /tmp/in/app/empty; cd /tmp/in
  echo run >app/bin/run; echo lock >app/bin/lock; echo conf >app/conf/c; ln -s bin/run app/link
  chmod 6755 app/bin/run; chmod 2644 app/bin/lock; chmod 750 app/conf; chown ops:adm app/conf app/empty; chmod 2755 app/bin
  find . -exec touch -hd '2020-02-02 02:02:02' {} +
  tar --sort=name -cf /tmp/app.tar app; tar -cf /tmp/bare.tar app/conf/c; tar -C app -cf /tmp/dot.tar ./conf/c
  python3 -c "
  import zipfile
  with zipfile.ZipFile('/tmp/app.zip', 'w') as z:
      for name in 'app', 'app/bin', 'app/bin/run', 'app/conf', 'app/conf/c': z.write(name)"
  cd /srv; mkdir group same symbolic option special stripped bare dot renamed setgid user-zip user-tar
  chgrp adm setgid; chown deploy:deploy user-*; chmod 2775 setgid user-tar
  for name in drifted regrouped user-zip; do unzip -qo /tmp/app.zip -d $name; done
  chown ops drifted/app/conf/c; chgrp adm regrouped/app/conf/c; chown -R deploy:deploy user-zip; chown ops user-zip/app/conf/c
  mkdir unowned; tar -C unowned --no-same-owner -xf /tmp/app.tar; chown deploy unowned/app/conf/c
  for name in private newer newer-owned newer-zip old; do
    mkdir -p $name/app/conf $name/app/bin $name/app/empty; echo mine >$name/app/conf/c; echo mine >$name/app/bin/mine
    chown -R deploy $name/app; chmod 700 $name/app $name/app/*; touch -d 2010-01-01 $name/app/bin
  done
cases:
  # extract_results and diff quote the output of tar and unzip, which Drover does not run.
  # A case that expects "changed" is one that Ansible unpacks again on every run.
  - {name: a new group drops setuid, expect: changed, own_check: true, volatile: &tools [extract_results, diff], unarchive: {src: /tmp/app.tar, dest: /srv/group, remote_src: true, group: deploy}}
  - {name: the same owner keeps setuid, expect: changed, own_check: true, volatile: *tools, unarchive: {src: /tmp/app.tar, dest: /srv/same, remote_src: true, owner: root}}
  - {name: the mode comes after the owner, expect: changed, own_check: true, volatile: *tools, unarchive: {src: /tmp/app.tar, dest: /srv/symbolic, remote_src: true, owner: deploy, mode: u+s}}
  - {name: an owner among the options, expect: changed, own_check: true, volatile: *tools, unarchive: {src: /tmp/app.tar, dest: /srv/option, remote_src: true, extra_opts: [--owner=deploy, --group=deploy, --mode=700]}}
  - {name: setuid in a zip file, expect: changed, own_check: true, volatile: *tools, unarchive: {src: /tmp/app.zip, dest: /srv/special, remote_src: true, extra_opts: [-K], owner: deploy}}

  - {name: a zip file restores an owner, expect: changed, own_check: true, volatile: *tools, unarchive: {src: /tmp/app.zip, dest: /srv/drifted, remote_src: true}}
  - {name: a zip file restores a group, expect: changed, own_check: true, volatile: *tools, unarchive: {src: /tmp/app.zip, dest: /srv/regrouped, remote_src: true}}
  - {name: a user takes a file back, expect: changed, own_check: true, volatile: *tools, become: false, unarchive: {src: /tmp/app.zip, dest: /srv/user-zip, remote_src: true}}
  - {name: no-same-owner restores an owner, expect: changed, own_check: true, volatile: *tools, unarchive: {src: /tmp/app.tar, dest: /srv/unowned, remote_src: true, extra_opts: [--no-same-owner]}}

  - {name: a zip file over private folders, expect: changed, own_check: true, volatile: *tools, unarchive: {src: /tmp/app.zip, dest: /srv/private, remote_src: true}}
  - {name: a zip file under setgid, expect: changed, own_check: true, volatile: *tools, unarchive: {src: /tmp/app.zip, dest: /srv/setgid, remote_src: true}}
  - {name: a user's tar file under setgid, expect: changed, own_check: true, volatile: *tools, become: false, unarchive: {src: /tmp/app.tar, dest: /srv/user-tar, remote_src: true}}

  - {name: keep_newer and folders, expect: changed, own_check: true, volatile: *tools, unarchive: {src: /tmp/app.tar, dest: /srv/newer, remote_src: true, keep_newer: true, list_files: true}}
  - {name: keep_newer with an owner, expect: changed, own_check: true, volatile: *tools, unarchive: {src: /tmp/app.tar, dest: /srv/newer-owned, remote_src: true, keep_newer: true, owner: ops, mode: g+w}}
  - {name: keep_newer and a zip file, expect: changed, own_check: true, volatile: *tools, unarchive: {src: /tmp/app.zip, dest: /srv/newer-zip, remote_src: true, keep_newer: true, group: adm, list_files: true}}
  - {name: old files with an owner, expect: changed, own_check: true, volatile: *tools, unarchive: {src: /tmp/app.tar, dest: /srv/old, remote_src: true, extra_opts: [--skip-old-files], owner: ops}}

  - {name: a stripped folder stands for dest, own_check: true, volatile: *tools, unarchive: {src: /tmp/app.tar, dest: /srv/stripped, remote_src: true, extra_opts: [--strip-components=1], owner: deploy, mode: "0750", list_files: true}}
  - {name: no entry stands for dest, own_check: true, volatile: *tools, unarchive: {src: /tmp/bare.tar, dest: /srv/bare, remote_src: true, extra_opts: [--strip-components=1], owner: deploy, mode: "0750", list_files: true}}
  - {name: a leading dot stands for dest, own_check: true, volatile: *tools, unarchive: {src: /tmp/dot.tar, dest: /srv/dot, remote_src: true, owner: deploy, mode: "0750", list_files: true}}
  - {name: a folder renamed to nothing, expect: changed, own_check: true, volatile: *tools, unarchive: {src: /tmp/app.tar, dest: /srv/renamed, remote_src: true, extra_opts: [--transform, "s,^app/*,,"], owner: deploy, mode: "0750", list_files: true}}
