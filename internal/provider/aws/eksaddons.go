package aws

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/validate"
)

// The add-ons that Slipway installs unasked, or sets up.
const (
	networkAddon  = "vpc-cni"
	proxyAddon    = "kube-proxy"
	dnsAddon      = "coredns"
	volumesAddon  = "aws-ebs-csi-driver"
	identityAddon = "eks-pod-identity-agent"
)

// volumesRoleKey is the role that the volume driver gets unasked. Its entry is the record that a cluster has that.
const volumesRoleKey = "volumes-role"

// wantedAddon is an add-on, and what it needs besides the control plane.
type wantedAddon struct {
	v1alpha1.EKSAddon
	// roleKey is set for one whose role is not named for its settings.
	roleKey string
	after   []string
}

// addonsOf returns those that a cluster gets unasked, and then those that it lists.
func (p *plan) addonsOf(cluster *v1alpha1.Cluster) (wanted []wantedAddon) {
	spec, network := cluster.Spec.Provider.EKS, cluster.Spec.ClusterNetwork
	offer := func(name string, needed bool) {
		if needed && !slices.ContainsFunc(spec.Addons, func(listed v1alpha1.EKSAddon) bool { return listed.Name == name }) {
			wanted = append(wanted, wantedAddon{EKSAddon: v1alpha1.EKSAddon{Name: name}})
		}
	}
	// An adopted cluster has these, as add-ons or not.
	offer(networkAddon, network.CNI != v1alpha1.NoCNI && (!p.adopted || network.NetworkPolicy))
	offer(proxyAddon, network.KubeProxy != v1alpha1.NoKubeProxy && !p.adopted)
	offer(dnsAddon, !p.adopted)
	offer(identityAddon, slices.ContainsFunc(spec.ServiceAccounts, func(account v1alpha1.EKSServiceAccount) bool { return account.Via != viaIRSA }))
	offer(volumesAddon, getsStorageClass(cluster))
	for _, listed := range spec.Addons {
		wanted = append(wanted, wantedAddon{EKSAddon: listed})
	}
	for i, addon := range wanted {
		// A driver that is listed only to pin its version keeps its role and its class.
		if addon.Name == volumesAddon && addon.ServiceAccount == "" && getsStorageClass(cluster) {
			wanted[i].roleKey, wanted[i].ServiceAccount = volumesRoleKey, "kube-system/ebs-csi-controller-sa"
			wanted[i].PolicyARNs = []v1alpha1.IAMARN{v1alpha1.IAMARN(p.managedPolicy("service-role/AmazonEBSCSIDriverPolicy"))}
			wanted[i].Configuration = cmp.Or(addon.Configuration, `{"defaultStorageClass":{"enabled":true}}`)
		}
		if key, value := networkSetting(network, addon.Name); key != "" && addon.Configuration == "" {
			wanted[i].Configuration = fmt.Sprintf(`{%q:%q}`, key, value)
		}
	}
	return wanted
}

// getsStorageClass leaves a running cluster as it is, and by default one whose user has kept IAM in their own hands.
func getsStorageClass(cluster *v1alpha1.Cluster) bool {
	spec, l := cluster.Spec.Provider.EKS, &cluster.Status.Ledger
	isNew := !cluster.Initialized() && !provider.Attempted(l, provider.ControlPlaneKey) && !l.Unproven
	return ptr.Deref(spec.DefaultStorageClass, l.Entry(volumesRoleKey) != nil || isNew && ptr.Deref(spec.OIDCProvider, true) && spec.Roles == v1alpha1.EKSRoles{})
}

// networkSetting returns what clusterNetwork asks of an add-on's configuration, if anything.
func networkSetting(network v1alpha1.ClusterNetwork, addon string) (key, value string) {
	switch {
	case addon == networkAddon && network.NetworkPolicy:
		return "enableNetworkPolicy", "true"
	case addon == proxyAddon && network.KubeProxy != "" && network.KubeProxy != v1alpha1.NoKubeProxy:
		return "mode", network.KubeProxy
	}
	return "", ""
}

func checkAddons(cluster *v1alpha1.Cluster) (findings []validate.Finding) {
	network := cluster.Spec.ClusterNetwork
	if network.NetworkPolicy && network.CNI == v1alpha1.NoCNI {
		findings = append(findings, validate.Mistakef("spec.clusterNetwork.networkPolicy", "on EKS it is %s that enforces policies: remove this field, and leave them to your pod network", networkAddon))
	}
	for i, addon := range cluster.Spec.Provider.EKS.Addons {
		if key, value := networkSetting(network, addon.Name); addon.Configuration != "" && !strings.Contains(addon.Configuration, key) {
			findings = append(findings, validate.Mistakef(fmt.Sprintf("spec.provider.eks.addons[%d].configuration", i), "it replaces what spec.clusterNetwork asks for: add %s: %q to it", key, value))
		}
	}
	return findings
}
