// Command drover-agent is the part of Drover that runs on a managed host: the
// daemon that joins a server, and the helper that drover starts over SSH.
package main

import (
	"context"
	"os"

	"example.com/drover/internal/agent"
)

func main() {
	agent.RunIfHelper()
	os.Exit(agent.Main(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}
