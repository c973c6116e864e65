package v1alpha1

// ClusterProvider chooses where a cluster runs.
// +kubebuilder:validation:XValidation:rule="[has(self.aws), has(self.eks), has(self.openstack), has(self.vsphere), has(self.ssh), has(self.local), has(self.sim)].exists_one(set, set)",message="set exactly one provider, such as local: {} or sim: {}"
// +kubebuilder:validation:XValidation:rule="has(self.aws) == has(oldSelf.aws) && has(self.eks) == has(oldSelf.eks) && has(self.openstack) == has(oldSelf.openstack) && has(self.vsphere) == has(oldSelf.vsphere) && has(self.ssh) == has(oldSelf.ssh) && has(self.local) == has(oldSelf.local) && has(self.sim) == has(oldSelf.sim)",message="a cluster cannot change its provider; create a new cluster"
type ClusterProvider struct {
	// aws runs each machine as an EC2 instance.
	// +optional
	AWS *AWSCluster `json:"aws,omitempty"`

	// eks leaves the control plane to Amazon EKS, and makes each pool a managed node group.
	// +optional
	EKS *EKSCluster `json:"eks,omitempty"`

	// openstack runs each machine as a Nova server.
	// +optional
	OpenStack *OpenStackCluster `json:"openstack,omitempty"`

	// vsphere runs each machine as a clone of a template.
	// +optional
	VSphere *VSphereCluster `json:"vsphere,omitempty"`

	// ssh runs each machine on one of a pool of Linux hosts that already exist.
	// +optional
	SSH *SSHCluster `json:"ssh,omitempty"`

	// local runs each machine as an isolated host on the Linux machine that runs the controllers.
	// +optional
	Local *LocalCluster `json:"local,omitempty"`

	// sim runs nothing: the cloud and the nodes are simulated.
	// +optional
	Sim *SimCluster `json:"sim,omitempty"`
}

// Name returns the name of the chosen provider.
func (p ClusterProvider) Name() string {
	switch {
	case p.AWS != nil:
		return "aws"
	case p.EKS != nil:
		return "eks"
	case p.OpenStack != nil:
		return "openstack"
	case p.VSphere != nil:
		return "vsphere"
	case p.SSH != nil:
		return "ssh"
	case p.Local != nil:
		return "local"
	case p.Sim != nil:
		return "sim"
	}
	return ""
}

// Managed reports whether the cloud runs the control plane and the nodes, so that the cluster has no Machines.
func (p ClusterProvider) Managed() bool { return p.EKS != nil }

// Access returns how the chosen provider's cloud is reached.
func (p ClusterProvider) Access() Access {
	switch {
	case p.AWS != nil:
		return p.AWS.Credentials.in(p.AWS.Region)
	case p.EKS != nil:
		return p.EKS.Credentials.in(p.EKS.Region)
	case p.OpenStack != nil:
		return p.OpenStack.Credentials.in(p.OpenStack.Region)
	case p.VSphere != nil:
		return Access{Server: p.VSphere.Server, SecretName: p.VSphere.Credentials.SecretName, Thumbprint: p.VSphere.Credentials.Thumbprint}
	case p.SSH != nil:
		return Access{SecretName: p.SSH.SecretName, User: string(p.SSH.User), JumpHost: p.SSH.JumpHost}
	case p.Sim != nil:
		return Access{SecretName: p.Sim.Credentials.SecretName}
	}
	return Access{}
}

