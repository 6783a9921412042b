package redact

import (
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
)

func TestText(t *testing.T) {
	var s Secrets
	for _, secret := range []string{"abc", "hunter2", "ter2000", "line one\n  line two\n}\n", `pä"ss\`} {
		s.Add(secret)
	}
	for text, want := range map[string]string{
		"abc":                     "abc",
		"x hunter2 hunter2":       "x * *",
		"hunter2000!":             "*!",
		"> line two\n}":           "> *\n}",
		"line one\n  line two\n}": "*",
		`{"k": "p\u00e4\"ss\\"}`:  `{"k": "*"}`,
		`['pä"ss\\']`:             `['*']`,
	} {
		if got := s.Text(text); got != strings.ReplaceAll(want, "*", Mask) {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestValueLeavesItsInputAlone(t *testing.T) {
	var s Secrets
	s.Add("123456")
	v := value.DictOf("123456", []any{123456, 7, true, value.Tuple{value.Bytes("x123456")}})
	before := value.Repr(v)
	want := "{'********': ['********', 7, True, (b'x********',)]}"
	if got := value.Repr(s.Value(v)); got != want || value.Repr(v) != before {
		t.Errorf("got %s, leaving %s", got, value.Repr(v))
	}
}

func TestNilTracksNothing(t *testing.T) {
	var s *Secrets
	s.Add("hunter2")
	if s.Text("hunter2") != "hunter2" || s.Value("hunter2") != "hunter2" {
		t.Error("a nil set masked something")
	}
}

func TestNoSecretSurvives(t *testing.T) {
	letters := rapid.RuneFrom([]rune("ab"))
	rapid.Check(t, func(t *rapid.T) {
		var s Secrets
		var adding sync.WaitGroup
		secrets := rapid.SliceOf(rapid.StringOfN(letters, MinLength, 8, -1)).Draw(t, "secrets")
		for _, secret := range secrets {
			adding.Go(func() { s.Add(secret) })
		}
		adding.Wait()
		masked := s.Text(rapid.StringOf(letters).Draw(t, "text"))
		for _, secret := range secrets {
			if strings.Contains(masked, secret) {
				t.Fatalf("%q still holds %q", masked, secret)
			}
		}
	})
}

func TestDerive(t *testing.T) {
	for _, c := range []struct {
		input, result any
		text, want    string
	}{
		{"hunter22", "aHVudGVyMjI=", "auth aHVudGVyMjI=", "auth *"},
		{"login hunter22 today", "LOGIN HUNTER22 TODAY", "LOGIN or HUNTER22 or TODAY", "LOGIN or * or TODAY"},
		{"login hunter22 today", "today", "today", "today"},
		{"no secret", "NO SECRET", "NO SECRET", "NO SECRET"},
		{"x hunter22", int64(1024), "1024", "1024"},
		{`{"a": null, "b": "hunter22"}`, value.DictOf("a", nil), "None", "None"},
	} {
		var s Secrets
		s.Add("hunter22")
		s.Derive(c.result, c.input)
		if got := s.Text(c.text); got != strings.ReplaceAll(c.want, "*", Mask) {
			t.Errorf("after %v became %v, %q is shown as %q", c.input, c.result, c.text, got)
		}
	}
}
