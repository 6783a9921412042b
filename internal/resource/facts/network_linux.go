package facts

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/lang/value"
)

// The kernel is asked how it would reach these; nothing is sent to them. They
// are the ones Ansible asks about, which matters under policy routing.
const (
	farIPv4 = "8.8.8.8"
	farIPv6 = "2404:6800:400a:800::1012"
)

func (h *host) readNetwork(context.Context) (n network, err error) {
	names := map[uint32]string{}
	for _, name := range h.list("/sys/class/net") {
		if index := number(h.text("/sys/class/net/" + name + "/ifindex")); index > 0 {
			names[uint32(index)] = name
			n.links = append(n.links, h.sysfsLink(name))
		}
	}
	k, err := dialKernel(names)
	if err != nil {
		return n, err
	}
	defer unix.Close(k.fd)
	n.route4 = k.routeTo(netip.MustParseAddr(farIPv4))
	n.route6 = k.routeTo(netip.MustParseAddr(farIPv6))
	var localErr error
	n.local, localErr = k.localRoutes()
	n.addresses, err = k.addresses()
	return n, errors.Join(err, localErr)
}

// netlink asks the kernel about addresses and routes. The standard library can
// only dump whole tables, and a router's has a million entries.
type netlink struct {
	fd     int
	buffer []byte
	names  map[uint32]string // of interfaces, by index
}

func dialKernel(names map[uint32]string) (*netlink, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return nil, err
	}
	// This makes the kernel filter dumps. One too old for it sends them whole.
	_ = unix.SetsockoptInt(fd, unix.SOL_NETLINK, unix.NETLINK_GET_STRICT_CHK, 1)
	return &netlink{fd, make([]byte, 32<<10), names}, nil
}

type attributes map[uint16][]byte

func (a attributes) addr(kind uint16) netip.Addr {
	ip, _ := netip.AddrFromSlice(a[kind])
	return ip
}

// ask sends one request, and shows each answer's fixed header and attributes.
func (k *netlink) ask(kind, flags uint16, body []byte, visit func(header []byte, a attributes)) error {
	requestHeader := unix.NlMsghdr{Len: uint32(unix.SizeofNlMsghdr + len(body)), Type: kind, Flags: unix.NLM_F_REQUEST | flags}
	request, _ := binary.Append(nil, binary.NativeEndian, requestHeader)
	if err := unix.Sendto(k.fd, append(request, body...), 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return err
	}
	for {
		size, err := unix.Read(k.fd, k.buffer)
		if err != nil {
			return err
		}
		messages, err := syscall.ParseNetlinkMessage(k.buffer[:size])
		if err != nil {
			return err
		}
		for _, m := range messages {
			switch m.Header.Type {
			case unix.NLMSG_DONE:
				return nil
			case unix.NLMSG_ERROR:
				return unix.Errno(-binary.NativeEndian.Uint32(m.Data))
			}
			visit(m.Data, attributesOf(&m))
			if m.Header.Flags&unix.NLM_F_MULTI == 0 {
				return nil
			}
		}
	}
}

func attributesOf(m *syscall.NetlinkMessage) attributes {
	list, _ := syscall.ParseNetlinkRouteAttr(m)
	found := make(attributes, len(list))
	for _, a := range list {
		found[a.Attr.Type] = a.Value
	}
	return found
}

func (k *netlink) addresses() (all []address, err error) {
	err = k.ask(unix.RTM_GETADDR, unix.NLM_F_DUMP, make([]byte, unix.SizeofIfAddrmsg), func(header []byte, a attributes) {
		bits := header[1]
		flags := header[2]
		scope := header[3]
		device := k.names[binary.NativeEndian.Uint32(header[4:])]
		ip := cmp.Or(a.addr(unix.IFA_LOCAL), a.addr(unix.IFA_ADDRESS))
		if !ip.IsValid() || device == "" {
			return
		}
		all = append(all, address{
			Prefix: netip.PrefixFrom(ip, int(bits)), broadcast: a.addr(unix.IFA_BROADCAST),
			device: device, label: cmp.Or(unix.ByteSliceToString(a[unix.IFA_LABEL]), device),
			scope:     cmp.Or(map[byte]string{unix.RT_SCOPE_HOST: "host", unix.RT_SCOPE_LINK: "link", unix.RT_SCOPE_SITE: "site"}[scope], "global"),
			secondary: ip.Is4() && flags&unix.IFA_F_SECONDARY != 0,
		})
	})
	return all, err
}

