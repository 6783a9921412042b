// Command drover-agent is the part of Drover that runs on a managed host: the
// daemon that joins a server, and the helper that drover starts over SSH
// for states. Under the name salt-call, or with that as its first argument, it is that program.
package main

import (
	"context"
	"os"
	"path/filepath"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/cli/saltcall"
)

func main() {
	agent.RunIfHelper()
	if filepath.Base(os.Args[0]) == saltcall.Name {
		os.Exit(saltcall.Main(os.Args[1:]))
	}
	if len(os.Args) > 1 && os.Args[1] == saltcall.Name {
		os.Exit(saltcall.Main(os.Args[2:]))
	}
	os.Exit(agent.Main(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}
