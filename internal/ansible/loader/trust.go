package loader

import (
	"strings"
	"unsafe"

	"example.com/drover/internal/lang/value"
)

// Vouch records that the operator wrote the text in v, keys included, except what is marked !unsafe.
func (l *Loader) Vouch(v any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.vouch(v)
}

func (l *Loader) vouch(v any) {
	switch v := v.(type) {
	case string:
		// The parser turns text with Jinja in it into a Template, so if this string has any, it was
		// marked !unsafe.
		_, hasJinja := value.Authored(v, value.Position{}).(*value.Template)
		if !hasJinja && !l.isMarked(v) {
			l.authored[v] = true
		}
	case *value.Template:
		l.authored[v.Text] = true
	case *value.Dict:
		for key, item := range v.All() {
			l.vouch(key)
			l.vouch(item)
		}
	default:
		items, _ := value.Items(v)
		for _, item := range items {
			l.vouch(item)
		}
	}
}

// Authored reports whether exactly this text was in something that the loader
// parsed, or was vouched for. Only such text may be run as an expression.
func (l *Loader) Authored(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.authored[text] && !l.isMarked(text)
}

// Unsafe reports whether this very string, and not only an equal one, was marked !unsafe.
func (l *Loader) Unsafe(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.isMarked(text)
}

// markUnsafe returns a copy of text, and records the copy's address. The mark thus follows the string
// through variables, while all other code sees a plain string.
func (l *Loader) markUnsafe(text string) string {
	if text == "" {
		return text
	}
	text = strings.Clone(text)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.marked[unsafe.StringData(text)] = len(text)
	return text
}

func (l *Loader) isMarked(text string) bool {
	return text != "" && l.marked[unsafe.StringData(text)] == len(text)
}
