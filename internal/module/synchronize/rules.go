package synchronize

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"example.com/drover/internal/resource/file/managed"
)

// Rules are the effective options, after applying archive and rsync_opts.
type Rules struct {
	recursive, links, perms, times, owner, group bool
	dirs, copyLinks, checksum, sizeOnly          bool
	delete, deleteExcluded                       bool
	existingOnly, newOnly, update, numeric       bool
	chown                                        string
	chmod                                        []string
	patterns                                     []pattern
}

// pattern is one --exclude or --include.
type pattern struct {
	*regexp.Regexp
	include, foldersOnly bool
}

// Rules checks the arguments. It returns an error for any that would need the real rsync.
func (a *Args) Rules() (*Rules, error) {
	or := func(given *bool) bool { return *cmp.Or(given, &a.Archive) }
	r := &Rules{
		recursive: or(a.Recursive), links: or(a.Links), perms: or(a.Perms), times: or(a.Times), owner: or(a.Owner), group: or(a.Group),
		dirs: a.Dirs, copyLinks: a.CopyLinks, checksum: a.Checksum, delete: a.Delete, existingOnly: a.ExistingOnly,
	}
	const instead = "Drover copies over its own connection, without rsync"
	if isRemote(a.Src) || isRemote(a.Dest) {
		return nil, errors.New("src and dest must be plain paths: " + instead)
	}
	if a.RsyncPath != "" && (path.Base(a.RsyncPath) != "rsync" || strings.Contains(a.RsyncPath, " ")) {
		return nil, errors.New("rsync_path cannot be a command: " + instead + "; for sudo, use become")
	}
	for _, option := range a.RsyncOpts {
		if !r.readOption(strings.TrimSpace(option)) {
			return nil, fmt.Errorf("rsync_opts: %q is not supported: %s", option, instead)
		}
	}
	if (r.delete || r.deleteExcluded) && !r.recursive && !r.dirs {
		return nil, errors.New("delete does not work without recursive or dirs")
	}
	return r, nil
}

func (r *Rules) readOption(option string) (known bool) {
	name, text, hasEquals := strings.Cut(option, "=")
	if !hasEquals {
		name, text, _ = strings.Cut(option, " ")
	}
	text = strings.Trim(text, `'"`)
	switches := map[string]*bool{
		"perms": &r.perms, "times": &r.times, "owner": &r.owner, "group": &r.group, "links": &r.links, "recursive": &r.recursive,
		"checksum": &r.checksum, "size-only": &r.sizeOnly, "copy-links": &r.copyLinks, "numeric-ids": &r.numeric,
		"delete": &r.delete, "delete-after": &r.delete, "delete-excluded": &r.deleteExcluded,
		"existing": &r.existingOnly, "ignore-existing": &r.newOnly, "update": &r.update,
	}
	word, off := strings.CutPrefix(strings.TrimPrefix(name, "--"), "no-")
	switch {
	case switches[word] != nil:
		*switches[word] = !off
	case (name == "--exclude" || name == "--include") && text != "":
		compiled, err := compile(text)
		compiled.include = name == "--include"
		r.patterns = append(r.patterns, compiled)
		return err == nil
	case name == "--chown":
		r.chown = text
	case name == "--chmod":
		r.chmod = append(r.chmod, strings.Split(text, ",")...)
	default:
		return slices.Contains(strings.Fields("--no-motd -q --quiet -v --verbose -z --compress -W --whole-file -O --omit-dir-times"), name)
	}
	return true
}

// compile reads one of rsync's patterns: * stops at a slash and ** does not, a
// first slash anchors it, and a last one matches folders only.
func compile(text string) (p pattern, err error) {
	text, withContent := strings.CutSuffix(text, "/***")
	text, p.foldersOnly = strings.CutSuffix(text, "/")
	text, anchored := strings.CutPrefix(text, "/")
	expression := regexp.MustCompile(`\*\*+|\[[^]]+]|\\.|.`).ReplaceAllStringFunc(text, func(token string) string {
		switch {
		case token == "*":
			return "[^/]*"
		case token == "?":
			return "[^/]"
		case token[0] == '*':
			return ".*"
		case token[0] == '[' && len(token) > 1:
			return strings.Replace(token, "[!", "[^", 1)
		}
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	})
	if withContent {
		expression += "(/.*)?"
	}
	start := "(^|/)"
	if anchored {
		start = "^"
	}
	p.Regexp, err = regexp.Compile(start + expression + "$")
	return p, err
}

// excludes reports whether a name is excluded. The first pattern that matches decides.
func (r *Rules) excludes(name string, isFolder bool) bool {
	for _, p := range r.patterns {
		if (isFolder || !p.foldersOnly) && p.MatchString(name) {
			return !p.include
		}
	}
	return false
}

// modeOf applies --chmod, whose clauses may begin with D for folders or F for files.
func (r *Rules) modeOf(mode uint32, isFolder bool) (_ uint32, err error) {
	otherKind := "D"
	if isFolder {
		otherKind = "F"
	}
	for _, clause := range r.chmod {
		if strings.HasPrefix(clause, otherKind) {
			continue
		}
		if mode, err = managed.ParseMode(strings.TrimLeft(clause, "DF"), mode, isFolder); err != nil {
			return 0, fmt.Errorf("rsync_opts: --chmod=%s: %w", clause, err)
		}
	}
	return mode, nil
}
