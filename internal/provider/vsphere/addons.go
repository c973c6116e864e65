package vsphere

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/addons"
)

//go:embed driver.yaml
var driverManifests string

const (
	driverImage = "registry.k8s.io/csi-vsphere/driver:v3.7.3"
	syncerImage = "registry.k8s.io/csi-vsphere/syncer:v3.7.3"
	// That release of the driver ships with this one.
	provisionerImage = "registry.k8s.io/sig-storage/csi-provisioner:v4.0.1"
)

// controllerConfig is the configuration of the cloud controller.
type controllerConfig struct {
	Servers map[string]controllerServer `json:"vcenter"`
	Nodes   struct {
		NotInternal string `json:"excludeInternalNetworkSubnetCidr"`
		NotExternal string `json:"excludeExternalNetworkSubnetCidr"`
	} `json:"nodes,omitzero"`
}

type controllerServer struct {
	Server      string   `json:"server"`
	Port        int      `json:"port"`
	User        string   `json:"user"`
	Password    string   `json:"password"`
	CAFile      string   `json:"caFile,omitempty"`
	Thumbprint  string   `json:"thumbprint,omitempty"`
	Datacenters []string `json:"datacenters"`
}

func (s *session) driverConfig(cluster *v1alpha1.Cluster) map[string][]byte {
	host, portText, _ := strings.Cut(s.access.Server, ":")
	port, _ := strconv.Atoi(cmp.Or(portText, "443")) // The schema admits only digits.
	datacenter := strings.TrimPrefix(cluster.Status.Ledger.Output(datacenterType, pathOutput), "/")
	server := controllerServer{Server: host, Port: port, User: s.username, Password: s.password, Thumbprint: strings.ToUpper(s.access.Thumbprint), Datacenters: []string{datacenter}}
	config := map[string][]byte{}
	if len(s.ca) > 0 && server.Thumbprint == "" { // The driver would prefer it to the pin.
		config[caKey], server.CAFile = s.ca, addons.ConfigDir+"/"+caKey
	}
	controller := controllerConfig{Servers: map[string]controllerServer{host: server}}
	if address := cluster.Spec.Provider.VSphere.Endpoint.VirtualIP; address != "" { // It would pass for its holder's own.
		controller.Nodes.NotInternal, controller.Nodes.NotExternal = address+"/32", address+"/32"
	}
	config["controller.conf"], _ = yaml.Marshal(controller) // It has only plain values.
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`).Replace
	config["csi.conf"] = fmt.Appendf(nil, `[Global]
cluster-id = "%s"
ca-file = "%s"
thumbprint = "%s"

[VirtualCenter "%s"]
port = "%d"
user = "%s"
password = "%s"
datacenters = "%s"
`, provider.CloudName(cluster), server.CAFile, server.Thumbprint, host, port, quoted(s.username), quoted(s.password), quoted(datacenter))
	return config
}

func (s *session) addons(cluster *v1alpha1.Cluster) []byte {
	config := s.driverConfig(cluster)
	revision := addons.Revision(s.secretUID, config["csi.conf"], config["controller.conf"], s.ca)

	features := []string{"--fss-name=vsphere-csi-features", "--fss-namespace=kube-system"}
	variables := func(mode string, own map[string]string) map[string]string {
		maps.Copy(own, map[string]string{"X_CSI_MODE": mode, "CSI_ENDPOINT": addons.Endpoint, "CSI_NAMESPACE": "kube-system", "X_CSI_SPEC_DISABLE_LEN_CHECK": "true"})
		return own
	}
	manifests := addons.Manifests(cluster, addons.Cloud{
		ControllerImage: addons.Minor(cluster).Image("cloud-pv-vsphere/cloud-provider-vsphere"),
		ControllerArgs:  []string{"--cloud-provider=vsphere", "--cloud-config=" + addons.ConfigDir + "/controller.conf", "--bind-address=127.0.0.1"},
		Driver:          csiDriver, StorageClass: "vsphere", DriverImage: driverImage, ProvisionerImage: provisionerImage, NoClaimNames: true,
		ProvisionerArgs: features, ProvisionerEnv: variables("controller", map[string]string{"VSPHERE_CSI_CONFIG": addons.ConfigDir + "/csi.conf"}),
		NodeArgs: features, NodeEnv: variables("node", map[string]string{"NODE_NAME": "$(CSI_NODE_NAME)", "MAX_VOLUMES_PER_NODE": "59", "X_CSI_SPEC_REQ_VALIDATION": "false"}),
		NodesOnHostNetwork: true, Config: config, ConfigRevision: revision,
	})
	if cluster.Status.Ledger.Adoption != nil { // It has its own.
		return manifests
	}
	return fmt.Appendf(manifests, driverManifests, syncerImage, revision)
}
