// Package pillar works out what the operator says of each host, from Salt's
// pillar_roots and from an inventory.
//
// Pillar files are templates that the server runs on grains, which a host may
// forge. They can reach nothing but their roots, and printer.go and settle.go
// keep what a host says from adding to the structure of the YAML.
package pillar

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/salt/roots"
)

const (
	// timeLimit bounds the compiling of one host's pillar.
	timeLimit = 10 * time.Second
	// maxSize bounds, in bytes, a file, the text it renders to, and a whole pillar.
	maxSize = 16 << 20
	// maxFiles bounds how many files are rendered for one host.
	maxFiles = 10_000
	// maxIncludeDepth bounds sls files that include one another.
	maxIncludeDepth = 100
)

var (
	errTooSlow  = explained("compiling takes longer than the limit of %s", timeLimit)
	errTooDeep  = explained("it is nested more than the limit of %d deep", value.MaxDepth)
	errTooLarge = explained("it is larger than the limit of %d MiB", maxSize>>20)
)

// Compiler compiles pillar. It is safe for concurrent use; its fields must not
// change after the first.
type Compiler struct {
	Roots roots.Roots
	// Inventory may be nil.
	Inventory Inventory
	Match     match.Options
	// TargetByGrains lets what a host says of itself choose its files.
	TargetByGrains bool
	// Settings, which may be nil, name the top file and set Jinja's options.
	Settings *value.Dict
	// GPGKeyDir is the home of gpg, for the renderer of that name.
	GPGKeyDir string
	// Functions, if not nil, has those that only compute, which files may call too. Log gets what they log.
	Functions *module.Registry
	Log       *slog.Logger

	secrets   cache[string, string]
	documents cache[source, any]
	matchers  cache[target, datedMatcher]
}

// compilation is the work for one host.
type compilation struct {
	*Compiler
	ctx    context.Context
	id     string
	grains *value.Dict

	// event has the variables of a reaction, which are trusted as little as grains.
	event *value.Dict

	pillar *value.Dict
	// tainted is set once pillar may hold something that came from grains.
	tainted bool
	files   int

	// work is the whole job, which a rehearsal does again.
	work func(*compilation) (*value.Dict, error)
	// heard holds what templates have taken from the host.
	heard map[string]any
	// rehearsal is the same job with the host's texts made ordinary; see isOperators.
	rehearsal   *compilation
	isRehearsal bool
	// printed has each file's printer.printed.
	printed map[string]map[string]int
}

// Compile returns the pillar of the host whose authenticated name is id. With
// env "" it follows every environment's top file. Files are read afresh. What
// is within the result is shared, so callers must not change it.
func (c *Compiler) Compile(ctx context.Context, id string, grains *value.Dict, env string) (*value.Dict, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, errTooSlow)
	defer cancel()
	work := func(host *compilation) (*value.Dict, error) { return host.run(env) }
	pillar, err := work(&compilation{Compiler: c, ctx: ctx, id: id, grains: grains, work: work})
	if err != nil {
		return nil, fmt.Errorf("pillar for %s: %w", id, err)
	}
	return pillar, nil
}

// React renders one of the reactor's files for an event, as safely as a pillar file for a host.
func (c *Compiler) React(ctx context.Context, env, name, tag string, data *value.Dict) (*value.Dict, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, errTooSlow)
	defer cancel()
	work := func(reaction *compilation) (*value.Dict, error) {
		reaction.pillar = value.NewDict(0)
		file, err := reaction.read(env, name)
		if err != nil {
			return nil, err
		}
		return reaction.newRendering(env, name, file).render()
	}
	return work(&compilation{Compiler: c, ctx: ctx, id: "reactor", event: value.DictOf("tag", tag, "data", data), work: work})
}

func (c *compilation) run(env string) (_ *value.Dict, err error) {
	if c.pillar, err = c.inventoryVariables(); err != nil {
		return nil, err
	}
	chosen, err := c.choose(env)
	if err != nil {
		return nil, err
	}
	for _, name := range chosen {
		data, err := c.load(name, nil, &inclusion{seen: map[string]bool{}})
		if err != nil {
			return nil, err
		}
		c.pillar = merged(c.pillar, data)
	}
	pillar := value.NewDict(c.pillar.Len())
	for key, v := range c.pillar.All() {
		if !redact.IsPassword(value.Str(key)) {
			pillar.Set(key, v)
		}
	}
	room := maxSize
	return pillar, measure(pillar, &room, 0)
}

// environments returns those to read, each overriding the ones before.
func (c *compilation) environments(env string) []string {
	if env != "" {
		return []string{env}
	}
	return c.Roots.Environments()
}

func isConnectionVariable(name string) bool { return strings.HasPrefix(name, "ansible_") }

// merged is Salt's default merging: dicts at every depth, while lists replace.
func merged(low, high *value.Dict) *value.Dict {
	switch {
	case high.Len() == 0:
		return low
	case low.Len() == 0:
		return high
	}
	both, _ := value.Merged(low, high).(*value.Dict)
	return both
}

// measure takes v's size from room, counting what aliases share at each use.
func measure(v any, room *int, depth int) error {
	const perValue = 4
	if depth > value.MaxDepth {
		return errTooDeep
	}
	*room -= perValue
	items, _ := value.Items(v)
	switch v := v.(type) {
	case string:
		*room -= len(v)
	case value.Bytes:
		*room -= len(v)
	case *value.Dict:
		for key, entry := range v.All() {
			if err := cmp.Or(measure(key, room, depth), measure(entry, room, depth+1)); err != nil {
				return err
			}
		}
	}
	if *room < 0 {
		return errTooLarge
	}
	for _, item := range items {
		if err := measure(item, room, depth+1); err != nil {
			return err
		}
	}
	return nil
}
