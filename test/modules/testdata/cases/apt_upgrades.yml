# Real apt: repairs, upgrades of everything, and a second architecture.
setup: |
  mkdir -p /var/repo /tmp/p/DEBIAN; cd /var/repo
  build() { # NAME VERSION ARCHITECTURE [FIELD]...
    file=$1_$2_$3.deb
    printf '%s\n' "Package: $1" "Version: $2" "Architecture: $3" 'Maintainer: Lab <lab@example.org>' 'Description: a test' ${4:+"$4"} >/tmp/p/DEBIAN/control
    dpkg-deb -Znone -b /tmp/p $file >/dev/null
    { cat /tmp/p/DEBIAN/control; printf 'Filename: %s\nSize: %s\nSHA256: %s\n\n' $file $(stat -c %s $file) $(sha256sum <$file | cut -c-64); } >>Packages
  }
  for name in grower pusher enemy added needed; do build $name 1 all; done
  build grower 2 all 'Depends: added'; build pusher 2 all 'Conflicts: enemy'; build torn 1 all 'Depends: needed'; build foreign 1 i386
  echo 'deb [trusted=yes] file:/var/repo ./' >/etc/apt/sources.list
  echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/fast
  dpkg --add-architecture i386; apt-get -qq update
  dpkg --force-depends -i grower_1* pusher_1* enemy* torn* >/dev/null
observe: dpkg-query -W -f '${db:Status-Abbrev} ${binary:Package} ${Version}\n'
cases:
  # apt's output tells of times, and a message of the command line. Until the repair, the other dry runs fail.
  - {name: a repair, expect: changed, volatile: &apt [cache_update_time, stdout, stdout_lines, stderr, stderr_lines, msg], apt: {name: needed, state: fixed}}
  - {name: another architecture, expect: changed, volatile: *apt, apt: {name: "foreign:i386"}}
  - {name: a safe upgrade, expect: changed, volatile: *apt, apt: {upgrade: safe}}
  - {name: no removals, expect: failed, volatile: *apt, apt: {upgrade: dist, fail_on_autoremove: true}}
  - {name: a full upgrade, expect: changed, volatile: *apt, apt: {upgrade: dist}}
