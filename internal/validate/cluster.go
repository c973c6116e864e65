package validate

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
)

func checkCluster(cluster *v1alpha1.Cluster) []Finding {
	provider, findings := cluster.Spec.Provider.Name(), checkRanges(cluster)
	if cluster.Spec.Provider.SSH != nil {
		findings = append(findings, checkHosts(cluster)...)
	}
	if controlPlane := cluster.Spec.ControlPlane; controlPlane != nil {
		findings = append(findings, Settings(&controlPlane.MachineSettings, provider, "spec.controlPlane")...)
	}
	for i := range cluster.Spec.Workers {
		findings = append(findings, Settings(&cluster.Spec.Workers[i].MachineSettings, provider, fmt.Sprintf("spec.workers[%d]", i))...)
	}
	return findings
}

// Started reports whether anything may have been made for a cluster.
func Started(cluster *v1alpha1.Cluster) bool {
	return cluster.Initialized() || slices.ContainsFunc(cluster.Status.Ledger.Entries, func(entry v1alpha1.LedgerEntry) bool { return entry.State.MayExist() })
}

// checkRanges keeps the ranges inside a cluster apart from that of its machines.
func checkRanges(cluster *v1alpha1.Cluster) (findings []Finding) {
	var own v1alpha1.CIDR
	switch p := cluster.Spec.Provider; {
	case p.AWS != nil && p.AWS.Network.VPC == "":
		own = p.AWS.Network.CIDR
	case p.EKS != nil && p.EKS.Network.VPC == "":
		own = p.EKS.Network.CIDR
	case p.OpenStack != nil && p.OpenStack.Network.Subnet == "":
		own = p.OpenStack.Network.CIDR
	}
	machines, _ := netip.ParsePrefix(string(own)) // What is no range overlaps none.
	inner := cluster.Spec.ClusterNetwork.Services.CIDRBlocks
	if !cluster.Spec.Provider.Managed() {
		inner = slices.Concat(inner, cluster.Spec.ClusterNetwork.Pods.CIDRBlocks)
	}
	for _, block := range inner {
		if prefix, _ := netip.ParsePrefix(block); prefix.Overlaps(machines) {
			findings = append(findings, unwisef("spec.provider."+cluster.Spec.Provider.Name()+".network.cidr", "%s overlaps %s of spec.clusterNetwork: choose ranges that are apart", own, block))
		}
	}
	return findings
}

func checkHosts(cluster *v1alpha1.Cluster) (findings []Finding) {
	settings, network := cluster.Spec.Provider.SSH, cluster.Spec.ClusterNetwork
	seen := map[v1alpha1.SSHServer]bool{}
	for i, host := range settings.Hosts {
		path, server := fmt.Sprintf("spec.provider.ssh.hosts[%d].address", i), v1alpha1.SSHServer{Address: host.Address, Port: cmp.Or(host.Port, 22)}
		if seen[server] {
			findings = append(findings, unwisef(path, "%s is listed twice: remove one", host.Address))
		} else if _, err := netip.ParseAddr(string(host.Address)); err != nil && strings.Trim(string(host.Address), "0123456789.") == "" {
			findings = append(findings, unwisef(path, "%s is not an IPv4 address: correct it", host.Address))
		} else if string(host.Address) == settings.Endpoint.VirtualIP {
			findings = append(findings, unwisef(path, "%s is also the virtual IP, which must be an address that nothing has", host.Address))
		}
		seen[server] = true
	}
	for _, block := range network.Pods.CIDRBlocks {
		if pods, _ := netip.ParsePrefix(block); network.CNI != v1alpha1.NoCNI && pods.Bits() > v1alpha1.NarrowestSSHPods {
			findings = append(findings, unwisef("spec.clusterNetwork.pods", "%s is too small to share out among SSH hosts: use a /%d or wider", block, v1alpha1.NarrowestSSHPods))
		}
	}
	return findings
}
