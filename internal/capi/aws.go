package capi

import (
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
)

func init() {
	importers["aws"] = &importer{
		clusterKinds: []string{"AWSCluster", "AWSClusterTemplate"},
		machineKinds: []string{"AWSMachineTemplate", "AWSMachine", "AWSMachinePool"},
		standing:     []string{"network", "controlPlaneLoadBalancer", "bastion", "controlPlaneEndpoint", "s3Bucket"},
		drivers:      []string{"aws-cloud-controller-manager", "ebs-csi-controller", "ebs-csi-node"},
		convertProvider: func(s *site, _ *field) bool {
			s.cluster.Spec.Provider.AWS = s.awsCluster()
			return true
		},
		convertMachine: func(s *site, spec *field, to *v1alpha1.MachineSettings) {
			to.Provider = &v1alpha1.MachineProvider{AWS: s.awsMachine(s.launchTemplate(spec, to))}
		},
	}
}

func (s *site) awsCluster() *v1alpha1.AWSCluster {
	spec := s.infrastructure
	to := &v1alpha1.AWSCluster{AWSSite: s.awsSite(), LoadBalancer: awsLoadBalancer(spec.at("controlPlaneLoadBalancer"))}
	groups := spec.at("network.securityGroupOverrides")
	to.SecurityGroups = v1alpha1.AWSSecurityGroups{Nodes: ec2ID(groups.at("node")), ControlPlane: ec2ID(groups.at("controlplane")), LoadBalancer: ec2ID(groups.at("apiserver-lb"))}

	switch bastion := spec.at("bastion"); {
	case !bastion.at("enabled").flag():
		bastion.at("allowedCIDRBlocks").needless(noBastion)
	case !spec.at("sshKeyName").present():
		bastion.lose("Slipway's bastion needs a key: set spec.sshKeyName")
	case bastion.at("disableIngressRules").flag():
		bastion.lose("Slipway has no bastion that nobody can reach")
	default:
		to.Bastion = &v1alpha1.AWSBastion{
			SSHKey: spec.at("sshKeyName").text(), InstanceType: v1alpha1.AWSInstanceType(bastion.at("instanceType").text()),
			AllowedCIDRs: cidrs(bastion.at("allowedCIDRBlocks")),
		}
	}
	if to.Network.VPC != "" && to.Network.PublicSubnets == nil && (to.LoadBalancer.Scheme == "" || to.Bastion != nil) {
		const noneIsPublic = "no subnet has isPublic: true, and the import cannot see which are public"
		if to.LoadBalancer.Scheme == "" {
			s.notef("The API's load balancer is internal, since %s. For a public one, mark them and import again.", noneIsPublic)
			spec.at("controlPlaneLoadBalancer.scheme").lose(noneIsPublic)
		}
		if to.Bastion != nil {
			spec.at("bastion").lose(noneIsPublic)
		}
		to.LoadBalancer.Scheme, to.Bastion = "Internal", nil
	}
	s.notef("Slipway installs the AWS cloud controller and the EBS driver.")
	return to
}

const noBastion = "the settings of a bastion that is turned off"

func ec2ID(f *field) v1alpha1.EC2ID { return v1alpha1.EC2ID(f.text()) }

func cidrs(list *field) (all []v1alpha1.CIDR) {
	for _, block := range ipv4Ranges(list) {
		all = merge(all, []v1alpha1.CIDR{v1alpha1.CIDR(block)})
	}
	return all
}

// awsSite converts what an AWSCluster and an AWSManagedControlPlane have in common.
func (s *site) awsSite() (to v1alpha1.AWSSite) {
	spec := s.infrastructure
	to.Region, to.Network, to.Tags = spec.at("region").text(), s.awsNetwork(spec.at("network")), map[string]v1alpha1.AWSTagValue{}
	spec.at("partition").needless("the AWS partition, which follows from the region")
	s.convertAWSIdentity(spec.at("identityRef"), &to.Credentials)
	for key, value := range spec.at("additionalTags").entries() {
		if key == "Name" || key == "KubernetesCluster" || strings.HasPrefix(key, "kubernetes.io/cluster/") {
			value.lose("this tag is Slipway's to set")
		} else {
			to.Tags[key] = v1alpha1.AWSTagValue(value.text())
		}
	}
	return to
}

