package capi

import (
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
)

func init() {
	importers["openstack"] = &importer{
		clusterKinds: []string{"OpenStackCluster", "OpenStackClusterTemplate"},
		machineKinds: []string{"OpenStackMachineTemplate", "OpenStackMachine"},
		anyVersion:   []string{"OpenStackClusterIdentity"},
		standing:     []string{"network", "subnets", "router", "managed", "external", "bastion", "controlPlaneEndpoint", "tags"},
		drivers:      []string{"openstack-cloud-controller-manager", "csi-cinder-controllerplugin", "csi-cinder-nodeplugin"},
		finish:       (*site).declareOpenStackZones,
		convertProvider: func(s *site, _ *field) bool {
			s.cluster.Spec.Provider.OpenStack = s.openStackCluster()
			return true
		},
		convertMachine: func(s *site, spec *field, to *v1alpha1.MachineSettings) {
			to.Provider = &v1alpha1.MachineProvider{OpenStack: s.openStackMachine(spec)}
		},
	}
}

// nameOrID reads a parameter that has an ID or a filter. Of a filter, only the name can be carried over.
func nameOrID(param *field) v1alpha1.NameOrID {
	return v1alpha1.NameOrID(param.at("id", "filter.name").text())
}

func (s *site) openStackCluster() *v1alpha1.OpenStackCluster {
	spec := s.infrastructure
	to := &v1alpha1.OpenStackCluster{
		OpenStackProject: s.openStackProject(spec.at("identityRef")), ExternalNetwork: nameOrID(spec.at("externalNetwork")),
		Network: openStackNetwork(spec), Endpoint: openStackEndpoint(spec), Zones: texts[string](spec.at("controlPlaneAvailabilityZones")),
	}
	if to.Endpoint.FloatingIP != "" {
		s.notef("The new cluster waits while the old one holds its floating IP. To run both, remove endpoint.floatingIP.")
	}
	spec.at("enableExternalNetwork").usual("true")
	spec.at("disableExternalNetwork").usual("false")
	convertOpenStackRules(spec.at("managedSecurityGroups"))

	if bastion := spec.at("bastion"); bastion.at("enabled").peek() == "false" {
		bastion.needless(noBastion)
	} else if bastion.present() {
		bastion.at("enabled").flag()
		to.Bastion = &v1alpha1.OpenStackBastion{OpenStackServer: openStackServer(bastion.at("spec"))}
	}
	s.notef("Slipway installs the OpenStack cloud controller and the Cinder driver. Images have to be Debian or Ubuntu, with cloud-init.")
	return to
}

// declareOpenStackZones adds the zones that workers are pinned to, since a machine can only be in one of its cluster's.
func (s *site) declareOpenStackZones() {
	to := s.cluster.Spec.Provider.OpenStack
	switch omit := s.infrastructure.at("controlPlaneOmitAvailabilityZone"); {
	case to.Zones != nil:
	case s.zones != nil:
		omit.lose("the control plane goes in the cluster's zones")
		s.notef("The control plane is confined to the workers' zones, %s. To spread it further, add zones to spec.provider.openstack.zones.", strings.Join(s.zones, ", "))
	case omit.peek() == "true":
		omit.usual("true")
	default:
		s.notef("Nova chooses the zone of each machine. To spread the control plane, list zones in spec.provider.openstack.zones.")
	}
	if all := merge(slices.Clone(to.Zones), s.zones); len(all) > len(to.Zones) {
		if controlPlane := s.cluster.Spec.ControlPlane; len(to.Zones) == 1 && controlPlane != nil && controlPlane.FailureDomain == "" {
			controlPlane.FailureDomain = to.Zones[0]
		}
		to.Zones = all
	}
	if to.Zones != nil {
		s.notef("Machines with no failureDomain, the control plane's too, are spread over spec.provider.openstack.zones.")
	}
}

func (s *site) openStackProject(ref *field) v1alpha1.OpenStackProject {
	name, namespace := ref.at("name").text(), s.namespace
	if ref.at("type").is("ClusterIdentity") {
		identity := s.find("OpenStackClusterIdentity", anyNamespace, name)
		if identity == nil {
			ref.failf("OpenStackClusterIdentity %s is not in the input: add its file with another -f", name)
			return v1alpha1.OpenStackProject{}
		}
		secret := identity.use().at("secretRef")
		name, namespace = secret.at("name").text(), secret.at("namespace").text()
	}
	ref.at("type").is("Secret")
	s.carrySecret(namespace, name, map[string]string{"clouds.yaml": "clouds.yaml", "cacert": "cacert"}, "the key clouds.yaml")
	return v1alpha1.OpenStackProject{Region: ref.at("region").text(), Credentials: v1alpha1.OpenStackCredentials{SecretName: name, Cloud: ref.at("cloudName").text()}}
}

