package state

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
)

const slotPrefix = "__slot__:"

var (
	// slotSyntax is __slot__:salt:FUNCTION(ARGUMENTS).KEY ~ TEXT, of which the last two may be left out.
	slotSyntax = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^__slot__:salt:([\w.]+)\((.*)\)(?:\.([^~]*?))?\s*(?:~\s*(.*))?$`)
	})
	// slotArgument is NAME=VALUE or VALUE, up to a comma that is not within quotes.
	slotArgument = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\s*(?:(\w+)\s*=)?((?:"(?:[^"\\]|\\.)*"|'[^']*'|[^,])+)`)
	})
)

// fillSlots returns v with the answer of a function in place of each slot. It does not change v.
func (k *checks) fillSlots(ctx context.Context, v any) (filled any, err error) {
	if !hasSlot(v) {
		return v, nil
	}
	if slot, isText := v.(string); isText {
		return k.answer(ctx, slot)
	}
	filled = value.WithEntries(v, func(entry any) any {
		if err == nil {
			entry, err = k.fillSlots(ctx, entry)
		}
		return entry
	})
	return filled, err
}

func hasSlot(v any) bool {
	items, _ := value.Items(v)
	switch v := v.(type) {
	case string:
		return strings.HasPrefix(v, slotPrefix)
	case *value.Dict:
		items = v.Values()
	}
	return slices.ContainsFunc(items, hasSlot)
}

func (k *checks) answer(ctx context.Context, slot string) (any, error) {
	parts := slotSyntax().FindStringSubmatch(slot)
	if parts == nil {
		return nil, k.chunk.at.Errorf("the slot %q is not of the form __slot__:salt:MODULE.FUNCTION(ARGUMENTS)", slot)
	}
	function, arguments, key, suffix := parts[1], parts[2], parts[3], parts[4]
	var positional []any
	named := value.NewDict(0)
	for _, argument := range slotArgument().FindAllStringSubmatch(arguments, -1) {
		if argument[1] != "" {
			named.Set(argument[1], unquoted(argument[2]))
		} else {
			positional = append(positional, unquoted(argument[2]))
		}
	}
	answer, err := k.call.Value(ctx, function, positional, named)
	if err != nil {
		return nil, k.chunk.at.Errorf("the slot of %s: %w", function, err)
	}
	if key != "" {
		var found bool
		if answer, found = nested.Get(answer, key, "."); !found {
			return nil, k.chunk.at.Errorf("the slot of %s: its answer has no %s", function, key)
		}
	}
	if suffix != "" {
		return value.Str(answer) + unquoted(suffix), nil
	}
	return answer, nil
}

// unquoted removes quotes as a shell would. Text with an odd one stays as it is.
func unquoted(text string) string {
	split, err := words.Split(text)
	if err != nil {
		return strings.TrimSpace(text)
	}
	return strings.Join(split, " ")
}
