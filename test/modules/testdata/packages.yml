# What Drover does with real dnf where Ansible does otherwise, or has no part.
packages: [dnf, rpm, createrepo-c]
library: rpm.sh
setup: |
  for name in old filed salted; do pack $name 5; pack $name 7; done
  for name in one two unwanted; do pack $name 1; done
  build /var/repo; createrepo_c -q /var/repo
  have old-5 filed-5 salted-5 unwanted-1
  # Holds rpm's lock until dnf has been refused it once.
  cat >/usr/local/bin/hold <<'END'
  import fcntl, os, time
  lock, log = open("/var/lib/rpm/.rpm.lock", "w"), open("/var/log/dnf.log", "a+")
  fcntl.lockf(lock, fcntl.LOCK_EX)
  open("/run/held", "w")
  for _ in range(1200):
      if "Could not run transaction" in log.read():
          break
      time.sleep(0.05)
  END
cases:
  - {name: hold the lock, expect: changed, shell: &hold "rm -f /run/held; setsid python3 /usr/local/bin/hold >/dev/null 2>&1 & until [ -e /run/held ]; do sleep 0.05; done"}
  - {name: no time to wait, expect: changed, dnf: {name: one, lock_timeout: 0}, register: result1, failed_when: "'lock_timeout' not in result1.msg", changed_when: true}
  - {name: hold it again, expect: changed, shell: *hold}
  - {name: waiting for the lock, dnf: {name: one}}
  - {name: only updates from files, dnf: {name: [/var/repo/filed-7.noarch.rpm, /var/repo/two-1.noarch.rpm], update_only: true, disable_gpg_check: true}}
  - {name: skipping hides no other failure, expect: failed, dnf: {name: [typo, /var/repo/two-1.noarch.rpm], skip_broken: true}}
  - {name: removal by file, dnf: {name: /var/repo/unwanted-1.noarch.rpm, state: absent}}
