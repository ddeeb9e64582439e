package types

import (
	"fmt"
	"math/bits"
	"net/netip"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// An inet or a cidr is held as the bytes of its address, and then the length of its mask.

func init() {
	network := descriptor{
		size: -1, layout: Bytes,
		parse: parseNetwork, format: formatNetwork, key: networkKey, send: sendNetwork, receive: receiveNetwork,
	}
	network.name, network.short, network.oid, network.arrayOID = "inet", "inet", 869, 1041
	kinds[Inet] = network
	network.name = "cidr"
	network.short = "cidr"
	network.oid = 650
	network.arrayOID = 651
	network.widensTo = []Kind{Inet}
	kinds[CIDR] = network
}

// NetworkValue makes an inet or a cidr.
func NetworkValue(p netip.Prefix) Value {
	return TextValue(string(append(p.Addr().AsSlice(), byte(p.Bits()))))
}

// Network undoes NetworkValue.
func (v Value) Network() netip.Prefix {
	if v.Str == "" { // which lies under a NULL
		return netip.PrefixFrom(netip.IPv4Unspecified(), 0)
	}
	address, _ := netip.AddrFromSlice([]byte(v.Str[:len(v.Str)-1]))
	return netip.PrefixFrom(address, int(v.Str[len(v.Str)-1]))
}

// parseNetwork lets an IPv4 network leave out the bytes that its mask does not cover.
func parseNetwork(_ Locale, t Type, text string) (Value, error) {
	host, mask, hasMask := strings.Cut(text, "/")
	missing := 0
	if !strings.Contains(host, ":") {
		missing = max(3-strings.Count(host, "."), 0)
	}
	address, err := netip.ParseAddr(host + strings.Repeat(".0", missing))
	bits := address.BitLen()
	if hasMask && err == nil {
		bits, err = strconv.Atoi(mask)
	} else if t.Kind == CIDR && address.Is4() {
		bits = max(bits-8*missing, classBits(address))
	}
	p := netip.PrefixFrom(address, bits)
	switch {
	case err != nil || !p.IsValid() || address.Zone() != "" || (t.Kind == Inet && bits/8 > address.BitLen()/8-missing):
		return Null, invalidText(t.Kind, text)
	case t.Kind == CIDR && p != p.Masked():
		return Null,
			sqlerr.New(sqlerr.InvalidText, `invalid cidr value: "%s" has bits set to the right of its mask`, text)
	default:
		return NetworkValue(p), nil
	}
}

// classBits returns the mask that an IPv4 address had when networks came in classes.
func classBits(address netip.Addr) int {
	return [...]int{8, 16, 24, 8, 32}[min(bits.LeadingZeros8(^address.As4()[0]), 4)]
}

// AppendAddress writes an address as PostgreSQL does, which keeps the dots of an IPv4 one within IPv6.
func AppendAddress(dst []byte, address netip.Addr) []byte {
	if raw := address.As16(); address.Is6() && [12]byte(raw[:12]) == [12]byte{} && raw[12]|raw[13] != 0 {
		return netip.AddrFrom4([4]byte(raw[12:])).AppendTo(append(dst, "::"...))
	}
	return address.AppendTo(dst)
}

func formatNetwork(_ Locale, dst []byte, t Type, v Value) []byte {
	p := v.Network()
	dst = AppendAddress(dst, p.Addr())
	if t.Kind == Inet && p.IsSingleIP() {
		return dst
	}
	return fmt.Appendf(dst, "/%d", p.Bits())
}

// networkKey orders by family, then by the network's bits, of which fewer come first, and then by the address.
func networkKey(dst []byte, _ Type, v Value) []byte {
	p := v.Network()
	address := p.Addr().AsSlice()
	dst = append(dst, byte(len(address)))
	for i := range p.Bits() {
		dst = append(dst, 1+address[i/8]>>(7-i%8)&1)
	}
	return append(append(dst, 0), address...)
}

func sendNetwork(dst []byte, t Type, v Value) []byte {
	p := v.Network()
	address := p.Addr().AsSlice()
	family, isCIDR := byte(2+len(address)/16), map[Kind]byte{CIDR: 1}[t.Kind]
	return append(append(dst, family, byte(p.Bits()), isCIDR, byte(len(address))), address...)
}

func receiveNetwork(t Type, raw []byte) (Value, bool) {
	if len(raw) < 4 {
		return Null, false
	}
	address, _ := netip.AddrFromSlice(raw[4:])
	p := netip.PrefixFrom(address, int(raw[1]))
	return NetworkValue(p), p.IsValid() && (t.Kind == Inet || p == p.Masked())
}
