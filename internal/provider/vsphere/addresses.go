package vsphere

import (
	"context"
	"maps"
	"net/netip"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

// claimAddresses writes a new virtual machine's static addresses into its mark, and then looks whether another has written the same.
// Of two that do so at once, at least one sees the other, and gives way before it is ever powered on.
func (l launch) claimAddresses(ctx context.Context, made *vm) error {
	if !slices.ContainsFunc(l.settings.Networks, func(network v1alpha1.VSphereNetwork) bool { return network.Static != nil }) {
		return nil
	}
	l.choosing.Lock()
	defer l.choosing.Unlock()
	const tries = 3
	for range tries {
		taken, err := l.takenBesides(ctx, made)
		if err != nil {
			return err
		}
		if made.mark.Addresses != nil && !slices.ContainsFunc(made.mark.Addresses, func(address string) bool { return taken[address] }) {
			return nil
		}
		if made.mark.Addresses, err = chooseAddresses(l.settings.Networks, taken); err != nil {
			return err
		}
		if err := l.reconfigure(ctx, made.Self, map[string]string{markKey: made.mark.String()}); err != nil {
			return err
		}
	}
	return engine.Errorf(v1alpha1.Pending, "other machines keep taking the addresses that it chooses")
}

// takenBesides returns the addresses that any other virtual machine has claimed or reports, and the API's.
func (l launch) takenBesides(ctx context.Context, own *vm) (map[string]bool, error) {
	all, err := l.allVMs(ctx)
	taken := map[string]bool{l.cluster.Status.ControlPlaneEndpoint.Host: true}
	for _, other := range all {
		if other.Self == own.Self {
			continue
		}
		for _, address := range slices.Concat(append(slices.Collect(maps.Values(other.reported())), other.mark.Addresses)...) {
			taken[address] = address != ""
		}
	}
	return taken, err
}

func chooseAddresses(networks []v1alpha1.VSphereNetwork, taken map[string]bool) ([]string, error) {
	chosen := make([]string, len(networks))
	for i, network := range networks {
		static := network.Static
		if static == nil {
			continue
		}
		address, last := parseAddress(static.First), parseAddress(static.Last)
		for taken[address.String()] || address == parseAddress(static.Gateway) && address.IsValid() {
			address = address.Next()
		}
		if !address.IsValid() || last.Less(address) {
			return nil, engine.Errorf(v1alpha1.Quota, "no address from %s to %s is free", static.First, static.Last).
				WithFix("widen the range. A rollout needs one address more than there are machines.")
		}
		chosen[i], taken[address.String()] = address.String(), true
	}
	return chosen, nil
}

// parseAddress returns the zero address for what the schema does not admit.
func parseAddress(text v1alpha1.IPv4) netip.Addr {
	address, _ := netip.ParseAddr(string(text))
	return address
}
