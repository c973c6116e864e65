package openstack

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
)

// flags default to what the openstack command would use.
type flags struct {
	region, cloud                          string
	image, flavor, sshKey, externalNetwork string
	dnsServers                             []string
}

func (f *flags) Add(access, create *pflag.FlagSet) {
	access.StringVar(&f.region, "region", "", "region (default that of your OpenStack settings)")
	access.StringVar(&f.cloud, "os-cloud", "", "entry of clouds.yaml (or OS_CLOUD)")
	create.StringVar(&f.image, "image", "", "name or ID of an image")
	create.StringVar(&f.flavor, "flavor", "", "name or ID of a flavor")
	create.StringVar(&f.sshKey, "ssh-key", "", "name of a key pair")
	create.StringVar(&f.externalNetwork, "external-network", "", "name or ID of an external network, if there are several")
	create.StringSliceVar(&f.dnsServers, "dns-servers", nil, "DNS servers for the machines, if the cloud has none of its own")
}

func (f *flags) Settings(_ context.Context, secret string) (v1alpha1.ClusterProvider, error) {
	project := v1alpha1.OpenStackProject{Region: f.region}
	if secret != "" { // One that is made from the environment has a single cloud.
		project.Credentials = v1alpha1.OpenStackCredentials{SecretName: secret, Cloud: f.cloud}
	}
	return v1alpha1.ClusterProvider{OpenStack: &v1alpha1.OpenStackCluster{OpenStackProject: project}}, nil
}

func (f *flags) Complete(cluster *v1alpha1.Cluster) error {
	if f.image == "" || f.flavor == "" {
		return errors.New("OpenStack has no default image or flavor: give --image and --flavor")
	}
	settings := cluster.Spec.Provider.OpenStack
	settings.Credentials.SecretName = cmp.Or(settings.Credentials.SecretName, cluster.Name+"-cloud")
	settings.ExternalNetwork = v1alpha1.NameOrID(f.externalNetwork)
	settings.Network.DNSServers = f.dnsServers
	server := v1alpha1.OpenStackServer{Image: v1alpha1.NameOrID(f.image), Flavor: v1alpha1.NameOrID(f.flavor), SSHKey: f.sshKey}
	provider.SetMachines(cluster, v1alpha1.MachineProvider{OpenStack: &v1alpha1.OpenStackMachine{OpenStackServer: server}})
	return nil
}

func (f *flags) Secret() (*corev1.Secret, error) {
	data, err := UsersCredentials(f.cloud)
	return &corev1.Secret{Data: data}, err
}
