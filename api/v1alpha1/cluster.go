package v1alpha1

import (
	"net"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Cluster is a Kubernetes cluster: its cloud resources, its control plane and its worker pools.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=slipway
// +kubebuilder:printcolumn:name="Provider",type=string,JSONPath=".status.ledger.provider"
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=".status.version"
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Machines",type=integer,JSONPath=".status.machines"
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=".status.readyMachines"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=".status.controlPlaneEndpoint.host",priority=1
// +kubebuilder:printcolumn:name="Waiting",type=string,JSONPath=".status.waiting.message",priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?$')",message="metadata.name must be at most 40 lower-case letters, digits and dashes"
// +kubebuilder:validation:XValidation:rule="!has(self.spec.version) || has(oldSelf.spec.version) && self.spec.version == oldSelf.spec.version || !has(oldSelf.status) || !has(oldSelf.status.version) || !self.spec.version.matches('^v1([.][0-9]+){2}$') || int(self.spec.version.split('.')[1]) * 1000 + int(self.spec.version.split('.')[2]) >= int(oldSelf.status.version.split('.')[1]) * 1000 + int(oldSelf.status.version.split('.')[2])",message="Kubernetes cannot be downgraded; keep the running version or choose a newer one",fieldPath=".spec.version"
// +kubebuilder:validation:XValidation:rule="!has(self.spec.version) || has(oldSelf.spec.version) && self.spec.version == oldSelf.spec.version || !has(oldSelf.status) || !has(oldSelf.status.version) || !self.spec.version.matches('^v1([.][0-9]+){2}$') || int(self.spec.version.split('.')[1]) <= int(oldSelf.status.version.split('.')[1]) + 1",message="an upgrade cannot skip a minor version; go to the one after the running version first",fieldPath=".spec.version"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.status) || !has(oldSelf.status.protection) || !has(oldSelf.status.protection.pools) || !has(oldSelf.spec.workers) || oldSelf.spec.workers.all(was, !(was.name in oldSelf.status.protection.pools) || has(self.spec.workers) && self.spec.workers.exists(w, w.name == was.name && (!has(w.replicas) || w.replicas > 0 || has(was.replicas) && was.replicas == 0)))",message="a pool that is protected cannot be removed or emptied; keep it, or first run slipway unprotect cluster NAME --pool POOL",fieldPath=".spec.workers"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.status) || !has(oldSelf.status.ledger) || !has(oldSelf.status.ledger.adoption) || !has(self.spec.provider) || !(has(self.spec.provider.aws) && has(self.spec.provider.aws.loadBalancer.allowedCIDRs) || has(self.spec.provider.openstack) && (has(self.spec.provider.openstack.bastion) || has(self.spec.provider.openstack.endpoint.allowedCIDRs)))",message="Slipway leaves the rules of an adopted cluster's balancer and groups as they are; remove allowedCIDRs or the bastion, and change them in the cloud",fieldPath=".spec.provider"
// +kubebuilder:validation:XValidation:rule="has(self.spec.provider) || !has(oldSelf.status) || !has(oldSelf.status.ledger) || !has(oldSelf.status.ledger.provider)",message="cannot be removed; to leave it to a template, first apply the cluster with both, and then without this field",fieldPath=".spec.provider"
// +kubebuilder:validation:XValidation:rule="!has(self.spec.ttl) || !has(self.status) || !has(self.status.protection) || !(has(self.status.protection.cluster) && self.status.protection.cluster || has(self.status.protection.pools) && size(self.status.protection.pools) > 0)",message="a cluster cannot both be protected and delete itself; remove its ttl, or its protection",fieldPath=".spec.ttl"
type Cluster struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is the cluster that is wanted.
	Spec ClusterSpec `json:"spec"`

	// status is what was last seen of it.
	// +optional
	// +kubebuilder:default={}
	Status ClusterStatus `json:"status,omitzero"`
}

