// Package secrets names, reads and lets go of the Secrets of a cluster. Names
// and keys are Cluster API's, which Flux and others already read.
package secrets

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
)

// ValueKey holds a kubeconfig, a bootstrap script or a part of a snapshot.
const ValueKey = "value"

// Owner is an object that Secrets are made for.
type Owner interface {
	v1alpha1.Object
	GetLedger() *v1alpha1.Ledger
}

// KeyPairName returns the name of the Secret with one of a cluster's key pairs.
func KeyPairName(cluster *v1alpha1.Cluster, purpose bootstrap.Purpose) string {
	return cluster.Name + "-" + string(purpose)
}

// KubeconfigName returns the name of the Secret with a cluster's kubeconfig.
func KubeconfigName(cluster *v1alpha1.Cluster) string { return cluster.Name + "-kubeconfig" }

// BootstrapName returns the name of the Secret with a machine's script.
func BootstrapName(machine *v1alpha1.Machine) string { return machine.Name + "-bootstrap" }

// New returns a Secret that is marked as made for its owner.
func New(owner Owner, name string, data map[string][]byte) *corev1.Secret {
	secret := &corev1.Secret{Data: data, ObjectMeta: metav1.ObjectMeta{
		Namespace: owner.GetNamespace(), Name: name,
		Labels: map[string]string{v1alpha1.MadeForLabel: owner.GetLedger().Owner},
	}}
	if cluster := v1alpha1.ClusterOf(owner); cluster != "" {
		secret.Labels[v1alpha1.ClusterNameLabel] = cluster
	}
	return secret
}

// MadeFor reports whether Slipway made the Secret for the owner.
func MadeFor(secret *corev1.Secret, owner Owner) bool {
	id := owner.GetLedger().Owner
	return id != "" && secret.Labels[v1alpha1.MadeForLabel] == id
}

// Get returns nil if the owner's namespace has no Secret of that name.
func Get(ctx context.Context, from client.Reader, owner Owner, name string) (*corev1.Secret, error) {
	var secret corev1.Secret
	if err := from.Get(ctx, client.ObjectKey{Namespace: owner.GetNamespace(), Name: name}, &secret); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &secret, nil
}

// HoldPrefix and an owner's ID make its HoldFinalizer.
const HoldPrefix = "slipway.dev/used-by-"

// HoldFinalizer keeps a Secret for as long as the owner needs it. Each owner
// has its own, so that they need not know of each other.
func HoldFinalizer(owner Owner) string { return HoldPrefix + owner.GetLedger().Owner }

// Hold keeps an existing Secret from going while the owner needs it. One that
// is already being deleted cannot be given a finalizer, and is left as it is.
func Hold(ctx context.Context, c client.Writer, owner Owner, secret *corev1.Secret) error {
	if secret.DeletionTimestamp != nil || !controllerutil.AddFinalizer(secret, HoldFinalizer(owner)) {
		return nil
	}
	return c.Update(ctx, secret)
}

// Release ends the owner's hold on a Secret, and deletes it if it was made for the owner.
func Release(ctx context.Context, live client.Reader, c client.Writer, owner Owner, name string) error {
	secret, err := Get(ctx, live, owner, name)
	if secret == nil {
		return err
	}
	if controllerutil.RemoveFinalizer(secret, HoldFinalizer(owner)) {
		if err := c.Update(ctx, secret); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	if !MadeFor(secret, owner) {
		return nil
	}
	return client.IgnoreNotFound(c.Delete(ctx, secret, client.Preconditions{UID: &secret.UID}))
}

// ReleaseOthers ends the owner's hold on all credentials but the named Secret. It lists the whole namespace.
func ReleaseOthers(ctx context.Context, live client.Reader, c client.Writer, owner Owner, credentials string) error {
	inUse := []string{credentials}
	switch owner := owner.(type) {
	case *v1alpha1.Cluster:
		inUse = append(inUse, KeyringName(owner))
		for _, purpose := range bootstrap.Purposes {
			inUse = append(inUse, KeyPairName(owner, purpose))
		}
	case *v1alpha1.Machine:
		inUse = append(inUse, owner.Spec.Bootstrap.DataSecretName)
	}
	var all corev1.SecretList
	if err := live.List(ctx, &all, client.InNamespace(owner.GetNamespace())); err != nil {
		return err
	}
	for _, secret := range all.Items {
		if slices.Contains(secret.Finalizers, HoldFinalizer(owner)) && !slices.Contains(inUse, secret.Name) {
			if err := Release(ctx, live, c, owner, secret.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

// KeyPairIn returns the key pair that a Secret holds.
func KeyPairIn(secret *corev1.Secret) bootstrap.KeyPair {
	return bootstrap.KeyPair{Cert: secret.Data[corev1.TLSCertKey], Key: secret.Data[corev1.TLSPrivateKeyKey]}
}

func loadPairs(ctx context.Context, from client.Reader, cluster *v1alpha1.Cluster, purposes []bootstrap.Purpose) (bootstrap.PKI, error) {
	if len(purposes) == 0 {
		purposes = bootstrap.Purposes
	}
	pki := bootstrap.PKI{}
	var missing []string
	for _, purpose := range purposes {
		secret, err := Get(ctx, from, cluster, KeyPairName(cluster, purpose))
		if err != nil {
			return nil, err
		}
		if secret == nil {
			missing = append(missing, KeyPairName(cluster, purpose))
			continue
		}
		pki[purpose] = KeyPairIn(secret)
	}
	if missing != nil {
		return nil, fmt.Errorf("the cluster's keys are missing: Secret %s", strings.Join(missing, ", "))
	}
	return pki, nil
}
