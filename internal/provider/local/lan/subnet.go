//go:build linux

package lan

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// Subnet is a /24. Its .1 is this machine, its .2 the gateway, hosts have .10 to .63, and Services the rest.
type Subnet struct{ netip.Prefix }

// Only 64 addresses are used, so that even a /20 of pods has a /26 for each host.
const firstHost, addressBits = 10, 6

// pools are private ranges that are seldom used. A VPN may take all of one.
var pools = []netip.Prefix{
	netip.MustParsePrefix("10.213.0.0/16"), netip.MustParsePrefix("172.29.0.0/16"), netip.MustParsePrefix("192.168.192.0/18"),
}

func allSubnets() (subnets []Subnet) {
	for _, pool := range pools {
		for address := pool.Addr(); pool.Contains(address); address = offset(address, 256) {
			subnets = append(subnets, Subnet{netip.PrefixFrom(address, 24)})
		}
	}
	return subnets
}

// FreeSubnets returns the subnets that overlap neither the ranges nor this machine's routes.
func FreeSubnets(avoid []netip.Prefix) ([]Subnet, error) {
	// All tables, since a VPN may have one of its own.
	routes, err := netlink.RouteListFiltered(netlink.FAMILY_V4, &netlink.Route{Table: unix.RT_TABLE_UNSPEC}, netlink.RT_FILTER_TABLE)
	if err != nil {
		return nil, fmt.Errorf("listing this machine's routes: %w", err)
	}
	avoid = slices.Clone(avoid)
	for _, route := range routes {
		// A wider route is a default one, or a VPN's half of it.
		if prefix, err := netip.ParsePrefix(route.Dst.String()); err == nil && prefix.Bits() >= 8 {
			avoid = append(avoid, prefix)
		}
	}
	return slices.DeleteFunc(allSubnets(), func(subnet Subnet) bool { return slices.ContainsFunc(avoid, subnet.Overlaps) }), nil
}

// Machine returns this machine's address in the subnet.
func (s Subnet) Machine() netip.Addr { return offset(s.Addr(), 1) }

// Gateway returns the address of the network's own services.
func (s Subnet) Gateway() netip.Addr { return offset(s.Addr(), 2) }

// Hosts returns the addresses that hosts may have.
func (s Subnet) Hosts() (hosts []netip.Addr) {
	for i := uint32(firstHost); i < 1<<addressBits; i++ {
		hosts = append(hosts, offset(s.Addr(), i))
	}
	return hosts
}

// Services returns the addresses that LoadBalancer Services may have.
func (s Subnet) Services() (addresses []netip.Addr) {
	const broadcast = 255
	for i := uint32(1 << addressBits); i < broadcast; i++ {
		addresses = append(addresses, offset(s.Addr(), i))
	}
	return addresses
}

// RouteServices makes this machine reach each Service's address by way of a host, and no others. The routes go with the network's link.
func (s Subnet) RouteServices(via map[netip.Addr]netip.Addr) error {
	link, err := netlink.LinkByName(s.linkName())
	if err != nil {
		return err
	}
	present, err := netlink.RouteList(link, netlink.FAMILY_V4)
	errs, missing := []error{err}, maps.Clone(via)
	for _, route := range present {
		to, _ := netip.ParsePrefix(route.Dst.String()) // What is no prefix is no Service's.
		switch host, wanted := via[to.Addr()]; {
		case !to.IsSingleIP() || !slices.Contains(s.Services(), to.Addr()):
		case !wanted:
			errs = append(errs, netlink.RouteDel(&route))
		case route.Gw.Equal(host.AsSlice()):
			delete(missing, to.Addr())
		}
	}
	for address, host := range missing {
		errs = append(errs, netlink.RouteReplace(&netlink.Route{LinkIndex: link.Attrs().Index, Dst: ipNet(netip.PrefixFrom(address, 32)), Gw: host.AsSlice()}))
	}
	return errors.Join(errs...)
}

func (s Subnet) on(address netip.Addr) netip.Prefix { return netip.PrefixFrom(address, s.Bits()) }

func (s Subnet) linkName() string { return fmt.Sprintf("slipway%d", slices.Index(allSubnets(), s)) }

// PodRange returns the part of the pods' range that goes with a host's address.
// Every host can work it out for every other, so no route ever has to change.
func PodRange(pods netip.Prefix, host netip.Addr) netip.Prefix {
	bits := max(24, pods.Bits()+addressBits)
	return netip.PrefixFrom(offset(pods.Addr(), index(host)<<(32-bits)), bits)
}

func index(host netip.Addr) uint32 { return uint32(host.As4()[3]) }

func offset(address netip.Addr, by uint32) netip.Addr {
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, binary.BigEndian.Uint32(address.AsSlice())+by)))
}
