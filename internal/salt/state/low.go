package state

import (
	"cmp"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/event"
)

// chunk is one call of a state function. The low data is a list of them.
type chunk struct {
	module.Declared
	at value.Position
	// nameIndex counts from 1 among a declaration's `names`, and is 0 without those.
	nameIndex int
	order     float64

	// needs has the chunks that each kind of requisite names.
	needs [requisiteKinds][]*group
	// lost has what requisites name and the tree does not have.
	lost []lostReference
	// listeners are the calls of mod_watch that this chunk's `listen` or `listen_in` asks for.
	listeners []listener
}

// key is the chunk's key in a run's result.
func (c *chunk) key() string {
	return strings.Join([]string{c.Module, c.ID, c.Name, c.Function}, event.StateKeySeparator)
}

func (c *chunk) function() string { return c.Module + "." + c.Function }

// compile returns the chunks in order, with their requisites resolved. It changes h.
func compile(h *high) ([]*chunk, []error) {
	c := &compiler{high: h}
	if !h.asWritten {
		c.indexDeclarations()
		c.applyExtensions()
		c.indexDeclarations()
		c.applyUses()
		c.reverseRequisites()
		c.applyExclusions()
	}
	var chunks []*chunk
	for d := range c.all {
		chunks = append(chunks, c.expand(d)...)
	}
	sortChunks(chunks)
	c.link(chunks)
	if len(c.errors) == 0 {
		c.errors = findCycles(chunks)
	}
	return chunks, c.errors
}

// expand returns a chunk for each of a declaration's names.
func (c *compiler) expand(d declared) (chunks []*chunk) {
	if d.function == "" {
		c.fail(d.declaration.at.Errorf("No function declared in state '%s' in SLS '%s': write %[1]s.FUNCTION", d.module, d.sls))
	}
	names := d.declaration.find("names")
	if names == nil {
		return []*chunk{d.chunk(nil)}
	}
	items, isList := value.Items(names.value)
	if !isList {
		c.fail(names.at.Errorf("The 'names' argument in state '%s' in SLS '%s' needs to be formed as a list", d.id, d.sls))
	}
	if len(items) == 0 { // as in Salt, the ID is then the name
		return []*chunk{d.chunk(nil)}
	}
	seen := map[string]bool{}
	for _, item := range items {
		name, own := item, any(nil)
		if pair, isDict := item.(*value.Dict); isDict && pair.Len() > 0 {
			name, own = pair.Keys()[0], pair.Values()[0]
		}
		if seen[value.Str(name)] {
			continue
		}
		seen[value.Str(name)] = true
		arguments := []argument{{name: "name", value: value.Str(name), at: names.at}}
		for _, entry := range value.AsList(own) {
			pairs, _ := entry.(*value.Dict)
			arguments = append(arguments, argumentsOf(pairs, names.at)...)
		}
		named := d.chunk(arguments)
		named.nameIndex = len(chunks) + 1
		chunks = append(chunks, named)
	}
	return chunks
}

func (d declared) chunk(own []argument) *chunk {
	args := value.NewDict(len(d.arguments) + 1)
	args.SetAt("name", d.id, d.block.at)
	for _, a := range slices.Concat(d.arguments, own) {
		if _, isText := a.value.(string); a.name == "names" || a.name == "state" || a.name == "name" && !isText {
			continue
		}
		args.SetAt(a.name, a.value, a.at)
	}
	declared := module.Declared{Module: d.module, Function: d.function, ID: d.id, Name: args.Text("name"), SLS: d.sls, Env: d.env, Args: args}
	return &chunk{Declared: declared, at: d.declaration.at}
}

// sortChunks orders by `order`, and then by module, name and function. Negative orders count back from `last`.
func sortChunks(chunks []*chunk) {
	const toLast, perName = 1_000_000, 10_000
	unordered := 1.0 // past every number that is given
	for _, c := range chunks {
		if n, isInt := c.Args.Get("order").(int64); isInt && float64(n) >= unordered {
			unordered = float64(n) + 100
		}
	}
	for _, c := range chunks {
		c.order = unordered
		switch given := c.Args.Get("order").(type) {
		case int64:
			c.order = float64(given)
		case float64:
			c.order = given
		case string:
			switch given {
			case "last":
				c.order += toLast
			case "first":
				c.order = 0
			}
		}
		if c.order < 0 {
			c.order += unordered + toLast
		}
	}
	slices.SortStableFunc(chunks, func(a, b *chunk) int {
		if byOrder := cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.nameIndex, b.nameIndex)); byOrder != 0 {
			return byOrder
		}
		return cmp.Compare(a.Module+a.Name+a.Function, b.Module+b.Name+b.Function)
	})
	for _, c := range chunks {
		c.order += float64(c.nameIndex) / perName
	}
}

// describeLow returns what state.show_lowstate prints.
func describeLow(chunks []*chunk) *value.List {
	described := value.NewList()
	for _, c := range chunks {
		low := value.DictOf("state", c.Module, "name", c.Name, "__sls__", c.SLS, "__env__", c.Env, "__id__", c.ID)
		low.Update(c.Args)
		low.Set("order", c.order)
		if whole := int64(c.order); float64(whole) == c.order {
			low.Set("order", whole)
		}
		low.Set("fun", c.Function)
		described.Append(low)
	}
	return described
}

// slsNames returns what state.show_states prints.
func slsNames(chunks []*chunk) *value.List {
	names := value.NewDict(0)
	for _, c := range chunks {
		names.Set(c.SLS, nil)
	}
	return value.NewList(names.Keys()...)
}
