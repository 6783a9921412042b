// Package match decides which hosts one of Salt's targets means.
package match

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
)

const (
	// maxLength bounds a target in bytes, with its nodegroups spelt out.
	maxLength = 4 << 20
	// maxPattern bounds one glob or regular expression.
	maxPattern = 64 << 10
	// maxWords bounds a compound target, with its nodegroups spelt out.
	maxWords = 50_000
	// maxDepth bounds parentheses, `not` and nodegroups within one another.
	maxDepth = 100
	// maxParts bounds the pieces that delimiters cut key:value into.
	maxParts = 32
)

// Host is what is known of one host.
type Host struct {
	ID string
	// Grains is nil if they are not known.
	Grains *value.Dict
	// Pillar is called at most once per match, and only if the verdict needs it.
	// It is nil, or returns nil, if the pillar is not known.
	Pillar func() *value.Dict
}

// Options holds the settings that targets depend on. All may be left out.
type Options struct {
	// Delimiter separates keys and value; ":" if empty. As in Salt, the words of
	// a compound target bring their own.
	Delimiter  string
	Nodegroups *value.Dict
	// Range returns the ids that a range expression stands for.
	Range func(ctx context.Context, expression string) ([]string, error)
}

// Verdict says whether a host is targeted.
type Verdict int

// The verdicts. Unknown means that the answer depends on grains or pillar that are not available.
const (
	No Verdict = iota
	Yes
	Unknown
)

func verdict(matches bool) Verdict {
	if matches {
		return Yes
	}
	return No
}

// or is three-valued: Yes wins over Unknown, and that over No.
func (v Verdict) or(other Verdict) Verdict {
	if v == Yes || other == No {
		return v
	}
	return other
}

func (v Verdict) not() Verdict {
	if v == Unknown {
		return v
	}
	return verdict(v == No)
}

// Matcher is a compiled target. It is safe for concurrent use.
type Matcher struct {
	test     test
	named    []string
	expanded string
	grains   bool
}

type test func(*candidate) Verdict

// candidate is a host during one match.
type candidate struct {
	Host
	fetched *value.Dict
}

func (c *candidate) pillar() *value.Dict {
	if c.Pillar != nil {
		c.fetched = c.Pillar()
		c.Pillar = nil
	}
	return c.fetched
}

// Kinds returns the names of the kinds of target: Salt's tgt_type.
func Kinds() []string {
	return []string{
		"glob", "pcre", "list", "grain", "grain_pcre", "pillar", "pillar_pcre", "pillar_exact",
		"ipcidr", "nodegroup", "compound", "range",
	}
}

// Compile reads a target. The kind "" is glob, and a list is comma-separated.
// The range server is asked now, and not again.
func Compile(ctx context.Context, kind, expression string, o Options) (*Matcher, error) {
	kind = cmp.Or(kind, "glob")
	switch {
	case !slices.Contains(Kinds(), kind):
		return nil, fmt.Errorf("there is no kind of target %s; use one of %s", quote(kind), strings.Join(Kinds(), ", "))
	case strings.TrimSpace(expression) == "":
		return nil, errors.New("the target is empty")
	case len(expression) > maxLength:
		return nil, errTooLong
	}
	c := &compiler{Options: o, ctx: ctx, matcher: &Matcher{expanded: expression}}
	var err error
	switch kind {
	case "compound":
		c.matcher.test, err = c.compound(strings.Fields(expression))
	case "nodegroup":
		c.matcher.test, err = c.compound([]string{"N@" + expression})
	case "list":
		c.matcher.named, c.matcher.test = oneOf(strings.Split(expression, ","))
	default:
		c.matcher.test, err = c.term(kind, expression, cmp.Or(o.Delimiter, ":"))
	}
	if err != nil {
		return nil, fmt.Errorf("%s target %s: %w", kind, quote(expression), err)
	}
	return c.matcher, nil
}

var errTooLong = fmt.Errorf("the target is longer than the limit of %d MiB or %d words", maxLength>>20, maxWords)

type compiler struct {
	Options
	ctx     context.Context
	matcher *Matcher
}

// Match says whether h is targeted.
func (m *Matcher) Match(h Host) Verdict { return m.test(&candidate{Host: h}) }

// Named returns the ids of a list target, so that unknown ones can be reported.
// It is nil for other kinds: `not L@ghost` does not ask for ghost.
func (m *Matcher) Named() []string { return slices.Clone(m.named) }

// UsesGrains reports whether a verdict can depend on what a host says of itself.
func (m *Matcher) UsesGrains() bool { return m.grains }

// Expanded returns the target with its nodegroups spelt out, which makes a
// nodegroup a compound target.
func (m *Matcher) Expanded() string { return m.expanded }

// Glob is Python's fnmatchcase. For a given pattern its time is linear in text.
func Glob(pattern, text string) bool { return pattern == "*" || pyre.Fnmatch(pattern, text) }

// quote keeps a huge target out of an error.
func quote(text string) string {
	if len(text) > 120 {
		text = text[:120] + "..."
	}
	return value.Repr(text)
}