// ClusterSpec is the cluster that is wanted.
// +kubebuilder:validation:XValidation:rule="!has(self.workers) || !has(self.version) || !self.version.matches('^v1([.][0-9]+){2}$') || self.workers.all(w, !has(w.version) || !w.version.matches('^v1([.][0-9]+){2}$') || (int(self.version.split('.')[1]) - int(w.version.split('.')[1])) in [0, 1, 2, 3])",message="a pool's version may not be newer than the cluster's, nor more than three minor versions older",fieldPath=".workers"
// +kubebuilder:validation:XValidation:rule="!has(self.provider) || !has(self.provider.eks) || !has(self.controlPlane)",message="EKS runs the control plane; remove this field",fieldPath=".controlPlane"
// +kubebuilder:validation:XValidation:rule="has(self.version) || has(self.template)",reason=FieldValueRequired,message="or name a template",fieldPath=".version"
// +kubebuilder:validation:XValidation:rule="has(self.provider) || has(self.template)",reason=FieldValueRequired,message="or name a template",fieldPath=".provider"
// +kubebuilder:validation:XValidation:rule="!has(self.provider) || !has(self.provider.eks) || !has(self.security) && !has(self.rotation)",message="EKS has the keys and runs the control plane; remove security and rotation, and see the settings under provider.eks"
// +kubebuilder:validation:XValidation:rule="has(self.security) && has(self.security.encryptSecrets) && self.security.encryptSecrets || !has(oldSelf.security) || !has(oldSelf.security.encryptSecrets) || !oldSelf.security.encryptSecrets",message="cannot be turned off; keep it, or create a new cluster",fieldPath=".security.encryptSecrets"
// +kubebuilder:validation:XValidation:rule="has(self.template) || !has(oldSelf.template) || !has(oldSelf.workers) || oldSelf.workers.all(was, has(self.workers) && self.workers.exists(w, w.name == was.name))",message="a cluster cannot lose its template and a pool at once; to keep what the template gave, start from the cluster as get -o yaml shows it",fieldPath=".workers"
type ClusterSpec struct {
	// template names a ClusterTemplate of the same namespace. The controllers fill in from it what is not stated here.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",message="must be the name of a ClusterTemplate"
	Template string `json:"template,omitempty"`

	// version is the Kubernetes release. A change upgrades the control plane, then the pools. It is needed unless a template gives it.
	// +optional
	Version Version `json:"version,omitempty"`

	// provider chooses where the cluster runs. It is needed unless a template gives it.
	// +optional
	Provider ClusterProvider `json:"provider,omitzero"`

	// clusterNetwork holds the address ranges inside the cluster.
	// +optional
	// +kubebuilder:default={pods: {cidrBlocks: {"10.244.0.0/16"}}, services: {cidrBlocks: {"10.96.0.0/12"}}, serviceDomain: "cluster.local", cni: "default"}
	ClusterNetwork ClusterNetwork `json:"clusterNetwork,omitzero"`

	// controlPlane sets up the ControlPlane, which has the cluster's name. If
	// it is left out, that object starts with one machine and is yours to edit.
	// +optional
	ControlPlane *ControlPlaneSettings `json:"controlPlane,omitempty"`

	// workers lists the worker pools. Each becomes a MachineDeployment named CLUSTER-POOL.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	Workers []WorkerPool `json:"workers,omitempty"`

	// backup saves the cluster to a store, on a schedule and before each upgrade and rotation.
	// +optional
	Backup *Backup `json:"backup,omitempty"`

	// security has the safe settings that kubeadm leaves off.
	// +optional
	Security Security `json:"security,omitzero"`

	// rotation replaces the cluster's keys.
	// +optional
	Rotation Rotation `json:"rotation,omitzero"`

	// paused stops all work on the cluster and its machines, deletes included.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// ttl deletes the cluster this long after the field is first set, such as 4h.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,7}s)?$') && self.matches('[1-9]')",message="must be whole hours, minutes and seconds, such as 4h, 90m or 168h"
	TTL *metav1.Duration `json:"ttl,omitempty"`
}

