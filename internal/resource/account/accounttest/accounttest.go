// Package accounttest fakes the account files and tools of a host.
package accounttest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	// ShadowTools are the programs of shadow and libuser.
	ShadowTools = "useradd usermod userdel groupadd groupmod groupdel chage luseradd lusermod lgroupmod lchage"
	// fakeTool records its words, and lets a new user be found.
	fakeTool = `#!/bin/sh
IFS='|'; echo "${0##*/}|$*" >>"$ETC/log"
case $0 in *useradd | *adduser) for name; do :; done; echo "$name:x:4242:4242::/:/bin/sh" >>"$ETC/passwd" ;; esac
`
	fakeGetent = `#!/bin/sh
while read -r line; do echo "$line"; done <"$ETC/$2"
`
)

// Host has the users ann and homeless, and tools that change nothing.
type Host struct{ Root, Etc string }

// New makes a Host with some tools, and puts only those on PATH.
func New(t *testing.T, tools string) Host {
	root := t.TempDir()
	h := Host{root, root + "/etc"}
	files := map[string]string{
		"passwd":       fmt.Sprintf("ann:x:4100:4100:Ann:%s:/bin/sh\nhomeless:x:%d:%d::%[1]s/home:/bin/sh\n", h.Etc, os.Getuid(), os.Getgid()),
		"group":        "ann:x:4100:\ng1:x:4101:bob,ann\ng2:x:4102:joanna\n",
		"shadow":       "ann:!hash:20000:0:99999:7::21990:\n",
		"login.defs":   "#HOME_MODE 0700\nUMASK\t027\n",
		"skel/sub/.rc": "rc",
		"bin/getent":   fakeGetent,
		"log":          "",
	}
	for tool := range strings.FieldsSeq(tools) {
		files["bin/"+tool] = fakeTool
	}
	for name, content := range files {
		path := filepath.Join(h.Etc, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", h.Etc+"/bin")
	t.Setenv("ETC", h.Etc)
	return h
}

// Commands returns those that have been run, a line each, with | between their words.
func (h Host) Commands() string {
	log, _ := os.ReadFile(h.Etc + "/log")
	return strings.TrimSuffix(string(log), "\n")
}
