//go:build lab

package modules

import (
	"testing"

	"example.com/drover/test/lab"
)

func TestHostnameWithoutSystemd(t *testing.T) {
	t.Parallel()
	l := lab.Up(t, lab.Options{})
	l.Sh(t, droverHost, `echo 127.77.0.250 alpine redhat openrc >>/etc/hosts; mkdir -p /etc/sysconfig /etc/conf.d
		printf 'NETWORKING=yes\nHOSTNAME=old\n' >/etc/sysconfig/network; echo 'hostname="old"' >/etc/conf.d/hostname`)
	for use, c := range map[string]struct{ path, want string }{
		"alpine": {"/etc/hostname", "alpine"},
		"redhat": {"/etc/sysconfig/network", "NETWORKING=yes\nHOSTNAME=redhat"},
		"openrc": {"/etc/conf.d/hostname", `hostname="openrc"`},
	} {
		result := runOnce(t, l, "hostname", "name="+use, "use="+use)
		if got := l.Sh(t, droverHost, "hostname; cat "+c.path); result.Code != 0 || got != use+"\n"+c.want {
			t.Errorf("%s: the name and %s are %q: %v", use, c.path, got, result)
		}
	}
}
