# Real apt and dpkg, on a repository of tiny packages inside the host.
setup: |
  set -e
  mkdir -p /var/repo /var/debs /srv && cd /var/repo
  build() { # FOLDER NAME VERSION [FIELD]...
    mkdir -p /tmp/p/DEBIAN
    printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: Lab <lab@example.org>\nSection: misc\nDescription: a test\n' "$2" "$3" >/tmp/p/DEBIAN/control
    file=$1/$2_$3.deb; shift 3
    for field; do echo "$field"; done >>/tmp/p/DEBIAN/control
    dpkg-deb -Znone -b /tmp/p "$file" >/dev/null
    [ "${file%/*}" != . ] || { cat /tmp/p/DEBIAN/control; printf 'Filename: %s\nSize: %s\nSHA256: %s\n\n' "$file" "$(stat -c %s "$file")" "$(sha256sum <"$file" | cut -c-64)"; } >>Packages
    rm -r /tmp/p
  }
  for name in pinned globbed floor newest kept held lowered wild above; do build . $name 1.0; build . $name 1.5; build . $name 2.0; done
  for name in one two extra lib gone orphan wanted absent set-a set-b needed enemy former; do build . $name 1.0; done
  build . app 1.0 'Depends: lib' 'Recommends: extra'
  build . provider 1.0 'Provides: virtual'
  build /var/debs local 1.0 'Depends: needed | other'
  build /var/debs rival 1.0 'Conflicts: enemy'
  build /var/debs heir 1.0 'Conflicts: former' 'Replaces: former (<< 2)'
  build /var/debs lowered 0.5
  mkdir -p /tmp/p/DEBIAN /tmp/p/etc; echo x >/tmp/p/etc/configured; echo /etc/configured >/tmp/p/DEBIAN/conffiles
  build . configured 1.0
  mkdir -p /tmp/p/DEBIAN; printf '#!/bin/sh\n/usr/sbin/policy-rc.d; echo $? >/srv/policy\n' >/tmp/p/DEBIAN/postinst; chmod 755 /tmp/p/DEBIAN/postinst
  build . daemon 1.0
  echo 'deb [trusted=yes] file:/var/repo ./' >/etc/apt/sources.list
  echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/fast
  apt-get -qq update
  apt-get -qq install newest=1.0 kept=1.0 held=1.0 wild=1.0 above=1.5 enemy former lowered gone orphan wanted configured >/dev/null
  apt-mark auto orphan wanted; dpkg -r configured
watch: [/srv]
observe: |
  ls /usr/sbin/policy* /etc/configured 2>/dev/null || true
  dpkg-query -W -f '${db:Status-Abbrev} ${Package} ${Version}\n'; apt-mark showauto; grep -A4 '^Name: demo/' /var/cache/debconf/config.dat /var/cache/debconf/passwords.dat || true
cases:
  # apt's output tells of times and of the packages that happen to be there.
  - {name: a list, volatile: &apt [cache_update_time, stdout, stdout_lines], apt: {name: [one, two, bash]}}
  - {name: a fresh cache, expect: ok, volatile: *apt, apt: {update_cache: true, cache_valid_time: 3600}}
  - {name: no recommendations, volatile: *apt, package: {name: app, state: present, install_recommends: false}}
  - {name: versions, volatile: *apt, apt: {name: [pinned=1.5, globbed=1.*, floor>=1.2]}}
  - {name: the newest version that matches, volatile: *apt, apt: {name: wild=1.*}}
  - {name: a floor that is met, expect: ok, volatile: *apt, apt: {name: above>=1.5}}
  - {name: a pattern, volatile: *apt, apt: {pkg: set-*}}
  - {name: a virtual package, volatile: *apt, apt: {name: virtual}}
  - {name: latest, volatile: *apt, apt: {name: newest, state: latest}}
  - {name: an old version stays, expect: ok, volatile: *apt, apt: {name: kept}}
  - {name: only an upgrade, expect: ok, volatile: *apt, apt: {name: absent, only_upgrade: true, state: latest}}
  - {name: an older file, expect: failed, volatile: *apt, apt: {deb: /var/debs/lowered_0.5.deb}}
  - {name: a downgrade, volatile: *apt, apt: {name: lowered=1.0, allow_downgrade: true}}
  - {name: a dependency becomes wanted, expect: ok, volatile: *apt, apt: {name: wanted}}
  # Ansible takes two steps, apt's and dpkg's, so its account of them differs.
  - {name: a file, volatile: [stdout, stdout_lines, diff], apt: {deb: /var/debs/local_1.0.deb}}
  - {name: a file that conflicts, expect: failed, apt: {deb: /var/debs/rival_1.0.deb}}
  - {name: a file that replaces, volatile: [stdout, stdout_lines, stderr, stderr_lines, diff], apt: {deb: /var/debs/heir_1.0.deb}}
  - {name: a policy, volatile: *apt, apt: {name: daemon, policy_rc_d: 101}}
  - {name: removal, volatile: *apt, apt: {name: [gone, unheard-of], state: absent}}
  - {name: only configuration is left, expect: ok, volatile: *apt, apt: {name: configured, state: absent}}
  - {name: a purge, volatile: *apt, apt: {name: configured, state: absent, purge: true}}
  - {name: autoremove, volatile: *apt, apt: {autoremove: true}}
  - {name: an empty list, expect: ok, volatile: *apt, apt: {name: []}}
  - {name: an unknown package, expect: failed, apt: {name: [one, unheard-of]}}
  - {name: an unknown version, expect: failed, volatile: *apt, apt: {name: one=9}}
  - {name: a hold, dpkg_selections: {name: held, selection: hold}}
  - {name: a hold on nothing, expect: failed, dpkg_selections: {name: unheard-of, selection: hold}}
  - {name: an upgrade with a list, expect: failed, apt: {name: one, upgrade: dist}}
  - {name: an answer, debconf: {name: demo, question: demo/colour, vtype: string, value: dark red}}
  - {name: a boolean, debconf: {name: demo, question: demo/sure, vtype: boolean, value: true, unseen: true}}
  - {name: several answers, debconf: {name: demo, question: demo/many, vtype: multiselect, value: "b, a"}}
  - {name: the answers, expect: ok, debconf: {name: demo}}
