package v1alpha1

// ClusterProvider chooses where a cluster runs.
// +kubebuilder:validation:XValidation:rule="[has(self.local), has(self.sim)].exists_one(set, set)",message="set exactly one provider, such as local: {} or sim: {}"
// +kubebuilder:validation:XValidation:rule="has(self.local) == has(oldSelf.local) && has(self.sim) == has(oldSelf.sim)",message="a cluster cannot change its provider; create a new cluster"
type ClusterProvider struct {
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
	case p.Local != nil:
		return "local"
	case p.Sim != nil:
		return "sim"
	}
	return ""
}

// MachineProvider holds a machine's provider settings. A machine of a cluster
// needs none, and may only name its cluster's provider.
// +kubebuilder:validation:XValidation:rule="[has(self.local), has(self.sim)].exists_one(set, set)",message="set exactly one provider, such as local: {} or sim: {}"
type MachineProvider struct {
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
	case p.Local != nil:
		return "local"
	case p.Sim != nil:
		return "sim"
	}
	return ""
}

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
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot change; create a new cluster"
type SimCluster struct {
	// network is the ID of a simulated network to use. It is borrowed, and never deleted.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Network string `json:"network,omitempty"`
}

// SimMachine holds the settings of a simulated machine.
type SimMachine struct {
	// instanceType is any text. A change replaces the machines, as on a real cloud.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	InstanceType string `json:"instanceType,omitempty"`
}
