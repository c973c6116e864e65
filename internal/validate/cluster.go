package validate

import (
	"fmt"
	"net/netip"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
)

// Rules are a provider's own checks of a Cluster. Either may be nil.
type Rules struct {
	Cluster func(*v1alpha1.Cluster) []Finding
	// Machines checks the settings of the control plane or of a pool, which are at a path.
	Machines func(settings *v1alpha1.MachineSettings, path string) []Finding
}

func checkCluster(cluster *v1alpha1.Cluster, rules Rules) (findings []Finding) {
	if rules.Cluster != nil {
		findings = rules.Cluster(cluster)
	}
	if network := cluster.Spec.ClusterNetwork; network.KubeProxy == v1alpha1.NoKubeProxy && network.CNI != v1alpha1.NoCNI {
		findings = append(findings, Mistakef("spec.clusterNetwork.kubeProxy", "the default pod network needs kube-proxy: set cni to none too, and bring one that replaces it"))
	}
	if cluster.Spec.TTL != nil && v1alpha1.Protected(cluster) {
		findings = append(findings, Mistakef("spec.ttl", "a cluster cannot both be protected and delete itself: remove its ttl, or its protection"))
	}
	findings = append(findings, checkSecurity(&cluster.Spec)...)
	if backup := cluster.Spec.Backup; backup != nil {
		_, mistakes := Backup(backup)
		findings = append(findings, mistakes...)
	}
	checkMachines := func(settings *v1alpha1.MachineSettings, path string) {
		findings = append(findings, Settings(settings, cluster.Spec.Provider.Name(), path)...)
		if rules.Machines != nil {
			findings = append(findings, rules.Machines(settings, path)...)
		}
	}
	if controlPlane := cluster.Spec.ControlPlane; controlPlane != nil {
		checkMachines(&controlPlane.MachineSettings, "spec.controlPlane")
	}
	for i := range cluster.Spec.Workers {
		checkMachines(&cluster.Spec.Workers[i].MachineSettings, fmt.Sprintf("spec.workers[%d]", i))
	}
	return findings
}

// Started reports whether anything may have been made for a cluster.
func Started(cluster *v1alpha1.Cluster) bool {
	return cluster.Initialized() || slices.ContainsFunc(cluster.Status.Ledger.Entries, func(entry v1alpha1.LedgerEntry) bool { return entry.State.MayExist() })
}

// MachineRange keeps the ranges inside a cluster apart from the one that its provider makes for its machines.
func MachineRange(cluster *v1alpha1.Cluster, own v1alpha1.CIDR) (findings []Finding) {
	for _, block := range Overlapping(cluster, own) {
		findings = append(findings, Mistakef("spec.provider."+cluster.Spec.Provider.Name()+".network.cidr", "%s overlaps %s of spec.clusterNetwork: choose ranges that are apart", own, block))
	}
	return findings
}

// Overlapping returns the ranges inside a cluster that overlap that of its machines.
func Overlapping(cluster *v1alpha1.Cluster, own v1alpha1.CIDR) (blocks []string) {
	machines, _ := netip.ParsePrefix(string(own)) // What is no range overlaps none.
	inner := cluster.Spec.ClusterNetwork.Services.CIDRBlocks
	if !cluster.Spec.Provider.Managed() {
		inner = slices.Concat(inner, cluster.Spec.ClusterNetwork.Pods.CIDRBlocks)
	}
	for _, block := range inner {
		if prefix, _ := netip.ParsePrefix(block); prefix.Overlaps(machines) {
			blocks = append(blocks, block)
		}
	}
	return blocks
}
