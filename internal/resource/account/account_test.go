//go:build linux

package account

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/account/accounttest"
)

func open(t *testing.T, fake accounttest.Host, check, local bool) *Accounts {
	a, err := Open(resource.Host{Root: fake.Root, Env: os.Environ(), Check: check}, local)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func spell(changes resource.Changes) string {
	var lines []string
	for _, c := range changes {
		lines = append(lines, fmt.Sprint(c.Subject, " ", c.Property, " ", c.Old, " > ", c.New))
	}
	return strings.Join(lines, "; ")
}

func TestADryRunHasTheOldAndNewValues(t *testing.T) {
	for want, goal := range map[string]UserGoal{
		"": {UID: new(4100), Groups: []string{"4101"}, Password: Password{Hash: new("hash"), Locked: new(true)}},
		"ann gid 4100 > 4101; ann shell /bin/sh > /bin/zsh":         {Group: new("g1"), Shell: new("/bin/zsh")},
		"ann membership <nil> > g2; ann membership g1 > <nil>":      {Groups: []string{"g2"}, LeaveOthers: true},
		"ann password (hidden) > (hidden); ann locked true > false": {Password: Password{Hash: new("secret")}},
		"ann locked true > false":                                   {Password: Password{Locked: new(false)}},
		"ann expires 21990 > -1; ann warn days 7 > 3":               {Aging: Aging{Expires: new(Never), WarnDays: new(3)}},
	} {
		fake := accounttest.New(t, accounttest.ShadowTools)
		for _, local := range []bool{false, true} {
			for _, check := range []bool{true, false} {
				changes, err := open(t, fake, check, local).User("ann").Ensure(t.Context(), goal)
				if got := spell(changes); got != want || err != nil {
					t.Errorf("local %v, dry run %v: got %q, %v; want %q", local, check, got, err, want)
				}
			}
		}
	}
}

func TestCreationAndRemoval(t *testing.T) {
	fake := accounttest.New(t, accounttest.ShadowTools)
	expecting := func(want string) func(resource.Changes, error) {
		return func(changes resource.Changes, err error) {
			t.Helper()
			if got := spell(changes); got != want || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		}
	}
	ctx, dry := t.Context(), open(t, fake, true, false)
	goal := UserGoal{Shell: new("/bin/sh"), Groups: []string{"later"}}
	expecting("new user <nil> > {new  -1 -1   /bin/sh}; new membership <nil> > later")(dry.User("new").Ensure(ctx, goal))
	expecting("new group <nil> > {new 7 []}")(dry.Group("new").Ensure(ctx, GroupGoal{GID: new(7)}))
	expecting("g1 gid 4101 > 7")(dry.Group("g1").Ensure(ctx, GroupGoal{GID: new(7)}))
	expecting("g1 group {g1 4101 [bob ann]} > <nil>")(dry.Group("g1").Remove(ctx, false))
	if ran := fake.Commands(); ran != "" {
		t.Errorf("the dry run ran %q", ran)
	}
	user := open(t, fake, false, false).User("new")
	expecting("new user <nil> > {new  4242 4242  / /bin/sh}")(user.Ensure(ctx, UserGoal{}))
	expecting("new user {new  4242 4242  / /bin/sh} > <nil>")(user.Remove(ctx, Removal{}))
}

func TestBusyBox(t *testing.T) {
	fake := accounttest.New(t, "adduser addgroup delgroup chpasswd")
	goal := UserGoal{System: true, Shell: new("/bin/ash"), Password: Password{Hash: new("*")}}
	e := &userEditor{editor{Accounts: open(t, fake, false, false), name: "new"}, goal}
	if err := e.createWithBusyBox(t.Context(), membership{join: []string{"g1"}, leave: []string{"g2"}}); err != nil {
		t.Fatal(err)
	}
	if got, want := fake.Commands(), "adduser|-D|-s|/bin/ash|-H|-S|--|new\nchpasswd|-e\naddgroup|--|new|g1\ndelgroup|--|new|g2"; got != want {
		t.Errorf("ran %q, want %q", got, want)
	}
	if err := e.modifyWithBusyBox(t.Context(), []string{"-u", "1"}, membership{}, nil); err == nil {
		t.Error("a change of uid was passed over")
	}
}

func TestFingerprint(t *testing.T) {
	for key, want := range map[string]string{
		"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHaRTGwEzK9B3wLfLjmCaslojheWqArLxgbBPTCHDWvg c\n": "256 SHA256:OOqz8IZf14EzymsizugVJkLo0932A2AkBSdFdkP+QNk c (ED25519)",
		"ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAAAgQDLVGfSOHuzNyaeBultRu2wMpiKJgyPlUZKYypVmQPZLzL0d188VSh7zx5YPadUIw+M/d+Nh8vqhQH2mBk7lCFRje+Su05+t3NSOS1tSGC+okC/ZWa0WZCEWgKdHtCs5am5iQqR+BE3ihHLpwdXoSafhAQVtu2M94WG502C6tyZ7Q== a b": "1024 SHA256:16REEfhFaSwH47Sd8/ZBL9EiKyjKFqqepdNaW/aKNso a b (RSA)",
		"root:$6$secret:20000": "",
	} {
		if got := fingerprint(key); got != want {
			t.Errorf("fingerprint(%q) = %q, want %q", key, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		blob := rapid.SliceOf(rapid.ByteRange(0, 3)).Draw(t, "blob")
		size := 0
		for _, part := range splitBlob(blob) {
			size += 4 + len(part)
		}
		if size > len(blob) {
			t.Fatalf("%d bytes came of %d", size, len(blob))
		}
	})
}
