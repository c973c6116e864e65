package bootstrap

import (
	"time"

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

// AdminKubeconfig returns a kubeconfig for a cluster's users. Its group is
// bound by RBAC, so unlike system:masters its power can be taken away.
func AdminKubeconfig(name, server string, ca KeyPair, now time.Time) ([]byte, error) {
	admin, err := ca.IssueClient("kubernetes-admin", "kubeadm:cluster-admins", now)
	if err != nil {
		return nil, err
	}
	return Kubeconfig(name, server, ca.Cert, clientcmdv1.AuthInfo{ClientCertificateData: admin.Cert, ClientKeyData: admin.Key})
}
