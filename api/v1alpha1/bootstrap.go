package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

// Bootstrap says how a machine is set up at its first boot.
type Bootstrap struct {
	// dataSecretName names a Secret of yours whose key "value" is run in place
	// of Slipway's kubeadm script. A machine with no cluster needs one.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	DataSecretName string `json:"dataSecretName,omitempty"`

	// kubeletExtraArgs are added to the kubelet's command line.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	KubeletExtraArgs []Arg `json:"kubeletExtraArgs,omitempty"`

	// kubeletConfiguration is merged into the kubelet's configuration file.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	KubeletConfiguration *runtime.RawExtension `json:"kubeletConfiguration,omitempty"`

	// proxy is used to download Kubernetes and to pull images.
	// +optional
	Proxy Proxy `json:"proxy,omitzero"`

	// registryMirrors are tried before the registries that they stand for.
	// +optional
	// +listType=map
	// +listMapKey=registry
	// +kubebuilder:validation:MaxItems=32
	RegistryMirrors []RegistryMirror `json:"registryMirrors,omitempty"`

	// downloadMirror is where a cloud's machine gets Kubernetes and the container runtime.
	// What is published at https://HOST/PATH is asked for at MIRROR/HOST/PATH.
	// +optional
	// +kubebuilder:validation:Pattern=`^https?://[!-~]+$`
	DownloadMirror string `json:"downloadMirror,omitempty"`

	// startupTaints are on the Node when it registers. Unlike taints, they are not put back once something removes them.
	// +optional
	// +listType=map
	// +listMapKey=key
	// +listMapKey=effect
	// +kubebuilder:validation:MaxItems=64
	StartupTaints []Taint `json:"startupTaints,omitempty"`

	// files are written before any command runs.
	// +optional
	// +listType=map
	// +listMapKey=path
	// +kubebuilder:validation:MaxItems=100
	Files []File `json:"files,omitempty"`

	// preKubeadmCommands are run by bash, as root, before kubeadm.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	PreKubeadmCommands []string `json:"preKubeadmCommands,omitempty"`

	// postKubeadmCommands are run by bash, as root, after kubeadm.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	PostKubeadmCommands []string `json:"postKubeadmCommands,omitempty"`
}

// Arg is a command-line flag.
type Arg struct {
	// name has no leading dashes.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][-a-zA-Z0-9_.]*$`
	Name string `json:"name"`
	// value is the flag's value.
	Value string `json:"value"`
}

// Proxy holds the usual proxy variables.
type Proxy struct {
	// httpProxy is a URL.
	// +optional
	// +kubebuilder:validation:Pattern=`^(https?|socks5)://[!-~]+$`
	HTTPProxy string `json:"httpProxy,omitempty"`

	// httpsProxy is a URL.
	// +optional
	// +kubebuilder:validation:Pattern=`^(https?|socks5)://[!-~]+$`
	HTTPSProxy string `json:"httpsProxy,omitempty"`

	// noProxy lists hosts, domains and ranges to reach directly. The cluster's own are added.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:items:Pattern=`^[-a-zA-Z0-9.:/*_]+$`
	NoProxy []string `json:"noProxy,omitempty"`
}

// RegistryMirror names the mirrors of one image registry.
type RegistryMirror struct {
	// registry is a host name, with a port if it has one.
	// +kubebuilder:validation:Pattern=`^[a-z0-9][-a-z0-9.]*(:[0-9]+)?$`
	Registry string `json:"registry"`

	// endpoints are URLs, tried in order.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:Pattern=`^https?://[!-~]+$`
	Endpoints []string `json:"endpoints"`
}

// File is a file to write on a machine.
// +kubebuilder:validation:XValidation:rule="has(self.contentFrom) ? !has(self.content) || size(self.content) == 0 : has(self.content)",message="set either content or contentFrom",fieldPath=".content"
type File struct {
	// path is absolute.
	// +kubebuilder:validation:Pattern=`^/[^\x00]*[^/\x00]$`
	Path string `json:"path"`

	// content is the file's text. It travels in user data, so it should hold no secret.
	// +optional
	Content string `json:"content"`

	// contentFrom is read when a machine is made, and reaches it as the cluster's keys do, where no pod can read it.
	// +optional
	ContentFrom *FileSource `json:"contentFrom,omitempty"`

	// permissions are in octal. They are "0644" by default, and "0600" with contentFrom.
	// +optional
	// +kubebuilder:validation:Pattern=`^0?[0-7]{3}$`
	Permissions string `json:"permissions,omitempty"`
}

// FileSource says where a file's content is kept.
type FileSource struct {
	// secret is in the machine's namespace.
	Secret SecretKey `json:"secret"`
}

// SecretKey names one value of a Secret.
type SecretKey struct {
	// name is the Secret's.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// key is the value's.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Key string `json:"key"`
}

// ClusterConfiguration holds the settings of kubeadm's kind of that name that a user may set.
type ClusterConfiguration struct {
	// imageRepository has the images of the control plane, etcd, kube-proxy, CoreDNS and pause, in place of registry.k8s.io.
	// kube-proxy and CoreDNS keep the one that the cluster was created with.
	// +optional
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:Pattern=`^[a-z0-9][-a-z0-9.]*(:[0-9]+)?(/[a-z0-9][-a-z0-9._]*)*$`
	ImageRepository string `json:"imageRepository,omitempty"`

	// apiServer sets up kube-apiserver.
	// +optional
	APIServer APIServer `json:"apiServer,omitzero"`

	// controllerManager sets up kube-controller-manager.
	// +optional
	ControllerManager Component `json:"controllerManager,omitzero"`

	// scheduler sets up kube-scheduler.
	// +optional
	Scheduler Component `json:"scheduler,omitzero"`

	// etcd sets up the stacked etcd members.
	// +optional
	Etcd Etcd `json:"etcd,omitzero"`
}

// Component sets up one static pod of the control plane.
type Component struct {
	// extraArgs are added to its command line.
	// +optional
	// +listType=atomic
	ExtraArgs []Arg `json:"extraArgs,omitempty"`

	// extraVolumes mounts paths of the machine in it.
	// +optional
	// +listType=atomic
	ExtraVolumes []HostPathMount `json:"extraVolumes,omitempty"`
}

// HostPathMount mounts a path of the machine in a static pod.
type HostPathMount struct {
	// name is the volume's name.
	Name string `json:"name"`
	// hostPath is the path on the machine.
	HostPath string `json:"hostPath"`
	// mountPath is the path in the pod.
	MountPath string `json:"mountPath"`
	// readOnly forbids writes.
	// +optional
	ReadOnly bool `json:"readOnly,omitempty"`
}

// APIServer sets up kube-apiserver.
type APIServer struct {
	Component `json:",inline"`

	// certSANs are more names and addresses for its serving certificate.
	// +optional
	// +listType=atomic
	CertSANs []string `json:"certSANs,omitempty"`
}

// Etcd sets up the stacked etcd members.
type Etcd struct {
	// imageTag is such as 3.6.5-0. By default it goes with the Kubernetes release.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^v?[0-9]+[.][0-9]+[.][0-9]+([-_][-a-zA-Z0-9._]+)?$`
	ImageTag string `json:"imageTag,omitempty"`

	// extraArgs are added to etcd's command line.
	// +optional
	// +listType=atomic
	ExtraArgs []Arg `json:"extraArgs,omitempty"`
}
