package system

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/facts"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/system"
)

// lookupTimeout bounds the search for the host's full name.
const lookupTimeout = 10 * time.Second

type hostnameArgs struct {
	Name string `arg:"name,required" doc:"The name."`
	Use  string `arg:"use" choices:"alpine,debian,generic,openrc,redhat,sles,systemd" doc:"Whose way of keeping the name to follow, if not the host's own."`
}

type hostnameResult struct {
	module.Result
	Name string       `json:"name"`
	Diff *module.Diff `json:"diff,omitempty"`
}

func (a *hostnameArgs) file(h resource.Host) system.SettingFile {
	switch {
	case a.Use == "redhat":
		return system.SettingFile{Path: "/etc/sysconfig/network", Prefix: "HOSTNAME=", Quote: ""}
	case a.Use == "sles":
		return system.SettingFile{Path: "/etc/HOSTNAME"}
	case a.Use == "openrc" || a.Use == "" && !system.BootedWithSystemd(h) && managed.Peek(h.Root+"/etc/gentoo-release", true) != nil:
		return system.SettingFile{Path: "/etc/conf.d/hostname", Prefix: "hostname=", Quote: `"`}
	}
	return system.SettingFile{Path: "/etc/hostname"}
}

func runHostname(ctx context.Context, h resource.Host, args *hostnameArgs) (*hostnameResult, error) {
	if !regexp.MustCompile(`^\w[\w.-]{0,63}$`).MatchString(args.Name) {
		return nil, fmt.Errorf("%q is not a host name: use at most 64 letters, digits, dots, hyphens and underscores", args.Name)
	}
	file := args.file(h)
	running, runningErr := system.SettingFile{Path: "/proc/sys/kernel/hostname"}.Read(h)
	kept, err := file.Read(h)
	if err = cmp.Or(err, runningErr); err != nil {
		return nil, err
	}
	result := &hostnameResult{Name: args.Name}
	result.Changed = running != args.Name || kept != args.Name
	if result.Changed {
		if running == args.Name {
			running = kept
		}
		result.Diff = &module.Diff{Before: "hostname = " + running + "\n", After: "hostname = " + args.Name + "\n"}
		if err := args.set(ctx, h, file); err != nil {
			return nil, err
		}
	}
	short, _, _ := strings.Cut(args.Name, ".")
	found := facts.Select(ctx, lookupTimeout, "fqdn")
	fqdn, domain := found.Get("ansible_fqdn"), found.Get("ansible_domain")
	result.Facts = value.DictOf("ansible_hostname", short, "ansible_nodename", args.Name, "ansible_fqdn", fqdn, "ansible_domain", domain)
	return result, nil
}

func (a *hostnameArgs) set(ctx context.Context, h resource.Host, file system.SettingFile) (err error) {
	switch {
	case h.Check:
	case a.Use == "systemd" || (a.Use == "" || a.Use == "debian") && system.BootedWithSystemd(h):
		_, err = h.Output(ctx, "hostnamectl", "--pretty", "--static", "set-hostname", a.Name)
		if err == nil {
			_, err = h.Output(ctx, "hostnamectl", "--transient", "set-hostname", a.Name)
		}
	default:
		_, err = h.Output(ctx, "hostname", a.Name)
		if err == nil {
			err = file.Write(ctx, h, a.Name)
		}
	}
	return err
}
