package bootstrap

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/versions"
)

// These types are the parts of kubeadm's v1beta4 configuration that Slipway
// sets. The originals are in k8s.io/kubernetes, which is not meant to be imported.

type clusterConfiguration struct {
	metav1.TypeMeta
	ClusterName          string             `json:"clusterName"`
	KubernetesVersion    v1alpha1.Version   `json:"kubernetesVersion"`
	ControlPlaneEndpoint string             `json:"controlPlaneEndpoint"`
	ImageRepository      string             `json:"imageRepository,omitempty"`
	EncryptionAlgorithm  string             `json:"encryptionAlgorithm"`
	Networking           networking         `json:"networking"`
	APIServer            v1alpha1.APIServer `json:"apiServer"`
	ControllerManager    v1alpha1.Component `json:"controllerManager"`
	Scheduler            v1alpha1.Component `json:"scheduler"`
	Etcd                 struct {
		Local v1alpha1.Etcd `json:"local"`
	} `json:"etcd"`
	Proxy struct {
		Disabled bool `json:"disabled"`
	} `json:"proxy,omitzero"`
}

type networking struct {
	PodSubnet     string `json:"podSubnet"`
	ServiceSubnet string `json:"serviceSubnet"`
	DNSDomain     string `json:"dnsDomain"`
}

// nodeConfiguration is an InitConfiguration or a JoinConfiguration.
type nodeConfiguration struct {
	metav1.TypeMeta
	NodeRegistration nodeRegistration `json:"nodeRegistration"`
	Patches          struct {
		Directory string `json:"directory"`
	} `json:"patches"`
	Timeouts struct {
		KubernetesAPICall string `json:"kubernetesAPICall"`
	} `json:"timeouts,omitzero"`
	BootstrapTokens []bootstrapToken `json:"bootstrapTokens,omitempty"`
	Discovery       discovery        `json:"discovery,omitzero"`
	ControlPlane    *apiServer       `json:"controlPlane,omitempty"`
	apiServer
}

// apiServer is a part of an InitConfiguration, and the controlPlane of a JoinConfiguration.
type apiServer struct {
	Endpoint struct {
		AdvertiseAddress string `json:"advertiseAddress"`
	} `json:"localAPIEndpoint,omitzero"`
}

type nodeRegistration struct {
	Name                  string           `json:"name"`
	Taints                []v1alpha1.Taint `json:"taints"`
	KubeletExtraArgs      []v1alpha1.Arg   `json:"kubeletExtraArgs,omitempty"`
	IgnorePreflightErrors []string         `json:"ignorePreflightErrors,omitempty"`
}

type bootstrapToken struct {
	Token string `json:"token"`
	TTL   string `json:"ttl"`
}

type discovery struct {
	File struct {
		KubeConfigPath string `json:"kubeConfigPath"`
	} `json:"file"`
}

const (
	kubeadmAPI    = "kubeadm.k8s.io/v1beta4"
	configPath    = "/var/lib/slipway/kubeadm.yaml"
	discoveryPath = "/var/lib/slipway/discovery.conf"
	patchesDir    = "/var/lib/slipway/patches"
)

// balancerPatience is how long the first machine waits to reach its own API through the cluster's
// endpoint. kubeadm's own minute is less than a cloud's balancer takes to serve a new member.
const balancerPatience = 5 * time.Minute

