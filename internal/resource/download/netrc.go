package download

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/sys/passwd"
)

// netrcLogin returns what the netrc file has for a host.
func (r *Request) netrcLogin(host string) Login {
	if r.NoNetrc {
		return Login{}
	}
	data, _ := os.ReadFile(r.netrcPath()) // most people have none
	machines := parseNetrc(textfile.Decode(data))
	found := cmp.Or(machines[host], machines[""])
	if found == nil || found.Password == "" {
		return Login{}
	}
	return *found
}

func (r *Request) netrcPath() string {
	if path, ok := r.Env.Lookup("NETRC"); ok {
		return path
	}
	if home, ok := r.Env.Lookup("HOME"); ok {
		return filepath.Join("/", home, ".netrc")
	}
	if user := passwd.UserByID(os.Getuid()); user != nil {
		return filepath.Join(user.Home, ".netrc")
	}
	return ""
}

var (
	netrcWord   = lazyPattern(`^(?:"((?:[^"\\]|\\.)*)"|((?:[^\s\\]|\\.?)+))`)
	netrcEscape = lazyPattern(`\\(.)`)
)

// parseNetrc returns the logins by machine. The default has the empty name.
func parseNetrc(text string) map[string]*Login {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	word := func() string {
		text = strings.TrimSpace(text)
		found := netrcWord().FindStringSubmatch(text)
		if found == nil {
			return ""
		}
		text = text[len(found[0]):]
		return netrcEscape().ReplaceAllString(found[1]+found[2], "$1")
	}
	machines, current := map[string]*Login{}, &Login{}
	for text != "" {
		switch keyword := word(); keyword {
		case "default":
			current = &Login{Eager: true}
			machines[""] = current
		case "machine":
			current = &Login{Eager: true}
			machines[strings.ToLower(word())] = current
		case "login", "user":
			current.User = word()
		case "password":
			current.Password = word()
		case "account":
			word()
		case "macdef":
			_, text, _ = strings.Cut(text, "\n\n")
		default:
			if strings.HasPrefix(keyword, "#") {
				_, text, _ = strings.Cut(text, "\n")
			}
		}
	}
	return machines
}
