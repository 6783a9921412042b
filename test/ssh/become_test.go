//go:build lab

package ssh

import (
	"strings"
	"testing"

	"example.com/drover/test/lab"
)

// accounts adds app, who has no rights, and lets deploy and ops use doas as they use sudo.
const accounts = `useradd -m app; chmod 700 ~deploy ~ops ~app; printf 'root:root-secret\napp:app-secret\n' | chpasswd
	printf 'permit nopass deploy\npermit ops\n' >/etc/doas.conf
	sed -i 's/pam_unix.so nullok/& nodelay/' /etc/pam.d/common-auth`

func (f fleet) become(login, method, user, password string) fleet {
	return f.set("user", login).set("become_password", password).with("-b", "--become-method", method, "--become-user", user)
}

// worksAs tries each way of running something, and of moving a file.
func (f fleet) worksAs(user string) {
	f.t.Helper()
	f.write("who", "#!/bin/sh\nid -un\n")
	results := f.start("play", f.write("works.yml", `
- hosts: host1
  gather_facts: false
  tasks:
    - command: id -un
    - raw: id -un
    - script: who
    - shell: echo ~/
      register: home
    - copy: {src: who, dest: "{{ home.stdout }}who", mode: "700", force: true}
    - shell: stat -c %U ~/who && rm ~/who
`)).finish(0)
	for _, i := range []int{0, 1, 2, 5} {
		lines := strings.Split(results[i].text("stdout"), "\n") // a login may greet raw and script
		f.equal("user", lines[len(lines)-1], user)
	}
}

func TestBecome(t *testing.T) {
	f := up(t, 1)
	f.sh(accounts)
	for _, user := range []string{"root", "app"} {
		for _, c := range []struct{ login, method, password string }{
			{"deploy", "sudo", ""}, {"ops", "sudo", lab.OpsPassword},
			{"deploy", "doas", ""}, {"ops", "doas", lab.OpsPassword},
			{"root", "su", ""}, {"ops", "su", user + "-secret"},
		} {
			f.become(c.login, c.method, user, c.password).sub(c.login+" "+c.method+" "+user, func(f fleet) { f.worksAs(user) })
		}
	}
	f.sub("flags and the system's ssh", func(f fleet) {
		f.become("ops", "sudo", "app", lab.OpsPassword+"\n").with("--ssh", "system").worksAs("app")
		f.become("ops", "sudo", "app", lab.OpsPassword).set("become_flags", "-H -S -n -i").prints("command", "pwd", "/home/app")
		f.become("deploy", "sudo", "nobody", "").is("nobody")
		f.become("root", "su", "nobody", "").set("become_flags", "-s /bin/sh").is("nobody")
		f.become("deploy", "su", "app", "").set("become_exe", "sudo su -").is("app")
	})
	f.sub("a login shell between sudo and the command", func(f fleet) {
		f.sh("useradd -m -s /usr/bin/tcsh cuser; useradd -m -s /usr/bin/fish fuser")
		f.write("echo", "#!/bin/sh\nprintf %s \"$1 $WORD\"")
		for _, c := range [][2]string{{"app", "-i"}, {"root", "-s"}, {"cuser", "-i"}, {"fuser", "--login"}} {
			f.become("deploy", "sudo", c[0], "").set("become_flags", c[1]).play(0, `
    - script: echo 'é $x \\!'
      environment: {WORD: "a'b"}
      register: r
      failed_when: r.stdout | trim != said
      vars: {said: 'é $x \\! a''b'}
    - raw: "x=1\necho $x"
      register: r
      failed_when: r.stdout | trim != '1'
    - reboot: {reboot_command: touch ~/booted, search_paths: /bin, boot_time_command: 'x=$(ls ~/booted); echo "$x."', reboot_timeout: 5}`)
		}
	})
	f.sub("the same user", func(f fleet) {
		const through = "echo ${SUDO_USER-directly}"
		f = f.become("deploy", "sudo", "deploy", "")
		for _, module := range []string{"shell", "raw"} {
			f.prints(module, through, "directly")
			f.setenv("ANSIBLE_BECOME_ALLOW_SAME_USER=1").prints(module, through, "deploy")
		}
	})
	f.sub("a method's own settings", func(f fleet) {
		f = f.setenv("ANSIBLE_CONFIG=" + f.write("own.cfg", "[sudo_become_plugin]\nuser = app\nflags = -i\n[su_become_plugin]\npassword = root-secret\n")).with("-b")
		f.prints("command", "pwd", "/home/app")
		f.with("--become-user", "root").is("root")
		f.with("--become-method", "doas").is("root")
		f.with("--become-method", "su").is("root")
	})
	f.sub("root runs a copy of its own", func(f fleet) {
		f.with("-b").prints("shell", "stat -Lc %U /proc/$PPID/exe; dirname $(readlink /proc/$PPID/exe)", "root\n/root/.drover")
	})
	f.sub("the password is in no command line or environment", func(f fleet) {
		f.become("ops", "sudo", "root", lab.OpsPassword).prints("shell", "cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ | grep -ac 'ops-[s]ecret' || true", "0")
	})
	f.eventually("! pgrep 'helper-|^su|doas'")
}

