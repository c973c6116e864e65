package openstack

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
	"slipway.dev/slipway/internal/validate"
	"slipway.dev/slipway/internal/workload"
)

// Describe returns the provider's descriptor.
func Describe() provider.Descriptor {
	return provider.Descriptor{
		Name:     "openstack",
		New:      func(folders.Folders) provider.Provider { return project{sessions: &provider.Sessions[*session]{}} },
		NewFlags: func() provider.Flags { return &flags{} },
		FlagOf: []provider.FieldFlag{
			{Field: ".region", Flag: "--region"}, {Field: ".image", Flag: "--image"}, {Field: ".flavor", Flag: "--flavor"},
			{Field: ".sshKey", Flag: "--ssh-key"}, {Field: ".externalNetwork", Flag: "--external-network"},
			{Field: ".dnsServers", Flag: "--dns-servers"},
		},
		Secret:  &provider.SecretForm{Keys: "the key " + cloudsKey, Source: "your environment"},
		Doctor:  examine,
		Rules:   validate.Rules{Cluster: checkNetwork, Machines: checkServers},
		Drivers: workload.Drivers{VolumeID: volumeID, KeepAddressAnnotation: "loadbalancer.openstack.org/keep-floatingip"},
	}
}

// Descriptor implements provider.Provider.
func (project) Descriptor() provider.Descriptor { return Describe() }

// examine signs in, and lists each service's resources.
func examine(ctx context.Context, given provider.Examination) (provider.Report, error) {
	cluster, credentials, err := given.Credentials()
	s := newSession(credentials, nil)
	if err == nil {
		_, err = s.identify(ctx)
	}
	checks := []provider.Check{{Name: "credentials", Err: provider.WithFix(err)}}
	if err == nil {
		checks[0].Found = s.login.Load().String()
		checks = append(checks, resource.Map([]service{neutron, nova, glance, octavia, cinder}, func(at service) provider.Check { return s.examine(ctx, at) })...)
		checks = append(checks, provider.Preflight(ctx, project{session: s}, cluster)...)
	}
	return provider.Report{Checks: checks}, nil
}

func (s *session) examine(ctx context.Context, at service) provider.Check {
	if !s.has(at) {
		return provider.Check{Name: at.name, Err: errors.New("it is not in the catalog"), Advice: at == octavia || at == cinder}
	}
	check, all := provider.Check{Name: at.name, Found: "it is in the catalog"}, kinds()
	if i := slices.IndexFunc(all, func(k kind) bool { return k.Requires == at && !k.Untagged }); i >= 0 {
		_, err := all[i].List(s, ctx, query{})
		check.Err = provider.WithFix(s.driver(all[i]).Explain(err))
	}
	return check
}

func volumeID(source *corev1.PersistentVolumeSource) string {
	switch {
	case source.CSI != nil && source.CSI.Driver == "cinder.csi.openstack.org":
		return source.CSI.VolumeHandle
	case source.Cinder != nil:
		return source.Cinder.VolumeID
	}
	return ""
}

func checkNetwork(cluster *v1alpha1.Cluster) []validate.Finding {
	network := cluster.Spec.Provider.OpenStack.Network
	if network.Subnet != "" {
		return nil
	}
	return validate.MachineRange(cluster, network.CIDR)
}

func checkServers(settings *v1alpha1.MachineSettings, path string) []validate.Finding {
	if settings.Provider != nil {
		return nil
	}
	return []validate.Finding{validate.Mistakef(path+".provider", "OpenStack has no default image or flavor: set provider.openstack.image and provider.openstack.flavor")}
}
