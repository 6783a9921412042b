setup: mkdir -p /srv/site/old; echo stale >/srv/site/old/file; echo 1 >/run/boot
cases:
  - {name: push, ansible.posix.synchronize: {src: tree/, dest: /srv/site, delete: true, rsync_opts: [--chown=ops:adm]}}
  - {name: one file, synchronize: {src: app.conf, dest: /srv/renamed}, delegate_to: localhost}
  - {name: within the host, synchronize: {src: /srv/site, dest: /srv/copy}, delegate_to: host1}
  - {name: pull, synchronize: {mode: pull, src: /srv/copy/site/, dest: fetched/host1/site}}
  - {name: no such command, expect: failed, reboot: {search_paths: /srv}}
  - {name: no restart, expect: failed, reboot: {reboot_command: /bin/true, reboot_timeout: 1}}
  - {name: a host that is there, expect: ok, wait_for_connection: {timeout: 10}}
  - {name: uri in the background, expect: ok, uri: {url: "file:///run/boot", return_content: true}, async: 20, poll: 1}
