package file

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

type keyValueArgs struct {
	nameArgs
	showArgs
	Key           *string     `arg:"key" doc:"The key."`
	Value         any         `arg:"value" doc:"Its value."`
	Pairs         *value.Dict `arg:"key_values" doc:"Several keys and their values."`
	Separator     string      `arg:"separator" default:"=" doc:"What stands between a key and its value, with any spaces."`
	Count         int         `arg:"count" default:"1" doc:"How many lines of a key to keep; further ones are removed. -1 keeps all."`
	Uncomment     string      `arg:"uncomment" doc:"The characters to strip from the start of a line that has the key."`
	Append        bool        `arg:"append_if_not_found" doc:"Add a missing key at the end."`
	Prepend       bool        `arg:"prepend_if_not_found" doc:"The same, at the start."`
	FoldKeys      bool        `arg:"key_ignore_case" doc:"Match keys in any case."`
	FoldValues    bool        `arg:"value_ignore_case" doc:"Match values in any case."`
	IgnoreMissing bool        `arg:"ignore_if_missing" doc:"Succeed if the file is missing."`
}

// setting is a key that is to have a value.
type setting struct {
	key   string
	value any
	found int
}

// settingsEdit is a file on its way through file.keyvalue.
type settingsEdit struct {
	*keyValueArgs
	settings []*setting
	ending   string
	diff     strings.Builder
	changes  int
}

func keyValueState(ctx context.Context, call *module.Call, args *keyValueArgs) (*module.StateResult, error) {
	pairs := args.Pairs
	switch hasKey := args.Key != nil && args.Value != nil; {
	case hasKey && pairs != nil:
		return nil, errors.New("file.keyvalue can not combine key_values with key and value")
	case hasKey:
		pairs = value.DictOf(*args.Key, args.Value)
	case pairs.Len() == 0:
		return nil, errors.New("file.keyvalue key and value not supplied and key_values is empty")
	}
	if managed.Peek(args.Name, true) == nil {
		if args.IgnoreMissing {
			return module.Unchanged("unable to open %s", args.Name), nil
		}
		return nil, fmt.Errorf("unable to open %s", args.Name)
	}
	old, err := contentOf(args.Name)
	if err != nil {
		return nil, err
	}
	e := &settingsEdit{keyValueArgs: args, ending: lineEnding(old)}
	for key, v := range pairs.All() {
		e.settings = append(e.settings, &setting{key: value.Str(key), value: v})
	}
	var kept strings.Builder
	for line := range strings.Lines(old) {
		kept.WriteString(e.correct(line))
	}
	edited := e.addMissing(kept.String())
	if edited == old {
		return &module.StateResult{}, nil
	}
	if err := rewrite(ctx, call, args.Name, old, edited, ""); err != nil {
		return nil, err
	}
	return e.result(call), nil
}

func equalText(a, b string, fold bool) bool { return a == b || fold && strings.EqualFold(a, b) }

// correct returns what takes a line's place.
func (e *settingsEdit) correct(line string) string {
	bare := strings.TrimLeft(line, e.Uncomment)
	key, now, isPair := strings.Cut(bare, e.Separator)
	isCommented := bare != line
	for _, s := range e.settings {
		if !isPair || !equalText(key, s.key, e.FoldKeys) {
			continue
		}
		if isCommented && s.found >= e.Count {
			return line
		}
		s.found++
		isSurplus := e.Count >= 0 && s.found > e.Count
		if !isSurplus && !isCommented && equalText(strings.TrimSpace(now), strings.TrimSpace(value.Str(s.value)), e.FoldValues) {
			return line
		}
		e.changes++
		fmt.Fprintf(&e.diff, "- %s\n", strings.TrimSuffix(line, "\n"))
		if isSurplus {
			return ""
		}
		corrected, note := key+e.Separator+value.Str(s.value), ""
		if _, isString := s.value.(string); !isString {
			note = fmt.Sprintf(" (from %s type)", value.TypeName(s.value))
		}
		fmt.Fprintf(&e.diff, "+ %s%s\n", corrected, note)
		return corrected + e.ending
	}
	return line
}

func (e *settingsEdit) addMissing(text string) string {
	wanted := e.Count
	if wanted < 0 {
		wanted = 1
	}
	var lines []string
	for _, s := range e.settings {
		if s.found < wanted {
			lines = append(lines, s.key+e.Separator+value.Str(s.value))
		}
	}
	if len(lines) == 0 || !e.Append && !e.Prepend {
		return text
	}
	e.changes += len(lines)
	added, shown := strings.Join(lines, e.ending)+e.ending, "+ "+strings.Join(lines, "\n+ ")+"\n"
	if !e.Append {
		rest := e.diff.String()
		e.diff.Reset()
		e.diff.WriteString("  <SOF>\n" + shown + rest)
		return added + text
	}
	e.diff.WriteString("- <EOF>\n" + shown + "+ <EOF>\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += e.ending
	}
	return text + added
}

func (e *settingsEdit) result(call *module.Call) *module.StateResult {
	changes, pending := value.DictOf("diff", true), fmt.Sprintf("File %s is set to be changed (%d lines)", e.Name, e.changes)
	if e.ShowChanges {
		changes.Set("diff", e.diff.String())
		pending += "\nPredicted diff:\n"
		for line := range strings.Lines(e.diff.String()) {
			pending += "\r\t\t" + line
		}
	}
	return call.Changes(changes, fmt.Sprintf("Changed %d lines", e.changes), pending)
}
