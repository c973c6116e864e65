package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/validate"
)

// Describe returns the provider's descriptor.
func Describe() provider.Descriptor {
	return provider.Descriptor{
		Name:         "ssh",
		New:          func(in folders.Folders) provider.Provider { return New(image.Cache(in.Cache)) },
		NewFlags:     func() provider.Flags { return &flags{} },
		Summary:      "hosts that you have",
		Example:      "slipway create cluster rack --provider ssh --hosts 10.0.0.11,10.0.0.12 --virtual-ip 10.0.0.10 --ssh-key ~/.ssh/rack",
		AdoptExample: "slipway adopt rack --provider ssh --hosts 10.0.0.11,10.0.0.12,10.0.0.13 --ssh-key ~/.ssh/rack",
		FlagOf: []provider.FieldFlag{
			{Field: ".ssh.hosts", Flag: "--hosts"}, {Field: ".jumpHost", Flag: "--jump-host"}, {Field: ".ssh.user", Flag: "--ssh-user"},
			{Field: ".virtualIP", Flag: "--virtual-ip"}, {Field: ".endpoint", Flag: "--endpoint"},
		},
		Secret:         &provider.SecretForm{Keys: "the key " + corev1.SSHAuthPrivateKey, Source: "--ssh-key"},
		Doctor:         examine,
		Bare:           true,
		DefaultVersion: func(in folders.Folders) v1alpha1.Version { return image.Cache(in.Cache).DefaultVersion() },
		Rules:          validate.Rules{Cluster: checkHosts},
	}
}

// Descriptor implements provider.Provider.
func (*Provider) Descriptor() provider.Descriptor { return Describe() }

func examine(ctx context.Context, given provider.Examination) (report provider.Report, _ error) {
	cluster, credentials, err := given.Credentials()
	if err != nil {
		return report, err
	}
	for _, host := range New(image.Cache(given.Folders.Cache)).Check(ctx, credentials, cluster) {
		check := provider.Check{Name: host.Host, Found: "it can become a node; its key is " + host.Key, Err: withLoginFix(host.Err)}
		if host.Err == nil && host.Unfit != "" {
			check.Err = errors.New("it " + host.Unfit)
		}
		report.Checks = append(report.Checks, check)
	}
	return report, nil
}

// withLoginFix leaves out the advice for a host that does not answer, which is about a machine.
func withLoginFix(err error) error {
	if engine.ClassOf(err) == v1alpha1.Denied {
		return provider.WithFix(err)
	}
	return err
}

func checkHosts(cluster *v1alpha1.Cluster) (findings []validate.Finding) {
	settings, network := cluster.Spec.Provider.SSH, cluster.Spec.ClusterNetwork
	seen := map[v1alpha1.SSHServer]bool{}
	for i, host := range settings.Hosts {
		path, server := fmt.Sprintf("spec.provider.ssh.hosts[%d].address", i), v1alpha1.SSHServer{Address: host.Address, Port: cmp.Or(host.Port, 22)}
		if seen[server] {
			findings = append(findings, validate.Mistakef(path, "%s is listed twice: remove one", host.Address))
		} else if _, err := netip.ParseAddr(string(host.Address)); err != nil && strings.Trim(string(host.Address), "0123456789.") == "" {
			findings = append(findings, validate.Mistakef(path, "%s is not an IPv4 address: correct it", host.Address))
		} else if string(host.Address) == settings.Endpoint.VirtualIP {
			findings = append(findings, validate.Mistakef(path, "%s is also the virtual IP, which must be an address that nothing has", host.Address))
		}
		seen[server] = true
	}
	for _, block := range network.Pods.CIDRBlocks {
		if pods, _ := netip.ParsePrefix(block); network.CNI != v1alpha1.NoCNI && pods.Bits() > v1alpha1.NarrowestSSHPods {
			findings = append(findings, validate.Mistakef("spec.clusterNetwork.pods", "%s is too small to share out among SSH hosts: use a /%d or wider", block, v1alpha1.NarrowestSSHPods))
		}
	}
	return findings
}
