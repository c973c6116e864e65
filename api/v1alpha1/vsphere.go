package v1alpha1

// VSphereCluster holds the settings of a cluster of vSphere virtual machines.
// +kubebuilder:validation:XValidation:rule="has(self.datacenter) == has(oldSelf.datacenter)",message="can follow a rename, but cannot be added or removed",fieldPath=".datacenter"
type VSphereCluster struct {
	// server is the vCenter, as ADDRESS[:PORT]. It may change to another address of the same one.
	// +kubebuilder:validation:MaxLength=259
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9]([-a-zA-Z0-9.]*[a-zA-Z0-9])?(:[0-9]{1,5})?$`
	Server string `json:"server"`

	// credentials say as whom the vCenter is called, and how it is known.
	Credentials VSphereCredentials `json:"credentials"`

	// datacenter is by default the only one that there is.
	// +optional
	Datacenter InventoryPath `json:"datacenter,omitempty"`

	// endpoint is where the API answers.
	Endpoint VSphereEndpoint `json:"endpoint"`

	// failureDomains are places to spread the machines over.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	FailureDomains []VSphereFailureDomain `json:"failureDomains,omitempty"`
}

// InventoryPath is the name or the path of something in vSphere's inventory. It must match exactly one.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=512
type InventoryPath string

// VSphereCredentials may change at any time, within one vCenter.
type VSphereCredentials struct {
	// secretName names a Secret with the keys username and password, and with ca.crt for a private CA.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	SecretName string `json:"secretName"`

	// thumbprint pins the vCenter's certificate, in place of a CA. It is a SHA-256 or a SHA-1, as govc about.cert prints it.
	// +optional
	// +kubebuilder:validation:MaxLength=95
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9a-fA-F]{2}((:[0-9a-fA-F]{2}){19}|(:[0-9a-fA-F]{2}){31})$')",message="must be a SHA-256 or a SHA-1, as pairs of hex digits with colons between"
	Thumbprint string `json:"thumbprint,omitempty"`
}

// VSphereEndpoint is where the API of a cluster on vSphere answers.
type VSphereEndpoint SSHEndpoint

// VSphereFailureDomain takes the place of a machine's own settings, as far as it has any.
type VSphereFailureDomain struct {
	// name is for a machine's failureDomain.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	VSpherePlace `json:",inline"`
}

// VSpherePlace says where a virtual machine is made.
type VSpherePlace struct {
	// folder is by default the datacenter's own.
	// +optional
	Folder InventoryPath `json:"folder,omitempty"`

	// resourcePool is by default the only one that there is. That of a compute cluster is CLUSTER/Resources.
	// +optional
	ResourcePool InventoryPath `json:"resourcePool,omitempty"`

	// datastore is by default the emptiest that fits the storage policy, or with none the template's.
	// +optional
	Datastore InventoryPath `json:"datastore,omitempty"`

	// storagePolicy is the name of a VM storage policy.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	StoragePolicy string `json:"storagePolicy,omitempty"`

	// networks each get an adapter, and the first has the node's address. By default the template's adapters stay, with DHCP.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=4
	Networks []VSphereNetwork `json:"networks,omitempty"`
}

// VSphereNetwork is a network adapter.
type VSphereNetwork struct {
	// name is that of a port group.
	Name InventoryPath `json:"name"`

	// static gives it an address from a range, in place of DHCP.
	// +optional
	Static *VSphereAddresses `json:"static,omitempty"`
}

// IPv4 is an address.
// +kubebuilder:validation:MaxLength=15
// +kubebuilder:validation:Pattern=`^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])$`
type IPv4 string

// VSphereAddresses is a range of addresses. Pools and clusters may share one.
type VSphereAddresses struct {
	// first is the lowest that is given out.
	First IPv4 `json:"first"`

	// last is the highest.
	Last IPv4 `json:"last"`

	// prefixLength is that of their subnet.
	// +kubebuilder:validation:Minimum=8
	// +kubebuilder:validation:Maximum=30
	PrefixLength int32 `json:"prefixLength"`

	// gateway is the default route. The first network needs one, and no other has one.
	// +optional
	Gateway IPv4 `json:"gateway,omitempty"`

	// dnsServers are the machine's resolvers.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=3
	DNSServers []IPv4 `json:"dnsServers,omitempty"`
}

// VSphereMachine holds the settings of a virtual machine.
// +kubebuilder:validation:XValidation:rule="has(self.template) != has(self.libraryItem)",message="set either template or libraryItem"
// +kubebuilder:validation:XValidation:rule="!has(self.diskGiB) || !has(self.clone) || self.clone != 'Linked'",message="a linked clone has its template's disk; remove diskGiB, or set clone to Full"
type VSphereMachine struct {
	// template must be Debian or Ubuntu, with cloud-init and open-vm-tools.
	// +optional
	Template InventoryPath `json:"template,omitempty"`

	// libraryItem is a VM template in a content library, as LIBRARY/ITEM.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self.contains('/')",message="must be LIBRARY/ITEM"
	LibraryItem InventoryPath `json:"libraryItem,omitempty"`

	// clone is Full by default. Linked starts from the template's current snapshot, and Auto does that if there is one.
	// +optional
	// +kubebuilder:validation:Enum=Full;Linked;Auto
	// +kubebuilder:validation:MaxLength=6
	Clone string `json:"clone,omitempty"`

	VSpherePlace `json:",inline"`

	// cpus is by default the template's count. A control plane needs two.
	// +optional
	// +kubebuilder:validation:Minimum=1
	CPUs int32 `json:"cpus,omitempty"`

	// memoryMiB is by default the template's.
	// +optional
	// +kubebuilder:validation:Minimum=512
	// +kubebuilder:validation:MultipleOf=4
	MemoryMiB int32 `json:"memoryMiB,omitempty"`

	// diskGiB grows the first disk of a full clone.
	// +optional
	// +kubebuilder:validation:Minimum=1
	DiskGiB int32 `json:"diskGiB,omitempty"`

	// dataDisksGiB are the sizes of more disks, which are thin and empty, and go with the machine.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:Minimum=1
	DataDisksGiB []int32 `json:"dataDisksGiB,omitempty"`
}
