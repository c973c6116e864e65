package bootstrap

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
)

// ParseKubeadmConfiguration reads the ClusterConfiguration of a cluster that kubeadm made. Unknown has the fields that Slipway cannot keep.
func ParseKubeadmConfiguration(text []byte) (cluster Cluster, unknown []string, _ error) {
	var config struct {
		clusterConfiguration
		CertificatesDir             string   `json:"certificatesDir"`
		CertificateValidityPeriod   string   `json:"certificateValidityPeriod"`
		CACertificateValidityPeriod string   `json:"caCertificateValidityPeriod"`
		DNS                         struct{} `json:"dns"`
	}
	text, err := yaml.YAMLToJSON(text)
	if err != nil {
		return cluster, nil, err
	}
	strays, err := kjson.UnmarshalStrict(text, &config, kjson.DisallowUnknownFields)
	if config.APIVersion != kubeadmAPI {
		return cluster, nil, fmt.Errorf("it is not of %s, which kubeadm writes from 1.31: upgrade the cluster first", kubeadmAPI)
	} else if err != nil {
		return cluster, nil, err
	}
	for _, stray := range strays {
		// kubeadm always writes this one, and a new host's is Slipway's to choose.
		if field, ok := errors.AsType[kjson.FieldError](stray); ok && field.FieldPath() != "etcd.local.dataDir" && !strings.HasSuffix(field.FieldPath(), ".pathType") {
			unknown = append(unknown, field.FieldPath())
		}
	}
	ranges := func(list string) v1alpha1.NetworkRanges {
		return v1alpha1.NetworkRanges{CIDRBlocks: slices.DeleteFunc(strings.Split(list, ","), func(block string) bool { return block == "" })}
	}
	cluster = Cluster{Name: config.ClusterName, Version: config.KubernetesVersion, Configuration: v1alpha1.ClusterConfiguration{
		APIServer: config.APIServer, ControllerManager: config.ControllerManager, Scheduler: config.Scheduler, Etcd: config.Etcd.Local,
	}}
	cluster.Network = v1alpha1.ClusterNetwork{Services: ranges(config.Networking.ServiceSubnet), ServiceDomain: config.Networking.DNSDomain}
	if config.Networking.PodSubnet != "" {
		cluster.Network.Pods = ranges(config.Networking.PodSubnet)
	}
	if config.Proxy.Disabled {
		cluster.Network.KubeProxy = v1alpha1.NoKubeProxy
	}
	if config.ImageRepository != "registry.k8s.io" {
		cluster.Configuration.ImageRepository = config.ImageRepository
	}
	return cluster, unknown, nil
}
