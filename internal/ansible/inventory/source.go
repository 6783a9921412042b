package inventory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
)

// source adds the contents of one file to an inventory that is not yet shared.
type source struct {
	inv    *Inventory
	path   string
	origin *value.Dict
}

func (s *source) start() value.Position { return value.Position{File: s.path} }

func (s *source) parseFile(ctx context.Context, mode fs.FileMode) error {
	executable := mode.IsRegular() && mode&0o111 != 0 && s.inv.enables("script")
	if executable && s.mayRun() {
		err := s.parseScript(ctx)
		// Some file systems mark every file executable, so a file that is not a program is read as text.
		notAProgram := errors.Is(err, syscall.ENOEXEC) || errors.Is(err, fs.ErrPermission)
		if !notAProgram || errors.Is(err, textfile.ErrShebang) {
			return err
		}
	}
	text, found, err := s.inv.options.Files.Scan(s.path)
	if err != nil {
		return err
	}
	ext := strings.ToLower(filepath.Ext(s.path))
	first := firstEntry(text)
	isINI := strings.HasPrefix(text, "#!") || ext != "" && !slices.Contains(s.inv.Config().YAMLExtensions, ext) || !couldBeYAML(first)
	switch {
	case executable && !s.mayRun() && (strings.HasPrefix(text, "#!") || strings.ContainsRune(text, 0)):
		s.warnNotRun()
		return nil
	case ext == ".toml":
		return s.parseTOML(text, found)
	case isINI && (first != "" || strings.HasPrefix(text, "#!")) && !s.inv.enables("ini"):
		return s.inv.require("ini", s.path)
	case strings.HasPrefix(text, "#!"):
		if err := s.parseINI(text, found); err != nil {
			return fmt.Errorf("%w (if this is a program, make it executable)", err)
		}
		return nil
	case isINI:
		return s.parseINI(text, found)
	}
	doc, err := s.inv.options.Files.Parse(text, s.path)
	if err != nil {
		return err
	}
	found(doc)
	return s.parseYAML(ctx, doc)
}

// firstEntry returns the first line that is not blank or a comment.
func firstEntry(text string) string {
	for line := range strings.Lines(text) {
		if !isBlank(line) {
			return strings.TrimSpace(line)
		}
	}
	return ""
}

// couldBeYAML tells the formats apart by a file's first entry: in YAML its
// first word is a key or a mark, and in INI a section or a host.
func couldBeYAML(first string) bool {
	if first == "" || first[0] == '[' {
		return false
	}
	key, _, isKey := strings.Cut(strings.ReplaceAll(first, "\t", " ")+" ", ": ")
	return isKey && !strings.ContainsAny(key, "=#") && !isIP(key+":") || strings.ContainsAny(first[:1], "{-%?&!")
}

func (s *source) parseYAML(ctx context.Context, doc any) error {
	groups, isDict := doc.(*value.Dict)
	if !isDict && doc != nil {
		return fmt.Errorf("%s: a YAML inventory is a dictionary of groups, not a %s", s.path, value.TypeName(doc))
	}
	if groups.Text("plugin") != "" {
		return s.parsePlugin(ctx, groups)
	}
	if err := s.inv.require("yaml", s.path); err != nil {
		return err
	}
	return s.parseTree(groups, nil)
}

// addHosts adds what a name with ranges and a port stands for.
func (s *source) addHosts(g *group, pattern string, vars *value.Dict, at value.Position) error {
	pattern, port := SplitPort(pattern)
	if strings.Contains(pattern, "[") {
		s.inv.ranged += min(countNames(pattern), MaxHosts)
		if s.inv.ranged > maxRanged {
			const format = "%.80s: an inventory's ranges can stand for at most %d names in all: " +
				"list the hosts in one group, and make that a child of the others"
			return fmt.Errorf(format, pattern, maxRanged)
		}
	}
	names, err := expandRanges(pattern)
	if err != nil {
		return err
	}
	return s.addNamed(g, names, portVars(port, at), vars)
}

func portVars(port int, at value.Position) *value.Dict {
	if port == 0 {
		return nil
	}
	vars := value.NewDict(1)
	vars.SetAt("ansible_port", int64(port), at)
	return vars
}

func (s *source) addNamed(g *group, names []string, port, vars *value.Dict) error {
	for _, name := range names {
		host, isNew, err := s.addHost(g, name)
		if err != nil {
			return err
		}
		if isNew { // only a host's first mention gives it a port
			host.addVars(port)
		}
		host.addVars(vars)
	}
	return nil
}

func (s *source) addHost(g *group, name string) (host *Host, isNew bool, err error) {
	host = s.inv.hostByName[name]
	if host == nil {
		if host, err = s.inv.newHost(name, s.origin); err != nil {
			return nil, false, err
		}
		isNew = true
	}
	s.inv.join(g, host)
	return host, isNew, nil
}

func (h *Host) addVars(vars *value.Dict) {
	if vars.Len() > 0 {
		h.vars = append(h.vars, Layer{"inventory host", vars})
	}
}
