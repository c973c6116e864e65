package sim

import (
	"context"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/provider"
)

const providerName = "sim"

// Describe returns the provider's descriptor.
func Describe() provider.Descriptor {
	return provider.Descriptor{
		Name:      providerName,
		New:       func(in folders.Folders) provider.Provider { return NewProvider(Open(in.ByProvider[providerName])) },
		NewFlags:  func() provider.Flags { return noFlags{} },
		Summary:   "simulated",
		Example:   "slipway create cluster try --provider sim",
		Simulated: true,
		Folder:    func(state string) string { return state + "-sim" },
		Command:   newCommand,
	}
}

// Descriptor implements provider.Provider.
func (*Provider) Descriptor() provider.Descriptor { return Describe() }

type noFlags struct{}

func (noFlags) Add(_, _ *pflag.FlagSet) {}

func (noFlags) Settings(context.Context, string) (v1alpha1.ClusterProvider, error) {
	return v1alpha1.ClusterProvider{Sim: &v1alpha1.SimCluster{}}, nil
}

func (noFlags) Complete(*v1alpha1.Cluster) error { return nil }

func (noFlags) Secret() (*corev1.Secret, error) { return nil, nil }
