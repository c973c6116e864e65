package openstack

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/addons"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	nodesGroupKey        = "nodes-group"
	controlPlaneGroupKey = "control-plane-group"
	bastionGroupKey      = "bastion-group"
	// The API's floating IP has one key in front of a balancer, and another on a machine.
	balancerAddressKey = "api-address"
	machineAddressKey  = "machine-address"
)

const (
	anywhere       = "0.0.0.0/0"
	sshPort        = 22
	etcdClientPort = 2379
	etcdPeerPort   = 2380
)

// ClusterResources implements provider.Provider.
func (p project) ClusterResources(cluster *v1alpha1.Cluster) []engine.Resource {
	spec := cluster.Spec.Provider.OpenStack
	plan := &plan{session: p.session, name: cluster.Name, ledger: &cluster.Status.Ledger}
	if plan.ledger.Adoption != nil {
		plan.borrow(subnetKind(), subnetKey, string(spec.Network.Subnet))
		recorded := provider.Recorded(plan.ledger, nodesGroupKey, controlPlaneGroupKey, balancerKey, balancerAddressKey, machineAddressKey)
		return append(append(plan.Resources, recorded...), provider.Search(subnetKey))
	}
	routed := plan.addNetwork(spec)
	if spec.Bastion != nil {
		plan.addBastion(spec.Bastion, routed)
	}
	plan.addEndpoint(cluster, routed)
	plan.addSecurityGroups(spec, routed)
	plan.addServerGroup(plan.Resources[0].Key)
	plan.Resources = append(plan.Resources, provider.Search(append(routed, nodesGroupKey)...))
	return plan.Resources
}

// hasBalancer settles Auto by what the ledger has learned: that there is no Octavia shows at the first look for the balancer.
func hasBalancer(cluster *v1alpha1.Cluster) bool {
	endpoint, l := cluster.Spec.Provider.OpenStack.Endpoint, &cluster.Status.Ledger
	if endpoint.LoadBalancer != "Auto" || endpoint.Internal {
		return endpoint.LoadBalancer != "None"
	}
	balancer := l.Entry(balancerKey)
	noOctavia := balancer != nil && balancer.ID == "" && balancer.Problem != nil && strings.HasPrefix(balancer.Problem.Message, missingService)
	return l.Entry(machineAddressKey) == nil && !noOctavia
}

func (p *plan) addEndpoint(cluster *v1alpha1.Cluster, routed []string) {
	endpoint := cluster.Spec.Provider.OpenStack.Endpoint
	addAddress := func(key string) {
		if endpoint.FloatingIP != "" {
			p.borrow(floatingIPKind(), key, endpoint.FloatingIP)
			return
		}
		address := p.addFloatingIP(key, p.name+"-api")
		address.Irreplaceable, address.Removable = true, true // It is in every certificate.
	}
	if !hasBalancer(cluster) {
		addAddress(machineAddressKey)
		return
	}
	p.addLoadBalancer(func(l *ledger) []string {
		if endpoint.AllowedCIDRs == nil {
			return nil
		}
		return apiClients(endpoint, l)
	}, routed...).Irreplaceable = endpoint.Internal
	if !endpoint.Internal {
		addAddress(balancerAddressKey)
		p.addAttachment("api-attachment", p.name+"-api", balancerAddressKey, func(l *ledger) string { return l.Output(balancerKey, portOutput) }, balancerKey)
	}
}

// apiClients adds the cluster itself to the user's ranges: from its subnet, or by way of its router.
func apiClients(endpoint v1alpha1.OpenStackEndpoint, l *ledger) []string {
	if endpoint.AllowedCIDRs == nil {
		return []string{anywhere}
	}
	clients := append(resource.Strings(endpoint.AllowedCIDRs), l.Output(subnetKey, cidrOutput))
	for _, address := range []string{l.Output(routerKey, provider.AddressOutput), l.Output(machineAddressKey, provider.PublicAddressOutput)} {
		if address != "" && !strings.Contains(address, ":") {
			clients = append(clients, address+"/32")
		}
	}
	return sortedSet(clients)
}

func (p *plan) addSecurityGroups(spec *v1alpha1.OpenStackCluster, routed []string) {
	clients := []string{subnetKey}
	if spec.Endpoint.AllowedCIDRs != nil {
		clients = slices.Clone(routed)
		if slices.ContainsFunc(p.Resources, func(r engine.Resource) bool { return r.Key == machineAddressKey }) {
			clients = append(clients, machineAddressKey)
		}
	}
	p.addSecurityGroup(controlPlaneGroupKey, func(self string, l *ledger) []rule {
		return append(tcpFrom(provider.APIPort, provider.APIPort, apiClients(spec.Endpoint, l)...), rule{protocol: "tcp", from: etcdClientPort, to: etcdPeerPort, group: self})
	}, clients...)
	needs := []string{subnetKey}
	if spec.Bastion != nil {
		needs = append(needs, bastionGroupKey)
	}
	// Between nodes all is open that a pod network could use, but for etcd. Services' balancers come from the subnet.
	p.addSecurityGroup(nodesGroupKey, func(self string, l *ledger) []rule {
		wanted := append(tcpFrom(30000, 32767, l.Output(subnetKey, cidrOutput)),
			rule{protocol: "udp", from: 30000, to: 32767, cidr: l.Output(subnetKey, cidrOutput)},
			rule{protocol: "tcp", from: 1, to: etcdClientPort - 1, group: self}, rule{protocol: "tcp", from: etcdPeerPort + 1, to: 65535, group: self},
			rule{protocol: "udp", group: self}, rule{protocol: "icmp", group: self}, rule{protocol: "4", group: self})
		if spec.Bastion != nil {
			wanted = append(wanted, rule{protocol: "tcp", from: sshPort, to: sshPort, group: l.ID(bastionGroupKey)})
		}
		return wanted
	}, needs...)
}