func TestBecomeErrors(t *testing.T) {
	f := up(t, 1)
	f.sh(accounts + `; printf '#!/bin/sh\nprintf "Token: " >&2; read token </dev/tty\n' >/usr/bin/ask-token; chmod 755 /usr/bin/ask-token`)
	for _, module := range []string{"command", "raw"} {
		fails := func(f fleet, code, why string) {
			f.t.Helper()
			r := f.run(2, module, "touch /tmp/ran")
			f.ended(r, "failed", why)
			f.equal(r.text("msg"), r.Code, code)
		}
		for _, method := range []string{"sudo", "su", "doas"} {
			f.sub(module+" "+method, func(f fleet) {
				fails(f.become("ops", method, "root", "not-the-one"), "become_wrong_password", "Incorrect "+method+" password")
				fails(f.become("ops", method, "root", ""), "become_missing_password", "Missing "+method+" password")
				fails(f.become("deploy", method, "no-such-user", ""), "become_denied", "did not permit")
				if method != "su" {
					fails(f.become("app", method, "root", "app-secret"), "become_denied", "did not permit")
				}
			})
		}
		fails(f.with("-b").set("become_exe", "ask-token").setenv("DROVER_BECOME_TIMEOUT=1"), "become_timeout", "Timeout")
		fails(f.with("-b").set("become_exe", "no-such-sudo"), "become_denied", "no-such-sudo")
	}
	f.sh("test ! -e /tmp/ran")
	f.eventually("! pgrep 'helper-|^su|doas|ask-token'")

	f.sub("no prompt is left waiting while the play goes on", func(f fleet) {
		f.become("ops", "sudo", "root", "").start("play", f.write("wait.yml", `
- hosts: host1
  gather_facts: false
  tasks:
    - {ping: , ignore_errors: true}
    - {shell: while pgrep -x sudo; do sleep 0.1; done, become: false, timeout: 20}
`)).finish(0)
	})
}

func TestAwkwardHosts(t *testing.T) {
	f := up(t, 1)
	f.sh(accounts + `; echo 'Defaults requiretty, lecture=always' >/etc/sudoers.d/strict`)
	f.sub("banner", func(f fleet) {
		f.sh(`printf '%s\n' 'echo "Welcome {"; echo warning >&2; printf "\\377 no newline"; echo' >~ops/.bashrc`)
		f.become("ops", "sudo", "root", lab.OpsPassword).worksAs("root")
	})
	for _, shell := range []string{"tcsh", "fish"} {
		f.sub(shell, func(f fleet) {
			f.sh("usermod -s /usr/bin/" + shell + " deploy; usermod -s /usr/bin/" + shell + " app")
			f.worksAs("deploy")
			f.become("deploy", "sudo", "app", "").worksAs("app")
			f.become("ops", "su", "app", "app-secret").worksAs("app")
		})
	}
	const cache = "dirname $(readlink /proc/$PPID/exe)"
	uid := f.sh("usermod -s /bin/sh deploy; id -u deploy")
	f.sub("configured folder", func(f fleet) {
		f.sh("rm -r ~deploy/.drover")
		f.setenv("DROVER_HELPER_DIR=~/own place").prints("shell", `dirname "$(readlink /proc/$PPID/exe)"`, "/home/deploy/own place/drover-"+uid)
	})
	f.sub("noexec home", func(f fleet) {
		f.prints("shell", cache, "/home/deploy/.drover")
		f.sh("mount --bind -o noexec /home /home")
		f.prints("shell", cache, "/var/tmp/drover-"+uid)
		f.worksAs("deploy")
	})
	f.sub("a cache that others can write is not trusted", func(f fleet) {
		f.sh("chmod 777 /var/tmp/drover-" + uid)
		f.prints("shell", cache, "/tmp/drover-"+uid)
	})
	f.sub("nowhere to run", func(f fleet) {
		f.sh("mount -t tmpfs -o size=64k,mode=1777 tmpfs /tmp; rm /usr/bin/perl")
		r := f.run(4, "ping", "")
		f.ended(r, "unreachable", "/tmp/drover-"+uid+": is full")
		f.ended(r, "unreachable", "DROVER_HELPER_DIR")
		f.prints("raw", "id -un", "deploy")
		f.prints("script", "who", "deploy")
	})
}
