package serial

import (
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/drover/internal/lang/value"
)

type pythonOptions struct {
	Width int `arg:"width" default:"80"`
}

// dumpPython lays out dicts and lists as pprint does. Unlike pprint, it leaves a long string in one piece.
func dumpPython(data any, o *pythonOptions) (string, error) { return o.layOut(sorted(data), 0, 0), nil }

func sorted(data any) any {
	data = value.WithEntries(data, sorted)
	dict, isDict := data.(*value.Dict)
	if !isDict {
		return data
	}
	ordered := value.NewDict(dict.Len())
	for _, key := range slices.SortedStableFunc(slices.Values(dict.Keys()), value.CompareKeys) {
		v, _ := dict.Lookup(key)
		ordered.Set(key, v)
	}
	return ordered
}

// layOut writes a value that starts at a column, and has some characters after it on its last line.
func (o *pythonOptions) layOut(data any, column, after int) string {
	flat := value.Repr(data)
	dict, isDict := data.(*value.Dict)
	items, isList := value.Items(data)
	if utf8.RuneCountInString(flat) <= o.Width-column-after || !isDict && !isList {
		return flat
	}
	labels := make([]string, len(items))
	for key, v := range dict.All() {
		labels = append(labels, value.Repr(key)+": ")
		items = append(items, v)
	}
	lines := make([]string, len(items))
	for i, item := range items {
		trailing := 1
		if i == len(items)-1 {
			trailing += after
		}
		lines[i] = labels[i] + o.layOut(item, column+1+utf8.RuneCountInString(labels[i]), trailing)
	}
	return flat[:1] + strings.Join(lines, ",\n"+strings.Repeat(" ", column+1)) + flat[len(flat)-1:]
}
