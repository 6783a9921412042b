package ssh

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
)

const (
	systemConfigDir = "/etc/ssh"
	maxIncludeDepth = 16 // OpenSSH's own
)

// configReader applies configuration files to one host.
type configReader struct {
	options
	dialer *Dialer
	alias  string
	// host is what Host lines are matched against: the alias, and in the final pass the host's name.
	host string
	// Match final asks for a second pass over the files, in which it holds.
	wantsFinalPass, isFinalPass bool
}

// inclusion is where a file stands among those that include it.
type inclusion struct {
	dir   string // what a relative Include is relative to
	depth int
	// inactive is set under a Host or Match that does not apply.
	inactive bool
}

// applyConfig adds to o what the configuration files say of alias, and returns the host's
// name. chosen is the file given with -F, which stands in for all others.
func (d *Dialer) applyConfig(ctx context.Context, o options, alias, chosen string) (host string, err error) {
	r := &configReader{options: o, dialer: d, alias: alias, host: alias}
	if err := r.pass(ctx, chosen); err != nil {
		return "", err
	}
	r.host = canonicalHost(o.hostName(alias))
	if !r.wantsFinalPass {
		return r.host, nil
	}
	r.isFinalPass = true
	o["hostname"] = []string{strings.ReplaceAll(r.host, "%", "%%")} // the final pass cannot change it
	return r.host, r.pass(ctx, chosen)
}

func (r *configReader) pass(ctx context.Context, chosen string) error {
	user := inclusion{dir: expandHome("~/.ssh")}
	if strings.EqualFold(chosen, "none") {
		return nil
	}
	if chosen != "" {
		return r.apply(ctx, r.dialer.configFiles.read(expandHome(chosen), readConfigFile), user)
	}
	if err := r.applyIfPresent(ctx, filepath.Join(user.dir, "config"), user); err != nil {
		return err
	}
	return r.applyIfPresent(ctx, filepath.Join(systemConfigDir, "ssh_config"), inclusion{dir: systemConfigDir})
}

func (r *configReader) applyIfPresent(ctx context.Context, path string, in inclusion) error {
	switch file := r.dialer.configFiles.read(path, readConfigFile); {
	case in.depth > maxIncludeDepth:
		return refused("%s: Include is nested more than %d deep", path, maxIncludeDepth)
	case errors.Is(file.err, fs.ErrNotExist):
		return nil
	case file.exposed: // systems differ on whether a user's private group counts
		return needsSystem("others may be able to write to %s", path)
	default:
		return r.apply(ctx, file, in)
	}
}

func (r *configReader) apply(ctx context.Context, file *configFile, in inclusion) error {
	active := !in.inactive
	for _, line := range file.lines {
		var err error
		switch {
		case line.keyword == "host":
			active = !in.inactive && listMatch(line.arguments, r.host)
		case line.keyword == "match":
			active, err = r.match(ctx, line.arguments, !in.inactive)
		case line.keyword == "include":
			err = r.include(ctx, line.arguments, inclusion{in.dir, in.depth + 1, !active})
		case active:
			r.add(line.keyword, line.arguments...)
		}
		if err != nil {
			return err
		}
	}
	return file.err
}

func (r *configReader) include(ctx context.Context, patterns []string, in inclusion) error {
	for _, pattern := range patterns {
		pattern = expandHome(pattern)
		if strings.ContainsAny(pattern, "%$") || strings.HasPrefix(pattern, "~") {
			if in.inactive {
				continue
			}
			return needsSystem("the SSH configuration has Include %s", pattern)
		}
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(in.dir, pattern)
		}
		paths, _ := filepath.Glob(pattern) // a malformed pattern matches nothing
		for _, path := range paths {
			// To glob(3), unlike to Go, a wildcard does not match a leading dot: an editor's swap file stays out.
			if strings.HasPrefix(filepath.Base(path), ".") && !strings.HasPrefix(filepath.Base(pattern), ".") {
				continue
			}
			if err := r.applyIfPresent(ctx, path, in); err != nil {
				return err
			}
		}
	}
	return nil
}
