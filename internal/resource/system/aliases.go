package system

import (
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// TargetProperty is where an alias's mail goes, as a string.
const TargetProperty resource.Property = "target"

// Alias is an entry of the aliases file. Name is empty for a comment or a blank.
type Alias struct {
	Name, Target string
	lines        []string
}

// ReadAliases reads a file of mail aliases. An indented line continues the one above.
func ReadAliases(path string) (aliases []Alias, err error) {
	text, _, err := managed.ReadText(path)
	for _, line := range managed.Lines(text) {
		bare, last := strings.TrimSpace(line), len(aliases)-1
		name, target, found := strings.Cut(line, ":")
		switch {
		case bare == "" || bare[0] == '#':
			aliases = append(aliases, Alias{lines: []string{line}})
		case (line[0] == ' ' || line[0] == '\t') && last >= 0 && aliases[last].Name != "":
			aliases[last].Target = strings.TrimSpace(aliases[last].Target + " " + bare)
			aliases[last].lines = append(aliases[last].lines, line)
		case found:
			target, _, _ = strings.Cut(target, " #")
			aliases = append(aliases, Alias{strings.TrimSpace(name), strings.TrimSpace(target), []string{line}})
		default:
			aliases = append(aliases, Alias{lines: []string{line}})
		}
	}
	return aliases, err
}

// EnsureAlias sets an alias, or with an empty target removes it, and has the mail system take that up.
func EnsureAlias(ctx context.Context, h resource.Host, path, name, target string) (changes resource.Changes, err error) {
	if strings.ContainsAny(name+target, "\r\n") || name == "" {
		return nil, errors.New("an alias needs a name, and neither that nor its target may have a line break")
	}
	aliases, err := ReadAliases(path)
	if err != nil {
		return nil, err
	}
	isOurs := func(alias Alias) bool { return alias.Name == name }
	change, at := resource.Change{Subject: name, Property: TargetProperty}, slices.IndexFunc(aliases, isOurs)
	if at < 0 && target == "" || at >= 0 && target != "" && sameTargets(aliases[at].Target, target) {
		return nil, nil
	}
	if at >= 0 {
		change.Old = aliases[at].Target
	} else {
		at = len(aliases)
	}
	aliases = slices.DeleteFunc(aliases, isOurs)
	if target != "" {
		change.New = target
		aliases = slices.Insert(aliases, at, Alias{lines: []string{name + ": " + target}})
	}
	var lines []string
	for _, alias := range aliases {
		lines = append(lines, alias.lines...)
	}
	err = changes.Apply(h, change, func() error { return managed.WriteText(ctx, h, path, managed.JoinLines(lines)) })
	if err != nil || h.Check || !h.Has("newaliases") {
		return changes, err
	}
	if _, err := h.Output(ctx, "newaliases"); err != nil { // the mail system may be yet to be configured
		h.Warn("%v", err)
	}
	return changes, nil
}

func sameTargets(a, b string) bool {
	return SameWords(strings.ReplaceAll(a, ",", " , "), strings.ReplaceAll(b, ",", " , "))
}
