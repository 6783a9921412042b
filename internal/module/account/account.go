// Package account holds Ansible's modules and Salt's functions for users, groups and their SSH keys, over resource/account.
package account

import (
	"slices"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/account"

	"example.com/drover/internal/module"
)

// Modules returns the package's modules.
func Modules() []*module.Module {
	return slices.Concat(root("").modules(), keyModules(), sshFunctions())
}

// root comes before the path of each system file. It is empty but in tests.
type root string

func (at root) host(call *module.Call) resource.Host { return call.HostAt(string(at)) }

func (at root) modules() []*module.Module {
	return append(module.MindingProcesses(at.saltFunctions()),
		module.Define(module.Spec{
			Name: "user", Summary: "Manage a user account.",
			Effect: module.Ensures, Batchable: true, MindsProcesses: module.Always,
		}, at.runUser),
		module.Define(module.Spec{
			Name: "group", Summary: "Manage a group.",
			Effect: module.Ensures, Batchable: true,
		}, at.runGroup),
	)
}

// outcome is the part of a result that holds the output of useradd and the like.
type outcome struct {
	module.Result
	RC     int    `json:"rc,omitempty"`
	Stdout string `json:"stdout,omitempty"`
	Stderr string `json:"stderr,omitempty"`
}

func outcomeOf(accounts *account.Accounts, changes resource.Changes) outcome {
	output := accounts.Output
	return outcome{module.Result{Changed: len(changes) > 0}, output.ExitCode, output.Stdout, output.Stderr}
}
