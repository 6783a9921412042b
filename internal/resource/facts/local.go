package facts

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/process"
)

// probeLocal reads facts.d. A file that gives no data gives a message instead.
func probeLocal(ctx context.Context, h *host, f *findings) {
	local := value.NewDict(0)
	for _, file := range h.list(h.FactPath) {
		name, isFact := strings.CutSuffix(file, ".fact")
		if !isFact || file[0] == '.' {
			continue
		}
		v, err := h.localFact(ctx, filepath.Join(h.FactPath, file))
		if err != nil {
			v = err.Error()
			f.warnf("%v", err)
		}
		local.Set(name, v)
	}
	f.set("local", local)
}

func (h *host) localFact(ctx context.Context, path string) (any, error) {
	info, err := os.Stat(h.root + path)
	if err != nil {
		return nil, fmt.Errorf("Could not stat fact (%s): %w", path, err)
	}
	var text string
	if info.Mode()&0o100 == 0 {
		var readable bool
		text, readable = h.read(path)
		if !readable {
			return nil, fmt.Errorf("Could not read fact (%s): it must be readable, and under %d MiB", path, maxFileSize>>20)
		}
	} else {
		out, err := process.Run(ctx, process.Command{Argv: []string{h.root + path}, Env: h.Env})
		if err != nil {
			return nil, fmt.Errorf("Could not execute fact script (%s): %w", path, err)
		}
		if out.ExitCode != 0 {
			return nil, fmt.Errorf("Failure executing fact script (%s), rc: %d, err: %s", path, out.ExitCode, out.Stderr)
		}
		text = out.Stdout
	}
	text = textfile.Unmark([]byte(text))
	if v, err := value.ParseJSON(text); err == nil {
		return v, nil
	}
	if sections, ok := parseINI(text); ok {
		return sections, nil
	}
	return nil, fmt.Errorf("error loading facts as JSON or ini - please check content: %s", path)
}

// parseINI reads text as Python's configparser does. Keys are in lower case, values may continue in
// indented lines, and every section inherits from [DEFAULT].
func parseINI(text string) (sections *value.Dict, ok bool) {
	sections = value.NewDict(0)
	var (
		section *value.Dict
		key     string
		indent  int
		lines   strings.Builder // the value of key
	)
	for raw := range strings.Lines(text) {
		line := strings.TrimSpace(raw)
		depth := len(raw) - len(strings.TrimLeft(raw, " \t"))
		switch cut, end := strings.IndexAny(line, "=:"), strings.LastIndexByte(line, ']'); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case key != "" && depth > indent:
			lines.WriteString("\n" + line)
			section.Set(key, lines.String())
		case line[0] == '[' && end > 1 && !sections.Has(line[1:end]):
			section, key = value.NewDict(0), ""
			sections.Set(line[1:end], section)
		case section != nil && cut > 0:
			key, indent = strings.ToLower(strings.TrimSpace(line[:cut])), depth
			lines.Reset()
			lines.WriteString(strings.TrimSpace(line[cut+1:]))
			section.Set(key, lines.String())
		default:
			return nil, false
		}
	}
	inheritDefaults(sections)
	return sections, true
}

func inheritDefaults(sections *value.Dict) {
	defaults := sections.Dict("DEFAULT")
	sections.Delete("DEFAULT")
	for name := range sections.Fields() {
		for key, v := range defaults.Fields() {
			if section := sections.Dict(name); !section.Has(key) {
				section.Set(key, v)
			}
		}
	}
}

// externalProbe returns the facts of another tool, such as facter, if it is installed.
func externalProbe(tool string, args ...string) func(context.Context, *host, *findings) {
	return func(ctx context.Context, h *host, f *findings) {
		v, _ := value.ParseJSON(h.output(ctx, tool, args...))
		theirs, _ := v.(*value.Dict)
		for name, v := range theirs.Fields() {
			f.facts.Set(tool+"_"+strings.ReplaceAll(name, "-", "_"), v)
		}
		if theirs == nil && ctx.Err() != nil {
			f.warnf("%s: %v", tool, context.Cause(ctx))
		}
	}
}
