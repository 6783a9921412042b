package resume

import (
	"errors"
	"slices"
	"time"

	"example.com/drover/internal/lang/pytime"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// maxData bounds the result that is kept of one call.
const maxData = 8 << 20

// encode returns the JSON of a value with its types, or "" if it is larger than maxData.
func encode(v any) string {
	if size(v, 0) > maxData {
		return ""
	}
	text, err := value.JSONStyle{}.Append(nil, tagged(v))
	if err != nil {
		return ""
	}
	return string(text)
}

func decode(text string) (any, error) {
	parsed, err := value.ParseJSON(text)
	if err != nil {
		return nil, errors.Join(errDamaged, err)
	}
	return untagged(parsed), nil
}

// size adds roughly the bytes of v to total. It stops counting past maxData.
func size(v any, total int) int {
	const overhead = 4
	total += overhead
	if total > maxData {
		return total
	}
	switch v := v.(type) {
	case string:
		return total + len(v)
	case value.Bytes:
		return total + len(v)
	case *value.Dict:
		for key, item := range v.All() {
			total = size(item, size(key, total))
		}
	case *value.List, value.Tuple:
		items, _ := value.Items(v)
		for _, item := range items {
			total = size(item, total)
		}
	}
	return total
}

// tagged turns every container, and whatever else JSON lacks, into a list that
// begins with its type. Keys that are numbers so stay numbers.
func tagged(v any) any {
	list := value.NewList(value.TypeName(v))
	switch v := v.(type) {
	case *value.Dict:
		for key, item := range v.All() {
			list.Append(tagged(key), tagged(item))
		}
	case *value.List, value.Tuple:
		items, _ := value.Items(v)
		for _, item := range items {
			list.Append(tagged(item))
		}
	case value.Bytes:
		list.Append(string(v))
	case pytime.Date:
		list.Append(v.Time.Unix())
	case pytime.Delta:
		list.Append(int64(v))
	case pytime.DateTime:
		_, offset := v.Time.Zone()
		list.Append(v.Time.UnixMicro(), int64(offset), v.Aware)
	case value.Object:
		return tagged(v.Plain())
	default:
		return v
	}
	return list
}

func untagged(v any) any {
	list, _ := value.Items(v)
	if len(list) == 0 {
		return v
	}
	items := make([]any, len(list)-1)
	for i, item := range list[1:] {
		items[i] = untagged(item)
	}
	// The file is authenticated, so these have the shape that tagged gave them.
	switch list[0] {
	case "dict":
		return value.DictOf(items...)
	case "tuple":
		return value.Tuple(items)
	case "bytes":
		return value.Bytes(items[0].(string))
	case "date":
		return pytime.Date{Time: time.Unix(items[0].(int64), 0).UTC()}
	case "timedelta":
		return pytime.Delta(items[0].(int64))
	case "datetime":
		moment := time.UnixMicro(items[0].(int64)).UTC()
		if offset := items[1].(int64); offset != 0 {
			moment = moment.In(time.FixedZone("", int(offset)))
		}
		return pytime.DateTime{Time: moment, Aware: items[2] == true}
	}
	return value.NewList(items...)
}

// keep returns as much of a result as a later run can use and the file may hold.
func (j *Journal) keep(result *event.Result, registered bool) string {
	bringsFacts := slices.ContainsFunc([]string{"ansible_facts", "ansible_stats"}, result.Data.Has)
	if !registered && !bringsFacts && result.Outcome != event.Failed || j.options.ReadOnly {
		return ""
	}
	text := encode(result.Data)
	holdsHashes := slices.ContainsFunc([]string{"getent_shadow", "getent_gshadow"}, result.Data.Dict("ansible_facts").Has)
	if !j.file.sealed && (result.NoLog || holdsHashes || j.holdsSecret(text)) {
		return ""
	}
	return text
}

func (j *Journal) holdsSecret(text string) bool { return j.options.Secrets.Text(text) != text }
