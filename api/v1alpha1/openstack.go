package v1alpha1

// OpenStackCluster holds the settings of a cluster of Nova servers.
type OpenStackCluster struct {
	OpenStackProject `json:",inline"`

	// externalNetwork gives the router its way out, and has the floating IPs. By default it is the only one that there is.
	// +optional
	ExternalNetwork NameOrID `json:"externalNetwork,omitempty"`

	// network is the network to make, or one of your own.
	// +optional
	// +kubebuilder:default={cidr: "10.6.0.0/20"}
	Network OpenStackNetwork `json:"network,omitzero"`

	// endpoint says how the API is reached.
	// +optional
	// +kubebuilder:default={loadBalancer: Auto}
	Endpoint OpenStackEndpoint `json:"endpoint,omitzero"`

	// zones are availability zones to spread the machines over. Cinder has to have them too. By default Nova chooses.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=63
	Zones []string `json:"zones,omitempty"`

	// bastion adds a server with a floating IP, from which the machines take SSH.
	// +optional
	Bastion *OpenStackBastion `json:"bastion,omitempty"`
}

// NameOrID is the name or the ID of something in OpenStack. A name must match exactly one.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=255
type NameOrID string

// OpenStackProject says where in OpenStack, and as whom.
// +kubebuilder:validation:XValidation:rule="has(self.region) == has(oldSelf.region) && (!has(self.region) || self.region == oldSelf.region)",message="cannot change; create a new one",fieldPath=".region"
type OpenStackProject struct {
	// credentials name the project too.
	Credentials OpenStackCredentials `json:"credentials"`

	// region is by default that of the credentials.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Region string `json:"region,omitempty"`
}

// OpenStackCredentials says as whom OpenStack is called. It may change at any time, within one project.
type OpenStackCredentials struct {
	// secretName names a Secret with the key clouds.yaml, and with cacert for a private CA.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	SecretName string `json:"secretName"`

	// cloud names an entry of clouds.yaml. It is not needed if there is only one.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Cloud string `json:"cloud,omitempty"`
}

func (c OpenStackCredentials) in(region string) Access {
	return Access{Region: region, SecretName: c.SecretName, Profile: c.Cloud}
}

// OpenStackNetwork is the network that a cluster's machines are on.
// +kubebuilder:validation:XValidation:rule="self.cidr == oldSelf.cidr && has(self.router) == has(oldSelf.router) && (!has(self.router) || self.router == oldSelf.router) && has(self.subnet) == has(oldSelf.subnet) && (!has(self.subnet) || self.subnet == oldSelf.subnet)",message="cannot change; create a new cluster"
// +kubebuilder:validation:XValidation:rule="!has(self.subnet) || !(has(self.router) || has(self.dnsServers))",message="router and dnsServers are for a subnet that Slipway makes; remove them, or subnet"
type OpenStackNetwork struct {
	// cidr is the range of the subnet that Slipway makes.
	// +optional
	// +kubebuilder:default="10.6.0.0/20"
	// +kubebuilder:validation:XValidation:rule="!isCIDR(self) || cidr(self).prefixLength() <= 28",message="must be a /28 or larger"
	CIDR CIDR `json:"cidr,omitempty"`

	// dnsServers are by default the cloud's own, and not every cloud has any. Machines learn of a change when they renew their lease.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5
	// +kubebuilder:validation:items:MaxLength=15
	// +kubebuilder:validation:items:XValidation:rule="isIP(self)",message="must be an IPv4 address"
	DNSServers []string `json:"dnsServers,omitempty"`

	// router is a router of your own, which the new subnet is added to. It is never deleted.
	// +optional
	Router NameOrID `json:"router,omitempty"`

	// subnet is a subnet of your own, with a way out. It and its network are neither changed nor deleted.
	// +optional
	Subnet NameOrID `json:"subnet,omitempty"`
}

// OpenStackEndpoint says how a cluster's API is reached.
// +kubebuilder:validation:XValidation:rule="!has(self.internal) || !self.internal || (!has(self.floatingIP) && self.loadBalancer != 'None')",message="an internal endpoint is the load balancer's own address; remove floatingIP, and do not set loadBalancer to None"
// +kubebuilder:validation:XValidation:rule="self.loadBalancer == oldSelf.loadBalancer && (has(self.internal) && self.internal) == (has(oldSelf.internal) && oldSelf.internal) && has(self.floatingIP) == has(oldSelf.floatingIP) && (!has(self.floatingIP) || self.floatingIP == oldSelf.floatingIP)",message="only allowedCIDRs can change; create a new cluster"
type OpenStackEndpoint struct {
	// loadBalancer is Octavia, or None for a floating IP on one control-plane machine. Auto is Octavia if the cloud has it.
	// +optional
	// +kubebuilder:default=Auto
	// +kubebuilder:validation:Enum=Auto;Octavia;None
	// +kubebuilder:validation:MaxLength=7
	LoadBalancer string `json:"loadBalancer,omitempty"`

	// floatingIP is an address of your own. At a delete it is detached, and kept.
	// +optional
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:XValidation:rule="isIP(self)",message="must be an IPv4 address"
	FloatingIP string `json:"floatingIP,omitempty"`

	// internal gives the load balancer no floating IP. The controllers and all users must reach the subnet.
	// +optional
	Internal bool `json:"internal,omitempty"`

	// allowedCIDRs limits who reaches the API, besides the cluster itself. It has to include the
	// controllers, and with a subnet of your own the external address of its router.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=40
	AllowedCIDRs []CIDR `json:"allowedCIDRs,omitempty"`
}

// OpenStackServer is what a server is made from.
type OpenStackServer struct {
	// flavor gives its size.
	Flavor NameOrID `json:"flavor"`

	// image must be Debian or Ubuntu, with cloud-init.
	Image NameOrID `json:"image"`

	// sshKey names a key pair of the credentials' user.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	SSHKey string `json:"sshKey,omitempty"`
}

// OpenStackBastion is a server to reach the machines through. A change to its flavor, image or key replaces it.
type OpenStackBastion struct {
	OpenStackServer `json:",inline"`

	// allowedCIDRs limits who reaches it. By default anyone does.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=40
	AllowedCIDRs []CIDR `json:"allowedCIDRs,omitempty"`
}

// OpenStackMachine holds the settings of a Nova server.
type OpenStackMachine struct {
	OpenStackServer `json:",inline"`

	// bootVolume boots it from a Cinder volume, which goes with it, in place of the flavor's disk.
	// +optional
	BootVolume *OpenStackVolume `json:"bootVolume,omitempty"`

	// securityGroups are groups of your own, besides the cluster's.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=10
	SecurityGroups []NameOrID `json:"securityGroups,omitempty"`

	// standalone places a machine that belongs to no cluster.
	// +optional
	Standalone *OpenStackStandalone `json:"standalone,omitempty"`
}

// OpenStackVolume is a Cinder volume.
type OpenStackVolume struct {
	// sizeGiB must hold the image.
	// +kubebuilder:validation:Minimum=1
	SizeGiB int32 `json:"sizeGiB"`

	// type is by default the project's.
	// +optional
	Type NameOrID `json:"type,omitempty"`

	// zone is a Cinder availability zone. By default Cinder chooses.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Zone string `json:"zone,omitempty"`
}

// OpenStackStandalone places a machine that belongs to no cluster.
type OpenStackStandalone struct {
	OpenStackProject `json:",inline"`

	// subnet is where it runs.
	Subnet NameOrID `json:"subnet"`
}
