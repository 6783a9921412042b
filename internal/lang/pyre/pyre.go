// Package pyre runs Python's regular expressions. It rewrites a pattern for
// regexp2, a backtracking engine: RE2 has no lookaround or backreferences, and
// real roles use both.
//
// Text may hold any bytes. One that is not UTF-8 counts as a character that
// only ".", a negated set or the same byte matches.
package pyre

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// Flags are the flags of Python's re module, with the same values.
type Flags int

// The flags that change how a pattern is read.
const (
	IgnoreCase Flags = 2
	Multiline  Flags = 8
	DotAll     Flags = 16
	Verbose    Flags = 64
	ASCII      Flags = 256
)

const (
	// MatchTimeout bounds the search for one match.
	MatchTimeout = 10 * time.Second
	// maxBacktracking bounds the engine's stack, in words.
	maxBacktracking = 1 << 25
	maxCached       = 2048
	// maxPattern bounds a pattern, which takes a hundred times as much once compiled.
	maxPattern = 1 << 20
	// maxGrowth bounds what replacements add to a text.
	maxGrowth = 128 << 20
)

// A mode is a way to apply a pattern; each needs a program of its own.
type mode int

const (
	anywhere mode = iota
	atStart
	whole
	advancing // may not end where the search began
	modeCount
)

var modeFormats = [modeCount]string{`%s`, `\A(?:%s)`, `\A(?:%s)\z`, `(?:%s)(?!\G)`}

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern  string
	names    []string // by group number; "" for a group without a name
	programs [modeCount]func() (*regexp2.Regexp, error)
}

type cacheKey struct {
	pattern string
	flags   Flags
}

// cache spares a loop, or each of many hosts, from compiling a pattern again.
var cache struct {
	sync.Mutex
	compiled map[cacheKey]*Regexp
}

// Compile is re.compile.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	key := cacheKey{pattern, flags}
	cache.Lock()
	defer cache.Unlock()
	if re, ok := cache.compiled[key]; ok {
		return re, nil
	}
	re, err := compile(pattern, flags, MatchTimeout)
	if err != nil {
		return nil, fmt.Errorf("invalid regular expression '%.200s': %w", pattern, err)
	}
	if cache.compiled == nil || len(cache.compiled) >= maxCached {
		cache.compiled = map[cacheKey]*Regexp{}
	}
	cache.compiled[key] = re
	return re, nil
}

func compile(pattern string, flags Flags, timeout time.Duration) (*Regexp, error) {
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("it is longer than the limit of %d MiB", maxPattern>>20)
	}
	t, err := translate(pattern, flags)
	if err != nil {
		return nil, err
	}
	re := &Regexp{pattern: pattern, names: t.names}
	for m, format := range modeFormats {
		re.programs[m] = sync.OnceValues(func() (*regexp2.Regexp, error) {
			program, err := regexp2.Compile(fmt.Sprintf(format, t.out), t.flags.options(),
				regexp2.OptionMaxBacktrackingStackSize(maxBacktracking))
			if err == nil {
				program.MatchTimeout = timeout
			}
			return program, err
		})
	}
	_, err = re.programs[anywhere]()
	return re, err
}

func (f Flags) options() regexp2.RegexOptions {
	options := regexp2.None
	if f&IgnoreCase != 0 {
		options |= regexp2.IgnoreCase
	}
	if f&Multiline != 0 {
		options |= regexp2.Multiline
	}
	if f&DotAll != 0 {
		options |= regexp2.Singleline
	}
	return options
}

// String returns the pattern as it was written.
func (re *Regexp) String() string { return re.pattern }

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return len(re.names) - 1 }

// GroupNames returns each group's name by its number, "" where it has none.
// Callers must not change it.
func (re *Regexp) GroupNames() []string { return re.names }

// explain replaces the engine's error, which quotes the text. That may be a secret or a whole file.
func (re *Regexp) explain(err error) error {
	if errors.Is(err, regexp2.ErrMatchTimeout) || errors.Is(err, regexp2.ErrBacktrackingStackLimit) {
		return fmt.Errorf("the regular expression '%.200s' backtracks too much on this text: avoid nested repeats such as (a+)+", re.pattern)
	}
	return err
}

// Escape is re.escape.
func Escape(text string) string {
	var out strings.Builder
	for i := range len(text) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", text[i]) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
