package serial

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"example.com/drover/internal/lang/value"
)

// tomlTime is a date, a time or both, as TOML spells it. It is a value.Object, and is written back without quotes.
type tomlTime string

func (t tomlTime) TypeName() string             { return "datetime" }
func (t tomlTime) String() string               { return string(t) }
func (t tomlTime) Repr() string                 { return string(t) }
func (t tomlTime) Plain() any                   { return string(t) }
func (t tomlTime) MarshalTOML() ([]byte, error) { return []byte(t), nil }

// localLayouts go by the names of the zones that the library gives to values without an offset.
var localLayouts = map[string]string{
	"date-local": time.DateOnly, "time-local": "15:04:05.999999999", "datetime-local": "2006-01-02T15:04:05.999999999",
}

func dumpTOML(data any, _ *struct{}) (string, error) {
	var text strings.Builder
	encoder := toml.NewEncoder(&text)
	encoder.Indent = ""
	if _, isDict := data.(*value.Dict); !isDict {
		return "", fmt.Errorf("TOML takes a dict, not a %s", value.TypeName(data))
	}
	err := encoder.Encode(toTOML(data))
	return text.String(), err
}

// toTOML is value.ToGo that leaves a tomlTime as it is.
func toTOML(v any) any {
	if items, isList := value.Items(v); isList {
		converted := make([]any, len(items))
		for i, item := range items {
			converted[i] = toTOML(item)
		}
		return converted
	}
	switch v := v.(type) {
	case *value.Dict:
		converted := make(map[string]any, v.Len())
		for name, item := range v.Fields() {
			converted[name] = toTOML(item)
		}
		return converted
	case tomlTime:
		return v
	}
	return value.ToGo(v)
}

func loadTOML(text string) (any, error) {
	var tables map[string]any
	_, err := toml.Decode(text, &tables)
	return value.From(wrapTimes(tables)), err
}

// wrapTimes replaces each time.Time with a tomlTime, in place.
func wrapTimes(v any) any {
	switch v := v.(type) {
	case time.Time:
		return tomlTime(v.Format(cmp.Or(localLayouts[v.Location().String()], time.RFC3339Nano)))
	case map[string]any:
		for name, item := range v {
			v[name] = wrapTimes(item)
		}
	case []map[string]any:
		for _, table := range v {
			wrapTimes(table)
		}
	case []any:
		for i, item := range v {
			v[i] = wrapTimes(item)
		}
	}
	return v
}
