# Real pip and virtualenv, on a folder of tiny wheels.
packages: [python3-pip, virtualenv]
setup: |
  mkdir /var/wheels
  printf '[global]\nno-index = true\nfind-links = /var/wheels\nroot-user-action = ignore\ncompile = false\n' >/etc/pip.conf
  python3 - one=1 lib=1 app=1 ranged=1.0 ranged=1.5 ranged=2 newest=1 newest=2 Foo_Bar=1.4.2 gone=1 listed=1 pre=2.0rc1 pre=1.0 own=1 <<'END'
  import sys, zipfile
  for name, version in (word.split("=") for word in sys.argv[1:]):
      with zipfile.ZipFile(f"/var/wheels/{name}-{version}-py3-none-any.whl", "w") as wheel:
          info, needs = f"{name}-{version}.dist-info", "Requires-Dist: lib\n" * (name == "app")
          wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}")
          wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
          wheel.writestr(f"{info}/RECORD", "")
  END
  # This environment borrows the system's pip, which is compiled already and so starts quickly.
  python3 -m venv --without-pip --system-site-packages /var/env
  sed '1s|.*|#!/var/env/bin/python|' /usr/bin/pip3 | install /dev/stdin /var/env/bin/pip3
  /var/env/bin/pip3 -q install newest==1 foo-bar gone pre==2.0rc1
  echo listed >/srv/requirements.txt
observe: find /var/env /var/new /usr/local/lib -name '*.dist-info' ! -name 'pip-*' -printf '%p %m\n' 2>/dev/null || true
cases:
  # A dry run's stdout lists the system's own packages, whose versions move.
  - {name: the system's Python, volatile: &out [stdout, stdout_lines], pip: {name: one, break_system_packages: true, umask: "0027"}}
  - {name: a list, volatile: *out, pip: {name: [app, "ranged<2,>1.0", foo.bar], virtualenv: /var/env}}
  - {name: a version instead of its candidate, volatile: *out, pip: {name: pre, version: "<2.0", virtualenv: /var/env}}
  - {name: latest, pip: {name: newest, state: latest, virtualenv: /var/env}}
  - {name: removal, volatile: *out, pip: {name: [gone, unheard-of], state: absent, virtualenv: /var/env}}
  - {name: requirements, pip: {requirements: requirements.txt, chdir: /srv, virtualenv: /var/env}}
  - {name: a reinstall, expect: changed, own_check: true, pip: {name: foo-bar, state: forcereinstall, virtualenv: /var/env}} # Ansible's dry run predicts no change
  - {name: an unknown package, expect: failed, volatile: *out, pip: {name: unheard-of, virtualenv: /var/env}}
  - name: a new environment
    expect: changed
    volatile: *out
    pip: {name: own, chdir: /var, virtualenv: new, virtualenv_command: virtualenv --no-setuptools --no-wheel}
