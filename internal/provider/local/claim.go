//go:build linux

package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// claimDriver finds and deletes the resources that are an address in the folder
// of a network or a balancer. Each is a link from the address to its owner's ID,
// so it is taken and tagged in one step.
type claimDriver struct{}

func (claimDriver) Observe(_ context.Context, ref engine.Ref) (matches []engine.Found, _ error) {
	entries, err := os.ReadDir(ref.Location)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if owner, _ := os.Readlink(filepath.Join(ref.Location, entry.Name())); owner == ref.Owner { // What is no link is no claim.
			matches = append(matches, claimed(entry.Name()))
		}
	}
	return matches, refusal(err)
}

func (claimDriver) Delete(_ context.Context, ref engine.Ref, address string) error {
	return refusal(os.Remove(filepath.Join(ref.Location, address)))
}

func claimed(address string) engine.Found {
	return engine.Found{ID: address, Outputs: map[string]string{provider.AddressOutput: address}}
}

func claim(ref engine.Ref, address string) (engine.Found, error) {
	return claimed(address), refusal(os.Symlink(ref.Owner, filepath.Join(ref.Location, address)))
}

// addressResource declares the lowest address that is free in a network.
func addressResource(machine *v1alpha1.Machine, network string) engine.Resource {
	return engine.Resource{
		Key: addressType, Type: addressType, Name: machine.Name, Location: network, Irreplaceable: true,
		Create: func(_ context.Context, ref engine.Ref, _ *v1alpha1.Ledger) (engine.Found, error) {
			subnet, err := subnetOf(ref.Location)
			if err != nil {
				return engine.Found{}, engine.Errorf(v1alpha1.NotFound, "%w", err).WithFix("delete the cluster: its network is gone.")
			}
			for _, address := range subnet.Hosts() {
				if found, err := claim(ref, address.String()); !errors.Is(err, fs.ErrExist) {
					return found, err
				}
			}
			return engine.Found{}, engine.Errorf(v1alpha1.Quota, "a local cluster has room for %d machines", len(subnet.Hosts())).WithFix("scale the cluster down.")
		},
	}
}

// targetResource declares a machine's place behind the balancer, which reads its members from its folder.
func targetResource(machine *v1alpha1.Machine, balancer string) engine.Resource {
	return engine.Resource{
		Key: provider.BalancerMemberKey, Type: targetType, Name: machine.Name, Location: balancer, DependsOn: []string{hostType},
		Create: func(_ context.Context, ref engine.Ref, ledger *v1alpha1.Ledger) (engine.Found, error) {
			return claim(ref, ledger.ID(addressType))
		},
	}
}
