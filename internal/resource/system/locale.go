package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

const localeList = "/etc/locale.gen"

// GeneratedProperty is a bool. Its subject is a locale.
const GeneratedProperty resource.Property = "generated"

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

// Locales are the names of the locales that a host has.
type Locales []string

// ListLocales asks the C library.
func ListLocales(ctx context.Context, h resource.Host) (Locales, error) {
	output, err := h.Output(ctx, "locale", "-a")
	return strings.Fields(output), err
}

// Has reports whether a locale is among them, however its character set is spelt.
func (l Locales) Has(name string) bool {
	return slices.ContainsFunc(l, func(listed string) bool { return canonical(listed) == canonical(name) })
}

// EnsureLocales generates or removes some locales, by way of locale.gen.
func EnsureLocales(ctx context.Context, h resource.Host, names []string, present bool) (changes resource.Changes, err error) {
	text, exists, err := managed.ReadText(h.Root + localeList)
	if err != nil || !exists {
		return nil, errors.Join(err, errors.New(localeList+` is missing. Is the package "locales" installed?`))
	}
	generated, err := ListLocales(ctx, h)
	if err != nil {
		return nil, err
	}
	lines := managed.Lines(text)
	for _, name := range names {
		if generated.Has(name) == present {
			continue
		}
		if lines, err = editLocales(h, lines, name, present); err != nil {
			return nil, err
		}
		changes = append(changes, resource.Change{Subject: name, Property: GeneratedProperty, Old: !present, New: present})
	}
	if len(changes) == 0 || h.Check {
		return changes, nil
	}
	if err := managed.WriteText(ctx, h, h.Root+localeList, managed.JoinLines(lines)); err != nil {
		return nil, err
	}
	_, err = h.Output(ctx, "locale-gen")
	return changes, err
}

// GenerateLocale makes one locale, also on a host without locale.gen. charset may be empty if the name has one.
func GenerateLocale(ctx context.Context, h resource.Host, name, charset string) error {
	if managed.Peek(h.Root+localeList, true) != nil {
		_, err := EnsureLocales(ctx, h, []string{name}, true)
		return err
	}
	language, named, _ := strings.Cut(name, ".")
	_, err := h.Output(ctx, "localedef", "-i", language, "-f", cmp.Or(charset, named, "UTF-8"), "--", name)
	return err
}

// DefaultLocale returns the setting from which logins and services get LANG.
func DefaultLocale(h resource.Host) SettingFile {
	if managed.Peek(h.Root+"/etc/debian_version", true) != nil {
		return SettingFile{"/etc/default/locale", "LANG=", `"`}
	}
	return SettingFile{"/etc/locale.conf", "LANG=", `"`}
}

func editLocales(h resource.Host, lines []string, name string, present bool) ([]string, error) {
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
			if !present {
				lines[i] = "# " + lines[i]
			}
		}
	}
	return lines, nil
}
