package service

import (
	"context"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/managed"
	"example.com/drover/internal/module/tool"
)

// maxAsking bounds the status commands that run at once.
const maxAsking = 8

type serviceFact struct {
	Name   string `json:"name"`
	State  string `json:"state"`
	Status string `json:"status,omitempty"`
	Source string `json:"source"`
}

func runFacts(ctx context.Context, h tool.Host, _ *struct{}) (*module.Result, error) {
	var scripts, units []*serviceFact
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		scripts, err = scriptFacts(ctx, h)
		return err
	})
	if runsSystemd(h) {
		group.Go(func() (err error) {
			units, err = unitFacts(ctx, h)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	services := map[string]*serviceFact{}
	for _, fact := range append(scripts, units...) {
		services[fact.Name] = fact
	}
	if len(services) == 0 {
		return &module.Result{Skipped: true, Msg: "Failed to find any services. This can be due to privileges or some other configuration issue."}, nil
	}
	return &module.Result{Facts: value.DictOf("services", services)}, nil
}

// scriptNames lists the init scripts.
func scriptNames(h tool.Host) (names []string) {
	entries, _ := os.ReadDir(h.Root + "/etc/init.d") // many hosts have none
	for _, entry := range entries {
		name := entry.Name()
		status := managed.Peek(h.Root+"/etc/init.d/"+name, true)
		// Running one of these, even for its status, could stop the host.
		reserved := []string{"README", "skeleton", "functions", "functions.sh", "halt", "killall", "reboot", "rc", "rcS", "single", "bootclean.sh"}
		if status.IsRegular() && status.Mode&0o111 != 0 && !slices.Contains(reserved, name) && !strings.Contains(name, ".dpkg-") && !strings.Contains(name, ".rpm") {
			names = append(names, name)
		}
	}
	return names
}

func scriptFacts(ctx context.Context, h tool.Host) (facts []*serviceFact, err error) {
	var group errgroup.Group
	group.SetLimit(maxAsking)
	openRC := runsOpenRC(h)
	for _, name := range scriptNames(h) {
		s := &script{Host: h, name: name, openRC: openRC}
		fact := &serviceFact{Name: name, State: "stopped", Source: "sysv"}
		facts = append(facts, fact)
		up := "running"
		if openRC {
			fact.Source, up = "openrc", "started"
		}
		group.Go(func() error {
			// One broken script must not hide the other services.
			if running, _ := s.isRunning(ctx); running {
				fact.State = up
			}
			return context.Cause(ctx)
		})
	}
	return facts, group.Wait()
}

// table returns the words of each line of one of systemctl's lists of services.
func table(ctx context.Context, h tool.Host, list string) (rows [][]string, err error) {
	text, err := h.Output(ctx, "systemctl", list, "--type=service", "--all", "--plain", "--full", "--no-legend", "--no-pager")
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 1 {
			rows = append(rows, words)
		}
	}
	return rows, err
}

func unitFacts(ctx context.Context, h tool.Host) (facts []*serviceFact, err error) {
	loaded, err := table(ctx, h, "list-units")
	if err != nil {
		return nil, err
	}
	files, err := table(ctx, h, "list-unit-files")
	if err != nil {
		return nil, err
	}
	byName := map[string]*serviceFact{}
	for _, row := range loaded { // the name, and its load, active and detailed states
		if len(row) < 4 {
			continue
		}
		fact := &serviceFact{Name: row[0], State: "stopped", Status: row[2], Source: "systemd"}
		if isBad(row[1]) {
			fact.Status = row[1]
		}
		if row[3] == "running" {
			fact.State = "running"
		}
		facts, byName[fact.Name] = append(facts, fact), fact
	}
	var unloaded []*serviceFact
	for _, row := range files {
		fact := byName[row[0]]
		if fact == nil {
			fact = &serviceFact{Name: row[0], State: "unknown", Source: "systemd"}
			if facts = append(facts, fact); !strings.HasSuffix(fact.Name, "@.service") {
				unloaded = append(unloaded, fact)
			}
		}
		if !isBad(fact.Status) {
			fact.Status = row[1]
		}
	}
	return facts, fillStates(ctx, h, unloaded)
}

func isBad(state string) bool { return state == "not-found" || state == "masked" || state == "failed" }

// fillStates asks for the states of many units with one command.
func fillStates(ctx context.Context, h tool.Host, facts []*serviceFact) error {
	if len(facts) == 0 {
		return nil
	}
	argv := []string{"systemctl", "is-active", "--"}
	for _, fact := range facts {
		argv = append(argv, fact.Name)
	}
	output, err := h.Run(ctx, argv...)
	if states := strings.Fields(output.Stdout); len(states) == len(facts) {
		for i, state := range states {
			facts[i].State = state
		}
	}
	return err
}
