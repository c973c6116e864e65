package aws

import (
	"cmp"
	"slices"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/addons"
	"slipway.dev/slipway/internal/provider/resource"
	"slipway.dev/slipway/internal/workload"
)

// selfManaged is the provider aws: kubeadm on EC2 instances.
type selfManaged struct{ account }

// The two kinds of machine, as names have them.
const (
	controlPlanes = "control-plane"
	workers       = "workers"
)

// The keys of the security groups.
const (
	nodesGroupKey        = "nodes-group"
	controlPlaneGroupKey = "control-plane-group"
	balancerGroupKey     = "api-group"
	bastionGroupKey      = "bastion-group"
)

const (
	sshPort        = 22
	etcdClientPort = 2379
	etcdPeerPort   = 2380
)

// Connect implements provider.Connector.
func (a selfManaged) Connect(credentials provider.Credentials) provider.Provider {
	return selfManaged{a.connect(credentials)}
}

// ClusterResources implements provider.Provider.
func (a selfManaged) ClusterResources(cluster *v1alpha1.Cluster) []engine.Resource {
	spec := cluster.Spec.Provider.AWS
	p := a.planFor(cluster, &spec.AWSSite)
	n := p.addNetwork(spec.Network)
	if spec.Bastion != nil {
		p.addBastion(n, spec.Bastion)
	}
	p.addSecurityGroups(n, spec)
	p.addProfile(controlPlanes, string(spec.InstanceProfiles.ControlPlane), p.controlPlanePolicy())
	p.addProfile(workers, string(spec.InstanceProfiles.Workers), p.workerPolicy())
	p.addTargetGroup()
	p.addLoadBalancer(n, spec.LoadBalancer.Scheme == "Internal")
	p.add(provider.Search(append(n.all(), nodesGroupKey, controlPlaneGroupKey)...))
	return p.Resources
}

func (p *plan) addSecurityGroups(n network, spec *v1alpha1.AWSCluster) {
	var bastion, natAddresses []string
	if spec.Bastion != nil {
		bastion = []string{bastionGroupKey}
	}
	if spec.LoadBalancer.AllowedCIDRs != nil {
		natAddresses = n.addresses
	}
	p.addSecurityGroup(balancerGroupKey, string(spec.SecurityGroups.LoadBalancer), func(_ string, l *ledger) []rule {
		if spec.LoadBalancer.AllowedCIDRs == nil {
			return tcpFrom(provider.APIPort, anywhere)
		}
		// The machines come from inside the VPC, or to a public balancer by way of its NAT gateways.
		own := resource.Map(natAddresses, func(key string) string { return l.Output(key, provider.AddressOutput) + "/32" })
		return tcpFrom(provider.APIPort, slices.Concat(resource.Strings(spec.LoadBalancer.AllowedCIDRs), own, []string{l.Output(vpcKey, cidrOutput)})...)
	}, natAddresses...)
	p.addSecurityGroup(controlPlaneGroupKey, string(spec.SecurityGroups.ControlPlane), func(self string, l *ledger) []rule {
		return append(tcpFrom(provider.APIPort, l.ID(balancerGroupKey)), rule{"tcp", etcdClientPort, etcdPeerPort, self})
	}, balancerGroupKey)
	// Between nodes all is open that a pod network could use, IP in IP too, but for etcd.
	p.addSecurityGroup(nodesGroupKey, string(spec.SecurityGroups.Nodes), func(self string, l *ledger) []rule {
		return append(tcpFrom(sshPort, ids(l, bastion)...), rule{"tcp", 1, etcdClientPort - 1, self}, rule{"tcp", etcdPeerPort + 1, 65535, self},
			rule{"udp", 1, 65535, self}, rule{"icmp", -1, -1, self}, rule{protocol: "4", source: self})
	}, bastion...)
}

func (p *plan) addBastion(n network, spec *v1alpha1.AWSBastion) {
	p.addSecurityGroup(bastionGroupKey, "", func(string, *ledger) []rule {
		if spec.AllowedCIDRs == nil {
			return tcpFrom(sshPort, anywhere)
		}
		return tcpFrom(sshPort, resource.Strings(spec.AllowedCIDRs)...)
	})
	settings := v1alpha1.AWSMachine{InstanceType: cmp.Or(spec.InstanceType, "t3.micro"), SSHKey: spec.SSHKey, RootVolume: v1alpha1.AWSVolume{SizeGiB: 8}}
	bastion := p.addInstance("bastion-"+digest(6, string(settings.InstanceType), settings.SSHKey), p.name+"-bastion", func(l *ledger) launch {
		return launch{AWSMachine: settings, subnet: l.ID(n.public[0]), groups: []string{l.ID(bastionGroupKey)}, public: true}
	})
	bastion.DependsOn, bastion.Removable = append([]string{n.public[0], bastionGroupKey}, n.ingress...), true
}

// ClusterInfo implements provider.Provider.
func (selfManaged) ClusterInfo(cluster *v1alpha1.Cluster) provider.ClusterInfo {
	l, name := &cluster.Status.Ledger, provider.CloudName(cluster)
	return provider.ClusterInfo{
		Endpoint:       v1alpha1.APIEndpoint{Host: l.Output(balancerKey, provider.AddressOutput), Port: provider.APIPort},
		FailureDomains: networkOf(cluster.Spec.Provider.AWS.Network).zonesIn(l),
		Platform:       bootstrap.Platform{ExternalCloud: true, NoProxy: []string{l.Output(vpcKey, cidrOutput), "169.254.169.254"}},
		MaxSnapshot:    (maxSecrets - 2) * secretLimit, // The rest is for the keys and the script.
		Addons: addons.Manifests(cluster, addons.Cloud{
			ControllerImage: "registry.k8s.io/provider-aws/cloud-controller-manager",
			ControllerTags:  []v1alpha1.Version{"v1.31.9", "v1.32.8", "v1.33.4", "v1.34.3", "v1.35.2", "v1.36.1"},
			ControllerArgs:  []string{"--cloud-provider=aws", "--cluster-name=" + name, "--configure-cloud-routes=false", "--bind-address=127.0.0.1"},
			Driver:          "ebs.csi.aws.com", StorageClass: "gp3", Parameters: map[string]string{"type": "gp3", "encrypted": "true"},
			DriverImage:     "registry.k8s.io/provider-aws/aws-ebs-csi-driver:v1.63.1",
			ProvisionerArgs: []string{"controller", "--endpoint=" + addons.Endpoint, "--k8s-tag-cluster-id=" + name},
			NodeArgs:        []string{"node", "--endpoint=" + addons.Endpoint}, NodesOnHostNetwork: true,
		}),
	}
}

// Workload implements provider.Provider.
func (selfManaged) Workload(cluster *v1alpha1.Cluster, pki bootstrap.PKI) (workload.Cluster, error) {
	return workload.Connect(cluster.Status.ControlPlaneEndpoint, pki, time.Now())
}
