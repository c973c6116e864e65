package capi

import (
	"cmp"
	"net/netip"
	"regexp"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
)

func init() {
	importers["vsphere"] = &importer{
		clusterKinds:  []string{"VSphereCluster", "VSphereClusterTemplate"},
		machineKinds:  []string{"VSphereMachineTemplate", "VSphereMachine"},
		anyVersion:    []string{"VSphereClusterIdentity"},
		standing:      []string{"clusterModules", "disableClusterModule"},
		driverSources: []string{"vsphere-config-secret", "csi-manifests", "cloud-provider-vsphere-credentials", "cpi-manifests"},
		noZones:       "list the zone's resource pool and datastore in spec.provider.vsphere.failureDomains, and name it here",
		leftOut:       map[string]string{"VSphereVM": "it repeats its VSphereMachine"},
		ownSetup:      isVSphereSetup,
		convertProvider: func(s *site, controlPlaneRef *field) bool {
			s.cluster.Spec.Provider.VSphere = s.vSphereCluster(s.hasKubeVIP(controlPlaneRef))
			return true
		},
		convertMachine: func(s *site, spec *field, to *v1alpha1.MachineSettings) {
			to.Provider = &v1alpha1.MachineProvider{VSphere: s.vSphereMachine(spec)}
		},
	}
}

func (s *site) vSphereCluster(hasKubeVIP bool) *v1alpha1.VSphereCluster {
	spec := s.infrastructure
	to := &v1alpha1.VSphereCluster{Server: vCenterOf(spec.at("server").text()), Credentials: v1alpha1.VSphereCredentials{Thumbprint: spec.at("thumbprint").text()}}
	if to.Credentials.Thumbprint == "" {
		s.notef("Slipway always checks the vCenter's certificate. For a private CA, add ca.crt to the Secret, or set credentials.thumbprint.")
	}
	identity, namespace := spec.at("identityRef"), s.namespace
	to.Credentials.SecretName = identity.at("name").text()
	switch {
	case !identity.present():
		to.Credentials.SecretName = s.name + "-cloud"
	case identity.at("kind").is("VSphereClusterIdentity"):
		if shared := s.find("VSphereClusterIdentity", anyNamespace, to.Credentials.SecretName); shared != nil {
			to.Credentials.SecretName, namespace = shared.use().at("secretName").text(), anyNamespace
		}
	default:
		identity.at("kind").is("Secret")
	}
	s.carrySecret(namespace, to.Credentials.SecretName, map[string]string{"username": "username", "password": "password"}, "the keys username and password")

	// A cluster that runs keeps its kube-vip: two programs cannot share one address.
	host, port := spec.at("controlPlaneEndpoint.host").text(), spec.at("controlPlaneEndpoint.port").number()
	if _, err := netip.ParseAddr(host); err == nil && s.fetchSecret == nil && port == provider.APIPort && hasKubeVIP {
		to.Endpoint.VirtualIP = host
		s.notef("Slipway keeps the virtual IP %s in kube-vip's place, and gives Services no addresses. The old cluster must not run beside the new one.", host)
	} else {
		to.Endpoint.Host, to.Endpoint.Port = v1alpha1.HostAddress(host), port
	}
	s.notef("Slipway installs the vSphere cloud controller and volume driver. Templates have to be Debian or Ubuntu, with cloud-init and open-vm-tools.")
	return to
}

// vCenterOf takes a URL too.
func vCenterOf(server string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(server, "https://"), "/"), "/sdk")
}

// hasKubeVIP looks only at the cluster's own control plane: another in the same files may be behind a load balancer.
func (s *site) hasKubeVIP(ref *field) bool {
	o := cmp.Or(ref.target, s.find(ref.at("kind").peek(), s.namespace, ref.at("name").peek()), s.find(ref.at("kind").peek(), anyNamespace, ref.at("name").peek()))
	return o != nil && o.search(func(f *field) bool { return strings.Contains(f.peek(), "/manifests/kube-vip.yaml") }) != nil
}

var hostNaming = regexp.MustCompile(`^(hostname(ctl set-hostname)? "\{\{.*|echo "(::1|127[.]0[.]0[.]1) [^"]*localhost[^"]*" *>>? */etc/hosts|echo "\{\{ ds[.]meta_data[.]hostname \}\}" *> */etc/hostname)$`)

func isVSphereSetup(s *site, item *field) bool {
	if item.fields == nil {
		return hostNaming.MatchString(item.peek())
	}
	return s.cluster.Spec.Provider.VSphere.Endpoint.VirtualIP != "" && strings.Contains(item.at("path").peek(), "kube-vip")
}

func (s *site) vSphereMachine(spec *field) *v1alpha1.VSphereMachine {
	path := func(name string) v1alpha1.InventoryPath { return v1alpha1.InventoryPath(spec.at(name).text()) }
	to := &v1alpha1.VSphereMachine{
		Template: path("template"), Clone: "Auto", CPUs: spec.at("numCPUs").number(), MemoryMiB: spec.at("memoryMiB").number(), DiskGiB: spec.at("diskGiB").number(),
		VSpherePlace: v1alpha1.VSpherePlace{Folder: path("folder"), ResourcePool: path("resourcePool"), Datastore: path("datastore"), StoragePolicy: spec.at("storagePolicyName").text()},
	}
	if mode := spec.at("cloneMode"); !mode.is("linkedClone") && mode.is("fullClone") {
		to.Clone = "Full"
	}
	cluster := s.cluster.Spec.Provider.VSphere
	if datacenter := path("datacenter"); cluster.Datacenter == "" && datacenter != "*" {
		cluster.Datacenter = datacenter
	} else if datacenter != cluster.Datacenter && datacenter != "" && datacenter != "*" {
		spec.at("datacenter").failf("a cluster is in one datacenter, and another template names %s", cluster.Datacenter)
	}
	if server := spec.at("server"); server.present() && vCenterOf(server.text()) != cluster.Server {
		server.failf("a cluster is in one vCenter, and its VSphereCluster names %s", cluster.Server)
	}
	spec.at("thumbprint").usual(cluster.Credentials.Thumbprint)
	spec.at("os").usual("Linux")
	spec.at("powerOffMode").needless("how a machine is powered off, since Slipway drains it and then cuts the power")
	for _, disk := range spec.at("dataDisks").list() {
		disk.at("name").needless("the names of data disks")
		disk.at("provisioningMode").usual("Thin")
		to.DataDisksGiB = append(to.DataDisksGiB, disk.at("sizeGiB").number())
	}
	for _, device := range spec.at("network.devices").list() {
		to.Networks = append(to.Networks, v1alpha1.VSphereNetwork{Name: v1alpha1.InventoryPath(device.at("networkName").text())})
		device.at("dhcp4").usual("true")
		device.at("dhcp6").usual("false")
		for _, name := range []string{"addressesFromPools", "ipAddrs"} {
			device.at(name).lose("the adapter uses DHCP, unless you give it a range in networks[].static")
		}
	}
	return to
}
