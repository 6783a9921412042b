# Settings of a host whose first process is not systemd, and of its running kernel.
packages: [locales]
setup: |
  echo '127.77.0.250 renamed' >>/etc/hosts # or sudo asks the DNS
  # The two quickest locales to compile.
  printf '# en_US ISO-8859-1\nde_DE ISO-8859-1\n' >/etc/locale.gen; locale-gen
  printf 'kernel.msgmnb = 20000\n' >/srv/sysctl.conf
watch: [/srv, /etc/hostname, /etc/timezone, /etc/localtime, /etc/locale.gen]
observe: date -d @0; locale -a; sysctl kernel.msgmax kernel.msgmnb kernel.msgmni
cases:
  - {name: a setting of the kernel, ansible.posix.sysctl: {name: kernel.msgmax, value: 9000, sysctl_file: /srv/sysctl.conf}}
  - {name: a setting without a reload, sysctl: {name: kernel.msgmni, value: 500, sysctl_set: true, reload: false, sysctl_file: /srv/other.conf}}
  - {name: a value that it refuses, expect: failed, volatile: [msg], sysctl: {name: kernel.msgmax, value: many, sysctl_set: true, sysctl_file: /srv/bad.conf}}
  # Ansible's dry run predicts no change, and its results have an empty diff.
  - {name: a locale, own_check: true, volatile: [diff], community.general.locale_gen: {name: en_US}}
  - {name: a locale goes, own_check: true, volatile: [diff], locale_gen: {name: de_DE, state: absent}}
  - {name: no such locale, expect: failed, volatile: [diff, mechanism, name, output, ubuntu_mode, vars], locale_gen: {name: xx_XX.UTF-8}}
  # Ansible tells of the commands that it ran.
  - {name: a time zone, volatile: [msg], community.general.timezone: {name: Europe/Oslo}}
  # Ansible leaves the running name, of which TestHostnameWithoutSystemd makes sure.
  - {name: a host name, expect: changed, volatile: [ansible_fqdn], hostname: {name: renamed, use: alpine}}
