// Package addons writes the manifests that a cluster on a cloud needs to come
// up: a pod network, the cloud's controller manager, and its volume driver.
package addons

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"text/template"

	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/versions"
)

// Cloud describes a cloud's own programs.
type Cloud struct {
	ControllerImage string
	ControllerArgs  []string

	// NoVolumes leaves the volume driver out.
	NoVolumes bool
	// Driver is the CSI driver's name, and StorageClass that of its default class.
	Driver, StorageClass string
	Parameters           map[string]string
	DriverImage          string
	// ProvisionerArgs run the driver's one controller, and NodeArgs its part on each node.
	ProvisionerArgs, NodeArgs []string
	// ProvisionerEnv and NodeEnv are their variables. A value may have $(CSI_NODE_NAME).
	ProvisionerEnv, NodeEnv map[string]string
	// ProvisionerImage is for a driver that does not work with the usual one.
	ProvisionerImage string
	// NoClaimNames is for a driver that refuses to be told the names of a volume's claim.
	NoClaimNames bool
	// NodesOnHostNetwork is for a driver that has to reach the metadata service from each node.
	NodesOnHostNetwork bool

	// Config is put in ConfigDir for the controllers, and NodeConfig for the nodes, by file name.
	Config, NodeConfig map[string][]byte
	// ConfigRevision restarts the controllers when it changes, since they read their Config only once.
	ConfigRevision string
}

// Revision makes a ConfigRevision. That is in the pods' specs, where a plain hash would let readers guess at
// the password, so it is keyed by the UID of the credentials' Secret, which no cluster knows.
func Revision(secret types.UID, files ...[]byte) string {
	hash := hmac.New(sha256.New, []byte(secret))
	hash.Write(slices.Concat(files...))
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// Paths inside the containers.
const (
	ConfigDir = "/etc/cloud"
	Endpoint  = "unix:///csi/csi.sock"
)

//go:embed *.yaml
var files embed.FS

// Every value goes in as JSON, so none can end its field.
var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"json": func(value any) (string, error) {
		text, err := json.Marshal(value)
		return string(text), err
	},
}).ParseFS(files, "*.yaml"))

// Manifests returns a cluster's add-ons.
func Manifests(cluster *v1alpha1.Cluster, cloud Cloud) []byte {
	if cluster.Status.Ledger.Adoption != nil { // It has its own.
		return NetworkPolicy(cluster)
	}
	values := struct {
		Cloud
		Provisioner, Pods string
	}{Cloud: cloud, Provisioner: Minor(cluster).Image("sig-storage/csi-provisioner")}
	if cloud.ProvisionerImage != "" {
		values.Provisioner = cloud.ProvisionerImage
	}
	names := []string{"controller.yaml"}
	if !cloud.NoVolumes {
		names = append(names, "volumes.yaml")
	}
	if network := cluster.Spec.ClusterNetwork; network.CNI != v1alpha1.NoCNI {
		values.Pods, names = network.Pods.CIDRBlocks[0], append(names, "network.yaml")
	}
	var text bytes.Buffer
	for _, name := range names {
		utilruntime.Must(templates.ExecuteTemplate(&text, name, values)) // Only a fault in a template could fail it.
	}
	return append(text.Bytes(), NetworkPolicy(cluster)...)
}

// Minor returns the row that a cluster's add-ons go by: that of the oldest release that an API server runs.
func Minor(cluster *v1alpha1.Cluster) versions.Minor {
	return versions.Of(cmp.Or(cluster.Status.Version, cluster.Spec.Version))
}

// NetworkPolicy returns what enforces a cluster's NetworkPolicies, or nil if it does not ask for that.
func NetworkPolicy(cluster *v1alpha1.Cluster) []byte {
	if !cluster.Spec.ClusterNetwork.NetworkPolicy {
		return nil
	}
	var text bytes.Buffer
	utilruntime.Must(templates.ExecuteTemplate(&text, "policies.yaml", Minor(cluster).Image("networking/kube-network-policies")))
	return text.Bytes()
}