func (p *plan) addBastion(spec *v1alpha1.OpenStackBastion, routed []string) {
	first, name := len(p.Resources), p.name+"-bastion"
	p.addSecurityGroup(bastionGroupKey, func(string, *ledger) []rule {
		if spec.AllowedCIDRs == nil {
			return tcpFrom(sshPort, sshPort, anywhere)
		}
		return tcpFrom(sshPort, sshPort, resource.Strings(spec.AllowedCIDRs)...)
	}, externalKey)
	// Other settings make other keys, so the old bastion goes when the new one is up.
	prefix := fmt.Sprintf("bastion-%.3x-", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", spec.Flavor, spec.Image, spec.SSHKey)))
	port, address := prefix+"port", prefix+"address"
	p.addPort(port, name, func(l *ledger) place { return placeIn(l, bastionGroupKey) }).DependsOn = append(slices.Clone(routed), bastionGroupKey)
	p.addServer(prefix+"server", name, launch{OpenStackServer: spec.OpenStackServer, portKey: port}).DependsOn = []string{port}
	p.addFloatingIP(address, name)
	p.addAttachment(prefix+"attachment", name, address, func(l *ledger) string { return l.ID(port) }, port)
	for i := first; i < len(p.Resources); i++ {
		p.Resources[i].Removable = true
	}
}

// ClusterInfo implements provider.Provider.
func (p project) ClusterInfo(cluster *v1alpha1.Cluster) provider.ClusterInfo {
	l := &cluster.Status.Ledger
	address := cmp.Or(l.Output(machineAddressKey, provider.PublicAddressOutput), l.Output(balancerAddressKey, provider.PublicAddressOutput), l.Output(balancerKey, provider.AddressOutput))
	site := provider.ClusterInfo{
		Endpoint: v1alpha1.APIEndpoint{Host: address, Port: provider.APIPort}, FailureDomains: cluster.Spec.Provider.OpenStack.Zones,
		Platform: bootstrap.Platform{ExternalCloud: true, NoProxy: []string{l.Output(subnetKey, cidrOutput), "169.254.169.254"}},
	}
	// Credentials that have not signed in may be wrong, and the cluster's own controllers are better off with the last.
	if p.session != nil && p.broken == nil && p.login.Load() != nil && l.Account == p.login.Load().account() {
		site.Addons = p.addons(cluster)
	}
	return site
}

func (s *session) addons(cluster *v1alpha1.Cluster) []byte {
	const configPath = addons.ConfigDir + "/cloud.conf"
	l, name, settings := &cluster.Status.Ledger, provider.CloudName(cluster), s.settings
	settings.RegionName = s.login.Load().region
	// The credentials stay in YAML, so that no password has to be quoted for another format.
	config := settings.files(addons.ConfigDir + "/" + caKey)
	config["cloud.conf"] = fmt.Appendf(nil, "[Global]\nuse-clouds = true\nclouds-file = %s/%s\ncloud = %s\ntls-insecure = %t\n\n"+
		"[LoadBalancer]\nenabled = %t\nsubnet-id = %s\nfloating-network-id = %s\n",
		addons.ConfigDir, cloudsKey, onlyCloud, settings.insecure(), hasBalancer(cluster), l.ID(subnetKey), l.ID(externalKey))
	// The controller's own default is amphora, which a cloud may not have. With no monitor, a balancer keeps sending to nodes that have no pod.
	if driver := l.Output(balancerKey, driverOutput); driver != "" {
		config["cloud.conf"] = fmt.Appendf(config["cloud.conf"], "lb-provider = %s\ncreate-monitor = true\n", driver)
	}
	if l.Output(balancerKey, driverOutput) == ovn {
		config["cloud.conf"] = append(config["cloud.conf"], "lb-method = SOURCE_IP_PORT\nmanage-security-groups = true\n"...)
	}
	revision := addons.Revision(s.secretUID, config[cloudsKey], config[caKey], config["cloud.conf"])
	// Cinder's zones need not be Nova's, so a volume follows its pod's zone only in a cluster that names zones.
	driver := []string{
		"/bin/cinder-csi-plugin", "--endpoint=" + addons.Endpoint, "--cloud-config=" + configPath,
		fmt.Sprintf("--with-topology=%t", cluster.Spec.Provider.OpenStack.Zones != nil),
	}
	return addons.Manifests(cluster, addons.Cloud{
		ControllerImage: addons.Minor(cluster).Image("provider-os/openstack-cloud-controller-manager"),
		ControllerArgs: []string{
			"/bin/openstack-cloud-controller-manager", "--cloud-provider=openstack", "--cloud-config=" + configPath, "--cluster-name=" + name,
			"--configure-cloud-routes=false", "--bind-address=127.0.0.1",
		},
		NoVolumes: !s.has(cinder), Driver: "cinder.csi.openstack.org", StorageClass: "cinder", DriverImage: addons.Minor(cluster).Image("provider-os/cinder-csi-plugin"),
		ProvisionerArgs: append(slices.Clone(driver), "--cluster="+name, "--provide-node-service=false"),
		NodeArgs:        append(slices.Clone(driver), "--provide-controller-service=false"), NodesOnHostNetwork: true,
		Config: config, ConfigRevision: revision, NodeConfig: map[string][]byte{"cloud.conf": []byte("[BlockStorage]\n")},
	})
}
