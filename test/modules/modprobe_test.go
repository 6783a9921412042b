//go:build lab

package modules

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/drover/test/lab"
)

const modprobePlay = `
- hosts: localhost
  gather_facts: false
  tasks:
    - {modprobe: &load {name: dummy, params: numdummies=2, persistent: present}, check_mode: true, register: dry}
    - {modprobe: *load, register: first}
    - {modprobe: *load, register: second}
    - {shell: ls -d /sys/class/net/dummy*; cat /etc/mod*.d/dummy.conf, register: loaded}
    - {modprobe: {name: ext4}, register: builtin}
    - {modprobe: {name: unheard-of}, register: unknown, ignore_errors: true}
    - {modprobe: {name: dummy, state: absent}, register: removal}
    - {shell: cat /proc/modules, register: left}
    - copy:
        dest: /srv/report
        content: "{{ [dry, first, second, builtin, removal] | map(attribute='changed') | join(' ') }} {{ unknown is failed }}\n{{ loaded.stdout }}{{ left.stdout }}"
`

// A lab host may not load a module, so User Mode Linux runs inside one: a kernel
// that is an ordinary process, with the host's files as its root.
func TestModprobe(t *testing.T) {
	t.Parallel()
	l := lab.Up(t, lab.Options{Packages: []string{"user-mode-linux", "kmod"}})
	root := l.Root(t, droverHost)
	program, err := os.ReadFile(lab.Drover(t))
	if err != nil {
		t.Fatal(err)
	}
	for path, content := range map[string][]byte{
		"srv/drover":   program,
		"srv/play.yml": []byte(modprobePlay),
		"srv/init": []byte(`#!/bin/sh
			mount -t proc proc /proc; mount -t sysfs sysfs /sys
			PATH=/usr/sbin:/usr/bin HOME=/root /srv/drover play /srv/play.yml >/srv/log 2>&1
			sync; echo o >/proc/sysrq-trigger; sleep 60`),
	} {
		if err := os.WriteFile(filepath.Join(root, path), content, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	got := l.Sh(t, droverHost, `mkdir -p /lib/modules; ln -s /usr/lib/uml/modules/* /lib/modules/; depmod $(ls /lib/modules)
		timeout 200 linux.uml mem=256M rootfstype=hostfs rw init=/srv/init con=null con0=null,fd:1 >/srv/console 2>&1 </dev/null || true
		cat /srv/report || tail -n 30 /srv/console /srv/log`)
	const want = "True True False False True True\n/sys/class/net/dummy0\n/sys/class/net/dummy1\noptions dummy numdummies=2\ndummy"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
