// Package resolver finds the addresses of a name as a new process would.
//
// Go keeps /etc/hosts, resolv.conf and nsswitch.conf for five seconds, and a task may have
// just changed them. A static program also lacks the C library's other sources, such as mDNS.
// In both cases the C library is asked, through getent.
package resolver

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/process"
)

// cacheTime is how long Go's resolver trusts what it has read, and a little more.
const cacheTime = 5*time.Second + 100*time.Millisecond

var errNoGetent = errors.New("getent cannot be used")

// Lookup returns the addresses of a name.
func Lookup(ctx context.Context, name string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(name); err == nil {
		return []netip.Addr{address}, nil
	}
	if stale := staleFor(); stale > 0 {
		addresses, err := askLibrary(ctx, name)
		if !errors.Is(err, errNoGetent) {
			return addresses, err
		}
		if err := delay.Sleep(ctx, stale); err != nil {
			return nil, err
		}
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	if isUnknownName(err) {
		if others, otherErr := askLibrary(ctx, name); otherErr == nil {
			return others, nil
		}
	}
	for i, address := range addresses {
		addresses[i] = address.Unmap()
	}
	return addresses, err
}

// Dial is dialer.DialContext for TCP and UDP, with Lookup's view of names.
func Dial(ctx context.Context, dialer *net.Dialer, network, address string) (net.Conn, error) {
	name, port, err := net.SplitHostPort(address)
	if err != nil || name == "" {
		return dialer.DialContext(ctx, network, address)
	}
	if staleFor() > 0 {
		addresses, err := Lookup(ctx, name)
		if err != nil {
			return nil, &net.OpError{Op: "dial", Net: network, Err: err}
		}
		return dialEach(ctx, dialer, network, addresses, port)
	}
	conn, err := dialer.DialContext(ctx, network, address) // it tries IPv6 and IPv4 side by side
	if isUnknownName(err) {
		if others, otherErr := askLibrary(ctx, name); otherErr == nil {
			return dialEach(ctx, dialer, network, others, port)
		}
	}
	return conn, err
}

// dialEach returns the first connection that can be made, or else the first error.
func dialEach(ctx context.Context, dialer *net.Dialer, network string, addresses []netip.Addr, port string) (net.Conn, error) {
	var first error
	for _, ip := range addresses {
		conn, err := dialer.DialContext(ctx, network, net.JoinHostPort(ip.String(), port))
		if err == nil {
			return conn, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

func isUnknownName(err error) bool {
	failure, ok := errors.AsType[*net.DNSError](err)
	return ok && failure.IsNotFound
}

// staleFor returns for how much longer Go's resolver may not know of the last change to its files.
func staleFor() (longest time.Duration) {
	for _, path := range []string{"/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf"} {
		for _, stat := range []func(string, *unix.Stat_t) error{unix.Stat, unix.Lstat} {
			var status unix.Stat_t
			if stat(path, &status) != nil {
				continue
			}
			if age := time.Since(time.Unix(status.Ctim.Unix())); age > -time.Second { // else the clock has been set back
				longest = max(longest, cacheTime-age)
			}
		}
	}
	return longest
}

func askLibrary(ctx context.Context, name string) ([]netip.Addr, error) {
	const notFound = 2
	output, err := process.Run(ctx, process.Command{Argv: []string{"getent", "--", "ahosts", name}})
	if err != nil || output.ExitCode != 0 && output.ExitCode != notFound {
		return nil, errNoGetent
	}
	var addresses []netip.Addr
	for word := range strings.FieldsSeq(output.Stdout) {
		if address, err := netip.ParseAddr(word); err == nil && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	if len(addresses) == 0 {
		return nil, &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
	}
	return addresses, nil
}