// sharedKernelKubelet keeps the kubelet from acting on what a host shares with others.
const sharedKernelKubelet = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
failSwapOn: false
failCgroupV1: false
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: "0%", nodefs.inodesFree: "0%", imagefs.available: "0%"}`

// kubeProxyConfiguration leaves the size of a shared kernel's connection table alone.
func (c Cluster) kubeProxyConfiguration() []byte {
	config := []byte("apiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\n")
	if mode := c.Network.KubeProxy; mode != "" && mode != v1alpha1.NoKubeProxy {
		config = fmt.Appendf(config, "mode: %q\n", mode)
	}
	if c.Platform.SharedKernel {
		config = append(config, "conntrack: {maxPerCore: 0}\n"...)
	}
	return config
}

// KubeadmConfiguration returns the cluster's kubeadm ClusterConfiguration. A
// joining control-plane machine reads it from the kubeadm-config ConfigMap.
func (c Cluster) KubeadmConfiguration() ([]byte, error) {
	config := clusterConfiguration{
		TypeMeta:    metav1.TypeMeta{APIVersion: kubeadmAPI, Kind: "ClusterConfiguration"},
		ClusterName: c.Name, KubernetesVersion: c.Version, ControlPlaneEndpoint: c.Endpoint.String(),
		EncryptionAlgorithm: "ECDSA-P256",
		Networking:          networking{c.Network.Pods.CIDRBlocks[0], c.Network.Services.CIDRBlocks[0], c.Network.ServiceDomain},
		APIServer:           c.Configuration.APIServer,
		ControllerManager:   c.Configuration.ControllerManager,
		Scheduler:           c.Configuration.Scheduler,
	}
	config.ImageRepository, config.Proxy.Disabled = c.Configuration.ImageRepository, c.Network.KubeProxy == v1alpha1.NoKubeProxy
	config.Etcd.Local = c.Configuration.Etcd
	config.Etcd.Local.ImageTag = c.etcdTag()
	if c.Platform.OwnPodRanges {
		config.ControllerManager.ExtraArgs = slices.Concat(
			[]v1alpha1.Arg{{Name: "allocate-node-cidrs", Value: "false"}}, config.ControllerManager.ExtraArgs)
	}
	if c.Platform.ExternalCloud {
		config.ControllerManager.ExtraArgs = slices.Concat(
			[]v1alpha1.Arg{{Name: "cloud-provider", Value: "external"}}, config.ControllerManager.ExtraArgs)
	}
	c.secure(&config)
	return json.Marshal(config)
}

func (c Cluster) etcdTag() string { return versions.EtcdTag(c.Version, c.Configuration.Etcd.ImageTag) }

// kubeadmFiles returns kubeadm's configuration for the node, and what it refers to.
func (n Node) kubeadmFiles() ([]File, error) {
	config := nodeConfiguration{NodeRegistration: n.registration()}
	config.APIVersion, config.Patches.Directory = kubeadmAPI, patchesDir
	var own apiServer
	if n.Platform.NamedAddress {
		own.Endpoint.AdvertiseAddress = "@node_ip@"
	}
	var files []File
	if patch := n.Settings.Bootstrap.KubeletConfiguration; patch != nil {
		// Patches go by name, and the script's own has the suffix 0.
		files = append(files, File{Path: patchesDir + "/kubeletconfiguration1+merge.json", Mode: 0o600, Content: patch.Raw})
	}

	if n.Role.Joins() {
		config.Kind, config.Discovery.File.KubeConfigPath = "JoinConfiguration", discoveryPath
		if n.Role == JoinControlPlane {
			config.ControlPlane = &own
		}
		// Discovery by file trusts the CA outright, and need not wait for the cluster to sign anything.
		kubeconfig, kubeconfigErr := Kubeconfig(n.Name, "https://"+n.Endpoint.String(), n.CACert, clientcmdv1.AuthInfo{Token: n.Token})
		join, err := json.Marshal(config)
		return append(files, File{discoveryPath, 0o600, kubeconfig}, File{configPath, 0o600, join}), errors.Join(kubeconfigErr, err)
	}

	// Left to itself, kubeadm would make a token that lasts a day.
	config.Kind, config.BootstrapTokens = "InitConfiguration", []bootstrapToken{{n.Token, TokenLifetime.String()}}
	config.apiServer, config.Timeouts.KubernetesAPICall = own, balancerPatience.String()
	init, initErr := json.Marshal(config)
	cluster, err := n.KubeadmConfiguration()
	documents := [][]byte{init, cluster}
	if n.Platform.SharedKernel || n.Network.KubeProxy != "" {
		documents = append(documents, n.kubeProxyConfiguration())
	}
	if n.Platform.SharedKernel {
		documents = append(documents, []byte(sharedKernelKubelet))
	}
	return append(files, File{configPath, 0o600, bytes.Join(documents, []byte("\n---\n"))}), errors.Join(initErr, err)
}

func (n Node) registration() nodeRegistration {
	registration := nodeRegistration{Name: n.NodeName, Taints: RegistrationTaints(n.Settings, n.Role != JoinWorker)}
	identity := []v1alpha1.Arg{{Name: "provider-id", Value: n.Platform.ProviderID}}
	if n.Platform.ExternalCloud {
		// With its address given, a node can run the cloud controller that would otherwise have to find it.
		identity = []v1alpha1.Arg{{Name: "provider-id", Value: "@provider_id@"}, {Name: "node-ip", Value: "@node_ip@"}, {Name: "cloud-provider", Value: "external"}}
	}
	if n.Platform.NamedAddress {
		identity = append(identity, v1alpha1.Arg{Name: "node-ip", Value: "@node_ip@"})
	}
	registration.KubeletExtraArgs = slices.Concat(identity, n.Platform.CredentialProvider.kubeletArgs(), n.Settings.Bootstrap.KubeletExtraArgs)
	if n.Platform.SharedKernel {
		registration.IgnorePreflightErrors = []string{"SystemVerification", "Swap", "NumCPU"}
	}
	if n.Platform.ImageArchives != "" && n.Version.Minor() < 32 {
		// Such a host installs no packages, and only kube-proxy's image needs these.
		registration.IgnorePreflightErrors = append(registration.IgnorePreflightErrors, "FileExisting-conntrack", "FileExisting-iptables", "FileExisting-crictl")
	}
	if n.Role == Restore {
		registration.IgnorePreflightErrors = append(registration.IgnorePreflightErrors, "DirAvailable--var-lib-etcd")
	}
	return registration
}

// RegistrationTaints returns those that a node registers with, so that no pod lands on it before they are set.
// The API refuses a Node that has a key and an effect twice, so the first counts.
func RegistrationTaints(settings v1alpha1.MachineSettings, controlPlane bool) []v1alpha1.Taint {
	wanted := slices.Concat(settings.Taints, settings.Bootstrap.StartupTaints)
	if controlPlane {
		wanted = append(wanted, v1alpha1.Taint{Key: ControlPlaneRole, Effect: corev1.TaintEffectNoSchedule})
	}
	taints := []v1alpha1.Taint{}
	for _, taint := range wanted {
		if !slices.ContainsFunc(taints, func(other v1alpha1.Taint) bool { return other.Key == taint.Key && other.Effect == taint.Effect }) {
			taints = append(taints, taint)
		}
	}
	return taints
}

// ControlPlaneRole is the label and the taint of a control-plane node.
const ControlPlaneRole = "node-role.kubernetes.io/control-plane"
