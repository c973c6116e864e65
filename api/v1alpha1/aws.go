package v1alpha1

// AWSCluster holds the settings of a cluster of EC2 instances.
// +kubebuilder:validation:XValidation:rule="!has(self.network.vpc) || has(self.network.publicSubnets) || (self.loadBalancer.scheme == 'Internal' && !has(self.bastion))",message="a public load balancer or a bastion needs public subnets; list yours, or set loadBalancer.scheme to Internal",fieldPath=".network.publicSubnets"
type AWSCluster struct {
	AWSSite `json:",inline"`

	// loadBalancer is the network load balancer in front of the API servers.
	// +optional
	// +kubebuilder:default={scheme: Public}
	LoadBalancer AWSLoadBalancer `json:"loadBalancer,omitzero"`

	// securityGroups names groups of your own to use in place of Slipway's. Their rules are yours to write.
	// +optional
	// +kubebuilder:default={}
	SecurityGroups AWSSecurityGroups `json:"securityGroups,omitzero"`

	// instanceProfiles names profiles of your own to use in place of Slipway's.
	// +optional
	// +kubebuilder:default={}
	InstanceProfiles AWSInstanceProfiles `json:"instanceProfiles,omitzero"`

	// bastion adds an instance in a public subnet, from which the machines take SSH.
	// +optional
	Bastion *AWSBastion `json:"bastion,omitempty"`
}

// AWSSite is what clusters on aws and on eks have in common.
type AWSSite struct {
	AWSAccount `json:",inline"`

	// network is the VPC to make, or one of your own.
	// +optional
	// +kubebuilder:default={cidr: "10.0.0.0/16", natGateways: Single}
	Network AWSNetwork `json:"network,omitzero"`

	// iam adds to the roles that Slipway makes, and limits them.
	// +optional
	IAM AWSIAM `json:"iam,omitzero"`

	// tags are put on each resource when it is made.
	// +optional
	// +kubebuilder:validation:MaxProperties=30
	// +kubebuilder:validation:XValidation:rule="self.all(k, k.matches('^[-a-zA-Z0-9 _.:/=+@]{1,128}$') && !k.matches('^(?i)(aws:|slipway[.]dev/|kubernetes[.]io/cluster/|Name$|KubernetesCluster$)'))",message="a key is 1 to 128 letters, digits, spaces and _.:/=+-@, and may not be Name or KubernetesCluster, or start with aws:, slipway.dev/ or kubernetes.io/cluster/"
	Tags map[string]AWSTagValue `json:"tags,omitempty"`
}

// AWSIAM adds to the roles that Slipway makes, and limits them. It does nothing to a role of your own.
type AWSIAM struct {
	// permissionsBoundary is a policy that every role gets as its boundary.
	// +optional
	PermissionsBoundary IAMARN `json:"permissionsBoundary,omitempty"`

	// nodePolicyARNs are attached to the roles of all nodes. One that is taken off the list is detached.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=10
	NodePolicyARNs []IAMARN `json:"nodePolicyARNs,omitempty"`

	// sessionManager lets the nodes' agent register with Systems Manager, for a shell with no SSH key and no bastion.
	// +optional
	SessionManager bool `json:"sessionManager,omitempty"`

	// pullFromECR lets the nodes of the provider aws pull images from ECR with no Secret. On EKS they always can.
	// +optional
	PullFromECR bool `json:"pullFromECR,omitempty"`
}

// AWSTagValue is a value that every AWS service takes in a tag.
// +kubebuilder:validation:Pattern=`^[-a-zA-Z0-9 _.:/=+@]*$`
// +kubebuilder:validation:MaxLength=256
type AWSTagValue string

// AWSAccount says where in AWS, and as whom.
type AWSAccount struct {
	// region is a name such as eu-west-1.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z]+(-[a-z]+)+-[0-9]+$')",message="must be an AWS region, such as eu-west-1"
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot change; create a new one"
	Region string `json:"region"`

	// credentials are by default those that the AWS SDK finds where the controllers run.
	// +optional
	Credentials AWSCredentials `json:"credentials,omitzero"`
}

// AWSCredentials says as whom AWS is called. It may change at any time, within one account.
// +kubebuilder:validation:XValidation:rule="!has(self.secretName) || !has(self.profile)",message="set secretName or profile, not both"
// +kubebuilder:validation:XValidation:rule="!has(self.externalID) || has(self.roleARN)",message="externalID is for assuming a role; set roleARN too"
type AWSCredentials struct {
	// secretName names a Secret with the keys AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and perhaps AWS_SESSION_TOKEN.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	SecretName string `json:"secretName,omitempty"`

	// profile names a profile of the AWS configuration files where the controllers run.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Profile string `json:"profile,omitempty"`

	// roleARN is a role to assume with those credentials.
	// +optional
	RoleARN IAMARN `json:"roleARN,omitempty"`

	// externalID is given when the role is assumed.
	// +optional
	// +kubebuilder:validation:MaxLength=1224
	ExternalID string `json:"externalID,omitempty"`
}

