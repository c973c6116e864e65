//go:build linux

// Package lan is a network of hosts. Its bridge and its firewall rules are in a
// namespace of their own, so all that this machine gets is one link, and this
// machine's firewall has no say in what the hosts send each other.
package lan

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// LAN is the folder that holds a network. The caller makes and removes it.
type LAN string

// The links inside a network's namespace.
const (
	bridgeName = "bridge"
	uplinkName = "uplink"
)

// Namespace returns the path of the network's namespace.
func (l LAN) Namespace() string { return filepath.Join(string(l), "namespace") }

// Up reports whether the network is whole.
func (l LAN) Up() bool {
	return isNamespace(l.Namespace()) && within(l.Namespace(), func() error {
		uplink, err := netlink.LinkByName(uplinkName)
		if err == nil && uplink.Attrs().Flags&net.FlagUp == 0 {
			return errors.New("down")
		}
		return err
	}) == nil
}

// ErrSubnetTaken says that another network on this machine has the subnet.
var ErrSubnetTaken = errors.New("another network has its subnet")

// Start makes what is missing of the network. What hosts send to addresses
// outside its subnet and the inner ranges goes to RelayPort of its gateway.
func (l LAN) Start(subnet Subnet, inner []netip.Prefix) error {
	if !isNamespace(l.Namespace()) {
		if err := newNamespace(l.Namespace()); err != nil {
			return fmt.Errorf("making a network namespace: %w", err)
		}
	}
	err := within(l.Namespace(), func() error {
		bridge := &netlink.Bridge{LinkAttrs: attributes(bridgeName, subnet.Gateway())}
		if err := ignore(netlink.LinkAdd(bridge), fs.ErrExist); err != nil {
			return fmt.Errorf("making a bridge: %w", err)
		}
		return cmp.Or(configure(bridgeName, subnet.on(subnet.Gateway())), deleteLink(uplinkName), divertToRelay(subnet, inner))
	})
	if err != nil {
		return err
	}
	// The link's name follows from the subnet, so the kernel lets only one network have it.
	if err := l.addCable(attributes(subnet.linkName(), subnet.Machine()), uplinkName); errors.Is(err, fs.ErrExist) {
		return ErrSubnetTaken
	} else if err != nil {
		return fmt.Errorf("making link %s: %w", subnet.linkName(), err)
	}
	if err := configure(subnet.linkName(), subnet.on(subnet.Machine())); err != nil {
		return err
	}
	return l.plugIn(uplinkName)
}

// Stop removes the network. This machine's link is found by its other end, so it can be no other's.
func (l LAN) Stop() error {
	if !isNamespace(l.Namespace()) {
		return nil
	}
	if err := within(l.Namespace(), func() error { return deleteLink(uplinkName) }); err != nil {
		return err
	}
	return unix.Unmount(l.Namespace(), unix.MNT_DETACH)
}

// Connect gives the host in a network namespace its address, and routes to the
// pods of every other host that the network may ever have, if pods is valid.
func (l LAN) Connect(namespace string, subnet Subnet, address netip.Addr, pods netip.Prefix) error {
	const device = "eth0"
	port := fmt.Sprintf("host%d", index(address))
	// The kernel is slow to remove the link of a host that had this address before.
	if err := within(l.Namespace(), func() error { return deleteLink(port) }); err != nil {
		return err
	}
	err := within(namespace, func() error {
		if err := l.addCable(attributes(device, address), port); err != nil {
			return err
		}
		if err := cmp.Or(configure(device, subnet.on(address)), netlink.RouteAdd(&netlink.Route{Gw: subnet.Gateway().AsSlice()})); err != nil {
			return err
		}
		if err := os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0); err != nil || !pods.IsValid() {
			return err
		}
		for _, other := range subnet.Hosts() {
			if other == address {
				continue
			}
			if err := netlink.RouteAdd(&netlink.Route{Dst: ipNet(PodRange(pods, other)), Gw: other.AsSlice()}); err != nil {
				return err
			}
		}
		return masqueradePods(pods)
	})
	if err != nil {
		return fmt.Errorf("connecting it to its network: %w", err)
	}
	return l.plugIn(port)
}

// addCable makes a pair of links: one here, and one in the network's namespace.
func (l LAN) addCable(here netlink.LinkAttrs, there string) error {
	namespace, err := os.Open(l.Namespace())
	if err != nil {
		return err
	}
	defer namespace.Close()
	cable := netlink.NewVeth(here)
	cable.PeerName, cable.PeerNamespace = there, netlink.NsFd(namespace.Fd())
	return netlink.LinkAdd(cable)
}

func (l LAN) plugIn(port string) error {
	return within(l.Namespace(), func() error {
		bridge, bridgeErr := netlink.LinkByName(bridgeName)
		link, err := netlink.LinkByName(port)
		if err = cmp.Or(bridgeErr, err); err != nil {
			return err
		}
		return cmp.Or(netlink.LinkSetMaster(link, bridge), netlink.LinkSetUp(link))
	})
}

// attributes derives the MAC from the address, so that no ARP cache is stale when an address is used again.
func attributes(name string, address netip.Addr) netlink.LinkAttrs {
	attrs := netlink.NewLinkAttrs()
	attrs.Name, attrs.HardwareAddr = name, append([]byte{0x02, 0x53}, address.AsSlice()...)
	return attrs
}

func configure(name string, address netip.Prefix) error {
	link, err := netlink.LinkByName(name)
	if err != nil {
		return err
	}
	return cmp.Or(netlink.AddrReplace(link, &netlink.Addr{IPNet: ipNet(address)}), netlink.LinkSetUp(link))
}

func deleteLink(name string) error {
	link, err := netlink.LinkByName(name)
	if _, missing := errors.AsType[netlink.LinkNotFoundError](err); missing {
		return nil
	} else if err != nil {
		return err
	}
	return ignore(netlink.LinkDel(link), unix.ENODEV)
}

func ipNet(prefix netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: prefix.Addr().AsSlice(), Mask: net.CIDRMask(prefix.Bits(), 32)}
}

func ignore(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}
