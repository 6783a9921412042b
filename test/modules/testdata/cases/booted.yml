# A file that systemd reads, on a host that runs it.
systemd: true
setup: printf '[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n' >/opt/outside.service
watch: [/etc/systemd/system]
observe: systemctl daemon-reload; systemctl show -p LoadState,Description demo.service
cases:
  - name: a unit
    copy: {dest: /etc/systemd/system/demo.service, content: "[Unit]\nDescription=Demo\n[Service]\nExecStart=/bin/true\n"}
  # Ansible asks systemd about a mount point of that name, so its status is another unit's.
  - {name: a unit named by its path, volatile: [status], systemd: {name: /opt/outside.service, enabled: true}}