// ClusterNetwork holds the address ranges inside a cluster.
// +kubebuilder:validation:XValidation:rule="self.pods == oldSelf.pods && self.services == oldSelf.services && self.serviceDomain == oldSelf.serviceDomain && self.cni == oldSelf.cni && (has(self.kubeProxy) ? self.kubeProxy : 'iptables') == (has(oldSelf.kubeProxy) ? oldSelf.kubeProxy : 'iptables')",message="cannot change; create a new cluster"
// +kubebuilder:validation:XValidation:rule="has(self.networkPolicy) && self.networkPolicy || !has(oldSelf.networkPolicy) || !oldSelf.networkPolicy",message="cannot be turned off; to let traffic through, delete the NetworkPolicies",fieldPath=".networkPolicy"
// +kubebuilder:validation:XValidation:rule="self.pods.cidrBlocks.all(p, self.services.cidrBlocks.all(s, !isCIDR(p) || !isCIDR(s) || !(cidr(p).containsCIDR(s) || cidr(s).containsCIDR(p))))",message="the pods' range overlaps the Services', which is 10.96.0.0/12 unless you set it; choose ranges that are apart",fieldPath=".pods.cidrBlocks"
type ClusterNetwork struct {
	// pods is the range that pods get their addresses from.
	// +optional
	// +kubebuilder:default={cidrBlocks: {"10.244.0.0/16"}}
	// +kubebuilder:validation:XValidation:rule="self.cidrBlocks.all(c, !isCIDR(c) || (cidr(c).prefixLength() >= 8 && cidr(c).prefixLength() <= 20))",message="must be from a /8 to a /20, so that each node gets a part",fieldPath=".cidrBlocks"
	Pods NetworkRanges `json:"pods,omitzero"`

	// services is the range that Services get their addresses from.
	// +optional
	// +kubebuilder:default={cidrBlocks: {"10.96.0.0/12"}}
	// +kubebuilder:validation:XValidation:rule="self.cidrBlocks.all(c, !isCIDR(c) || (cidr(c).prefixLength() >= 12 && cidr(c).prefixLength() <= 28))",message="must be from a /12 to a /28",fieldPath=".cidrBlocks"
	Services NetworkRanges `json:"services,omitzero"`

	// serviceDomain is the DNS suffix of Services.
	// +optional
	// +kubebuilder:default="cluster.local"
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')",message="must be a DNS name, such as cluster.local"
	ServiceDomain string `json:"serviceDomain,omitempty"`

	// cni is "default" for the provider's pod network, or "none" to bring your own.
	// +optional
	// +kubebuilder:default="default"
	// +kubebuilder:validation:Enum=default;none
	CNI string `json:"cni,omitempty"`

	// kubeProxy is kube-proxy's mode, which is iptables by default, or "none" for a pod network that does its work.
	// +optional
	// +kubebuilder:validation:Enum=iptables;nftables;ipvs;none
	// +kubebuilder:validation:MaxLength=8
	KubeProxy string `json:"kubeProxy,omitempty"`

	// networkPolicy has NetworkPolicies enforced, which the default pod networks do not do. It can be turned on later.
	// +optional
	NetworkPolicy bool `json:"networkPolicy,omitempty"`
}

// NoKubeProxy is the value of ClusterNetwork.KubeProxy that installs none.
const NoKubeProxy = "none"

// NoCNI is the value of ClusterNetwork.CNI that installs no pod network.
const NoCNI = "none"

// NetworkRanges is a list of address ranges.
type NetworkRanges struct {
	// cidrBlocks has one IPv4 range.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1
	// +kubebuilder:validation:items:MaxLength=43
	// +kubebuilder:validation:items:XValidation:rule="isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()",message="must be an IPv4 range with no host bits set, such as 10.244.0.0/16"
	CIDRBlocks []string `json:"cidrBlocks"`
}

