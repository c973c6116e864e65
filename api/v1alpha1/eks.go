package v1alpha1

// EKSCluster holds the settings of a cluster on Amazon EKS.
// +kubebuilder:validation:XValidation:rule="(!has(self.network.zones) || size(self.network.zones) > 1) && (!has(self.network.privateSubnets) || size(self.network.privateSubnets) > 1)",message="EKS needs at least two zones",fieldPath=".network"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.kmsKey) || has(self.kmsKey) && self.kmsKey == oldSelf.kmsKey",message="EKS never changes or drops a cluster's key; keep it",fieldPath=".kmsKey"
type EKSCluster struct {
	AWSSite `json:",inline"`

	// endpoint says who reaches the API. The nodes always do, from inside the VPC.
	// +optional
	Endpoint EKSEndpoint `json:"endpoint,omitzero"`

	// roles names IAM roles of your own to use in place of Slipway's.
	// +optional
	// +kubebuilder:default={}
	Roles EKSRoles `json:"roles,omitzero"`

	// oidcProvider lets service accounts assume IAM roles. It is true by default.
	// +optional
	OIDCProvider *bool `json:"oidcProvider,omitempty"`

	// addons are installed besides vpc-cni, kube-proxy and coredns, or set those up.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	Addons []EKSAddon `json:"addons,omitempty"`

	// accessEntries let IAM principals into the cluster. The one that creates it is its admin already.
	// +optional
	// +listType=map
	// +listMapKey=principalARN
	// +kubebuilder:validation:MaxItems=64
	AccessEntries []EKSAccessEntry `json:"accessEntries,omitempty"`

	// serviceAccounts each get an IAM role of their own.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	ServiceAccounts []EKSServiceAccount `json:"serviceAccounts,omitempty"`

	// defaultStorageClass installs the EBS driver with a role and a default class, unless addons gives that driver a role.
	// If it is left out, a new cluster gets them, and one that runs without them stays so.
	// +optional
	DefaultStorageClass *bool `json:"defaultStorageClass,omitempty"`

	// logs sends the control plane's logs to CloudWatch. If it is left out, the cluster's own setting stands.
	// +optional
	Logs *EKSLogs `json:"logs,omitempty"`

	// kmsKey is the ARN of a key of your own, for the cluster's data. It can be added later, and never changed or removed.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^arn:aws[-a-z]*:kms:[-a-z0-9]+:[0-9]{12}:key/[-a-z0-9]+$')",message="must be the ARN of a key, such as arn:aws:kms:eu-west-1:111122223333:key/KEY-ID"
	KMSKey string `json:"kmsKey,omitempty"`
}

// EKSServiceAccount gives the pods of a service account an IAM role.
type EKSServiceAccount struct {
	// name is NAMESPACE/NAME.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?/[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// policyARNs are attached to its role.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=10
	PolicyARNs []IAMARN `json:"policyARNs"`

	// via is PodIdentity by default, which needs nothing in the cluster. With IRSA, Slipway makes the service account and annotates it.
	// +optional
	// +kubebuilder:validation:Enum=PodIdentity;IRSA
	Via string `json:"via,omitempty"`
}

// EKSLogs says which of a control plane's logs are kept, and for how long. Their log group goes with the cluster.
// +kubebuilder:validation:XValidation:rule="(has(self.keep) && self.keep) == (has(oldSelf.keep) && oldSelf.keep)",message="cannot change, since it decides who makes the log group; export what you need before the cluster's delete",fieldPath=".keep"
type EKSLogs struct {
	// types are those to send. With none, logging is turned off.
	// +optional
	// +listType=set
	// +kubebuilder:validation:items:Enum=api;audit;authenticator;controllerManager;scheduler
	Types []string `json:"types,omitempty"`

	// retentionDays is 90 by default.
	// +optional
	// +kubebuilder:validation:Enum=1;3;5;7;14;30;60;90;120;150;180;365;400;545;731;1096;1827;2192;2557;2922;3288;3653
	RetentionDays int32 `json:"retentionDays,omitempty"`

	// keep leaves the log group to CloudWatch, which makes it with no limit on retention. It then outlives the cluster.
	// +optional
	Keep bool `json:"keep,omitempty"`
}

// EKSEndpoint says who reaches the API of an EKS cluster.
// +kubebuilder:validation:XValidation:rule="!has(self.private) || !self.private || !has(self.allowedCIDRs)",message="allowedCIDRs limits the public endpoint; remove it, or private"
type EKSEndpoint struct {
	// private turns the public endpoint off.
	// +optional
	Private bool `json:"private,omitempty"`

	// allowedCIDRs limits who reaches the public endpoint.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=40
	AllowedCIDRs []CIDR `json:"allowedCIDRs,omitempty"`
}

