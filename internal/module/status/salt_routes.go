package status

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/module"
)

type route struct {
	Family      string `json:"addr_family"`
	Destination string `json:"destination"`
	Gateway     string `json:"gateway"`
	Netmask     string `json:"netmask"`
	Flags       string `json:"flags"`
	Interface   string `json:"interface"`
}

func (r route) isDefault() bool {
	return (r.Netmask == "0.0.0.0" || r.Destination == "::/0") && !strings.Contains(r.Flags, "!")
}

type routeArgs struct {
	Family string `arg:"family" choices:"inet,inet6" doc:"Only the routes of IPv4 or of IPv6."`
}

func routes(keep func(route) bool) func(context.Context, *module.Call, *routeArgs) (any, error) {
	return func(_ context.Context, _ *module.Call, args *routeArgs) (any, error) {
		table4, err := os.ReadFile("/proc/net/route")
		if err != nil {
			return nil, fmt.Errorf("cannot read the routing table, which takes Linux: %w", err)
		}
		table6, err := os.ReadFile("/proc/net/ipv6_route")
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // IPv6 may be off
			return nil, err
		}
		return slices.DeleteFunc(parseRoutes(string(table4), string(table6)), func(r route) bool {
			return !keep(r) || args.Family != "" && args.Family != r.Family
		}), nil
	}
}

func parseRoutes(table4, table6 string) (all []route) {
	for line := range strings.Lines(table4) {
		if f := strings.Fields(line); len(f) > 7 && f[0] != "Iface" {
			all = append(all, route{"inet", address4(f[1]), address4(f[2]), address4(f[7]), flagLetters(f[3]), f[0]})
		}
	}
	for line := range strings.Lines(table6) {
		if f := strings.Fields(line); len(f) > 9 {
			all = append(all, route{"inet6", fmt.Sprintf("%s/%d", address6(f[0]), hexNumber(f[1])), address6(f[4]), "", flagLetters(f[8]), f[9]})
		}
	}
	return all
}

func hexNumber(text string) uint32 {
	n, _ := strconv.ParseUint(text, 16, 32) // the kernel wrote it
	return uint32(n)
}

// address4 reads an address that the kernel printed as a number of its own byte order.
func address4(text string) string {
	return netip.AddrFrom4([4]byte(binary.NativeEndian.AppendUint32(nil, hexNumber(text)))).String()
}

func address6(text string) string {
	raw, _ := hex.DecodeString(text)
	ip, _ := netip.AddrFromSlice(raw)
	return ip.String()
}

// flagLetters spells a route's flags as netstat does.
func flagLetters(text string) (letters string) {
	for i, bit := range []uint32{0x1, 0x2, 0x4, 0x200} {
		if hexNumber(text)&bit != 0 {
			letters += "UGH!"[i : i+1]
		}
	}
	return letters
}
