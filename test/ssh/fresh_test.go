//go:build lab

package ssh

import "testing"

func TestATaskSeesTheHostAsItIsNow(t *testing.T) {
	f := up(t, 1)
	plays := func(f fleet, tasks string) {
		f.t.Helper()
		f.start("play", f.write("fresh.yml", "- hosts: host1\n  gather_facts: false\n  become: true\n  tasks:"+tasks)).finish(0)
	}
	f.withEachClient(func(f fleet, _ string) {
		f.sh("rm -rf /etc/sudoers.own /etc/sudoers.d/mask /etc/security/limits.d/* /tmp/order; : >~deploy/.bashrc; userdel -rf app || true; useradd -m app; groupadd -f extra")
		plays(f, `
    - {shell: echo $PPID, register: first}
    - {user: {name: other, comment: "{{ 1000000 | random }}"}}
    - {shell: echo $PPID, register: r, failed_when: r.stdout != first.stdout}

    - copy: {dest: /etc/sudoers.d/mask, mode: "0440", content: "Defaults umask=0077\n"}
    - {command: sh -c umask, register: r, failed_when: r.stdout != '0077'}
    - file: {path: /etc/sudoers.own, state: directory}
    - copy: {dest: /etc/sudoers.d/mask, mode: "0440", content: "@includedir /etc/sudoers.own\n"}
    - copy: {dest: /etc/sudoers.own/mask, mode: "0440", content: "Defaults umask=0027\n"}
    - {command: sh -c umask, register: r, failed_when: r.stdout != '0027'}
    - copy: {dest: /etc/security/limits.d/files.conf, content: "root - nofile 999\n"}
    - {shell: ulimit -n, register: r, failed_when: r.stdout != '999'}

    # The items are sent ahead, and each needs a new session.
    - shell: echo "$STEP" >>/tmp/order; echo export STEP={{ item }} >~/.bashrc
      loop: "{{ range(1, 7) }}"
      become: false
    - {shell: echo $(cat /tmp/order), register: r, failed_when: r.stdout != '1 2 3 4 5'}
    - {raw: echo export STEP=raw >~/.bashrc, become: false}
    - {shell: echo $STEP, become: false, register: r, failed_when: r.stdout != 'raw'}

    - {ping: , become_user: app}
    - lineinfile: {path: /etc/group, regexp: '^(extra:.*:)', line: '\1app', backrefs: true}
    - {shell: id -Gn | grep -w extra, become_user: app}
    - command: usermod -o -u 47001 app
    - {ping: , become_user: app}
    - raw: usermod -o -u 47002 app`)
	})
	f.sub("names and the time zone", func(f fleet) {
		plays(f, `
    - wait_for: {host: localhost, port: "{{ ansible_port }}", timeout: 1, state: stopped}
      ignore_errors: true
    - shell: echo {{ ansible_host }} fresh.test >>/etc/hosts
    - {wait_for: {host: fresh.test, port: "{{ ansible_port }}", timeout: 1}}
    - {file: {path: /tmp/when, state: touch, modification_time: "202401020304.05"}}
    - command: ln -sf /usr/share/zoneinfo/Asia/Tokyo /etc/localtime
    - {file: {path: /tmp/when, state: touch, modification_time: "202401020304.05"}}
    - {command: date -ur /tmp/when +%H, register: r, failed_when: r.stdout != '18'}
    - {file: {path: /tmp/when, state: touch, modification_time: "202401020304.05"}, environment: {TZ: EST5}}
    - {command: date -ur /tmp/when +%H, register: r, failed_when: r.stdout != '08'}`)
	})
}
