# Real dnf 4 and rpm: files, URLs, signatures, keys and repositories.
packages: [dnf, rpm, createrepo-c]
facts: true
library: rpm.sh
setup: |
  for name in needed saved; do pack $name 1; done
  for name in newer lowered; do pack $name 5; pack $name 7; done
  build /var/repo; createrepo_c -q /var/repo
  pack signed 1 'Requires: needed'; pack unsigned 1; pack fetched 1; build /var/files
  have newer-7 lowered-7
  for name in signer former; do
    gpg -q --batch --passphrase '' --quick-generate-key $name rsa2048 2>/dev/null
    gpg --armor --export $name >/var/files/$name.asc
  done
  rpmsign -D '_gpg_name signer' -D '__gpg /usr/bin/gpg' --addsign /var/files/signed-1.noarch.rpm >/dev/null
  gpgconf --kill all
  rpm --import /var/files/former.asc
  cat >/var/files/known.asc <<END
  -----BEGIN PGP PUBLIC KEY BLOCK-----

  mDMEay4n4xYJKwYBBAHaRw8BAQdAZ9+yNSzZjCx0N02mGcL+1OFocTJhDw9jEia3
  XJ6F0NG0FFRlc3QgPHRAZXhhbXBsZS5vcmc+iJAEExYIADgWIQS7pxgq56JyO6xf
  0mckdu8aHvLvOwUCay4n4wIbAwULCQgHAgYVCgkICwIEFgIDAQIeAQIXgAAKCRAk
  du8aHvLvOyCWAP0YDyGvsGKvqXu7s1xLzd3Eb9ytqaFEhmKUJqCJ4JAU4wD9FnkX
  tEfuoYg6LMRgVaawGmvHtdmpZEO20o4SwsmVyAS4OARrLifjEgorBgEEAZdVAQUB
  AQdAkzOl95B0WdqZZ3D9bncxgDP3hDaZsl+XTS9Iknt3+BgDAQgHiHgEGBYIACAW
  IQS7pxgq56JyO6xf0mckdu8aHvLvOwUCay4n4wIbDAAKCRAkdu8aHvLvOwMnAQCT
  6pRHua1uVhM5Wgqy3haAMUeJFAdo80ECRrxYnzdpwwEA85ZpMD0vAok81f/8CLZ7
  jVfaVvTzuCAvkq7xI/Ohpw4=
  =XRqB
  -----END PGP PUBLIC KEY BLOCK-----
  END
  printf '[old]\nname = Old\nbaseurl = file:///var/repo\nenabled = 0\n\n' >/etc/yum.repos.d/old.repo
watch: [/etc/yum.repos.d]
# The keys that the setup makes have new ids each time.
observe: rpm -qa --qf '%|ARCH?{%{NEVRA}}:{%{SUMMARY}}|\n'; ls /srv
cases:
  # Ansible gives rc, results and failures in some failures only.
  - {name: a file without a signature, expect: failed, volatile: &own [msg, rc, results, failures], dnf: {name: /var/files/unsigned-1.noarch.rpm}}
  - {name: a missing file, expect: failed, volatile: *own, dnf: {name: /var/files/none.rpm}}
  - {name: a key, rpm_key: {key: /var/files/signer.asc}}
  - {name: a signed file, dnf: {name: /var/files/signed-1.noarch.rpm}}
  - {name: a URL, dnf: {name: "file:///var/files/fetched-1.noarch.rpm", disable_gpg_check: true, disablerepo: "*"}}
  - {name: an older file, expect: ok, dnf: {name: /var/repo/newer-5.noarch.rpm, disable_gpg_check: true}}
  - {name: a downgrade by file, dnf: {name: /var/repo/lowered-5.noarch.rpm, disable_gpg_check: true, allow_downgrade: true}}
  - {name: a download, expect: changed, dnf: {name: saved, download_only: true, download_dir: /srv}}
  - {name: another key's fingerprint, expect: failed, volatile: [msg], rpm_key: {key: /var/files/known.asc, fingerprint: AAAA182AE7A2723BAC5FD2672476EF1A1EF2EF3B}}
  - {name: a fingerprint, expect: changed, rpm_key: {key: /var/files/known.asc, fingerprint: BBA7 182A E7A2 723B AC5F  D267 2476 EF1A 1EF2 EF3B}}
  - {name: a key goes by its id, expect: changed, rpm_key: {key: "0x1EF2EF3B", state: absent}}
  - {name: a key goes by its file, rpm_key: {key: /var/files/former.asc, state: absent}}
  # Drover's diff has the file's own text, and Ansible's a summary of it.
  - name: a repository
    volatile: &text [before, after]
    yum_repository: {name: more, description: More, baseurl: ["file:///var/none", "file:///var/repo"], enabled: false, gpgcheck: false, exclude: [a, b], mode: "0640"}
  - {name: a repository goes, volatile: *text, yum_repository: {name: old, state: absent}}
  - {name: the repositories, expect: ok, dnf: {list: repos}}
