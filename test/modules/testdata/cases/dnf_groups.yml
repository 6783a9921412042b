# Real dnf 4: groups, module streams and advisories.
packages: [dnf, rpm, createrepo-c]
facts: true
library: rpm.sh
setup: |
  for name in secure buggy plain member; do pack $name 5; pack $name 7; done
  for name in tool optional late had inner node; do pack $name 1; done
  pack secure 9; pack pg 10; pack pg 12
  build /var/repo
  group() { echo "<group><id>$1</id><name>The $1</name><packagelist><packagereq type='default'>$1</packagereq>${2:-}</packagelist></group>"; }
  { echo '<comps>'
    group tool "<packagereq type='optional'>optional</packagereq>"; group late "<packagereq type='default'>member</packagereq>"; group had; group inner
    echo '<environment><id>desk</id><name>Desk</name><grouplist><groupid>inner</groupid></grouplist><optionlist/></environment></comps>'
  } >/tmp/comps.xml
  stream() {
    printf '%s\n' --- 'document: modulemd' 'version: 2' "data: {name: $1, stream: '$2', version: 1, context: c, arch: noarch, summary: x, description: x," \
      "  license: {module: [x]}, profiles: {common: {rpms: [$1]}}, artifacts: {rpms: ['$1-0:$2-1.noarch']}}"
  }
  { stream pg 10; stream pg 12; stream node 1; } >/tmp/modules.yaml
  advisory() { echo "<update type='$1'><id>$2</id><pkglist><collection><package name='$2' version='7' release='1' arch='noarch'/></collection></pkglist></update>"; }
  echo "<updates>$(advisory security secure; advisory bugfix buggy)</updates>" >/tmp/updateinfo.xml
  createrepo_c -q -g /tmp/comps.xml /var/repo
  for file in modules.yaml updateinfo.xml; do modifyrepo_c /tmp/$file /var/repo/repodata; done
  have secure-5 buggy-5 plain-5 member-5
  dnf -qy install @had @pg:10/common
watch: [/etc/dnf/modules.d]
observe: rpm -qa
cases:
  - {name: a group and an environment, dnf: {name: ["@The tool", "@desk"]}}
  - {name: the latest of a new group, dnf: {name: "@late", state: latest}}
  - {name: a group goes, dnf: {name: "@had", state: absent}}
  - {name: an unknown group, expect: failed, volatile: [rc, failures], dnf: {name: "@typo"}} # Ansible gives those in some failures only
  - {name: a stream, dnf: {name: "@node:1/common"}}
  - {name: another stream is not there, expect: ok, dnf: {name: "@pg:12", state: absent}}
  - {name: a stream goes, dnf: {name: "@pg:10", state: absent}}
  - {name: no advisory, expect: ok, dnf: {name: plain, state: latest, security: true}}
  - {name: security, expect: changed, dnf: {name: "*", state: latest, security: true}}
  - {name: everything else, expect: changed, dnf: {name: "*", state: latest, exclude: pl*, update_cache: true}}
