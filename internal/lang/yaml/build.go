package yaml

import (
	"fmt"
	"slices"
	"strings"

	syntax "go.yaml.in/yaml/v4"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
)

// MaxAliasedValues bounds how many values a document's aliases may stand for.
// Aliases share their value, but whoever prints the result pays for each use.
const MaxAliasedValues = 2_000_000

// maxAliasedText bounds the text in those values, in bytes.
const maxAliasedText = 512 << 20

// builder turns syntax nodes into values.
type builder struct {
	text, file string
	authored   bool
	observer   Observer
	// strict refuses curly quotes and non-breaking spaces in place of syntax. Ansible reads them as
	// text, so in its files they only warn.
	strict  bool
	dialect func(text string, plain bool) any
	origin  func(line int) value.Position

	anchors map[anchorKey]*anchored
	size    int // values so far, counting those behind aliases
	aliased int // how many of them are behind aliases
	// These count bytes of text in the same way.
	textSize, aliasedText int
	depth                 int
	deepest               int
}

// An anchor that is used both inside and outside !unsafe is built twice.
type anchorKey struct {
	node    *syntax.Node
	trusted bool
}

type anchored struct {
	value                  any
	size, textSize, height int
	complete               bool
}

// build returns n's value. Only trusted text can become a template.
func (b *builder) build(n *syntax.Node, trusted bool) (any, error) {
	if n.Kind == syntax.AliasNode {
		return b.alias(n, trusted)
	}
	if n.Anchor == "" {
		return b.construct(n, trusted)
	}
	if b.anchors == nil {
		b.anchors = map[anchorKey]*anchored{}
	}
	anchor := &anchored{}
	b.anchors[anchorKey{n, trusted}] = anchor
	size, textSize, deepest := b.size, b.textSize, b.deepest
	b.deepest = b.depth
	v, err := b.construct(n, trusted)
	*anchor = anchored{value: v, size: b.size - size, textSize: b.textSize - textSize, height: b.deepest - b.depth, complete: true}
	b.deepest = max(b.deepest, deepest)
	return v, err
}

func (b *builder) alias(n *syntax.Node, trusted bool) (any, error) {
	anchor, built := b.anchors[anchorKey{n.Alias, trusted}]
	switch {
	case !built:
		return b.build(n.Alias, trusted)
	case !anchor.complete:
		return nil, b.fail(n, "the alias *%s is inside the value that it names", n.Value)
	}
	b.size += anchor.size
	b.aliased += anchor.size
	if b.aliased > MaxAliasedValues {
		return nil, b.fail(n, "aliases expand to more than %d values", MaxAliasedValues)
	}
	b.textSize += anchor.textSize
	b.aliasedText += anchor.textSize
	if b.aliasedText > maxAliasedText {
		return nil, b.fail(n, "aliases expand to more than %d MiB of text", maxAliasedText>>20)
	}
	return anchor.value, b.reach(n, b.depth+anchor.height)
}

func (b *builder) reach(n *syntax.Node, depth int) error {
	b.deepest = max(b.deepest, depth)
	if depth > value.MaxDepth {
		return b.fail(n, "nested more than %d deep", value.MaxDepth)
	}
	return nil
}

func (b *builder) construct(n *syntax.Node, trusted bool) (any, error) {
	b.size++
	b.textSize += len(n.Value)
	tag := explicitTag(n)
	if tag == "!unsafe" {
		tag, trusted = "", false
	}
	if n.Kind == syntax.ScalarNode {
		return b.scalar(n, tag, trusted)
	}
	b.depth++
	defer func() { b.depth-- }()
	if err := b.reach(n, b.depth); err != nil {
		return nil, err
	}
	isMapping := n.Kind == syntax.MappingNode
	switch {
	case isMapping && (tag == "" || tag == "!!map" || tag == "!!python/dict"):
		return b.mapping(n, trusted)
	case isMapping && tag == "!!set":
		members, err := b.mapping(n, trusted)
		return value.NewList(members.Keys()...), err
	case !isMapping && (tag == "" || tag == "!!seq"):
		items, err := b.items(n.Content, trusted)
		return value.NewList(items...), err
	case !isMapping && (tag == "!!omap" || tag == "!!pairs"):
		return b.pairs(n, trusted)
	}
	return nil, b.fail(n, "the tag %s cannot be used on a list or mapping", tag)
}

func explicitTag(n *syntax.Node) string {
	if n.Style&syntax.TaggedStyle == 0 {
		return ""
	}
	return n.Tag
}

// isPlain follows PyYAML, to which a bare ! undoes the quotes after it.
func isPlain(n *syntax.Node) bool { return n.Style&^syntax.TaggedStyle == 0 || n.Tag == "!" }

