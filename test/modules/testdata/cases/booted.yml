# A file that systemd reads, on a host that runs it.
systemd: true
watch: [/etc/systemd/system]
observe: systemctl daemon-reload; systemctl show -p LoadState,Description demo.service
cases:
  - name: a unit
    copy: {dest: /etc/systemd/system/demo.service, content: "[Unit]\nDescription=Demo\n[Service]\nExecStart=/bin/true\n"}
