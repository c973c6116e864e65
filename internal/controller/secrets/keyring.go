package secrets

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
)

// KeyringName returns the name of the Secret with a cluster's keyring.
func KeyringName(cluster *v1alpha1.Cluster) string { return cluster.Name + "-keyring" }

// StoreName returns the name of the Secret that slipway etcd schedule makes.
func StoreName(cluster *v1alpha1.Cluster) string { return cluster.Name + "-store" }

// KeyringData returns the values of a keyring's Secret.
func KeyringData(keyring bootstrap.Keyring) map[string][]byte {
	text, _ := json.Marshal(keyring) // It has only plain values.
	return map[string][]byte{ValueKey: text}
}

// LoadKeyring also returns the Secret of that name, whoever's it is. With none of the cluster's, the keyring is the zero value.
func LoadKeyring(ctx context.Context, from client.Reader, cluster *v1alpha1.Cluster) (keyring bootstrap.Keyring, _ *corev1.Secret, _ error) {
	secret, err := Get(ctx, from, cluster, KeyringName(cluster))
	if secret == nil || !MadeFor(secret, cluster) {
		return keyring, secret, err
	}
	if json.Unmarshal(secret.Data[ValueKey], &keyring) != nil || keyring.Revision == 0 { // The parser's error could quote a key.
		return keyring, secret, fmt.Errorf("the Secret %s is damaged: restore it from a backup", secret.Name)
	}
	return keyring, secret, nil
}

// LoadKeys reads a cluster's keyring, and its key pairs: those that are named, or else all.
func LoadKeys(ctx context.Context, from client.Reader, cluster *v1alpha1.Cluster, purposes ...bootstrap.Purpose) (keys bootstrap.Keys, err error) {
	keys.Keyring, _, err = LoadKeyring(ctx, from, cluster)
	switch {
	case err != nil:
	case keys.Revision == 0 && cluster.Status.Keys.Revision > 0:
		err = fmt.Errorf("the cluster's keys are missing: Secret %s", KeyringName(cluster))
	case keys.Rotating():
		keys.PKI = keys.Bundled()
	default:
		keys.PKI, err = loadPairs(ctx, from, cluster, purposes)
	}
	return keys, err
}

// LoadPKI is LoadKeys for those who only connect to a cluster, which they can with no keyring.
func LoadPKI(ctx context.Context, from client.Reader, cluster *v1alpha1.Cluster) (bootstrap.PKI, error) {
	keyring, _, err := LoadKeyring(ctx, from, cluster)
	if err != nil || keyring.Rotating() {
		return keyring.Bundled(), err
	}
	return loadPairs(ctx, from, cluster, nil)
}