func (c AWSCredentials) in(region string) Access {
	return Access{Region: region, SecretName: c.SecretName, Profile: c.Profile, Role: string(c.RoleARN), ExternalID: c.ExternalID}
}

// IAMARN names a role, user or policy.
// +kubebuilder:validation:MaxLength=600
// +kubebuilder:validation:Pattern=`^arn:aws[-a-z]*:iam::([0-9]{12}|aws):[!-~]+$`
type IAMARN string

// EC2ID is the ID of an EC2 resource, such as subnet-0123456789abcdef0.
// +kubebuilder:validation:MaxLength=40
// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z]+-[0-9a-f]+$')",message="must be an ID, such as ami-0123456789abcdef0 or subnet-0123456789abcdef0"
type EC2ID string

// AWSNetwork is a VPC with a public and a private subnet in each zone. Machines run in the private ones.
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot change; create a new cluster"
// +kubebuilder:validation:XValidation:rule="has(self.vpc) == has(self.privateSubnets) && (has(self.vpc) || !has(self.publicSubnets))",message="to use your own network, set both vpc and privateSubnets"
// +kubebuilder:validation:XValidation:rule="!has(self.vpc) || !(has(self.zones) || has(self.natAddresses))",message="zones and natAddresses are for a VPC that Slipway makes; remove them, or vpc"
type AWSNetwork struct {
	// cidr is the range of the VPC that Slipway makes.
	// +optional
	// +kubebuilder:default="10.0.0.0/16"
	// +kubebuilder:validation:XValidation:rule="!isCIDR(self) || (cidr(self).prefixLength() >= 16 && cidr(self).prefixLength() <= 22)",message="must be from a /16 to a /22"
	CIDR CIDR `json:"cidr,omitempty"`

	// zones are by default the region's first three.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=6
	// +kubebuilder:validation:items:MaxLength=32
	// +kubebuilder:validation:items:Pattern=`^[-a-z0-9]+$`
	Zones []string `json:"zones,omitempty"`

	// natGateways is Single, which costs less, or PerZone, which outlives the loss of a zone.
	// +optional
	// +kubebuilder:default=Single
	// +kubebuilder:validation:Enum=Single;PerZone
	NATGateways string `json:"natGateways,omitempty"`

	// natAddresses are allocation IDs of your own elastic IPs, for the NAT gateways in order. They are never released.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=6
	NATAddresses []EC2ID `json:"natAddresses,omitempty"`

	// vpc is a VPC of your own. It and its subnets are neither changed nor deleted.
	// +optional
	VPC EC2ID `json:"vpc,omitempty"`

	// privateSubnets are where machines run, one for each zone. They need a way to the internet.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=6
	PrivateSubnets []EC2ID `json:"privateSubnets,omitempty"`

	// publicSubnets are for a public load balancer and a bastion, one for each zone.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=6
	PublicSubnets []EC2ID `json:"publicSubnets,omitempty"`
}

// AWSLoadBalancer is the network load balancer in front of the API servers.
type AWSLoadBalancer struct {
	// scheme is Public, or Internal if the controllers and all users can reach the VPC.
	// +optional
	// +kubebuilder:default=Public
	// +kubebuilder:validation:Enum=Public;Internal
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot change; create a new cluster"
	Scheme string `json:"scheme,omitempty"`

	// allowedCIDRs limits who reaches the API, besides the cluster itself. It has to include the controllers.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=40
	AllowedCIDRs []CIDR `json:"allowedCIDRs,omitempty"`
}

// AWSSecurityGroups names security groups of the user's own.
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot change; create a new cluster"
type AWSSecurityGroups struct {
	// nodes is on every machine.
	// +optional
	Nodes EC2ID `json:"nodes,omitempty"`

	// controlPlane is on the control-plane machines too.
	// +optional
	ControlPlane EC2ID `json:"controlPlane,omitempty"`

	// loadBalancer is on the API's load balancer.
	// +optional
	LoadBalancer EC2ID `json:"loadBalancer,omitempty"`
}

// IAMName is the name of a role or an instance profile.
// +kubebuilder:validation:MaxLength=128
// +kubebuilder:validation:Pattern=`^[-a-zA-Z0-9+=,.@_]+$`
type IAMName string

// AWSInstanceProfiles names instance profiles of the user's own.
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot change; create a new cluster"
type AWSInstanceProfiles struct {
	// controlPlane is for the control-plane machines.
	// +optional
	ControlPlane IAMName `json:"controlPlane,omitempty"`

	// workers is for all other machines.
	// +optional
	Workers IAMName `json:"workers,omitempty"`
}

// AWSBastion is an instance to reach the machines through. A change to sshKey or instanceType replaces it.
type AWSBastion struct {
	// sshKey names an EC2 key pair.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	SSHKey string `json:"sshKey"`

	// instanceType is t3.micro by default.
	// +optional
	InstanceType AWSInstanceType `json:"instanceType,omitempty"`

	// allowedCIDRs limits who reaches it. By default anyone does.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=40
	AllowedCIDRs []CIDR `json:"allowedCIDRs,omitempty"`
}
