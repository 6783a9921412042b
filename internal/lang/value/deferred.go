package value

import (
	"slices"
	"strings"
	"sync/atomic"
)

// Deferred is text from the operator whose value is worked out when it is
// used: a *Template or an *Encrypted.
type Deferred interface {
	// Source is the text as it was written.
	Source() string
	deferred()
}

// Template is text that may be compiled as Jinja. Only code that reads the
// operator's own files or command line makes one, which is what keeps
// "{{ 1+1 }}" from a host literal however far it travels.
type Template struct {
	Text string
	At   Position
}

// Encrypted is a !vault string.
type Encrypted struct {
	Envelope string
	At       Position
}

// Source returns the template's text.
func (t *Template) Source() string { return t.Text }

// Source returns the vault envelope.
func (e *Encrypted) Source() string { return e.Envelope }

func (*Template) deferred()  {}
func (*Encrypted) deferred() {}

// Authored returns text that the operator wrote: a *Template if there is
// anything in it to evaluate, else the string.
func Authored(text string, at Position) any {
	if strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#") ||
		strings.HasPrefix(text, "#jinja2:") {
		return &Template{Text: text, At: at}
	}
	return text
}

const (
	unscanned uint32 = iota
	withoutDeferred
	withDeferred
)

// HasDeferred reports whether a Deferred is anywhere in v, keys included.
// Containers remember the answer, so a large variable is walked once however
// many hosts read it. Do not put a Deferred below a container after asking.
func HasDeferred(v any) bool {
	switch v := v.(type) {
	case Deferred:
		return true
	case Tuple:
		return slices.ContainsFunc(v, HasDeferred)
	case *List:
		return remember(&v.deferred, func() bool { return slices.ContainsFunc(v.Items[CheckedOf(v).Count:], HasDeferred) })
	case *Dict:
		return v != nil && remember(&v.deferred, func() bool {
			return slices.ContainsFunc(v.entries[CheckedOf(v).Count:], func(e entry) bool { return HasDeferred(e.key) || HasDeferred(e.value) })
		})
	}
	return false
}

func remember(memo *atomic.Uint32, scan func() bool) bool {
	state := memo.Load()
	if state == unscanned {
		state = withoutDeferred
		if scan() {
			state = withDeferred
		}
		memo.Store(state)
	}
	return state == withDeferred
}
