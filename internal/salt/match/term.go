package match

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"example.com/drover/internal/lang/pyip"
	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
)

// term compiles a target that has no operators.
func (c *compiler) term(kind, text, delimiter string) (test, error) {
	if kind == "list" {
		_, listed := oneOf(strings.Split(text, ","))
		return listed, nil
	}
	if len(text) > maxPattern {
		return nil, fmt.Errorf("a pattern is longer than the limit of %d KiB", maxPattern>>10)
	}
	switch kind {
	case "glob":
		return func(h *candidate) Verdict { return verdict(Glob(text, h.ID)) }, nil
	case "pcre":
		matches, err := regex(text, 0)
		return func(h *candidate) Verdict { return matches(h.ID) }, err
	case "ipcidr":
		c.matcher.grains = true
		return subnet(text)
	case "range":
		if c.Range == nil {
			return nil, errors.New("there is no range server to ask; set range_server in the server's configuration")
		}
		ids, err := c.Range(c.ctx, text)
		_, listed := oneOf(ids)
		return listed, err
	}
	source, style, _ := strings.Cut(kind, "_")
	q, err := newQuery(text, delimiter, style)
	switch {
	case err != nil:
		return nil, err
	case source == "pillar":
		return func(h *candidate) Verdict { return q.search(h.pillar()) }, nil
	case q.keys[0] == "id": // the authenticated id, whatever the host claims
		return func(h *candidate) Verdict { return q.within(h.ID, 1) }, nil
	}
	c.matcher.grains = true
	return func(h *candidate) Verdict { return q.search(h.Grains) }, nil
}

// oneOf returns the distinct ids, and a test for being one of them.
func oneOf(ids []string) ([]string, test) {
	var distinct []string
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		if id != "" && !set[id] {
			set[id] = true
			distinct = append(distinct, id)
		}
	}
	return distinct, func(h *candidate) Verdict { return verdict(set[h.ID]) }
}

// regex matches at the start of a text. A match that runs out of time is Unknown.
func regex(pattern string, flags pyre.Flags) (func(string) Verdict, error) {
	re, err := pyre.Compile(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("bad regular expression: %w", err)
	}
	return func(text string) Verdict {
		found, err := re.Match(text)
		if err != nil {
			return Unknown
		}
		return verdict(found != nil)
	}, nil
}

func subnet(text string) (test, error) {
	network, err := pyip.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not an IP address or a network such as 192.0.2.0/24", quote(text))
	}
	if network != network.Masked() {
		return nil, fmt.Errorf("%s has host bits set; the network is %s", text, network.Masked())
	}
	grain := "ipv6"
	if network.Addr().Is4() {
		grain = "ipv4"
	}
	return func(h *candidate) Verdict {
		if h.Grains == nil {
			return Unknown
		}
		addresses, _ := value.Items(h.Grains.Get(grain))
		for _, item := range addresses {
			if address, err := netip.ParseAddr(value.Str(item)); err == nil && network.Contains(address.WithZone("")) {
				return Yes
			}
		}
		return No
	}, nil
}
