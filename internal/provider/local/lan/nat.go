//go:build linux

package lan

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
)

// RelayPort is where a network's gateway gets the TCP connections that hosts make to the outside.
const RelayPort = 15001

// Where the addresses are in an IPv4 header.
const source, destination = 12, 16

func compare(field uint32, op expr.CmpOp, prefix netip.Prefix) []expr.Any {
	return []expr.Any{
		&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseNetworkHeader, Offset: field, Len: 4},
		&expr.Bitwise{SourceRegister: 1, DestRegister: 1, Len: 4, Mask: net.CIDRMask(prefix.Bits(), 32), Xor: make([]byte, 4)},
		&expr.Cmp{Op: op, Register: 1, Data: prefix.Addr().AsSlice()},
	}
}

func divertToRelay(subnet Subnet, inner []netip.Prefix) error {
	rule := []expr.Any{
		&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: 1},
		&expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: []byte{unix.IPPROTO_TCP}},
	}
	for _, prefix := range append(slices.Clone(inner), subnet.Prefix) {
		rule = append(rule, compare(destination, expr.CmpOpNeq, prefix)...)
	}
	return setNAT(nftables.ChainHookPrerouting, nftables.ChainPriorityNATDest, append(rule,
		&expr.Immediate{Register: 1, Data: subnet.Gateway().AsSlice()},
		&expr.Immediate{Register: 2, Data: binary.BigEndian.AppendUint16(nil, RelayPort)},
		&expr.NAT{Type: expr.NATTypeDestNAT, Family: unix.NFPROTO_IPV4, RegAddrMin: 1, RegProtoMin: 2}))
}

// masqueradePods gives pods their host's address towards all but other pods.
func masqueradePods(pods netip.Prefix) error {
	return setNAT(nftables.ChainHookPostrouting, nftables.ChainPriorityNATSource,
		slices.Concat(compare(source, expr.CmpOpEq, pods), compare(destination, expr.CmpOpNeq, pods), []expr.Any{&expr.Masq{}}))
}

// setNAT makes a rule the only one of Slipway's table, in this thread's namespace.
func setNAT(hook *nftables.ChainHook, priority *nftables.ChainPriority, rule []expr.Any) error {
	conn, err := nftables.New()
	if err != nil {
		return err
	}
	table := conn.AddTable(&nftables.Table{Family: nftables.TableFamilyIPv4, Name: "slipway"})
	chain := conn.AddChain(&nftables.Chain{Table: table, Name: "translate", Type: nftables.ChainTypeNAT, Hooknum: hook, Priority: priority})
	conn.FlushChain(chain)
	conn.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: rule})
	if err := conn.Flush(); err != nil {
		return fmt.Errorf("adding a NAT rule (the kernel needs nftables): %w", err)
	}
	return nil
}

// OriginalDestination returns where a connection to RelayPort was meant to go.
func OriginalDestination(conn *net.TCPConn) (original netip.AddrPort, _ error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return original, err
	}
	controlErr := raw.Control(func(fd uintptr) {
		var answer *unix.IPv6Mreq // A sockaddr_in has no getter of its own, and fits in this.
		if answer, err = unix.GetsockoptIPv6Mreq(int(fd), unix.IPPROTO_IP, unix.SO_ORIGINAL_DST); err == nil {
			original = netip.AddrPortFrom(netip.AddrFrom4([4]byte(answer.Multiaddr[4:8])), binary.BigEndian.Uint16(answer.Multiaddr[2:4]))
		}
	})
	if controlErr != nil {
		return original, controlErr
	}
	return original, err
}