func (b *builder) scalar(n *syntax.Node, tag string, trusted bool) (any, error) {
	if b.authored && isPlain(n) {
		if mistake := textfile.Lookalike(n.Value); mistake != "" && b.strict {
			return nil, b.fail(n, "%s", mistake)
		} else if mistake != "" && b.observer.Warn != nil {
			b.observer.Warn(b.position(n).String() + ": " + mistake)
		}
	}
	if b.dialect != nil {
		if tag == "" {
			return b.dialect(n.Value, isPlain(n)), nil
		}
		if strings.HasPrefix(tag, "!vault") {
			return nil, b.fail(n, "!vault cannot be used in one of Salt's files")
		}
		rewritten := *n
		rewritten.Value = value.Str(b.dialect(n.Value, false))
		n, trusted = &rewritten, false
	}
	if tag == "" && isPlain(n) {
		tag = implicitTag(n.Value)
	}
	switch tag {
	case "", strTag, "!!python/unicode", mergeTag, valueTag:
		if trusted {
			return value.Authored(n.Value, b.position(n)), nil
		}
		if b.observer.Unsafe != nil {
			return b.observer.Unsafe(n.Value), nil
		}
		return n.Value, nil
	case "!vault", "!vault-encrypted":
		if !b.authored {
			return nil, b.fail(n, "!vault is only read from files; use the unvault filter on other text")
		}
		return &value.Encrypted{Envelope: n.Value, At: b.position(n)}, nil
	}
	v, err := convertScalar(tag, n.Value)
	if err != nil {
		return nil, b.fail(n, "%v; put quotes around it if it is text", err)
	}
	return v, nil
}

func (b *builder) items(nodes []*syntax.Node, trusted bool) ([]any, error) {
	items := make([]any, len(nodes))
	for i, n := range nodes {
		var err error
		items[i], err = b.build(n, trusted)
		if err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (b *builder) pairs(n *syntax.Node, trusted bool) (any, error) {
	list := value.NewList()
	for _, entry := range n.Content {
		if entry.Kind != syntax.MappingNode || len(entry.Content) != 2 {
			return nil, b.fail(entry, "each item of %s must be one key and its value", n.Tag)
		}
		pair, err := b.items(entry.Content, trusted)
		if err != nil {
			return nil, err
		}
		list.Append(value.Tuple(pair))
	}
	return list, nil
}

func isMergeKey(n *syntax.Node) bool {
	return n.Kind == syntax.ScalarNode && n.Value == "<<" && (n.Style == 0 || explicitTag(n) == mergeTag)
}

func (b *builder) mapping(n *syntax.Node, trusted bool) (*value.Dict, error) {
	own := value.NewDict(len(n.Content) / 2)
	var merged *value.Dict
	var templateKeys map[string]any
	for entry := range slices.Chunk(n.Content, 2) {
		key, err := b.key(entry[0], trusted)
		if err != nil {
			return nil, err
		}
		v, err := b.build(entry[1], trusted)
		if err != nil {
			return nil, err
		}
		if isMergeKey(entry[0]) {
			if merged, err = b.merge(merged, v, entry[0]); err != nil {
				return nil, err
			}
			continue
		}
		// Templates compare by identity, so a repeated one must be the same one.
		if template, ok := key.(*value.Template); ok {
			if templateKeys == nil {
				templateKeys = map[string]any{}
			}
			if _, seen := templateKeys[template.Text]; !seen {
				templateKeys[template.Text] = template
			}
			key = templateKeys[template.Text]
		}
		b.set(own, key, v, entry[0])
	}
	if merged == nil {
		return own, nil
	}
	copyEntries(merged, own)
	return merged, nil
}

func (b *builder) set(d *value.Dict, key, v any, n *syntax.Node) {
	before := d.Len()
	if b.authored {
		d.SetAt(key, v, b.position(n))
	} else {
		d.Set(key, v)
	}
	switch {
	case d.Len() > before:
	case b.observer.Duplicate != nil:
		b.observer.Duplicate(b.position(n), key)
	case b.observer.Warn != nil:
		b.observer.Warn(fmt.Sprintf("%s: found duplicate mapping key %s; using its last value", b.position(n), value.Repr(key)))
	}
}

func (b *builder) key(n *syntax.Node, trusted bool) (any, error) {
	key, err := b.build(n, trusted)
	if _, hashable := value.HashKey(key); err != nil || hashable {
		return key, err
	}
	failure := b.fail(n, "a list or mapping cannot be a key")
	if n.Kind == syntax.MappingNode && n.Style&syntax.FlowStyle != 0 {
		failure.Hint = templateHint
	}
	return nil, failure
}

// merge adds the mappings after a << key. Of several, the first wins.
func (b *builder) merge(merged *value.Dict, v any, n *syntax.Node) (*value.Dict, error) {
	if merged == nil {
		merged = value.NewDict(0)
	}
	for _, source := range slices.Backward(value.AsList(v)) {
		d, ok := source.(*value.Dict)
		if !ok {
			return nil, b.fail(n, "<< merges a mapping or a list of mappings, not %s", value.TypeName(source))
		}
		copyEntries(merged, d)
	}
	return merged, nil
}

func copyEntries(to, from *value.Dict) {
	for key, v := range from.All() {
		to.SetAt(key, v, from.PositionOf(value.Str(key)))
	}
}