func (s *site) convertAWSIdentity(ref *field, to *v1alpha1.AWSCredentials) {
	if !ref.present() || ref.at("kind").peek() == "AWSClusterControllerIdentity" {
		const ambient = "the controller's identity, since Slipway uses the AWS credentials of its environment"
		if identity := s.find("AWSClusterControllerIdentity", anyNamespace, ref.at("name").peek()); identity != nil {
			identity.needless(ambient)
		}
		ref.needless(ambient)
		return
	}
	identity := s.follow(ref, "AWSClusterStaticIdentity", "AWSClusterRoleIdentity")
	if identity == nil {
		return
	}
	spec := identity.use()
	spec.at("allowedNamespaces").needless("allowedNamespaces, since each cluster names its own credentials")
	switch {
	case identity.kind == "AWSClusterStaticIdentity":
		to.SecretName = spec.at("secretRef").text()
		keys := map[string]string{"AccessKeyID": "AWS_ACCESS_KEY_ID", "SecretAccessKey": "AWS_SECRET_ACCESS_KEY", "SessionToken": "AWS_SESSION_TOKEN"} //nolint:gosec // These are names.
		s.carrySecret(anyNamespace, to.SecretName, keys, "the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	case to.RoleARN != "":
		ref.failf("Slipway assumes one role, not a chain of them: name the keys or the controller's identity here")
	case !spec.at("roleARN").present():
		spec.at("roleARN").failf("it is missing: name the role")
	default:
		to.RoleARN, to.ExternalID = v1alpha1.IAMARN(spec.at("roleARN").text()), spec.at("externalID").text()
		s.convertAWSIdentity(spec.at("sourceIdentityRef"), to)
	}
}

func (s *site) awsNetwork(network *field) (to v1alpha1.AWSNetwork) {
	vpc, subnets := network.at("vpc"), network.at("subnets")
	vpc.at("ipv6").lose("Slipway's clusters are IPv4 only")
	vpc.at("availabilityZoneUsageLimit").usual("3")
	vpc.at("availabilityZoneSelection").usual("Ordered")
	vpc.at("subnetSchema").usual("PreferPrivate")
	network.at("cni").lose("Slipway's own groups let nodes reach each other on all but etcd's ports")

	// The provider writes the ID of a VPC that it made into the spec, and deletes that VPC with the old cluster.
	made := vpc.at("tags").key("sigs.k8s.io/cluster-api-provider-aws/cluster/"+s.name).peek() == "owned"
	if !made && vpc.at("id").present() {
		return s.borrowedNetwork(vpc, subnets)
	}
	if made {
		for _, name := range []string{"id", "tags", "internetGatewayId"} {
			vpc.at(name).needless("the old cluster's own VPC, since the new one gets another")
		}
	}
	if cidr := vpc.at("cidrBlock"); !cidr.is("10.0.0.0/16") {
		to.CIDR = v1alpha1.CIDR(cidr.text())
	}
	for _, subnet := range subnets.list() {
		if zone := subnet.at("availabilityZone"); zone.present() {
			to.Zones = merge(to.Zones, []string{zone.text()})
		}
		subnets.lose("only their zones are kept: Slipway lays out a public and a private subnet in each")
	}
	to.NATGateways = "PerZone" // As the AWS provider does.
	return to
}

func (s *site) borrowedNetwork(vpc, subnets *field) v1alpha1.AWSNetwork {
	const described = "what describes a VPC or a subnet of your own, besides its ID"
	to := v1alpha1.AWSNetwork{VPC: ec2ID(vpc.at("id"))}
	for _, name := range []string{"cidrBlock", "tags", "internetGatewayId"} {
		vpc.at(name).needless(described)
	}
	for _, subnet := range subnets.list() {
		if !subnet.at("isPublic").present() {
			s.notef("The import cannot see which subnets are public, and took those with no isPublic for private. Machines go in all of network.privateSubnets: check that list.")
		}
		if id := ec2ID(subnet.at("resourceID", "id")); subnet.at("isPublic").flag() {
			to.PublicSubnets = append(to.PublicSubnets, id)
		} else {
			to.PrivateSubnets = append(to.PrivateSubnets, id)
		}
		for _, name := range []string{"id", "cidrBlock", "availabilityZone", "routeTableId", "natGatewayId", "tags", "zoneType"} {
			subnet.at(name).needless(described)
		}
	}
	return to
}

func awsLoadBalancer(from *field) (to v1alpha1.AWSLoadBalancer) {
	if kind := from.at("loadBalancerType"); !kind.is("nlb") {
		kind.lose("Slipway makes a network load balancer")
	}
	from.at("healthCheckProtocol").needless("the load balancer's health check, which Slipway sets up")
	if scheme := from.at("scheme"); scheme.is("internal") {
		to.Scheme = "Internal"
	} else {
		scheme.is("internet-facing", "Internet-facing")
	}
	for _, rule := range from.at("ingressRules").list() {
		if rule.at("protocol").is("tcp") && rule.at("fromPort").is("6443") && rule.at("toPort").is("6443") {
			rule.at("description").needless("descriptions of rules")
			to.AllowedCIDRs = merge(to.AllowedCIDRs, cidrs(rule.at("cidrBlocks")))
		} else {
			rule.lose("Slipway takes only ranges for TCP port 6443")
		}
	}
	if to.AllowedCIDRs == nil && len(from.at("ingressRules").list()) > 0 {
		from.at("ingressRules").lose("the API is open to all that can reach it, until you set loadBalancer.allowedCIDRs")
	}
	return to
}
