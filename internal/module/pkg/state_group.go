package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/rpm"
)

type groupArgs struct {
	managerArgs
	Name    string   `arg:"name,required" doc:"The group, or an environment."`
	Skip    []string `arg:"skip" doc:"Default packages not to install."`
	Include []string `arg:"include" doc:"Further packages to install."`
}

func groupInstalled(ctx context.Context, call *module.Call, args *groupArgs) (*module.StateResult, error) {
	args.Refresh = cmp.Or(args.Refresh, new(false))
	m, err := args.open(call)
	if err != nil {
		return nil, err
	}
	dnf, hasGroups := m.backend.(*rpm.Manager)
	if !hasGroups {
		return nil, errors.New("pkg.group_install not available for this platform")
	}
	refreshErr := m.refreshIfDue(ctx)
	group, groupErr := dnf.Group(ctx, args.Name)
	have, err := m.inventory(ctx)
	if err := cmp.Or(refreshErr, groupErr, err); err != nil {
		return nil, fmt.Errorf("An error was encountered while installing/updating group '%s': %w.", args.Name, err)
	}
	isSkipped := func(name string) bool { return slices.Contains(args.Skip, name) }
	if needed := filter(group.Mandatory, isSkipped); len(needed) > 0 {
		return nil, errors.New("The following mandatory packages cannot be skipped: " + strings.Join(needed, ", "))
	}
	isInstalled := func(name string) bool { return have.whole[name] != nil }
	targets := slices.DeleteFunc(slices.Concat(group.Mandatory, slices.DeleteFunc(slices.Clone(group.Default), isSkipped), args.Include), isInstalled)
	if len(targets) == 0 {
		return module.Unchanged("Group '%s' is already installed", args.Name), nil
	}
	done, pending := "was installed", "will be installed"
	if slices.ContainsFunc(slices.Concat(group.Mandatory, group.Default, group.Optional), isInstalled) {
		done, pending = "was updated", "is partially installed and will be updated"
	}
	subject := fmt.Sprintf("Group '%s' ", args.Name)
	if call.Check {
		return call.Changes(nil, "", subject+pending), nil
	}
	_, err = m.Ensure(ctx, pkg.Goal{Packages: pkg.Named(targets...)})
	_, changes, readErr := m.since(ctx, have)
	return call.Changes(changes, subject+done, ""), errors.Join(err, readErr)
}