// EKSRoles names IAM roles of the user's own.
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot change; create a new cluster"
type EKSRoles struct {
	// cluster is the control plane's role.
	// +optional
	Cluster IAMName `json:"cluster,omitempty"`

	// nodes is the role of every node group.
	// +optional
	Nodes IAMName `json:"nodes,omitempty"`
}

// EKSAddon is an add-on that EKS installs.
// +kubebuilder:validation:XValidation:rule="has(self.serviceAccount) == has(self.policyARNs)",message="to give the add-on a role, set both serviceAccount and policyARNs"
type EKSAddon struct {
	// name is such as aws-ebs-csi-driver.
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][-a-zA-Z0-9_]*$`
	Name string `json:"name"`

	// version holds it at a release. By default it follows EKS's default for the cluster's version.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Version string `json:"version,omitempty"`

	// configuration is JSON or YAML, in the add-on's own schema.
	// +optional
	Configuration string `json:"configuration,omitempty"`

	// serviceAccount is the add-on's, as NAMESPACE/NAME. It gets a role with policyARNs.
	// +optional
	// +kubebuilder:validation:Pattern=`^[-a-z0-9]+/[-a-z0-9.]+$`
	ServiceAccount string `json:"serviceAccount,omitempty"`

	// policyARNs are attached to that role.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=10
	PolicyARNs []IAMARN `json:"policyARNs,omitempty"`
}

// EKSAccessEntry lets an IAM principal into a cluster.
type EKSAccessEntry struct {
	// principalARN is a role or a user.
	PrincipalARN IAMARN `json:"principalARN"`

	// groups are Kubernetes groups to put it in.
	// +optional
	// +listType=set
	Groups []string `json:"groups,omitempty"`

	// policies are names of EKS access policies, such as AmazonEKSViewPolicy.
	// +optional
	// +listType=set
	// +kubebuilder:validation:items:Pattern=`^[a-zA-Z0-9]+$`
	Policies []string `json:"policies,omitempty"`

	// namespaces limits those policies. By default they hold in the whole cluster.
	// +optional
	// +listType=set
	Namespaces []string `json:"namespaces,omitempty"`
}

// EKSNodes holds the settings of a managed node group. A change to any but releaseVersion makes a new group, and then deletes the old.
// +kubebuilder:validation:XValidation:rule="!has(self.instanceType) || !has(self.instanceTypes)",message="set instanceType or instanceTypes, not both",fieldPath=".instanceTypes"
// +kubebuilder:validation:XValidation:rule="!has(self.image) || !(has(self.amiType) || has(self.releaseVersion))",message="amiType and releaseVersion choose among EKS's own images; remove them, or image",fieldPath=".image"
type EKSNodes struct {
	// instanceType is t3.medium by default.
	// +optional
	InstanceType AWSInstanceType `json:"instanceType,omitempty"`

	// instanceTypes are several of one architecture, in place of instanceType. Spot capacity is easier to get with more.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=20
	InstanceTypes []AWSInstanceType `json:"instanceTypes,omitempty"`

	// amiType is such as BOTTLEROCKET_x86_64. By default it is Amazon Linux 2023, for the instance type's architecture.
	// +optional
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_]+$`
	AMIType string `json:"amiType,omitempty"`

	// diskSizeGiB is 40 by default.
	// +optional
	// +kubebuilder:validation:Minimum=20
	// +kubebuilder:validation:Maximum=16384
	DiskSizeGiB int32 `json:"diskSizeGiB,omitempty"`

	// spot asks for spot instances.
	// +optional
	Spot bool `json:"spot,omitempty"`

	// releaseVersion is a release of EKS's image, such as 1.36.2-20261104. A change rolls the nodes. By default they
	// get the latest when they are made or upgraded. A release of Amazon Linux for another minor version is ignored.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[0-9]+[.][0-9]+[-.][-.a-z0-9]+$`
	ReleaseVersion string `json:"releaseVersion,omitempty"`

	// image is an AMI of your own, built on EKS's Amazon Linux 2023. Its nodes are upgraded by naming another.
	// +optional
	Image EC2ID `json:"image,omitempty"`

	// userData is a script, a cloud-config or a NodeConfig, or TOML for Bottlerocket. Pods can read it, so it should hold no secret.
	// +optional
	// +kubebuilder:validation:MaxLength=12000
	UserData string `json:"userData,omitempty"`

	// diskKMSKey encrypts the disks, in place of the account's default key. Its policy must let Auto Scaling use it.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	DiskKMSKey string `json:"diskKMSKey,omitempty"`

	// metadataHopLimit is 2 by default. With 1, pods with a network of their own cannot use the node's role. IMDSv2 is always required.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	MetadataHopLimit int32 `json:"metadataHopLimit,omitempty"`
}
