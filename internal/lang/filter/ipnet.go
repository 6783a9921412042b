package filter

import (
	"math/big"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
)

// ipNet is an address and the length of its network, as the ipaddr filters read one.
type ipNet struct {
	netip.Prefix
	// hasLength tells 192.0.2.1/32 from 192.0.2.1.
	hasLength bool
	// text is the input as written, which a query such as "private" returns.
	text string
}

// parseIPNet takes an address or a number, with a length, netmask or hostmask after a
// slash. A number is IPv4 if it fits, unless version is 6.
func parseIPNet(v any, version int) (n ipNet, ok bool) {
	if _, isBool := v.(bool); isBool || !value.Truthy(v) {
		return n, false
	}
	n.text = value.Str(v)
	host, length, hasLength := strings.Cut(n.text, "/")
	address, err := netip.ParseAddr(host)
	numeric := isDigits(host) && len(host) < 40
	if numeric {
		number, _ := new(big.Int).SetString(host, 10)
		bits, _ := strconv.Atoi(length)
		width := 32
		if number.BitLen() > 32 || bits > 32 || version == 6 && !hasLength {
			width = 128
		}
		address, ok = addressOf(number, width)
	} else {
		ok = err == nil && address.Zone() == ""
	}
	bits := address.BitLen()
	if hasLength {
		bits = prefixLength(length, bits)
	}
	n.Prefix = netip.PrefixFrom(address, bits)
	n.hasLength = hasLength
	if numeric {
		n.text = n.String()
	}
	return n, ok && n.IsValid()
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// prefixLength returns -1 for what is neither a number nor a mask.
func prefixLength(text string, width int) int {
	if bits, err := strconv.Atoi(text); err == nil {
		return bits
	}
	address, _ := netip.ParseAddr(text)
	mask := net.IPMask(address.AsSlice())
	for range 2 {
		if ones, all := mask.Size(); all == width && all > 0 {
			return ones
		}
		for i := range mask {
			mask[i] ^= 0xff
		}
	}
	return -1
}

func numberOf(address netip.Addr) *big.Int { return new(big.Int).SetBytes(address.AsSlice()) }

func addressOf(number *big.Int, width int) (netip.Addr, bool) {
	if number.Sign() < 0 || number.BitLen() > width {
		return netip.Addr{}, false
	}
	return netip.AddrFromSlice(number.FillBytes(make([]byte, width/8)))
}

// offsetFrom returns the zero Addr if there is no address that far away.
func offsetFrom(address netip.Addr, offset *big.Int) netip.Addr {
	moved, _ := addressOf(new(big.Int).Add(numberOf(address), offset), address.BitLen())
	return moved
}

// addressText spells IPv4-compatible addresses with dots, as inet_ntop does.
func addressText(address netip.Addr) string {
	if size := numberOf(address).BitLen(); address.Is6() && size > 16 && size <= 32 {
		return "::" + netip.AddrFrom4([4]byte(address.AsSlice()[12:])).String()
	}
	return address.String()
}

func powerOfTwo(exponent int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(exponent)) }

func (n ipNet) withLength(address netip.Addr) string {
	return addressText(address) + "/" + strconv.Itoa(n.Bits())
}

func (n ipNet) String() string    { return n.withLength(n.Addr()) }
func (n ipNet) hostBits() int     { return n.Addr().BitLen() - n.Bits() }
func (n ipNet) size() *big.Int    { return powerOfTwo(n.hostBits()) }
func (n ipNet) first() netip.Addr { return n.Masked().Addr() }
func (n ipNet) last() netip.Addr  { return offsetFrom(n.first(), numberOf(n.hostmask())) }

// isNetwork reports whether the address is that of a network of several.
func (n ipNet) isNetwork() bool { return n.hostBits() > 0 && n.Addr() == n.first() }

func (n ipNet) version() int {
	if n.Addr().Is4() {
		return 4
	}
	return 6
}

func (n ipNet) netmask() netip.Addr {
	mask, _ := netip.AddrFromSlice(net.CIDRMask(n.Bits(), n.Addr().BitLen()))
	return mask
}

func (n ipNet) hostmask() netip.Addr {
	mask, _ := addressOf(new(big.Int).Sub(n.size(), big.NewInt(1)), n.Addr().BitLen())
	return mask
}

// usable returns the first and last address that a host may have.
func (n ipNet) usable() (first, last netip.Addr) {
	if n.hostBits() < 2 {
		return n.first(), n.last()
	}
	return n.first().Next(), n.last().Prev()
}

// stepUsable returns the address at an offset from this one, or nil if that is not a usable address.
func (n ipNet) stepUsable(offset *big.Int) any {
	first, last := n.usable()
	if moved := offsetFrom(n.Addr(), offset); n.hostBits() > 0 && moved.IsValid() && !moved.Less(first) && !last.Less(moved) {
		return addressText(moved)
	}
	return nil
}

// nth counts from the end if index is negative.
func (n ipNet) nth(index *big.Int) (netip.Addr, bool) {
	if index.Sign() < 0 {
		index = new(big.Int).Add(index, n.size())
	}
	address := offsetFrom(n.first(), index)
	return address, n.Contains(address)
}

func (n ipNet) includes(other ipNet) bool {
	return n.Bits() <= other.Bits() && n.Contains(other.Addr())
}
