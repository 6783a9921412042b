package service

import (
	"context"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
)

// notServices are files in /etc/init.d. Running one of them, even for its status, could stop the host.
var notServices = strings.Fields("README skeleton functions functions.sh halt killall reboot rc rcS single bootclean.sh")

// Scripts returns the host's init scripts.
func Scripts(h resource.Host) (scripts []*Script) {
	entries, _ := os.ReadDir(h.Root + "/etc/init.d") // many hosts have none
	options := ScriptOptions{OpenRC: HasOpenRC(h)}
	for _, entry := range entries {
		name := entry.Name()
		if slices.Contains(notServices, name) || strings.Contains(name, ".dpkg-") || strings.Contains(name, ".rpm") {
			continue
		}
		script, nameErr := NewScript(h, name, options)
		info, err := os.Stat(script.path())
		if nameErr == nil && err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			scripts = append(scripts, script)
		}
	}
	return scripts
}

// LoadedUnit is a service that systemd has in memory, with its load, active and detailed states.
type LoadedUnit struct{ Name, Load, Active, Detail string }

// UnitFile is a service's file, with the state that `systemctl is-enabled` gives it.
type UnitFile struct{ Name, State string }

// LoadedUnits lists the services that systemd has in memory.
func LoadedUnits(ctx context.Context, h resource.Host) (units []LoadedUnit, err error) {
	rows, err := table(ctx, h, "list-units", "service", 4)
	for _, row := range rows {
		units = append(units, LoadedUnit{row[0], row[1], row[2], row[3]})
	}
	return units, err
}

// RunningUnits returns the sorted names of the units that are running, without ".service".
func RunningUnits(ctx context.Context, h resource.Host) (names []string, err error) {
	rows, err := table(ctx, h, "list-units", strings.Join(unitTypes, ","), 4)
	for _, row := range rows {
		if row[3] == "running" {
			names = append(names, strings.TrimSuffix(row[0], ".service"))
		}
	}
	slices.Sort(names)
	return names, err
}

// UnitFiles lists the services that have a file.
func UnitFiles(ctx context.Context, h resource.Host) (files []UnitFile, err error) {
	rows, err := table(ctx, h, "list-unit-files", "service", 2)
	for _, row := range rows {
		files = append(files, UnitFile{row[0], row[1]})
	}
	return files, err
}

// table returns the words of those lines of one of systemctl's lists that have enough columns.
func table(ctx context.Context, h resource.Host, list, types string, columns int) (rows [][]string, err error) {
	text, err := h.Output(ctx, "systemctl", list, "--type="+types, "--all", "--plain", "--full", "--no-legend", "--no-pager")
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) >= columns {
			rows = append(rows, words)
		}
	}
	return rows, err
}

// ActiveStates returns the active state of many units with one command. It returns nil unless systemd
// answers for all.
func ActiveStates(ctx context.Context, h resource.Host, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	output, err := h.Run(ctx, append([]string{"systemctl", "is-active", "--"}, names...)...)
	if states := strings.Fields(output.Stdout); len(states) == len(names) {
		return states, err
	}
	return nil, err
}

// AtBoot returns every service's state at boot, in systemd's words, by its name without ".service".
func AtBoot(ctx context.Context, h resource.Host) (map[string]string, error) {
	states := map[string]string{}
	for _, script := range Scripts(h) {
		states[script.name] = "disabled"
		if script.isEnabled() {
			states[script.name] = "enabled"
		}
	}
	if !RunsSystemd(h) {
		return states, nil
	}
	files, err := UnitFiles(ctx, h)
	for _, file := range files {
		if file.State != "generated" { // from an init script, whose links say more
			states[strings.TrimSuffix(file.Name, ".service")] = file.State
		}
	}
	return states, err
}
