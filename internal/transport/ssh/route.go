package ssh

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/sys/passwd"
	"example.com/drover/internal/transport"
)

const (
	// loginTimeoutFactor is how many connect time-outs a login may take once the
	// server has answered: PAM and login scripts are slower than a handshake.
	loginTimeoutFactor = 3
	// Keep-alives are on unless ssh_config turns them off, or a dead link would hang a run.
	defaultAliveInterval = 15
	defaultAliveCount    = 4
	maxJumps             = 8
)

// hop is one SSH server on the way to a host, with its configuration worked out.
type hop struct {
	options
	alias, host, user string
	port              int
	password          string
	timeout           time.Duration
	aliveInterval     time.Duration
	aliveCount        int
	attempts          int  // to reach its port
	via               *hop // its bastion, if it has one
	isBastion         bool
}

func (h *hop) address() string { return net.JoinHostPort(h.host, strconv.Itoa(h.port)) }

// route identifies the whole way to h.
func (h *hop) route() string {
	if h.via == nil {
		return h.user + "@" + h.address()
	}
	return h.via.route() + "," + h.user + "@" + h.address()
}

var localUser = sync.OnceValue(func() string {
	if user := passwd.UserByID(os.Getuid()); user != nil {
		return user.Name
	}
	return os.Getenv("USER")
})

// planner works out the hops to one endpoint.
type planner struct {
	dialer     *Dialer
	endpoint   transport.Endpoint
	given      options // on the command line
	configPath string
}

func (d *Dialer) plan(ctx context.Context, endpoint transport.Endpoint) (*hop, error) {
	if endpoint.SSHExecutable != "" && endpoint.SSHExecutable != "ssh" {
		return nil, needsSystem("ansible_ssh_executable is %s", endpoint.SSHExecutable)
	}
	args, err := commandLine(endpoint)
	if err != nil {
		return nil, err
	}
	p := planner{dialer: d, endpoint: endpoint}
	if p.given, p.configPath, err = parseCommandLine(args); err != nil {
		return nil, err
	}
	alias := endpoint.Address
	o := options{}
	for keyword, arguments := range p.given {
		o.add(keyword, arguments...)
	}
	if at := strings.LastIndexByte(alias, '@'); at >= 0 {
		o.add("user", alias[:at])
		alias = alias[at+1:]
	}
	target, err := p.hop(ctx, alias, o, 0)
	if err == nil {
		target.password = endpoint.Password
	}
	return target, err
}

func (p *planner) hop(ctx context.Context, alias string, o options, depth int) (*hop, error) {
	if depth > maxJumps {
		return nil, refused("ProxyJump leads through more than %d hosts: does the bastion's own configuration jump through it?", maxJumps)
	}
	host, err := p.dialer.applyConfig(ctx, o, alias, p.configPath)
	if err != nil {
		return nil, err
	}
	h := &hop{options: o, alias: alias, host: host, user: o.remoteUser(), isBastion: depth > 0}
	port, portErr := o.number("port", 22)
	timeout, timeoutErr := o.number("connecttimeout", 0)
	interval, intervalErr := o.number("serveraliveinterval", defaultAliveInterval)
	count, countErr := o.number("serveralivecountmax", defaultAliveCount)
	attempts, attemptsErr := o.number("connectionattempts", 1)
	_, sizeErr := o.number("requiredrsasize", minRSASize)
	if err := cmp.Or(o.check(), portErr, timeoutErr, intervalErr, countErr, attemptsErr, sizeErr); err != nil {
		return nil, err
	}
	if host == "" || strings.Contains(h.user, "%") || strings.Contains(h.user, "${") { // versions differ on tokens in User
		return nil, needsSystem("the SSH configuration gives the address %q and the user %q", host, h.user)
	}
	if h.needsKerberos(ctx) {
		return nil, needsSystem("the SSH configuration asks for Kerberos")
	}
	if port < 1 || port > math.MaxUint16 {
		return nil, refused("the SSH port of %s is %d: it must be from 1 to %d", alias, port, math.MaxUint16)
	}
	h.port = port
	h.timeout = cmp.Or(time.Duration(timeout)*time.Second, p.endpoint.Timeout)
	h.aliveInterval = time.Duration(interval) * time.Second
	h.aliveCount = count
	h.attempts = attempts
	err = h.checkPaths()
	if err == nil && !o.is("proxyjump", "", "none") {
		h.via, err = p.bastion(ctx, o.text("proxyjump"), depth+1)
	}
	return h, err
}

// bastion plans the last of a comma-separated list of jumps.
func (p *planner) bastion(ctx context.Context, jumps string, depth int) (*hop, error) {
	o := options{}
	if comma := strings.LastIndexByte(jumps, ','); comma >= 0 {
		o.add("proxyjump", jumps[:comma])
		jumps = jumps[comma+1:]
	}
	jump, err := url.Parse("ssh://" + strings.TrimPrefix(jumps, "ssh://"))
	if err != nil || jump.Hostname() == "" {
		return nil, needsSystem("ProxyJump is %s", jumps)
	}
	if jump.User != nil {
		o.add("user", jump.User.Username())
	}
	if jump.Port() != "" {
		o.add("port", jump.Port())
	}
	h, err := p.hop(ctx, jump.Hostname(), o, depth)
	if err != nil {
		return nil, err
	}
	// OpenSSH gives a bastion none of the command line. Where its own
	// configuration is silent, the run's key and host key choices serve it too.
	for _, keyword := range []string{"stricthostkeychecking", "userknownhostsfile", "identityfile"} {
		if o[keyword] == nil && p.given[keyword] != nil {
			h.inherit(keyword, p.given[keyword])
		}
	}
	return h, h.checkPaths()
}

// inherit sets an option, keeping the files that would be used without it.
func (h *hop) inherit(keyword string, arguments []string) {
	h.options[keyword] = slices.Concat(arguments, defaultPaths(keyword))
}

func defaultPaths(keyword string) []string {
	switch keyword {
	case "userknownhostsfile":
		return []string{"~/.ssh/known_hosts", "~/.ssh/known_hosts2"}
	case "globalknownhostsfile":
		return []string{systemConfigDir + "/ssh_known_hosts", systemConfigDir + "/ssh_known_hosts2"}
	case "identityfile":
		return []string{"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ecdsa_sk", "~/.ssh/id_ed25519", "~/.ssh/id_ed25519_sk"}
	}
	return nil
}

// paths returns the files that a keyword names, or its default ones.
func (h *hop) paths(keyword string) []string {
	if h.is(keyword, "none") {
		return nil
	}
	paths := h.options[keyword]
	if paths == nil {
		paths = defaultPaths(keyword)
	}
	expanded := make([]string, len(paths))
	for i, path := range paths {
		expanded[i], _ = h.expand(path) // checkPaths has reported any error
	}
	return expanded
}

func (h *hop) checkPaths() error {
	var errs []error
	for _, keyword := range []string{"identityfile", "certificatefile", "userknownhostsfile", "identityagent"} {
		for _, path := range h.options[keyword] {
			_, err := h.expand(path)
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// expand replaces ~, ${NAME} and ssh_config's tokens in a path.
func (h *hop) expand(path string) (string, error) {
	expanded, known := h.expandTokens(expandHome(path), h.alias, h.host)
	if !known || strings.HasPrefix(expanded, "~") {
		return "", needsSystem("the SSH configuration has the path %s", path)
	}
	if strings.Contains(expanded, "${") {
		expanded = os.ExpandEnv(expanded)
	}
	return expanded, nil
}
