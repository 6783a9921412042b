package download

import (
	"testing"
)

// The answers are those of Python's urllib.
func TestNoProxy(t *testing.T) {
	for _, c := range []struct {
		host, noProxy string
		want          bool
	}{
		{"a.example.com", "example.com", true},
		{"a.example.com", ".example.com", true},
		{"example.com", ".example.com", true},
		{"badexample.com", "example.com", false},
		{"A.Example.com:8080", "x, example.com", true},
		{"example.com:8080", "example.com:8080", true},
		{"example.com:80", "example.com:8080", false},
		{"localhost", "", false},
		{"localhost", "*", true},
		{"localhost", "a,*", false},
		{"10.1.2.3", "10.0.0.0/8", false},
		{"[::1]:80", "[::1]", true},
	} {
		target, err := parseAddress("http://" + c.host)
		if err != nil || exempt(target, c.noProxy) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
