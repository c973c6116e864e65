package workload

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	tokenapi "k8s.io/cluster-bootstrap/token/api"
)

func (r *remote) KeepToken(ctx context.Context, token string, lifetime time.Duration) error {
	id, secret, _ := strings.Cut(token, ".")
	wanted := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: tokenapi.BootstrapTokenSecretPrefix + id},
		Type:       tokenapi.SecretTypeBootstrapToken,
		StringData: map[string]string{
			tokenapi.BootstrapTokenIDKey:               id,
			tokenapi.BootstrapTokenSecretKey:           secret,
			tokenapi.BootstrapTokenExpirationKey:       time.Now().Add(lifetime).UTC().Format(time.RFC3339),
			tokenapi.BootstrapTokenUsageAuthentication: "true",
			tokenapi.BootstrapTokenExtraGroupsKey:      "system:bootstrappers:kubeadm:default-node-token",
			tokenapi.BootstrapTokenDescriptionKey:      "Lets one Slipway machine join.",
		},
	}
	secrets := r.client.CoreV1().Secrets(metav1.NamespaceSystem)
	current, err := secrets.Get(ctx, wanted.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		_, err = secrets.Create(ctx, wanted, metav1.CreateOptions{})
		return err
	} else if err != nil {
		return err
	}
	expiry, err := time.Parse(time.RFC3339, string(current.Data[tokenapi.BootstrapTokenExpirationKey]))
	if err == nil && time.Until(expiry) > lifetime/2 {
		return nil
	}
	_, err = secrets.Update(ctx, wanted, metav1.UpdateOptions{})
	return err
}

func (r *remote) RevokeToken(ctx context.Context, id string) error {
	secrets := r.client.CoreV1().Secrets(metav1.NamespaceSystem)
	return ignoreNotFound(secrets.Delete(ctx, tokenapi.BootstrapTokenSecretPrefix+id, metav1.DeleteOptions{}))
}
