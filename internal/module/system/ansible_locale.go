package system

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

const localeList = "/etc/locale.gen"

type localeArgs struct {
	Names []string `arg:"name,required" doc:"The locales, such as en_GB.UTF-8."`
	State string   `arg:"state" choices:"absent,present" default:"present" doc:"Whether they should be there."`
}

type localeResult struct {
	module.Result
	Names      []string `json:"name"`
	Mechanism  string   `json:"mechanism"`
	UbuntuMode bool     `json:"ubuntu_mode"`
}

// canonical spells a locale as `locale -a` does: en_GB.UTF-8 is en_GB.utf8.
func canonical(name string) string {
	if language, charset, found := strings.Cut(name, "."); found {
		return language + "." + strings.ToLower(strings.ReplaceAll(charset, "-", ""))
	}
	return name
}

// localeOn returns the locale that a line of locale.gen or SUPPORTED lists, commented out or not.
func localeOn(line string) string {
	if fields := strings.Fields(strings.TrimLeft(line, "# \t")); len(fields) == 2 {
		return canonical(fields[0])
	}
	return ""
}

func runLocaleGen(ctx context.Context, h resource.Host, args *localeArgs) (*localeResult, error) {
	text, exists, err := managed.ReadText(h.Root + localeList)
	if err != nil || !exists {
		return nil, errors.Join(err, errors.New(localeList+` is missing. Is the package "locales" installed?`))
	}
	output, err := h.Output(ctx, "locale", "-a")
	if err != nil {
		return nil, err
	}
	result, lines := &localeResult{Names: args.Names, Mechanism: "glibc"}, managed.Lines(text)
	for _, name := range args.Names {
		generated := slices.ContainsFunc(strings.Fields(output), func(listed string) bool { return canonical(listed) == canonical(name) })
		if generated == (args.State == "present") {
			continue
		}
		if lines, err = args.edit(h, lines, name); err != nil {
			return nil, err
		}
		result.Changed = true
	}
	if result.Changed && !h.Check {
		if err = managed.WriteText(ctx, h, h.Root+localeList, managed.JoinLines(lines)); err == nil {
			_, err = h.Output(ctx, "locale-gen")
		}
	}
	return result, err
}

func (a *localeArgs) edit(h resource.Host, lines []string, name string) ([]string, error) {
	lists := func(line string) bool { return localeOn(line) == canonical(name) }
	if !slices.ContainsFunc(lines, lists) {
		system, _, _ := managed.ReadText(h.Root + "/usr/share/i18n/SUPPORTED")
		local, _, _ := managed.ReadText(h.Root + "/usr/local/share/i18n/SUPPORTED")
		supported := managed.Lines(system + "\n" + local)
		at := slices.IndexFunc(supported, lists)
		if at < 0 {
			return nil, fmt.Errorf("The following locales you have entered are not available on your system: %s", name)
		}
		lines = append(lines, supported[at])
	}
	for i, line := range lines {
		if lists(line) {
			lines[i] = strings.TrimLeft(line, "# \t")
			if a.State == "absent" {
				lines[i] = "# " + lines[i]
			}
		}
	}
	return lines, nil
}
