package vsphere

import (
	"fmt"
	"net/netip"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/validate"
	"slipway.dev/slipway/internal/workload"
)

// Describe returns the provider's descriptor.
func Describe() provider.Descriptor {
	return provider.Descriptor{
		Name:     "vsphere",
		New:      func(folders.Folders) provider.Provider { return vCenter{sessions: &provider.Sessions[*session]{}} },
		NewFlags: func() provider.Flags { return &flags{} },
		FlagOf: []provider.FieldFlag{
			{Field: ".server", Flag: "--vcenter"}, {Field: ".thumbprint", Flag: "--thumbprint"}, {Field: ".virtualIP", Flag: "--virtual-ip"},
			{Field: ".endpoint", Flag: "--endpoint"}, {Field: ".cpus", Flag: "--cpus"}, {Field: ".memoryMiB", Flag: "--memory-mib"}, {Field: ".diskGiB", Flag: "--disk-gib"},
		},
		Secret:  &provider.SecretForm{Keys: secretKeys, Source: "your environment"},
		LogOut:  logOutAll,
		Doctor:  examine,
		Rules:   validate.Rules{Cluster: checkCluster, Machines: checkMachines},
		Drivers: workload.Drivers{VolumeID: volumeID},
	}
}

// Descriptor implements provider.Provider.
func (vCenter) Descriptor() provider.Descriptor { return Describe() }

func checkCluster(cluster *v1alpha1.Cluster) (findings []validate.Finding) {
	spec := cluster.Spec.Provider.VSphere
	for i, domain := range spec.FailureDomains {
		findings = append(findings, checkRanges(domain.Networks, fmt.Sprintf("spec.provider.vsphere.failureDomains[%d]", i))...)
	}
	if address := spec.Endpoint.VirtualIP; address != "" {
		for _, block := range validate.Overlapping(cluster, v1alpha1.CIDR(address+"/32")) {
			findings = append(findings, validate.Mistakef("spec.provider.vsphere.endpoint.virtualIP", "it is in %s of spec.clusterNetwork: choose ranges that are apart from the machines' network", block))
		}
	}
	for _, group := range provider.Groups(cluster) {
		if group.Provider != nil && group.Provider.VSphere != nil {
			findings = append(findings, checkGroup(spec, group, group.Path == "spec.controlPlane")...)
		}
	}
	return findings
}

func checkGroup(spec *v1alpha1.VSphereCluster, group provider.Group, isControlPlane bool) (findings []validate.Finding) {
	settings, path := group.Provider.VSphere, group.Path+".provider.vsphere"
	if isControlPlane && settings.CPUs == 1 {
		findings = append(findings, validate.Mistakef(path+".cpus", "kubeadm refuses a control plane with one processor: give it two"))
	}
	if len(settings.Networks) == 0 || settings.Networks[0].Static == nil {
		return findings
	}
	static, virtualIP := settings.Networks[0].Static, parseAddress(v1alpha1.IPv4(spec.Endpoint.VirtualIP))
	if virtualIP.IsValid() && !virtualIP.Less(parseAddress(static.First)) && !parseAddress(static.Last).Less(virtualIP) {
		findings = append(findings, validate.Mistakef(path+".networks[0].static", "it has the virtual IP, which a cluster that shares the range could take: leave that out"))
	}
	if subnet := netip.PrefixFrom(parseAddress(static.First), int(static.PrefixLength)).Masked(); isControlPlane && virtualIP.IsValid() &&
		(!subnet.Contains(virtualIP) || virtualIP == parseAddress(static.Gateway)) {
		findings = append(findings, validate.Mistakef("spec.provider.vsphere.endpoint.virtualIP", "it has to be a free address of %s, the control plane's subnet", subnet))
	}
	return findings
}

func checkMachines(settings *v1alpha1.MachineSettings, path string) []validate.Finding {
	if settings.Provider == nil {
		return []validate.Finding{validate.Mistakef(path+".provider", "vSphere has no default template: set provider.vsphere.template")}
	} else if settings.Provider.VSphere == nil {
		return nil
	}
	return checkRanges(settings.Provider.VSphere.Networks, path+".provider.vsphere")
}

func checkRanges(networks []v1alpha1.VSphereNetwork, path string) (findings []validate.Finding) {
	for i, network := range networks {
		static, field := network.Static, fmt.Sprintf("%s.networks[%d].static", path, i)
		if static == nil {
			continue
		}
		first, last := parseAddress(static.First), parseAddress(static.Last)
		switch subnet := netip.PrefixFrom(first, int(static.PrefixLength)).Masked(); {
		case networks[0].Static == nil:
			findings = append(findings, validate.Mistakef(field, "the cloud controller would take this address for the node's: give the first network a range too, or use DHCP"))
		case (i == 0) != (static.Gateway != ""):
			findings = append(findings, validate.Mistakef(field+".gateway", "the node's address is that of the default route: give the first network a gateway, and no other"))
		case last.Less(first):
			findings = append(findings, validate.Mistakef(field, "last is below first: swap them"))
		case first == subnet.Addr() || !subnet.Contains(last.Next()):
			findings = append(findings, validate.Mistakef(field, "the range has addresses that no host of %s can have: narrow it, or correct prefixLength", subnet))
		case static.Gateway != "" && !subnet.Contains(parseAddress(static.Gateway)):
			findings = append(findings, validate.Mistakef(field+".gateway", "it is not in %s: correct it, or prefixLength", subnet))
		}
	}
	return findings
}
