package state

import (
	"encoding/base64"
	"net/url"
	"os"
	"strconv"
	"strings"
	"unicode"

	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/event"
)

// masker makes the copy of a run's result that may be stored: one without the values of the pillar.
type masker struct {
	secrets redact.Secrets
	// tokens are those that are masked even in a state's name.
	tokens redact.Secrets
}

// addMasked gives a run's return its masked copy, if that differs.
func addMasked(returned *module.Return, err error, pillar *value.Dict) {
	m := new(masker)
	m.learn(pillar)
	plain, masked := value.DictOf("return", returned.Value), value.NewDict(2)
	if results, isRun := returned.Value.(*value.Dict); isRun {
		masked.Set("return", m.results(results))
	} else {
		masked.Set("return", m.values(returned.Value))
	}
	if err != nil {
		plain.Set("msg", err.Error())
		masked.Set("msg", m.secrets.Text(err.Error()))
	}
	if !value.Equal(plain, masked) {
		returned.Masked = masked
	}
}

func (m *masker) learn(v any) {
	items, _ := value.Items(v)
	switch v := v.(type) {
	case *value.Dict:
		items = v.Values()
	case int64:
		m.secrets.Add(value.Str(v))
	case string:
		m.learnText(v)
	case value.Bytes:
		m.learnText(string(v))
	}
	for _, item := range items {
		m.learn(item)
	}
}

// learnText also learns the usual encodings of a text, and the pieces that quoting for a shell, SQL or YAML leaves whole.
func (m *masker) learnText(text string) {
	if len(text) < redact.MinLength {
		return
	}
	m.secrets.Add(text)
	m.secrets.Add(base64.StdEncoding.EncodeToString([]byte(text)))
	m.secrets.Add(url.QueryEscape(text))
	m.secrets.Add(url.PathEscape(text))
	m.secrets.Add(words.Quote(text))
	if !strings.Contains(text, "\n") {
		for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(`'"\`, r) }) {
			m.secrets.Add(piece)
		}
	}
	if looksRandom(text) {
		m.tokens.Add(text)
	}
}

// looksRandom tells a token from the name of a package, path or host.
func looksRandom(text string) bool {
	const shortest = 8
	return len(text) >= shortest && !strings.ContainsAny(text, "/.") &&
		strings.ContainsFunc(text, unicode.IsDigit) && strings.ContainsFunc(text, unicode.IsLetter)
}

// values leaves keys as they are, since those are the names of packages, paths and fields.
func (m *masker) values(v any) any {
	switch v.(type) {
	case *value.Dict, *value.List:
		return value.WithEntries(v, m.values)
	}
	return m.secrets.Value(v)
}

func (m *masker) results(results *value.Dict) *value.Dict {
	masked := value.NewDict(results.Len())
	for key, v := range results.Fields() {
		s, _ := event.ReadState(key, v)
		result := v.(*value.Dict).Clone()
		id, name := m.name(s.ID, s.Function), m.name(s.Name, s.Function)
		result.Set("__id__", id)
		result.Set("name", name)
		result.Set("comment", m.comment(s.Comment, name))
		result.Set("changes", m.changes(s))
		if result.Has("warnings") {
			result.Set("warnings", m.values(result.Get("warnings")))
		}
		family, function, _ := strings.Cut(s.Function, ".")
		maskedKey := func() string { return strings.Join([]string{family, id, name, function}, event.StateKeySeparator) }
		if masked.Has(maskedKey()) { // two states differed only in a secret
			id += " #" + strconv.FormatInt(s.Number, 10)
		}
		masked.Set(maskedKey(), result)
	}
	return masked
}

// name keeps that of a package, path or user, without which the history would say nothing. It masks a command or an address.
func (m *masker) name(text, function string) string {
	if !strings.HasPrefix(function, "cmd.") && !strings.ContainsAny(text, " \t\n:=@") {
		return m.tokens.Text(text)
	}
	return m.secrets.Text(text)
}

// comment keeps the state's name, which is shown anyway.
func (m *masker) comment(text, name string) string {
	masked := m.secrets.Text(text)
	if name == "" || masked == text {
		return masked
	}
	// Masking the whole first finds the secrets that overlap the name.
	if maskedName := m.secrets.Text(name); maskedName != redact.Mask && strings.Contains(text, name) {
		return strings.ReplaceAll(masked, maskedName, name)
	}
	return masked
}

func (m *masker) changes(s event.State) any {
	if s.Changes == nil {
		return value.NewDict(0)
	}
	changes := m.values(s.Changes).(*value.Dict)
	diff := s.Changes.Get("diff")
	if text, isText := diff.(string); diff == nil || isText && !strings.Contains(text, "\n") {
		return changes
	}
	// A private file may hold what was made of a secret, which masking cannot know.
	if info, err := os.Stat(s.Name); err == nil && info.Mode().Perm()&0o004 == 0 {
		changes.Set("diff", "<not kept, since the file is private>")
	} else if masked, isText := changes.Get("diff").(string); isText && masked != diff {
		changes.Set("diff", withoutRemovedLines(masked))
	}
	return changes
}

// withoutRemovedLines is for a diff that has a secret. What it replaces is likely the secret before, which the pillar no longer has.
func withoutRemovedLines(diff string) string {
	var kept strings.Builder
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "-") && kept.Len() > 0 {
			line = "-" + redact.Mask + "\n"
		}
		kept.WriteString(line)
	}
	return kept.String()
}
