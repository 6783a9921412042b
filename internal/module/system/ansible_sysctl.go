package system

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/system"
)

func kernelModules(root string) []*module.Module {
	return []*module.Module{
		module.DefineOn(root, module.Spec{
			Name: "sysctl", Aliases: []string{"ansible.posix.sysctl"}, Summary: "Manage a kernel setting.",
			Effect: module.Ensures, Batchable: true,
		}, runSysctl),
		module.DefineOn(root, module.Spec{
			Name: "modprobe", Aliases: []string{"community.general.modprobe"}, Summary: "Load or unload a kernel module.",
			Batchable: true,
		}, runModprobe),
		module.DefineOn(root, module.Spec{
			Name: "mount", Aliases: []string{"ansible.posix.mount"}, Summary: "Manage a mount and its line in fstab.",
			Effect: module.Ensures, Batchable: true, MindsProcesses: module.Always,
		}, runMount),
	}
}

type sysctlArgs struct {
	Name         string  `arg:"name,required" alias:"key" doc:"The setting, such as vm.swappiness."`
	Value        *string `arg:"value" alias:"val" doc:"Its value."`
	State        string  `arg:"state" choices:"present,absent" default:"present" doc:"Whether the file should have it."`
	File         string  `arg:"sysctl_file,path" default:"/etc/sysctl.conf" doc:"The file to edit."`
	Reload       bool    `arg:"reload" default:"true" doc:"Load the file if it, or the kernel's value, differed."`
	Set          bool    `arg:"sysctl_set" doc:"Give the kernel the value directly."`
	IgnoreErrors bool    `arg:"ignoreerrors" doc:"Ignore settings that the kernel lacks."`
}

func (a *sysctlArgs) wanted() (string, error) {
	a.Name = strings.TrimSpace(a.Name)
	switch {
	case a.Name == "":
		return "", errors.New("name cannot be blank")
	case strings.ContainsAny(a.Name, "\r\n") || a.Value != nil && strings.ContainsAny(strings.TrimSpace(*a.Value), "\r\n"):
		return "", errors.New("a line break in the name or value would begin another setting: remove it")
	case a.State == "absent":
		return "", nil
	case a.Value == nil:
		return "", errors.New("state is present but all of the following are missing: value")
	case *a.Value == "":
		return "", errors.New("value cannot be blank")
	}
	text := strings.TrimSpace(*a.Value)
	switch strings.ToLower(text) {
	case "y", "yes", "on", "true", "t":
		return "1", nil
	case "n", "no", "off", "false", "f":
		return "0", nil
	}
	return text, nil
}

func runSysctl(ctx context.Context, h resource.Host, args *sysctlArgs) (*module.Result, error) {
	wanted, err := args.wanted()
	if err != nil {
		return nil, err
	}
	text, _, err := managed.ReadText(args.File)
	if err != nil {
		return nil, err
	}
	lines, rewrite := args.edit(managed.Lines(text), wanted)
	running, known := system.ReadSysctl(h, args.Name)
	// A setting that the kernel lacks cannot converge, so ignoreerrors lets it be.
	stale := args.State == "present" && !system.SameWords(running, wanted) && (known || !args.IgnoreErrors)
	result := &module.Result{Changed: rewrite || stale && (args.Reload || args.Set)}
	if h.Check || !result.Changed {
		return result, nil
	}
	if args.Set && stale && known { // first, so that a value which the kernel refuses is not kept for the next boot
		if err := system.RunSysctl(ctx, h, args.IgnoreErrors, "-w", "--", args.Name+"="+wanted); err != nil {
			return nil, fmt.Errorf("setting %s failed: %w", args.Name, err)
		}
	}
	if rewrite {
		if err := managed.WriteText(ctx, h, args.File, managed.JoinLines(lines)); err != nil {
			return nil, err
		}
	}
	if args.Reload {
		if err := system.RunSysctl(ctx, h, args.IgnoreErrors, "-p", managed.RealPath(args.File)); err != nil {
			return result, fmt.Errorf("Failed to reload sysctl: %w", err)
		}
	}
	return result, nil
}

// edit sets or removes the setting, and reformats all the others as Ansible does. If a setting has two
// lines, the last wins, as it does at boot.
func (a *sysctlArgs) edit(lines []string, wanted string) (edited []string, differs bool) {
	at, old := map[string]int{}, (*string)(nil)
	for _, line := range lines {
		line = strings.TrimSpace(line)
		name, text, isSetting := strings.Cut(line, "=")
		if !isSetting || line[0] == '#' || line[0] == ';' {
			edited = append(edited, line)
			continue
		}
		name, text = strings.TrimSpace(name), strings.TrimSpace(text)
		if name == a.Name {
			old, text = new(text), wanted
			if a.State == "absent" {
				continue
			}
		}
		if _, repeated := at[name]; !repeated {
			at[name] = len(edited)
			edited = append(edited, "")
		}
		edited[at[name]] = name + "=" + text
	}
	if a.State == "absent" {
		return edited, old != nil
	}
	if old == nil {
		edited = append(edited, a.Name+"="+wanted)
	}
	return edited, old == nil || *old != wanted
}
