package v1alpha1

// AWSMachine holds the settings of an EC2 instance.
type AWSMachine struct {
	// instanceType is t3.medium by default.
	// +optional
	InstanceType AWSInstanceType `json:"instanceType,omitempty"`

	// image is by default Canonical's latest Ubuntu 24.04. It must be Debian or Ubuntu, with cloud-init.
	// +optional
	Image AWSImage `json:"image,omitzero"`

	// sshKey names an EC2 key pair.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	SSHKey string `json:"sshKey,omitempty"`

	// rootVolume is by default 40 GiB of gp3.
	// +optional
	RootVolume AWSVolume `json:"rootVolume,omitzero"`

	// volumes are attached too, unformatted. Like the root volume, they are encrypted, and go with the instance.
	// +optional
	// +listType=map
	// +listMapKey=device
	// +kubebuilder:validation:MaxItems=16
	Volumes []AWSDataVolume `json:"volumes,omitempty"`

	// spot asks for a spot instance. When AWS gives notice that it takes one back, that is drained and replaced.
	// +optional
	Spot bool `json:"spot,omitempty"`

	// securityGroups are groups of your own, besides the cluster's.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=10
	SecurityGroups []EC2ID `json:"securityGroups,omitempty"`

	// instanceProfile is a profile of your own, in place of the cluster's.
	// +optional
	InstanceProfile IAMName `json:"instanceProfile,omitempty"`

	// metadataHopLimit is 1 by default, which keeps pods with a network of their own from the instance's role. IMDSv2 is always required.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	MetadataHopLimit int32 `json:"metadataHopLimit,omitempty"`

	// standalone places a machine that belongs to no cluster.
	// +optional
	Standalone *AWSStandalone `json:"standalone,omitempty"`
}

// AWSStandalone places a machine that belongs to no cluster.
type AWSStandalone struct {
	AWSAccount `json:",inline"`

	// subnet is where it runs.
	Subnet EC2ID `json:"subnet"`
}

// AWSInstanceType is a name such as m7g.large.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[-a-z0-9]+[.][-a-z0-9]+$`
type AWSInstanceType string

// AWSImage is an AMI, by its ID or as the newest of a name.
// +kubebuilder:validation:XValidation:rule="!has(self.id) || !(has(self.name) || has(self.owner))",message="set id, or name and owner, but not both"
// +kubebuilder:validation:XValidation:rule="has(self.name) == has(self.owner)",message="set both name and owner: anyone can publish an image of any name"
type AWSImage struct {
	// id is such as ami-0123456789abcdef0.
	// +optional
	ID EC2ID `json:"id,omitempty"`

	// name may have * as a wildcard. The newest match for the instance type's architecture is used.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name,omitempty"`

	// owner is an account ID, or self.
	// +optional
	// +kubebuilder:validation:Pattern=`^([0-9]{12}|self)$`
	Owner string `json:"owner,omitempty"`
}

// AWSVolume is an EBS volume.
type AWSVolume struct {
	// sizeGiB is 40 by default.
	// +optional
	// +kubebuilder:validation:Minimum=8
	// +kubebuilder:validation:Maximum=65536
	SizeGiB int32 `json:"sizeGiB,omitempty"`

	// type is gp3 by default.
	// +optional
	// +kubebuilder:validation:Enum=gp3;gp2;io1;io2;st1;sc1
	Type string `json:"type,omitempty"`

	// iops is for gp3, io1 and io2.
	// +optional
	// +kubebuilder:validation:Minimum=100
	IOPS int32 `json:"iops,omitempty"`

	// kmsKey encrypts it, in place of the account's default key.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	KMSKey string `json:"kmsKey,omitempty"`
}

// AWSDataVolume is an EBS volume besides the root volume.
type AWSDataVolume struct {
	// device is a name such as /dev/sdf.
	// +kubebuilder:validation:Pattern=`^/dev/(sd|xvd)[b-z][a-z]?$`
	Device string `json:"device"`

	AWSVolume `json:",inline"`
}
