package yaml

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/drover/internal/lang/pytime"
	"example.com/drover/internal/lang/value"
)

// Layout says how lists and mappings are written: PyYAML's default_flow_style.
type Layout int

// The layouts.
const (
	Block      Layout = iota // an item per line, as to_nice_yaml writes
	FlowLeaves               // in brackets if they hold only scalars, as to_yaml writes
	Flow                     // all in brackets
)

// Style holds the choices of PyYAML's dump. The zero value writes UTF-8 in
// block layout, indented by two, with keys in their own order.
type Style struct {
	Layout        Layout
	Indent        int // 2 to 9; anything else means 2
	Width         int // where long lines fold; 0 means 80, and less means never
	SortKeys      bool
	SpareOrdered  bool   // leave a dict that IsOrdered unsorted all the same
	ExplicitStart bool   // begin with ---
	ExplicitEnd   bool   // end with ...
	Quote         byte   // default_style: one of ' " | >, or 0 to quote only where needed
	LiteralLines  bool   // write text of several lines as a | block, where it can be one
	ASCII         bool   // escape everything outside ASCII
	Binary        bool   // write text that is not UTF-8 as !!binary, rather than fail
	Canonical     bool   // spell out every type
	LineBreak     string // "\n" if empty
	// Anchored, if not nil, says whether a list or dict that occurs again is
	// written as an alias of its first occurrence, rather than spelled out.
	Anchored func(container any) bool
}

// Dump writes v byte for byte as PyYAML does through libyaml, which is what
// Ansible uses. Any difference would make a user's first run rewrite their
// configuration files and restart their services.
func (s Style) Dump(v any) (string, error) {
	root, err := (&representer{Style: s, seen: map[any]*node{}}).represent(v, 0)
	if err != nil {
		return "", err
	}
	return emit(s, root), nil
}

const (
	seqTag = "!!seq"
	mapTag = "!!map"
)

// node is a value that is ready to be written.
type node struct {
	tag      string
	text     string
	quote    byte
	children []*node // a mapping's keys and values alternate
	flow     bool
	anchor   string // set if the node occurs more than once
	written  bool
}

func (n *node) isScalar() bool { return n.tag != seqTag && n.tag != mapTag }

// representer turns values into nodes.
type representer struct {
	Style
	seen    map[any]*node // by *value.List or *value.Dict
	anchors int
}

// container numbers anchors as PyYAML does, in the order of their first aliases.
func (s *representer) container(id any, tag string, children []any, depth int) (n *node, err error) {
	n = s.seen[id]
	if n != nil && s.Anchored != nil && s.Anchored(id) {
		if n.anchor == "" {
			s.anchors++
			n.anchor = fmt.Sprintf("id%03d", s.anchors)
		}
		return n, nil
	}
	n, err = s.collection(tag, children, depth)
	s.seen[id] = n
	return n, err
}

func (s *representer) represent(v any, depth int) (*node, error) {
	if depth > value.MaxDepth {
		return nil, fmt.Errorf("the value is nested more than %d deep, or contains itself", value.MaxDepth)
	}
	switch v := v.(type) {
	case *value.List:
		return s.container(v, seqTag, v.Items, depth)
	case value.Tuple:
		return s.collection(seqTag, v, depth)
	case *value.Dict:
		return s.container(v, mapTag, s.entries(v), depth)
	case value.Bytes:
		return &node{tag: binaryTag, text: base64Lines(v), quote: '|'}, nil
	case *value.Encrypted:
		return &node{tag: "!vault", text: v.Envelope, quote: '|'}, nil
	}
	tag, text, err := spell(v)
	if err == nil && !utf8.ValidString(text) {
		if s.Binary {
			return s.represent(value.Bytes(text), depth)
		}
		err = errors.New("text that is not UTF-8 cannot be written as YAML")
	}
	if s.LiteralLines && strings.Contains(text, "\n") {
		return &node{tag: tag, text: text, quote: '|'}, err
	}
	return &node{tag: tag, text: text, quote: s.Quote}, err
}

func spell(v any) (tag, text string, err error) {
	switch v := v.(type) {
	case nil:
		return nullTag, "null", nil
	case bool:
		return boolTag, fmt.Sprint(v), nil
	case int64, *big.Int:
		return intTag, value.Str(v), nil
	case float64:
		return floatTag, spellFloat(v), nil
	case string, *value.Template:
		return strTag, value.Str(v), nil
	case pytime.Date, pytime.DateTime:
		return timestampTag, value.Str(v), nil
	}
	return "", "", fmt.Errorf("a value of type %s cannot be written as YAML", value.TypeName(v))
}

func spellFloat(f float64) string {
	text := value.FormatFloat(f)
	switch {
	case math.IsNaN(f):
		return ".nan"
	case math.IsInf(f, 0):
		return strings.Replace(text, "inf", ".inf", 1)
	case !strings.Contains(text, "."):
		return strings.Replace(text, "e", ".0e", 1)
	}
	return text
}

func base64Lines(data value.Bytes) string {
	const bytesPerLine = 57
	var out []byte
	for chunk := range slices.Chunk([]byte(data), bytesPerLine) {
		out = append(base64.StdEncoding.AppendEncode(out, chunk), '\n')
	}
	return string(out)
}

func (s *representer) collection(tag string, children []any, depth int) (*node, error) {
	n := &node{tag: tag, children: make([]*node, len(children)), flow: s.Layout != Block}
	for i, v := range children {
		child, err := s.represent(v, depth+1)
		if err != nil {
			return nil, err
		}
		if s.Layout == FlowLeaves && (!child.isScalar() || child.quote != 0) {
			n.flow = false
		}
		n.children[i] = child
	}
	return n, nil
}

func (s Style) entries(d *value.Dict) []any {
	keys := d.Keys()
	if s.SortKeys && (!s.SpareOrdered || !d.IsOrdered()) {
		sortKeys(keys)
	}
	entries := make([]any, 0, 2*len(keys))
	for _, key := range keys {
		v, _ := d.Lookup(key)
		entries = append(entries, key, v)
	}
	return entries
}

// sortKeys leaves keys as they are if Python could not compare them.
func sortKeys(keys []any) {
	if slices.ContainsFunc(keys, func(key any) bool { return keyKind(key) != keyKind(keys[0]) }) {
		return
	}
	slices.SortStableFunc(keys, value.CompareKeys)
}

func keyKind(key any) string {
	switch key.(type) {
	case bool, int64, *big.Int, float64:
		return "number"
	}
	return value.TypeName(key)
}
