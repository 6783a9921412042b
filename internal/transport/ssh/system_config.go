package ssh

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// configuration asks ssh what it makes of the host. It is empty if ssh objects, or is a wrapper that does not know -G.
func (c *systemClient) configuration(ctx context.Context) options {
	ctx, cancel := context.WithTimeout(ctx, loginTimeoutFactor*c.endpoint.Timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, c.program, c.arguments("true", "-T", "-G")...)
	cmd.WaitDelay = time.Second
	printed, _ := cmd.Output() // the login will meet the same error, and report it
	o := options{}
	for line := range strings.Lines(string(printed)) {
		keyword, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		o.add(keyword, rest)
	}
	return o
}

func (o options) isProxied() bool {
	return !o.is("proxyjump", "", "none") || !o.is("proxycommand", "", "none")
}

// firstServer names the server that sees the login first, as far as that can be told.
func (o options) firstServer() string {
	if !o.is("proxyjump", "", "none") {
		first, _, _ := strings.Cut(o.text("proxyjump"), ",")
		return first
	}
	if o.isProxied() {
		return o.text("proxycommand")
	}
	return o.text("hostname") + ":" + o.text("port")
}

// forbidsSharing reports whether ssh's arguments turn shared connections off. `ssh -G` prints that like the default.
func forbidsSharing(args []string) bool {
	if slices.Contains(args, "-S") || slices.Contains(args, "-Snone") {
		return true
	}
	o := options{}
	for _, arg := range args {
		if line, err := parseDirective(strings.TrimPrefix(arg, "-o")); err == nil {
			o.add(line.keyword, line.arguments...)
		}
	}
	return o.off("controlmaster") || o.is("controlpath", "none")
}
