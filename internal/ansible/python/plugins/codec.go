package plugins

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pytime"
	"example.com/drover/internal/lang/value"
)

// A value that JSON cannot spell travels as {"$": tag, "v": body}, and so does a
// dict that has a key "$": data can never pose as a tag. The tags are dict,
// tuple, bytes, float, date, datetime, timedelta, omit, undefined, template (the
// operator's own text, which alone may be evaluated) and remote (a Mapping,
// whose entries Python asks for).
const (
	tagKey, bodyKey = "$", "v"

	naiveLayout = "2006-01-02T15:04:05.000000"
	awareLayout = naiveLayout + "-07:00"
)

var errTooDeep = fmt.Errorf("the value is nested more than %d deep", value.MaxDepth)

func tagged(tag string, body any) *value.Dict {
	d := value.NewDict(2)
	d.Set(tagKey, tag)
	d.Set(bodyKey, body)
	return d
}

// encoder writes the values of one request.
type encoder struct {
	decrypt func(*value.Encrypted) (string, error)
	remotes []value.Mapping
	// undefined has the undefined values that were sent, by the reason that stands for each.
	undefined map[string]*jinja.Undefined
}

func (e *encoder) encode(v any, depth int) (any, error) {
	if depth > value.MaxDepth {
		return nil, errTooDeep
	}
	switch v := v.(type) {
	case nil, bool, int64, *big.Int, string:
		return v, nil
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return tagged("float", value.FormatFloat(v)), nil
		}
		return v, nil
	case value.Bytes:
		return tagged("bytes", base64.StdEncoding.EncodeToString([]byte(v))), nil
	case *value.Template:
		return tagged("template", v.Text), nil
	case *value.Encrypted:
		return e.decrypt(v)
	case *value.List:
		return e.encodeItems(v.Items, depth)
	case value.Tuple:
		items, err := e.encodeItems(v, depth)
		return tagged("tuple", items), err
	case *value.Dict:
		return e.encodeDict(v, depth)
	case value.Mapping:
		e.remotes = append(e.remotes, v)
		return tagged("remote", int64(len(e.remotes)-1)), nil
	case value.Object:
		return e.encodeObject(v, depth)
	}
	return nil, fmt.Errorf("a %T cannot be passed to Python", v)
}

func (e *encoder) encodeItems(items []any, depth int) (_ *value.List, err error) {
	encoded := make([]any, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		encoded[i], err = e.encode(items[i], depth+1)
	}
	return value.NewList(encoded...), err
}

func (e *encoder) encodeDict(d *value.Dict, depth int) (any, error) {
	plain := value.NewDict(d.Len())
	pairs := value.NewList()
	for key, item := range d.All() {
		pair, err := e.encodeItems([]any{key, item}, depth)
		if err != nil {
			return nil, err
		}
		pairs.Append(pair)
		if text, ok := key.(string); ok && text != tagKey {
			plain.Set(text, pair.Items[1])
		}
	}
	if plain.Len() < d.Len() {
		return tagged("dict", pairs), nil
	}
	return plain, nil
}

func (e *encoder) encodeObject(v value.Object, depth int) (any, error) {
	switch v := v.(type) {
	case *jinja.Undefined:
		if e.undefined == nil {
			e.undefined = map[string]*jinja.Undefined{}
		}
		e.undefined[v.Err().Error()] = v
		return tagged("undefined", v.Err().Error()), nil
	case pytime.Date:
		return tagged("date", v.Time.Format(time.DateOnly)), nil
	case pytime.DateTime:
		if v.Aware {
			return tagged("datetime", v.Time.Format(awareLayout)), nil
		}
		return tagged("datetime", v.Time.Format(naiveLayout)), nil
	case pytime.Delta:
		return tagged("timedelta", int64(v)), nil
	}
	if v == jinja.Omit {
		return tagged("omit", nil), nil
	}
	return e.encode(v.Plain(), depth+1)
}

// decoder reads what Python wrote, in place.
type decoder struct {
	// author is the file on whose behalf text may be marked as a template. Without
	// one, all text is data.
	author string
	// undefined is the encoder's.
	undefined map[string]*jinja.Undefined
}

func (d decoder) undefinedFor(reason string) *jinja.Undefined {
	if sent := d.undefined[reason]; sent != nil {
		return sent
	}
	return jinja.NewUndefined(reason)
}

func (d decoder) decode(v any) (_ any, err error) {
	switch v := v.(type) {
	case *value.List:
		for i := 0; i < len(v.Items) && err == nil; i++ {
			v.Items[i], err = d.decode(v.Items[i])
		}
	case *value.Dict:
		if v.Has(tagKey) {
			return d.decodeTagged(v.Text(tagKey), v.Get(bodyKey))
		}
		for key, item := range v.All() {
			if item, err = d.decode(item); err != nil {
				return nil, err
			}
			v.Set(key, item)
		}
	}
	return v, err
}

func (d decoder) decodeTagged(tag string, body any) (any, error) {
	body, err := d.decode(body)
	if err != nil {
		return nil, err
	}
	text, _ := body.(string)
	items, _ := value.Items(body)
	switch tag {
	case "dict":
		return dictOfPairs(items)
	case "tuple":
		return value.Tuple(items), nil
	case "bytes":
		data, err := base64.StdEncoding.DecodeString(text)
		return value.Bytes(data), err
	case "float":
		number, _ := value.ParseFloat(text) // inf, -inf or nan
		return number, nil
	case "date":
		day, err := time.Parse(time.DateOnly, text)
		return pytime.Date{Time: day}, err
	case "datetime":
		return parseDateTime(text)
	case "timedelta":
		microseconds, err := value.ToInt(body)
		return pytime.Delta(microseconds), err
	case "undefined":
		return d.undefinedFor(text), nil
	case "omit":
		return jinja.Omit, nil
	case "template":
		if d.author != "" {
			return value.Authored(text, value.Position{File: d.author}), nil
		}
		return text, nil
	}
	return nil, fmt.Errorf("Python sent a value of the unknown kind %q", tag)
}

func dictOfPairs(pairs []any) (*value.Dict, error) {
	d := value.NewDict(len(pairs))
	for _, item := range pairs {
		pair, _ := value.Items(item)
		if len(pair) != 2 {
			return nil, fmt.Errorf("Python sent a %s as an entry of a dict", value.TypeName(item))
		}
		if _, hashable := value.HashKey(pair[0]); !hashable {
			return nil, fmt.Errorf("a %s cannot be a key", value.TypeName(pair[0]))
		}
		d.Set(pair[0], pair[1])
	}
	return d, nil
}

func parseDateTime(text string) (pytime.DateTime, error) {
	layout := "2006-01-02T15:04:05"
	_, clock, _ := strings.Cut(text, "T")
	aware := strings.ContainsAny(clock, "+-")
	if aware {
		layout += "-07:00"
	}
	t, err := time.Parse(layout, text)
	return pytime.DateTime{Time: t, Aware: aware}, err
}
