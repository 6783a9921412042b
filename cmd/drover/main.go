// Command drover runs commands, modules and playbooks on a fleet of hosts.
package main

import (
	"os"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/cli"
	"example.com/drover/internal/server/playbooks"
)

func main() {
	agent.RunIfHelper()
	agent.RunIfAgent()
	playbooks.RunIfConfining()
	os.Exit(cli.Main(os.Args, cli.Stdio{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
