package local

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/provider"
)

const providerName = "local"

// Describe returns the provider's descriptor.
func Describe() provider.Descriptor {
	return provider.Descriptor{
		Name:           providerName,
		New:            constructor(),
		NewFlags:       func() provider.Flags { return &flags{} },
		Summary:        "this Linux machine",
		Example:        "slipway create cluster demo --workers 2",
		Doctor:         examine,
		Folder:         func(string) string { return "/var/lib/slipway" },
		Busybox:        image.Busybox.Context().Name(),
		DefaultVersion: func(in folders.Folders) v1alpha1.Version { return image.Cache(in.Cache).DefaultVersion() },
		Host:           &provider.Host{RunHelperIfCalled: RunHelperIfCalled, Checks: Checks, Room: Room, HasImage: HasImage, BuildImage: BuildImage},
	}
}

func examine(_ context.Context, given provider.Examination) (provider.Report, error) {
	cached := provider.Check{Name: "node image", Found: string(given.Version) + " is in " + given.Folders.Cache, Advice: true}
	if !HasImage(given.Folders, given.Version) {
		cached.Err = fmt.Errorf("the first create downloads %s; with no network, see: slipway image build --help", given.Version)
	} else if !image.Cache(given.Folders.Cache).HasRuntime(given.Version) {
		cached.Err = fmt.Errorf("nodes of %s run Debian's containerd, which is past its support: slipway image build --version %[1]s adds a current one", given.Version)
	}
	return provider.Report{Checks: append(Checks(given.Folders), cached)}, nil
}

type flags struct{ isolated bool }

func (f *flags) Add(_, create *pflag.FlagSet) {
	create.BoolVar(&f.isolated, "isolated", false, "give the machines no way out of this machine")
}

func (*flags) Settings(context.Context, string) (v1alpha1.ClusterProvider, error) {
	return v1alpha1.ClusterProvider{Local: &v1alpha1.LocalCluster{}}, nil
}

func (f *flags) Complete(cluster *v1alpha1.Cluster) error {
	if f.isolated {
		cluster.Spec.Provider.Local.Isolated = &f.isolated
	}
	return nil
}

func (*flags) Secret() (*corev1.Secret, error) { return nil, nil }
