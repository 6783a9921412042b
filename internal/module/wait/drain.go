package wait

import (
	"context"
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/resolver"
)

// tcpStates are in the order of Linux's numbers for them, from 1.
var tcpStates = []string{
	"ESTABLISHED", "SYN_SENT", "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2", "TIME_WAIT", "CLOSE", "CLOSE_WAIT", "LAST_ACK", "LISTEN", "CLOSING",
}

// drained reports whether the port has no active connection.
func (w *waiter) drained(ctx context.Context) (bool, error) {
	for _, state := range w.ActiveStates {
		if !slices.Contains(tcpStates, state) {
			return false, fmt.Errorf("unknown active_connection_state (%s) defined", state)
		}
	}
	own, err := addressesOf(ctx, w.Host)
	if err != nil {
		return false, err
	}
	excluded, err := addressesOf(ctx, w.ExcludeHosts...)
	if err != nil {
		return false, err
	}
	v4, err := managed.ReadAll("/proc/net/tcp", maxSearchedFile)
	if err != nil {
		return false, fmt.Errorf("state=drained needs Linux's list of connections: %w", err)
	}
	v6, _ := managed.ReadAll("/proc/net/tcp6", maxSearchedFile) // IPv6 may be off
	for line := range strings.Lines(v4 + v6) {
		fields := strings.Fields(line)
		if len(fields) < 4 {
			continue
		}
		local, peer := parseEndpoint(fields[1]), parseEndpoint(fields[2])
		state, _ := strconv.ParseUint(fields[3], 16, 8)
		active := state >= 1 && int(state) <= len(tcpStates) && slices.Contains(w.ActiveStates, tcpStates[state-1])
		if active && int(local.Port()) == *w.Port && !slices.Contains(excluded, peer.Addr()) &&
			slices.ContainsFunc(own, func(a netip.Addr) bool { return a.IsUnspecified() || a == local.Addr() }) {
			return false, nil
		}
	}
	return true, nil
}

func addressesOf(ctx context.Context, hosts ...string) (all []netip.Addr, err error) {
	for _, host := range hosts {
		found, err := resolver.Lookup(ctx, host)
		if err != nil {
			return nil, err
		}
		for _, address := range found {
			all = append(all, address.Unmap())
		}
	}
	return all, nil
}

// parseEndpoint reads ADDRESS:PORT in hexadecimal, where the address is words in the machine's byte order.
func parseEndpoint(text string) netip.AddrPort {
	digits, portDigits, _ := strings.Cut(text, ":")
	var raw []byte
	for ; len(digits) >= 8; digits = digits[8:] {
		word, _ := strconv.ParseUint(digits[:8], 16, 32)
		raw = binary.NativeEndian.AppendUint32(raw, uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portDigits, 16, 16)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}