// MachineProvider holds a machine's provider settings. A machine of a cluster
// needs none, and may only name its cluster's provider.
// +kubebuilder:validation:XValidation:rule="[has(self.aws), has(self.eks), has(self.openstack), has(self.vsphere), has(self.ssh), has(self.local), has(self.sim)].exists_one(set, set)",message="set exactly one provider, such as local: {} or sim: {}"
type MachineProvider struct {
	// aws is an EC2 instance.
	// +optional
	AWS *AWSMachine `json:"aws,omitempty"`

	// eks is the nodes of a managed node group. It is for the pools of a Cluster only.
	// +optional
	EKS *EKSNodes `json:"eks,omitempty"`

	// openstack is a Nova server.
	// +optional
	OpenStack *OpenStackMachine `json:"openstack,omitempty"`

	// vsphere is a virtual machine.
	// +optional
	VSphere *VSphereMachine `json:"vsphere,omitempty"`

	// ssh is one of the cluster's hosts.
	// +optional
	SSH *SSHMachine `json:"ssh,omitempty"`

	// local is an isolated host on the Linux machine that runs the controllers.
	// +optional
	Local *LocalMachine `json:"local,omitempty"`

	// sim is a simulated instance.
	// +optional
	Sim *SimMachine `json:"sim,omitempty"`
}

// Name returns the name of the chosen provider, or "" if p is nil.
func (p *MachineProvider) Name() string {
	switch {
	case p == nil:
	case p.AWS != nil:
		return "aws"
	case p.EKS != nil:
		return "eks"
	case p.OpenStack != nil:
		return "openstack"
	case p.VSphere != nil:
		return "vsphere"
	case p.SSH != nil:
		return "ssh"
	case p.Local != nil:
		return "local"
	case p.Sim != nil:
		return "sim"
	}
	return ""
}

// Access returns how the cloud of a machine with no cluster is reached.
func (p *MachineProvider) Access() Access {
	switch {
	case p == nil:
	case p.AWS != nil && p.AWS.Standalone != nil:
		return p.AWS.Standalone.Credentials.in(p.AWS.Standalone.Region)
	case p.OpenStack != nil && p.OpenStack.Standalone != nil:
		return p.OpenStack.Standalone.Credentials.in(p.OpenStack.Standalone.Region)
	}
	return Access{}
}

// CIDR is an IPv4 range.
// +kubebuilder:validation:MaxLength=18
// +kubebuilder:validation:XValidation:rule="isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()",message="must be an IPv4 range with no host bits set, such as 203.0.113.0/24"
type CIDR string

// LocalCluster holds the settings of a cluster on the local provider.
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot change; create a new cluster"
type LocalCluster struct {
	// isolated gives the machines no route to anything but each other and this machine.
	// +optional
	// +kubebuilder:default=false
	Isolated *bool `json:"isolated,omitempty"`
}

// LocalMachine holds the settings of a machine on the local provider.
type LocalMachine struct{}

// SimCluster holds the settings of a simulated cluster.
// +kubebuilder:validation:XValidation:rule="has(self.network) == has(oldSelf.network) && (!has(self.network) || self.network == oldSelf.network) && (has(self.cloudDrivers) && self.cloudDrivers) == (has(oldSelf.cloudDrivers) && oldSelf.cloudDrivers)",message="cannot change; create a new cluster"
// +kubebuilder:validation:XValidation:rule="has(self.credentials) || !has(oldSelf.credentials)",message="can change, but cannot be removed",fieldPath=".credentials"
type SimCluster struct {
	// credentials are checked as a real cloud's are. With none, every call is let in.
	// +optional
	Credentials SimCredentials `json:"credentials,omitzero"`

	// network is the ID of a simulated network to use. It is borrowed, and never deleted.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Network string `json:"network,omitempty"`

	// cloudDrivers makes the cluster one that may have balancers and volumes of its own, as on a real cloud. Its delete then looks for them.
	// +optional
	CloudDrivers bool `json:"cloudDrivers,omitempty"`
}

// SimCredentials says as whom the simulated cloud is called. It may change at any time, within one account.
type SimCredentials struct {
	// secretName names a Secret whose key account has the name of a simulated account.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	SecretName string `json:"secretName"`
}

// SimMachine holds the settings of a simulated machine.
type SimMachine struct {
	// instanceType is any text. A change replaces the machines, as on a real cloud.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	InstanceType string `json:"instanceType,omitempty"`
}
