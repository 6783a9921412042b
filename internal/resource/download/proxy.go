package download

import (
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/sys/process"
)

// proxy returns the proxy for the next request, or nil. It chooses as Python's urllib does,
// which unlike Go makes no exception for loopback, and reads no networks in no_proxy.
func (s *session) proxy() (*address, error) {
	name := s.target.scheme + "_proxy"
	text := strings.TrimSpace(proxyVariable(s.Env, name))
	if text == "" || s.NoProxy || s.UnixSocket != "" || exempt(s.target, proxyVariable(s.Env, "no_proxy")) {
		return nil, nil
	}
	scheme, rest, hasScheme := strings.Cut(text, "://")
	if !hasScheme {
		scheme, rest = "http", text
	}
	proxy := &address{scheme: strings.ToLower(scheme)}
	if proxy.scheme != "http" && proxy.scheme != "https" {
		return nil, fmt.Errorf("%s must begin with http:// or https://", name)
	}
	if s.target.scheme == "https" {
		proxy.scheme = "https" // Python then takes 443 for a missing port
	}
	// The password may hold any character, so the path is looked for only after it.
	hostStart := strings.LastIndex(rest, "@") + 1
	host, _, _ := strings.Cut(rest[hostStart:], "/")
	if err := proxy.setAuthority(rest[:hostStart] + host); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return proxy, nil
}

// signIn adds a proxy's login to a header.
func (a *address) signIn(header *Header) {
	if a.login.User != "" && a.login.Password != "" {
		header.Set("Proxy-Authorization", a.login.basic())
	}
}

// proxyVariable finds a name in any case. Lower case wins, even if it is empty.
func proxyVariable(env process.Environment, name string) string {
	if text, ok := env.Lookup(name); ok {
		return text
	}
	for _, entry := range slices.Backward(env) {
		if key, text, _ := strings.Cut(entry, "="); strings.EqualFold(key, name) {
			return text
		}
	}
	return ""
}

func exempt(target *address, noProxy string) bool {
	withPort := strings.ToLower(target.authority)
	bare := strings.TrimSuffix(withPort, ":"+target.port)
	for name := range strings.SplitSeq(strings.ToLower(noProxy), ",") {
		name = "." + strings.TrimLeft(strings.TrimSpace(name), ".")
		if name != "." && (strings.HasSuffix("."+bare, name) || strings.HasSuffix("."+withPort, name)) {
			return true
		}
	}
	return noProxy == "*"
}
