package bootstrap

import (
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeletconfigv1 "k8s.io/kubelet/config/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// CredentialProvider is a program that the kubelet asks for a registry's password.
type CredentialProvider struct {
	// Name is the program's. URL has @arch@ for the host's architecture, and its checksum is beside it, in URL.sha256.
	Name, URL string
	// Images are patterns for those that it answers for.
	Images []string
}

//nolint:gosec // These are paths, and no credentials.
const (
	credentialProvidersDir  = "/usr/local/libexec/credential-providers"
	credentialProvidersPath = "/var/lib/slipway/credential-providers.json"
)

func (p *CredentialProvider) kubeletArgs() []v1alpha1.Arg {
	if p == nil {
		return nil
	}
	return []v1alpha1.Arg{
		{Name: "image-credential-provider-bin-dir", Value: credentialProvidersDir},
		{Name: "image-credential-provider-config", Value: credentialProvidersPath},
	}
}

func (p *CredentialProvider) files() ([]File, error) {
	if p == nil {
		return nil, nil
	}
	config, err := json.Marshal(kubeletconfigv1.CredentialProviderConfig{
		TypeMeta: metav1.TypeMeta{APIVersion: kubeletconfigv1.SchemeGroupVersion.String(), Kind: "CredentialProviderConfig"},
		Providers: []kubeletconfigv1.CredentialProvider{{
			Name: p.Name, MatchImages: p.Images, APIVersion: "credentialprovider.kubelet.k8s.io/v1", DefaultCacheDuration: &metav1.Duration{Duration: time.Hour},
		}},
	})
	return []File{{credentialProvidersPath, 0o644, config}}, err
}
