package bootstrap

import (
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"
)

// Kubeconfig returns a kubeconfig with one context.
func Kubeconfig(name, server string, caCert []byte, user clientcmdv1.AuthInfo) ([]byte, error) {
	userName := name + "-admin"
	return yaml.Marshal(clientcmdv1.Config{
		APIVersion: "v1", Kind: "Config", CurrentContext: name,
		Clusters:  []clientcmdv1.NamedCluster{{Name: name, Cluster: clientcmdv1.Cluster{Server: server, CertificateAuthorityData: caCert}}},
		AuthInfos: []clientcmdv1.NamedAuthInfo{{Name: userName, AuthInfo: user}},
		Contexts:  []clientcmdv1.NamedContext{{Name: name, Context: clientcmdv1.Context{Cluster: name, AuthInfo: userName}}},
	})
}

// Qualify gives a kubeconfig from Kubeconfig the current context NAMESPACE/NAME, with a cluster and a user
// of its own, so that it can be merged with that of a namesake in another namespace. The plain name stays too.
// It changes nothing in the namespace default, or a second time.
func Qualify(kubeconfig []byte, namespace string) ([]byte, error) {
	if namespace == metav1.NamespaceDefault {
		return kubeconfig, nil
	}
	var config clientcmdv1.Config
	if err := yaml.Unmarshal(kubeconfig, &config); err != nil {
		return nil, errors.New("the kubeconfig is not YAML") // The parser's error could quote a key.
	}
	if len(config.Contexts) != 1 || len(config.Clusters) != 1 || len(config.AuthInfos) != 1 {
		return kubeconfig, nil
	}
	cluster, user, context := config.Clusters[0], config.AuthInfos[0], config.Contexts[0]
	for _, name := range []*string{&cluster.Name, &user.Name, &context.Name, &context.Context.Cluster, &context.Context.AuthInfo} {
		*name = namespace + "/" + *name
	}
	// They come first, for the programs that take the first of each for the current one.
	config.Clusters, config.AuthInfos = slices.Insert(config.Clusters, 0, cluster), slices.Insert(config.AuthInfos, 0, user)
	config.Contexts, config.CurrentContext = slices.Insert(config.Contexts, 0, context), context.Name
	return yaml.Marshal(config)
}

// AdminKubeconfig returns a kubeconfig for a cluster's users. Its group is
// bound by RBAC, so unlike system:masters its power can be taken away.
func AdminKubeconfig(name, server string, ca KeyPair, now time.Time) ([]byte, error) {
	admin, err := ca.IssueClient("kubernetes-admin", "kubeadm:cluster-admins", now)
	if err != nil {
		return nil, err
	}
	return Kubeconfig(name, server, ca.Cert, clientcmdv1.AuthInfo{ClientCertificateData: admin.Cert, ClientKeyData: admin.Key})
}
