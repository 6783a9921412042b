// Package status holds the modules that show a host is answering, how it is doing and what it can
// do: Ansible's ping, and Salt's test, sys, status, disk and network functions.
package status

import (
	"context"
	"errors"
	"slices"

	"example.com/drover/internal/module"
)

// Modules returns the package's modules. The sys functions describe registry.
func Modules(registry *module.Registry) []*module.Module {
	return append(slices.Concat(testFunctions(), statusFunctions(), networkFunctions(), addressFunctions(), catalogue{registry}.functions()),
		module.Define(module.Spec{
			Name: "ping", Summary: "Check that the host can be reached and can run modules.",
			Effect: module.Reads, Batchable: true,
		}, ping))
}

type pingArgs struct {
	Data string `arg:"data" default:"pong" doc:"The answer to give; crash makes the module fail."`
}

type pingResult struct {
	module.Result
	Ping string `json:"ping"`
}

func ping(_ context.Context, _ *module.Call, args *pingArgs) (*pingResult, error) {
	if args.Data == "crash" {
		return nil, errors.New("boom")
	}
	return &pingResult{Ping: args.Data}, nil
}