// WorkerPool is a group of like worker machines.
// +kubebuilder:validation:XValidation:rule="!has(self.replicas) || !has(self.autoscaling)",message="the autoscaler owns the size of a pool with autoscaling; remove one of the two",fieldPath=".replicas"
type WorkerPool struct {
	// name tells the cluster's pools apart.
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",message="must be lower-case letters, digits and dashes"
	Name string `json:"name"`

	// replicas is the number of machines. If it is left out, the pool starts
	// with one, and whoever scales its MachineDeployment owns the number.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	Replicas *int32 `json:"replicas,omitempty"`

	// autoscaling leaves the number of machines to the cluster autoscaler, in place of replicas.
	// +optional
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`

	// version holds the pool at a release. By default it follows the control plane.
	// +optional
	Version Version `json:"version,omitempty"`

	// strategy limits how many machines a rollout adds and takes away at once.
	// +optional
	// +kubebuilder:default={maxSurge: 1, maxUnavailable: 0}
	Strategy RollingUpdate `json:"strategy,omitzero"`

	PoolPolicy      `json:",inline"`
	MachineSettings `json:",inline"`
}

// ClusterStatus is what was last seen of a cluster.
type ClusterStatus struct {
	Progress `json:",inline"`

	// phase is Provisioning, Ready, Updating, Degraded, Paused or Deleting. It is HeldElsewhere once another plane has taken the cluster over.
	// +optional
	Phase string `json:"phase,omitempty"`

	// version is the oldest release that a control-plane machine runs.
	// +optional
	Version Version `json:"version,omitempty"`

	// initialized is true once the control plane has run. Slipway then never starts an empty one.
	// +optional
	Initialized bool `json:"initialized,omitempty"`

	// controlPlaneEndpoint is where the cluster's API answers.
	// +optional
	ControlPlaneEndpoint APIEndpoint `json:"controlPlaneEndpoint,omitzero"`

	// failureDomains are the zones that machines are spread over.
	// +optional
	// +listType=atomic
	FailureDomains []string `json:"failureDomains,omitempty"`

	// cloudName is what the cluster's own controllers call it, and mark their cloud resources with.
	// +optional
	CloudName string `json:"cloudName,omitempty"`

	// addons identifies the pod network and cloud drivers that were last installed.
	// +optional
	Addons string `json:"addons,omitempty"`

	// selectedAddons are the ConfigMaps and Secrets that select the cluster, and what became of each.
	// +optional
	// +listType=map
	// +listMapKey=name
	SelectedAddons []AddonStatus `json:"selectedAddons,omitempty"`

	// machines counts the cluster's machines.
	// +optional
	Machines int32 `json:"machines"`

	// readyMachines counts those that are ready.
	// +optional
	ReadyMachines int32 `json:"readyMachines"`

	// abandonedMachines has the IDs of the latest machines whose resources the user left behind. They are not adopted again.
	// +optional
	// +listType=atomic
	AbandonedMachines []string `json:"abandonedMachines,omitempty"`

	// protection is set by slipway protect, and only read by the controllers.
	// +optional
	Protection Protection `json:"protection,omitzero"`

	// lifetime is the clock of spec.ttl.
	// +optional
	Lifetime *Lifetime `json:"lifetime,omitempty"`

	// backup is what its store had after the last good snapshot.
	// +optional
	Backup BackupStatus `json:"backup,omitzero"`

	// keys says how far a change of its keys has come, and when they end.
	// +optional
	Keys KeysStatus `json:"keys,omitzero"`

	// ledger records the cluster's own cloud resources. Each Machine has another.
	// +optional
	Ledger Ledger `json:"ledger,omitzero"`
}

// APIEndpoint is the address of a Kubernetes API.
type APIEndpoint struct {
	// host is a DNS name or an IP address.
	Host string `json:"host"`
	// port is a TCP port.
	Port int32 `json:"port"`
}

// String returns host:port.
func (e APIEndpoint) String() string { return net.JoinHostPort(e.Host, strconv.Itoa(int(e.Port))) }

// GetProgress implements Object.
func (c *Cluster) GetProgress() *Progress { return &c.Status.Progress }

// GetLedger returns the record of the cluster's own resources.
func (c *Cluster) GetLedger() *Ledger { return &c.Status.Ledger }

// PoolName returns the name of the MachineDeployment of one of the cluster's pools.
func (c *Cluster) PoolName(pool string) string { return c.Name + "-" + pool }

// Initialized reports whether the control plane has ever run. The annotation
// survives a backup that drops the status, and does not count for a copy.
func (c *Cluster) Initialized() bool {
	id := c.Status.Ledger.Owner
	return c.Status.Initialized || id != "" && c.Annotations[InitializedAnnotation] == id
}

// ClusterList is a list of Clusters.
// +kubebuilder:object:root=true
type ClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Cluster `json:"items"`
}