func openStackNetwork(spec *field) (to v1alpha1.OpenStackNetwork) {
	if own := spec.at("subnets").list(); len(own) > 0 {
		if to.Subnet = nameOrID(spec.at("primarySubnet")); to.Subnet == "" {
			to.Subnet = nameOrID(own[0])
		}
		if to.Subnet == "" {
			own[0].failf("Slipway takes a subnet by its ID or its name: give one")
		}
		for _, name := range []string{"network", "router"} {
			spec.at(name).needless("the network and router of a subnet of your own")
		}
		return to
	}
	to.Router = nameOrID(spec.at("router"))
	spec.at("network").lose("Slipway makes a network, unless you name a subnet of yours in spec.subnets")
	if managed := spec.at("managedSubnets").list(); len(managed) > 0 {
		to.CIDR, to.DNSServers = v1alpha1.CIDR(managed[0].at("cidr").text()), texts[string](managed[0].at("dnsNameservers"))
	}
	return to
}

func openStackEndpoint(spec *field) v1alpha1.OpenStackEndpoint {
	spec.at("apiServer.port", "apiServerPort").usual("6443")
	to := v1alpha1.OpenStackEndpoint{LoadBalancer: "None"}
	balancer := spec.at("apiServer.managedLoadBalancer", "apiServerLoadBalancer")
	if enabled := balancer.at("enabled"); enabled.flag() || balancer.present() && !enabled.present() {
		to.LoadBalancer, to.AllowedCIDRs = "Octavia", cidrs(balancer.at("allowedCIDRs"))
	}
	floating := spec.at("apiServer.enableFloatingIP")
	if to.Internal = spec.at("disableAPIServerFloatingIP").flag() || floating.present() && !floating.flag(); !to.Internal {
		to.FloatingIP = spec.at("apiServer.floatingIP", "apiServerFloatingIP").text()
	}
	return to
}

func convertOpenStackRules(groups *field) {
	const betweenNodes = "rules between nodes, since Slipway lets through TCP (but for etcd's ports), UDP, ICMP and IP in IP"
	groups.at("allowAllInClusterTraffic").needless(betweenNodes)
	for _, list := range []string{"clusterNodes", "allNodes", "controlPlaneNodes", "workerNodes"} {
		for _, rule := range groups.at(list + "SecurityGroupRules").list() {
			if isOpenAlready(rule) {
				rule.needless(betweenNodes)
			} else {
				rule.lose("put it in a group of your own, and list that in the machines' securityGroups")
			}
		}
	}
}

// isOpenAlready reports whether Slipway's own rules between nodes cover a rule.
func isOpenAlready(rule *field) bool {
	from := rule.at("remoteManagedGroups").list()
	if len(from) == 0 || slices.ContainsFunc(from, func(group *field) bool { return group.peek() == "bastion" }) {
		return false
	}
	const etcdClientPort, etcdPeerPort = 2379, 2380
	switch strings.ToLower(rule.at("protocol").peek()) {
	case "tcp", "6":
		low, high := rule.at("portRangeMin").number(), rule.at("portRangeMax").number()
		return low > etcdPeerPort || high > 0 && high < etcdClientPort
	case "udp", "17", "icmp", "1", "ipip", "4":
		return true
	}
	return false
}

func openStackServer(spec *field) v1alpha1.OpenStackServer {
	to := v1alpha1.OpenStackServer{Image: nameOrID(spec.at("image")), SSHKey: spec.at("sshKeyName").text()}
	if flavor := spec.at("flavorID", "flavor"); flavor.fields != nil { // v1beta2.
		to.Flavor = nameOrID(flavor)
	} else {
		to.Flavor = v1alpha1.NameOrID(flavor.text())
	}
	for name, found := range map[string]v1alpha1.NameOrID{"image": to.Image, "flavor": to.Flavor} {
		if found == "" {
			spec.at(name).failf("Slipway takes the %s by its ID or its name: give one", name)
		}
	}
	return to
}

func (s *site) openStackMachine(spec *field) *v1alpha1.OpenStackMachine {
	to := &v1alpha1.OpenStackMachine{OpenStackServer: openStackServer(spec)}
	if volume := spec.at("rootVolume"); volume.present() {
		volume.at("availabilityZone.from").is("Name")
		to.BootVolume = &v1alpha1.OpenStackVolume{SizeGiB: volume.at("sizeGiB").number(), Type: v1alpha1.NameOrID(volume.at("type").text()), Zone: volume.at("availabilityZone.name").text()}
	}
	for _, group := range spec.at("securityGroups").list() {
		if name := nameOrID(group); name != "" {
			to.SecurityGroups = append(to.SecurityGroups, name)
		}
	}
	for name, value := range spec.at("identityRef").entries() {
		if !value.is(s.infrastructure.at("identityRef").key(name).peek()) {
			value.lose("machines use their cluster's credentials")
		}
	}
	return to
}
