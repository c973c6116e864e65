package aws

import (
	"cmp"
	"context"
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
	// servicesGroupKey is where the cloud controller of a cluster from Cluster API opens ports.
	servicesGroupKey = "services-group"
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
	if p.adopted {
		p.Resources = append(p.Resources, provider.Recorded(&cluster.Status.Ledger, servicesGroupKey, targetGroupKey, balancerKey)...)
	} else {
		p.addTargetGroup()
		p.addLoadBalancer(n, spec.LoadBalancer.Scheme == "Internal")
	}
	heldBack := append(n.all(), nodesGroupKey, controlPlaneGroupKey)
	if spec.InstanceProfiles.Workers == "" { // Karpenter's profiles may have this role.
		heldBack = append(heldBack, roleKeyOf(workers))
	}
	p.add(provider.Search(heldBack...))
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
	p.addSecurityGroupWith(balancerGroupKey, string(spec.SecurityGroups.LoadBalancer), func(ctx context.Context, _ string, l *ledger) (_ []rule, err error) {
		if spec.LoadBalancer.AllowedCIDRs == nil {
			return tcpFrom(provider.APIPort, anywhere), nil
		}
		// The machines come from inside the VPC, or to a public balancer by way of its NAT gateways.
		own := resource.Map(natAddresses, func(key string) string { return l.Output(key, provider.AddressOutput) })
		if spec.Network.VPC != "" && spec.LoadBalancer.Scheme != "Internal" {
			own, err = p.natAddressesIn(ctx, string(spec.Network.VPC))
		}
		own = resource.Map(own, func(address string) string { return address + "/32" })
		return tcpFrom(provider.APIPort, slices.Concat(resource.Strings(spec.LoadBalancer.AllowedCIDRs), own, []string{l.Output(vpcKey, cidrOutput)})...), err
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

// ecrCredentials speaks an API of the kubelet's that is stable, so one release serves every version of Kubernetes.
var ecrCredentials = &bootstrap.CredentialProvider{
	Name:   "ecr-credential-provider",
	URL:    "https://artifacts.k8s.io/binaries/cloud-provider-aws/v1.37.0/linux/@arch@/ecr-credential-provider-linux-@arch@",
	Images: []string{"*.dkr.ecr.*.amazonaws.com", "*.dkr.ecr.*.amazonaws.com.cn", "*.dkr.ecr-fips.*.amazonaws.com"},
}

// ClusterInfo implements provider.Provider.
func (selfManaged) ClusterInfo(cluster *v1alpha1.Cluster) provider.ClusterInfo {
	l, name := &cluster.Status.Ledger, provider.CloudName(cluster)
	platform := bootstrap.Platform{ExternalCloud: true, NoProxy: []string{l.Output(vpcKey, cidrOutput), "169.254.169.254"}}
	if cluster.Spec.Provider.AWS.IAM.PullFromECR {
		platform.CredentialProvider = ecrCredentials
	}
	return provider.ClusterInfo{
		Endpoint:       v1alpha1.APIEndpoint{Host: l.Output(balancerKey, provider.AddressOutput), Port: provider.APIPort},
		FailureDomains: networkOf(cluster.Spec.Provider.AWS.Network).zonesIn(l),
		Platform:       platform,
		Addons: addons.Manifests(cluster, addons.Cloud{
			ControllerImage: addons.Minor(cluster).Image("provider-aws/cloud-controller-manager"),
			ControllerArgs:  []string{"--cloud-provider=aws", "--cluster-name=" + name, "--configure-cloud-routes=false", "--bind-address=127.0.0.1"},
			Driver:          "ebs.csi.aws.com", StorageClass: "gp3", Parameters: map[string]string{"type": "gp3", "encrypted": "true"},
			DriverImage:     addons.Minor(cluster).Image("provider-aws/aws-ebs-csi-driver"),
			ProvisionerArgs: []string{"controller", "--endpoint=" + addons.Endpoint, "--k8s-tag-cluster-id=" + name},
			NodeArgs:        []string{"node", "--endpoint=" + addons.Endpoint}, NodesOnHostNetwork: true,
		}),
	}
}

// Workload implements provider.Provider.
func (selfManaged) Workload(cluster *v1alpha1.Cluster, pki bootstrap.PKI) (workload.Cluster, error) {
	return workload.Connect(cluster.Status.ControlPlaneEndpoint, pki, time.Now())
}
