//go:build linux

package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/process"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/local/lan"
	"slipway.dev/slipway/internal/provider/local/service"
)

// subnetName is the network's output, and a link in its folder, since a link is written whole or not at all.
const subnetName = "subnet"

// networkResources declares a network, and its way out unless it is isolated. The cluster may be nil.
func (p *Provider) networkResources(name string, cluster *v1alpha1.Cluster) []engine.Resource {
	var inner []netip.Prefix
	if cluster != nil {
		inner = prefixes(cluster.Spec.ClusterNetwork.Pods, cluster.Spec.ClusterNetwork.Services)
	}
	network := p.folder(networkType, tags{Name: name}, func(_ context.Context, dir string, _ *v1alpha1.Ledger) (engine.Found, error) {
		subnet, err := p.startNetwork(dir, inner)
		return engine.Found{Outputs: map[string]string{subnetName: subnet.String()}}, err
	})
	network.Irreplaceable = true // Its addresses are in every certificate.
	if cluster != nil && ptr.Deref(cluster.Spec.Provider.Local.Isolated, false) {
		return []engine.Resource{network}
	}
	return []engine.Resource{network, p.service(gatewayType, name, service.Gateway, func(string) string { return "" })}
}

func (p *Provider) startNetwork(dir string, inner []netip.Prefix) (lan.Subnet, error) {
	network := lan.LAN(dir)
	if subnet, err := subnetOf(dir); err == nil && network.Up() {
		return subnet, nil
	}
	p.choosing.Lock()
	defer p.choosing.Unlock()
	if subnet, err := subnetOf(dir); !errors.Is(err, fs.ErrNotExist) {
		return subnet, errors.Join(err, network.Start(subnet, inner))
	}

	// After a reboot, the other networks have their subnets but not yet their routes.
	taken := slices.Clone(inner)
	others, err := os.ReadDir(filepath.Dir(dir))
	for _, other := range others {
		if subnet, err := subnetOf(filepath.Join(filepath.Dir(dir), other.Name())); err == nil {
			taken = append(taken, subnet.Prefix)
		}
	}
	free, routesErr := lan.FreeSubnets(taken)
	if err = errors.Join(err, routesErr); err != nil {
		return lan.Subnet{}, err
	}
	for _, subnet := range free {
		if err := network.Start(subnet, inner); err == nil {
			return subnet, os.Symlink(subnet.String(), filepath.Join(dir, subnetName))
		} else if !errors.Is(err, lan.ErrSubnetTaken) {
			return subnet, err
		}
	}
	return lan.Subnet{}, engine.Errorf(v1alpha1.Quota, "every subnet that Slipway could use overlaps a route of this machine").WithFix("disconnect the VPN that routes all private ranges.")
}

func subnetOf(network string) (lan.Subnet, error) {
	text, err := os.Readlink(filepath.Join(network, subnetName))
	if err != nil {
		return lan.Subnet{}, fmt.Errorf("reading the network's subnet: %w", err)
	}
	prefix, err := netip.ParsePrefix(text)
	return lan.Subnet{Prefix: prefix}, err
}

// subnetIn returns the subnet of the network in a ledger, which must be ready.
func subnetIn(ledger *v1alpha1.Ledger) lan.Subnet {
	prefix, err := netip.ParsePrefix(ledger.Output(networkType, subnetName))
	if err != nil {
		prefix = netip.PrefixFrom(netip.IPv4Unspecified(), 24)
	}
	return lan.Subnet{Prefix: prefix}
}

func prefixes(all ...v1alpha1.NetworkRanges) (parsed []netip.Prefix) {
	for _, ranges := range all {
		for _, block := range ranges.CIDRBlocks {
			prefix, _ := netip.ParsePrefix(block) // The schema admits only ranges.
			parsed = append(parsed, prefix)
		}
	}
	return parsed
}

// routedPods returns the pods' range, unless the user brings the pod network or there is no cluster.
func routedPods(cluster *v1alpha1.Cluster) netip.Prefix {
	if cluster == nil || cluster.Spec.ClusterNetwork.CNI == v1alpha1.NoCNI {
		return netip.Prefix{}
	}
	return prefixes(cluster.Spec.ClusterNetwork.Pods)[0]
}

// service declares a process at the network's gateway address. It is started again if it has died.
func (p *Provider) service(key, name string, program service.Program, serves func(own string) string, needs ...string) engine.Resource {
	return p.folder(key, tags{Name: name, DependsOn: append([]string{networkType}, needs...)}, func(ctx context.Context, dir string, ledger *v1alpha1.Ledger) (engine.Found, error) {
		settings := service.Settings{LAN: lan.LAN(ledger.ID(networkType)), Address: subnetIn(ledger).Gateway(), Dir: serves(dir)}
		pid, err := process.Find(dir)
		if err == nil && pid == 0 {
			err = program.Start(ctx, settings, process.Options{Dir: dir, Log: filepath.Join(dir, "log")})
		}
		return engine.Found{Outputs: map[string]string{provider.AddressOutput: settings.Address.String()}}, err
	})
}
