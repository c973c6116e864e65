package v1alpha1

import "cmp"

// AdoptionAnnotation repeats the adoption of an object's ledger as JSON, for a backup that drops the status.
const AdoptionAnnotation = "slipway.dev/adoption"

// AdoptionHolder holds a cluster until slipway adopt is through.
const AdoptionHolder = "adoption"

// Adoption is what has to be known of a cluster or a machine that another tool made.
type Adoption struct {
	// name is what a cluster's own controllers call it, or the name of a machine's Node.
	Name string `json:"name"`
	// from says where a cluster came from.
	// +optional
	From string `json:"from,omitempty"`
	// endpoint is where a cluster's API answers.
	// +optional
	Endpoint APIEndpoint `json:"endpoint,omitzero"`
	// machines is how many a cluster came with.
	// +optional
	Machines int32 `json:"machines,omitempty"`
	// deleteOnly is true for a cluster that was adopted only to be deleted. Its own ledger has its hosts.
	// +optional
	DeleteOnly bool `json:"deleteOnly,omitempty"`
	// borrowed are the user's resources that a cluster relies on.
	// +optional
	// +listType=atomic
	Borrowed []BorrowedResource `json:"borrowed,omitempty"`
}

// BorrowedResource is a resource of the user's own.
type BorrowedResource struct {
	// key is that of its ledger entry.
	Key string `json:"key"`
	// type is the provider's name for this kind of resource.
	Type string `json:"type"`
	// id is the cloud's ID for it.
	ID string `json:"id"`
}

// DeleteOnly reports whether the ledger is that of a cluster which was adopted only to be deleted.
func (l *Ledger) DeleteOnly() bool { return l.Adoption != nil && l.Adoption.DeleteOnly }

// AdoptedName returns the name that the ledger's owner came with, or "" if Slipway made it.
func (l *Ledger) AdoptedName() string {
	if l.Adoption == nil {
		return ""
	}
	return l.Adoption.Name
}

// NodeName returns the name of the machine's Node and etcd member.
func (m *Machine) NodeName() string { return cmp.Or(m.Status.Ledger.AdoptedName(), m.Name) }

// UseSecret has the chosen provider take its credentials from a Secret. It does nothing to one that takes none.
func (p ClusterProvider) UseSecret(name string) {
	switch {
	case p.AWS != nil:
		p.AWS.Credentials.SecretName, p.AWS.Credentials.Profile = name, ""
	case p.EKS != nil:
		p.EKS.Credentials.SecretName, p.EKS.Credentials.Profile = name, ""
	case p.OpenStack != nil:
		p.OpenStack.Credentials.SecretName = name
	case p.SSH != nil:
		p.SSH.SecretName = name
	case p.Sim != nil:
		p.Sim.Credentials.SecretName = name
	}
}

// Bare returns the settings that say where the cluster's resources are and as whom they are reached, and no others.
func (p ClusterProvider) Bare() ClusterProvider {
	switch {
	case p.AWS != nil:
		return ClusterProvider{AWS: &AWSCluster{AWSSite: AWSSite{AWSAccount: p.AWS.AWSAccount}}}
	case p.EKS != nil:
		return ClusterProvider{EKS: &EKSCluster{AWSSite: AWSSite{AWSAccount: p.EKS.AWSAccount}}}
	case p.OpenStack != nil:
		return ClusterProvider{OpenStack: &OpenStackCluster{OpenStackProject: p.OpenStack.OpenStackProject}}
	}
	return p
}
