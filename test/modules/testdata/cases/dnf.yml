# Real dnf 4 and rpm: the ways to name a package.
packages: [dnf, rpm, createrepo-c]
facts: true
library: rpm.sh
setup: |
  for name in set-a bare lowered newest kept only floor multi stale old; do pack $name 5; pack $name 7; done
  for name in one set-b new never lib weak gone rm-a rm-b owner orphan skipped enemy olden real real2; do pack $name 1; done
  pack app 1 'Requires: lib' 'Recommends: weak'; pack parent 1 'Requires: orphan'
  pack provider 1 'Provides: virtual = 3'; pack provider 2 'Provides: virtual = 4'; pack leaver 1 'Provides: unwanted'
  pack real-minimal 1 'Provides: real real2'
  pack java 21; pack java-1.8.0-openjdk 1; pack epoch 2:1; pack epoch 1:3; pack raised 2:1; pack raised 2:4
  pack arch.x86_64 1; pack arch.i686 1; pack broken 1 'Requires: nothing'; pack rival 1 'Conflicts: enemy'; pack modern 1 'Obsoletes: olden < 2'
  build /var/repo; createrepo_c -q /var/repo
  have set-a-5 bare-7 lowered-7 newest-5 kept-5 only-5 floor-5 multi-7 stale-5 old-5 gone-1 rm-a-1 rm-b-1 enemy-1 olden-1 \
    provider-1 leaver-1 real-minimal-1 java-21 epoch-1 raised-1 arch-1.x86_64
  dnf -qy install parent
observe: rpm -qa
cases:
  - name: names, versions, architectures and a path
    package: {name: [one, app, "floor >= 6", "raised-2:4", arch.i686, /opt/owner], state: present, install_weak_deps: false}
  - {name: a pattern that is installed in part, dnf: {name: set-*}}
  - {name: what is there stays, expect: ok, yum: {name: [kept, kept-5-1.noarch, arch, virtual, "virtual >= 2", /opt/kept]}}
  - {name: older versions, expect: ok, dnf: {name: [bare-5, multi-5, epoch-3]}}
  - {name: names that look like a version or are provided, dnf: {name: [java-1.8.0-openjdk, real]}}
  - {name: a downgrade, dnf: {name: [lowered-5, multi-5], allow_downgrade: true}}
  - {name: latest, dnf: {name: [new, newest, virtual, olden], state: latest}, expect: changed}
  - {name: only updates, dnf: {name: [never, only], update_only: true}}
  - {name: latest without repositories, expect: ok, dnf: {name: stale, state: latest, disablerepo: "*"}}
  - {name: unknown repositories, expect: changed, dnf: {name: stale, state: latest, disablerepo: unheard-of, enablerepo: unknown}}
  - {name: unknown packages, expect: failed, dnf: {name: [never, typo, bare-4, zz*]}}
  - {name: what is broken is skipped, expect: changed, dnf: {name: [skipped, typo, broken], skip_broken: true}}
  - {name: a conflict, expect: failed, dnf: {name: rival}}
  - {name: erasing, expect: changed, dnf: {name: rival, allowerasing: true}}
  - {name: removal, dnf: {name: [gone, rm-*, unwanted, "old < 6", parent], state: absent}}
  - {name: nothing to remove, expect: ok, dnf: {name: [kept-7, real2, zz*, /opt/nothing], state: absent}}
  - {name: autoremove, expect: changed, dnf: {autoremove: true}}
  - {name: a list, expect: ok, dnf: {list: kept}}
