package function

import (
	"fmt"
	"math/big"
	"net/netip"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

const inet, cidr = types.Inet, types.CIDR

func init() {
	defineNetworkParts()
	casts[[2]types.Kind{cidr, inet}] = relabel
	defineCast(inet, cidr, func(r *row) (types.Value, error) { return networkOf(r.network(0).Masked()) })
	defineCast(inet, text, func(r *row) (types.Value, error) {
		return textOf(r.locale.Text(types.Of(cidr), r.values[0]))
	})

	contains := func(a, b netip.Prefix) bool { return a.Bits() <= b.Bits() && a.Contains(b.Addr()) }
	for name, test := range map[string]func(a, b netip.Prefix) bool{
		">>=": contains,
		">>":  func(a, b netip.Prefix) bool { return a.Bits() != b.Bits() && contains(a, b) },
		"<<=": func(a, b netip.Prefix) bool { return contains(b, a) },
		"<<":  func(a, b netip.Prefix) bool { return a.Bits() != b.Bits() && contains(b, a) },
		"&&":  netip.Prefix.Overlaps,

		"inet_same_family": func(a, b netip.Prefix) bool { return a.Addr().Is4() == b.Addr().Is4() },
	} {
		define(name, of(inet, inet), boolean, CannotFail, strict(func(r *row) (types.Value, error) {
			return boolOf(test(r.network(0), r.network(1)))
		}))
	}

	define("~", of(inet), inet, CannotFail, strict(func(r *row) (types.Value, error) {
		p := r.network(0)
		return withAddress(p, new(big.Int).Xor(addressOf(p), ones(p.Addr().BitLen())))
	}))
	for name, combine := range map[string]func(z, x, y *big.Int) *big.Int{"&": (*big.Int).And, "|": (*big.Int).Or} {
		define(name, of(inet, inet), inet, 0, ofOneFamily(func(a, b netip.Prefix) (types.Value, error) {
			return withAddress(
				netip.PrefixFrom(a.Addr(), max(a.Bits(), b.Bits())), combine(new(big.Int), addressOf(a), addressOf(b)),
			)
		}))
	}
	moved := func(move func(z, x, y *big.Int) *big.Int) binder {
		return strict(func(r *row) (types.Value, error) {
			return withAddress(r.network(0), move(new(big.Int), addressOf(r.network(0)), big.NewInt(r.int(1))))
		})
	}
	define("+", of(inet, bigint), inet, 0, moved((*big.Int).Add))
	define("+", of(bigint, inet), inet, 0, swapped(moved((*big.Int).Add)))
	define("-", of(inet, bigint), inet, 0, moved((*big.Int).Sub))
	define("-", of(inet, inet), bigint, 0, ofOneFamily(func(a, b netip.Prefix) (types.Value, error) {
		if distance := new(big.Int).Sub(addressOf(a), addressOf(b)); distance.IsInt64() {
			return intOf(distance.Int64())
		}
		return types.Null, errAddressRange
	}))
	define("inet_merge", of(inet, inet), cidr, 0, ofOneFamily(func(a, b netip.Prefix) (types.Value, error) {
		shared := a.Addr().BitLen() - new(big.Int).Xor(addressOf(a), addressOf(b)).BitLen()
		return networkOf(netip.PrefixFrom(a.Addr(), min(a.Bits(), b.Bits(), shared)).Masked())
	}))
}

func defineNetworkParts() {
	part := func(name string, param, result types.Kind, f func(netip.Prefix) (types.Value, error)) {
		define(name, of(param), result, CannotFail, strict(func(r *row) (types.Value, error) {
			return f(r.network(0))
		}))
	}
	hostBits := func(p netip.Prefix) *big.Int { return ones(p.Addr().BitLen() - p.Bits()) }
	single := func(p netip.Prefix) netip.Prefix { return netip.PrefixFrom(p.Addr(), p.Addr().BitLen()) }
	part("host", inet, text, func(p netip.Prefix) (types.Value, error) {
		return textOf(string(types.AppendAddress(nil, p.Addr())))
	})
	part("masklen", inet, int4, func(p netip.Prefix) (types.Value, error) { return intOf(p.Bits()) })
	part("family", inet, int4, func(p netip.Prefix) (types.Value, error) {
		return intOf(4 + 2*vector.Bit(p.Addr().Is6()))
	})
	part("network", inet, cidr, func(p netip.Prefix) (types.Value, error) { return networkOf(p.Masked()) })
	part("hostmask", inet, inet, func(p netip.Prefix) (types.Value, error) {
		return withAddress(single(p), hostBits(p))
	})
	part("netmask", inet, inet, func(p netip.Prefix) (types.Value, error) {
		return withAddress(single(p), new(big.Int).Xor(hostBits(p), ones(p.Addr().BitLen())))
	})
	part("broadcast", inet, inet, func(p netip.Prefix) (types.Value, error) {
		return withAddress(p, new(big.Int).Or(addressOf(p), hostBits(p)))
	})
	define("abbrev", of(inet), text, CannotFail, strict(func(r *row) (types.Value, error) { return textOf(r.text(0)) }))
	part("abbrev", cidr, text, abbreviate)
	for _, k := range of(inet, cidr) {
		define("set_masklen", of(k, int4), k, 0, strict(func(r *row) (types.Value, error) {
			p := netip.PrefixFrom(r.network(0).Addr(), int(r.int(1)))
			if r.int(1) == -1 {
				p = single(p)
			}
			if !p.IsValid() {
				return invalid("invalid mask length: %d", r.int(1))
			} else if k == cidr {
				p = p.Masked()
			}
			return networkOf(p)
		}))
	}
}

// abbreviate leaves out the bytes, or for IPv6 the pairs of bytes, that the mask does not reach.
func abbreviate(p netip.Prefix) (types.Value, error) {
	address := string(types.AppendAddress(nil, p.Addr()))
	if p.Addr().Is4() {
		address = strings.Join(strings.Split(address, ".")[:max((p.Bits()+7)/8, 1)], ".")
	} else if whole, ok := strings.CutSuffix(address, "::"); ok && strings.Count(whole, ":") > 0 &&
		strings.Count(whole, ":") == (p.Bits()-1)/16 {
		address = whole
	}
	return textOf(fmt.Sprintf("%s/%d", address, p.Bits()))
}

var errAddressRange = sqlerr.New(sqlerr.NumericOutOfRange, "result is out of range")

func (r *row) network(i int) netip.Prefix { return r.values[i].Network() }

func networkOf(p netip.Prefix) (types.Value, error) { return types.NetworkValue(p), nil }

func addressOf(p netip.Prefix) *big.Int { return new(big.Int).SetBytes(p.Addr().AsSlice()) }

func ones(n int) *big.Int { return new(big.Int).Not(new(big.Int).Lsh(big.NewInt(-1), uint(n))) }

// withAddress keeps the family and the mask of p.
func withAddress(p netip.Prefix, n *big.Int) (types.Value, error) {
	if n.Sign() < 0 || n.BitLen() > p.Addr().BitLen() {
		return types.Null, errAddressRange
	}
	address, _ := netip.AddrFromSlice(n.FillBytes(p.Addr().AsSlice()))
	return networkOf(netip.PrefixFrom(address, p.Bits()))
}

func ofOneFamily(f func(a, b netip.Prefix) (types.Value, error)) binder {
	return strict(func(r *row) (types.Value, error) {
		if r.network(0).Addr().Is4() != r.network(1).Addr().Is4() {
			return invalid("cannot combine addresses of different families")
		}
		return f(r.network(0), r.network(1))
	})
}
