package sim

import (
	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/provider"
)

const providerName = "sim"

// Nothing runs, so nothing ages, and scripts that upgrade from the default keep working.
const defaultVersion = "v1.34.3"

// Describe returns the provider's descriptor.
func Describe() provider.Descriptor {
	return provider.Descriptor{
		Name:           providerName,
		New:            func(in folders.Folders) provider.Provider { return NewProvider(Open(in.ByProvider[providerName])) },
		NewFlags:       func() provider.Flags { return provider.NoFlags{Chosen: newSettings} },
		Summary:        "simulated",
		Example:        "slipway create cluster try --provider sim",
		Simulated:      true,
		DefaultVersion: func(folders.Folders) v1alpha1.Version { return defaultVersion },
		Folder:         func(state string) string { return state + "-sim" },
		Command:        newCommand,
	}
}

// Descriptor implements provider.Provider.
func (*Provider) Descriptor() provider.Descriptor { return Describe() }

func newSettings() v1alpha1.ClusterProvider {
	return v1alpha1.ClusterProvider{Sim: &v1alpha1.SimCluster{}}
}
