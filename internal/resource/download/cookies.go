package download

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Cookie is one that a server has set. Its name and value are as they came:
// net/http drops one with a bracket in its name or a quote in its value.
type Cookie struct {
	Name, Value string
	// Bare is set if it came with no equals sign.
	Bare bool

	domain, path string
	secure       bool
}

// jar holds cookies in the order in which they came, grouped by domain and then by path.
type jar []Cookie

// take stores or removes the cookies that an answer's header names.
func (j *jar) take(from *address, header Header) {
	for _, text := range header.Values("Set-Cookie") {
		cookie, attributes := parseCookie(text)
		if cookie.Name == "" || !cookie.setScope(from, attributes) {
			continue
		}
		expired, valid := hasExpired(attributes)
		if expired {
			*j = slices.DeleteFunc(*j, cookie.replaces)
		} else if valid {
			j.store(cookie)
		}
	}
}

func parseCookie(text string) (cookie Cookie, attributes map[string]string) {
	pair, rest, _ := strings.Cut(text, ";")
	name, value, hasValue := strings.Cut(pair, "=")
	attributes = map[string]string{}
	for attribute := range strings.SplitSeq(rest, ";") {
		key, setting, _ := strings.Cut(attribute, "=")
		attributes[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(setting)
	}
	return Cookie{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value), Bare: !hasValue}, attributes
}

// setScope works out where the cookie goes, and reports whether its sender may ask for that.
func (c *Cookie) setScope(from *address, attributes map[string]string) bool {
	_, c.secure = attributes["secure"]
	c.path = cmp.Or(attributes["path"], from.path[:max(strings.LastIndex(from.path, "/"), 0)], "/")
	c.domain = from.host
	domain := strings.TrimPrefix(strings.ToLower(attributes["domain"]), ".")
	if domain == "" {
		return true
	}
	c.domain = "." + domain
	return domain == from.host || strings.Contains(domain, ".") && isWithin(from.host, domain)
}

// isWithin reports whether a host is a domain, or is below it.
func isWithin(host, domain string) bool {
	domain = strings.TrimPrefix(domain, ".")
	if _, err := netip.ParseAddr(host); err == nil {
		return host == domain
	}
	return strings.HasSuffix("."+host, "."+domain)
}

func hasExpired(attributes map[string]string) (expired, valid bool) {
	if text, ok := attributes["max-age"]; ok {
		seconds, err := strconv.ParseInt(text, 10, 64)
		return err == nil && seconds <= 0, err == nil
	}
	date := strings.ReplaceAll(strings.Trim(attributes["expires"], `"`), "-", " ")
	if _, afterWeekday, found := strings.Cut(date, ","); found {
		date = strings.TrimSpace(afterWeekday)
	}
	for _, layout := range []string{"2 Jan 2006 15:04:05 MST", "2 Jan 06 15:04:05 MST", "2 Jan 2006 15:04:05 -0700"} {
		if when, err := time.Parse(layout, date); err == nil {
			return when.Before(time.Now()), true
		}
	}
	return false, true
}

func (c *Cookie) replaces(old Cookie) bool {
	return c.Name == old.Name && c.domain == old.domain && c.path == old.path
}

func (j *jar) store(cookie Cookie) {
	if i := slices.IndexFunc(*j, cookie.replaces); i >= 0 {
		(*j)[i] = cookie
		return
	}
	var afterDomain, afterPath int
	for i, other := range *j {
		if other.domain != cookie.domain {
			continue
		}
		afterDomain = i + 1
		if other.path == cookie.path {
			afterPath = i + 1
		}
	}
	*j = slices.Insert(*j, cmp.Or(afterPath, afterDomain, len(*j)), cookie)
}

// header returns the Cookie header for a request, with the longest paths first.
func (j *jar) header(to *address) string {
	sent := slices.DeleteFunc(slices.Clone(*j), func(c Cookie) bool { return !c.goesTo(to) })
	slices.SortStableFunc(sent, func(a, b Cookie) int { return len(b.path) - len(a.path) })
	pairs := make([]string, len(sent))
	for i, c := range sent {
		pairs[i] = c.Name
		if !c.Bare {
			pairs[i] += "=" + c.Value
		}
	}
	return strings.Join(pairs, "; ")
}

func (c *Cookie) goesTo(to *address) bool {
	inPath := to.path == c.path || strings.HasPrefix(cmp.Or(to.path, "/"), strings.TrimSuffix(c.path, "/")+"/")
	inDomain := to.host == strings.TrimPrefix(c.domain, ".") || strings.Contains(strings.TrimPrefix(c.domain, "."), ".") && isWithin(to.host, c.domain)
	return inPath && inDomain && (!c.secure || to.scheme == "https")
}