// routeTo returns the zero route if there is no way to ip.
func (k *netlink) routeTo(ip netip.Addr) (r route) {
	message := unix.RtMsg{Family: unix.AF_INET6, Dst_len: uint8(ip.BitLen())}
	if ip.Is4() {
		message.Family = unix.AF_INET
	}
	body, _ := binary.Append(nil, binary.NativeEndian, message)
	body, _ = binary.Append(body, binary.NativeEndian, unix.RtAttr{Len: uint16(unix.SizeofRtAttr + ip.BitLen()/8), Type: unix.RTA_DST})
	_ = k.ask(unix.RTM_GETROUTE, 0, append(body, ip.AsSlice()...), func(_ []byte, a attributes) {
		if index := a[unix.RTA_OIF]; len(index) == 4 {
			r = route{k.names[binary.NativeEndian.Uint32(index)], a.addr(unix.RTA_GATEWAY), a.addr(unix.RTA_PREFSRC)}
		}
	})
	return r
}

func (k *netlink) localRoutes() (local []netip.Prefix, err error) {
	body, _ := binary.Append(nil, binary.NativeEndian, unix.RtMsg{Table: unix.RT_TABLE_LOCAL})
	err = k.ask(unix.RTM_GETROUTE, unix.NLM_F_DUMP, body, func(header []byte, a attributes) {
		bits, table, kind := header[1], header[4], header[7]
		if ip := a.addr(unix.RTA_DST); ip.IsValid() && table == unix.RT_TABLE_LOCAL && kind == unix.RTN_LOCAL {
			local = append(local, netip.PrefixFrom(ip, int(bits)))
		}
	})
	return slices.Compact(local), err
}

// sysfsLink describes an interface of Linux.
func (h *host) sysfsLink(name string) link {
	dir := "/sys/class/net/" + name
	d := value.DictOf("device", name)
	setText := func(key, text string) {
		if text != "" {
			d.Set(key, text)
		}
	}
	if mac := h.text(dir + "/address"); mac != "00:00:00:00:00:00" {
		setText("macaddress", mac)
	}
	d.Set("mtu", number(h.text(dir+"/mtu")))
	d.Set("active", h.text(dir+"/operstate") != "down")
	setText("module", h.linkName(dir+"/device/driver/module"))
	kinds := map[string]string{"1": "ether", "32": "infiniband", "512": "ppp", "772": "loopback", "65534": "tunnel"}
	d.Set("type", cmp.Or(kinds[h.text(dir+"/type")], "unknown"))
	if h.exists(dir + "/bridge") {
		d.Update(value.DictOf("type", "bridge", "interfaces", h.list(dir+"/brif"),
			"id", h.text(dir+"/bridge/bridge_id"), "stp", h.text(dir+"/bridge/stp_state") == "1"))
	}
	if bond := dir + "/bonding/"; h.exists(bond) {
		d.Update(value.DictOf("type", "bonding", "slaves", strings.Fields(h.text(bond+"slaves"))))
		for _, key := range []string{"mode", "miimon", "lacp_rate", "primary"} {
			setText(key, field(h.text(bond+key), 0))
		}
		if d.Has("primary") {
			d.Set("all_slaves_active", h.text(bond+"all_slaves_active") == "1")
		}
	}
	setText("perm_macaddress", h.text(dir+"/bonding_slave/perm_hwaddr"))
	setText("pciid", h.linkName(dir+"/device"))
	if speed := h.text(dir + "/speed"); speed != "" {
		d.Set("speed", number(speed))
	}
	const promiscuous = 0x100
	flags, _ := strconv.ParseUint(h.text(dir+"/flags"), 0, 64)
	d.Set("promisc", flags&promiscuous != 0)
	return link{name, d}
}
