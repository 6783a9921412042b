package serial

import (
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
)

func TestWhatIsWrittenReadsBack(t *testing.T) {
	word := rapid.StringMatching(`[a-z][a-z0-9_]{0,5}`)
	text := rapid.StringMatching(`[a-zé0-9]([a-z =:"'\\]{0,6}[a-z])?(\n[a-z]{1,3})?`)
	for _, name := range []string{"yaml", "json", "toml", "configparser"} {
		format, err := Find(name)
		if err != nil {
			t.Fatal(err)
		}
		rapid.Check(t, func(t *rapid.T) {
			data := value.From(rapid.MapOfN(word, rapid.MapOfN(word, text, 1, 3), 1, 3).Draw(t, "data"))
			written, err := format.Dump(data, nil)
			if err != nil {
				t.Fatal(err)
			}
			if read, err := format.Load(written + "\n"); err != nil || !value.Equal(read, data) {
				t.Fatalf("%s read %s from %q: %v", name, value.Repr(read), written, err)
			}
		})
	}
}

func TestAnOptionThatIsLackingIsAnError(t *testing.T) {
	format, _ := Find("json")
	if text, err := format.Dump(nil, value.DictOf("skipkeys", true)); err == nil {
		t.Errorf("got %q", text)
	}
}

func TestReadingAndWritingKeepsWhatValuesMean(t *testing.T) {
	const times = "d = 2020-01-01\nl = [2020-01-01T10:00:00.5]\no = 2020-01-01T10:00:00+02:00\n\n[[s]]\nt = 10:00:00\n"
	for _, c := range []struct{ format, text, want string }{
		{"yaml", "day: 2020-01-01\nmode: 0644\nq: '0644'\nz: 2020-01-01T10:00:00Z", "day: 2020-01-01\nmode: 420\nq: '0644'\nz: 2020-01-01 10:00:00+00:00"},
		{"toml", times, times},
	} {
		format, _ := Find(c.format)
		data, err := format.Load(c.text)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := format.Dump(data, nil); err != nil || got != c.want {
			t.Errorf("%s: got %q, want %q: %v", c.format, got, c.want, err)
		}
	}
}
