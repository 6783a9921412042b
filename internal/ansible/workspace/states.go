package workspace

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/salt/pillar"
	"example.com/drover/internal/salt/roots"
	"example.com/drover/internal/salt/supply"
	"example.com/drover/internal/sys/passwd"
	"example.com/drover/internal/sys/statefile"
)

// supplier returns the function that serves files and pillar to hosts without an agent. It reads
// nothing until a host first asks.
func (w *Workspace) supplier() taskexec.Supplier {
	open := sync.OnceValues(w.openController)
	return func(ctx context.Context, host string) (func([]byte, io.Writer) error, error) {
		controller, err := open()
		if err != nil {
			return nil, err
		}
		return func(question []byte, answer io.Writer) error { return controller.Answer(ctx, host, question, answer) }, nil
	}
}

func (w *Workspace) openController() (*supply.Controller, error) {
	files, pillars, err := saltRoots(w.Config)
	if err != nil {
		return nil, err
	}
	served := roots.Served{Roots: files, Barred: pillars.Folders()}
	return &supply.Controller{
		Files: supply.New(served, nil),
		Pillar: &pillar.Compiler{
			Roots: pillars, Inventory: w.Inventory, TargetByGrains: w.Config.PillarByGrains, Match: match.Options{Nodegroups: value.NewDict(0)},
			GPGKeyDir: "/etc/salt/gpgkeys", Functions: builtin.Shared(),
		},
	}, nil
}

// saltRoots returns file_roots and pillar_roots. A project's states are never mixed with this machine's pillar by default.
func saltRoots(c *config.Config) (files, pillars roots.Roots, err error) {
	base := "/srv"
	if isFolder("salt") || isFolder("pillar") {
		base = "."
	}
	if files, err = readRoots("file root", c.FileRoots, filepath.Join(base, "salt")); err != nil {
		return nil, nil, err
	}
	if len(c.FileRoots) > 0 {
		base = "."
		if filepath.Clean(c.FileRoots[0]) == "/srv/salt" {
			base = "/srv"
		}
	}
	pillars, err = readRoots("pillar root", c.PillarRoots, filepath.Join(base, "pillar"))
	return files, pillars, err
}

var withEnvironment = regexp.MustCompile(`^([\w-]+)=(.+)$`)

// readRoots takes entries of the form FOLDER or ENV=FOLDER.
func readRoots(what string, entries []string, usual string) (roots.Roots, error) {
	if len(entries) == 0 && isFolder(usual) {
		// As with ansible.cfg, nothing is picked up from where every user can write.
		if err := statefile.CheckOwn(filepath.Dir(usual)); err != nil {
			return nil, fmt.Errorf("%s is not used unless it is named: %w", usual, err)
		}
		entries = []string{usual}
	}
	all := roots.Roots{}
	for _, entry := range entries {
		env, folder := roots.Base, strings.TrimSpace(entry)
		if parts := withEnvironment.FindStringSubmatch(folder); parts != nil {
			env, folder = parts[1], parts[2]
		}
		absolute, err := filepath.Abs(passwd.ExpandHome(folder))
		if err != nil || folder == "" || !isFolder(absolute) {
			return nil, fmt.Errorf("the %s %q is not a folder", what, folder)
		}
		all[env] = append(all[env], absolute)
	}
	return all, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
