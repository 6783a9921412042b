package textfile

import "testing"

func TestDecode(t *testing.T) {
	for saved, want := range map[string]string{
		"":                                 "",
		"a":                                "a",
		"é\r\nb\rc\n":                      "é\nb\nc\n",
		"\ufeff":                           "",
		"\ufeffé\r\n":                      "é\n",
		"\xff\xfe\xe9\x00\r\x00\n\x00":     "é\n",
		"\xfe\xff\x00\xe9\xd8\x3d\xde\x00": "é😀",
		"\xff\xfea\x00b":                   "a\ufffd",
		"caf\xe9":                          "caf\xe9",
		"\ufeffcaf\xe9":                    "caf\xe9",
	} {
		if got := Decode([]byte(saved)); got != want {
			t.Errorf("%q: got %q, want %q", saved, got, want)
		}
	}
}
