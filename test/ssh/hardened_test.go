//go:build lab

package ssh

import (
	"path/filepath"
	"testing"

	"example.com/drover/test/lab"
)

const noexecEverywhere = `for dir in /home /root /tmp /var/tmp /dev/shm; do mount --bind -o noexec $dir $dir; done`

func TestEveryFolderIsNoexec(t *testing.T) {
	t.Parallel()
	f := fleet{Lab: lab.Up(t, lab.Options{}), t: t, home: t.TempDir()}
	f.sh(accounts + "; " + noexecEverywhere)
	f.write("library/pairs", "#!/bin/sh\n. \"$1\"; echo \"{\\\"stdout\\\": \\\"$name\\\"}\"")
	f.write("library/builds.py", `#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule
AnsibleModule({}).exit_json(stdout="python")`)
	f.local("cp /bin/cat library/binary") // it prints its arguments, which are JSON
	f.write("in-perl", "#!/usr/bin/env perl\nprint qq(@ARGV)")
	f.write("bare", "echo bare $1")
	f = f.with("-M", f.home+"/library")

	f.worksAs("deploy")
	f.become("ops", "sudo", "root", lab.OpsPassword).worksAs("root")
	f.become("deploy", "doas", "app", "").worksAs("app")
	f.become("ops", "su", "app", "app-secret").with("--ssh", "system").worksAs("app")
	cached := f.sh("stat -c %i ~deploy/.drover/helper-*")
	for _, f := range []fleet{f, f.become("deploy", "sudo", "nobody", "")} {
		f.prints("script", "in-perl a 'b c!'", "a b c!")
		f.prints("script", "bare word", "bare word")
		f.prints("pairs", "name=x", "x")
		f.prints("binary", "stdout=echoed", "echoed")
	}
	f.with("-b", "-B", "60", "-P", "1").prints("binary", "stdout=later", "later")
	f.setenv("PATH="+filepath.Dir(lab.Ansible(t, "ansible"))+":/usr/bin:/bin").with("-b").prints("builds", "", "python")
	f.equal("the cached helper", f.sh("stat -c %i ~deploy/.drover/helper-*"), cached)

	f.sh("rm -r /usr/bin/perl ~deploy/.drover")
	f.with("-b").is("root")
	f.sh("rm /usr/bin/python3")
	f.isUnreachable("needs perl or python")
	f.prints("script", "bare word", "bare word")
}
