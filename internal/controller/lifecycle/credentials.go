package lifecycle

import (
	"context"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/provider"
)

// opened is a provider with its credentials.
type opened struct {
	provider.Provider
	// revision changes with the credentials, and tells nothing of them.
	revision string
}

// Provider returns the provider of the object's ledger, with its credentials.
func (s *Scope[T]) Provider(ctx context.Context) (provider.Provider, error) {
	return s.OpenProvider(ctx, LedgerOf(s.Object).Provider)
}

// OpenProvider is Provider for a ledger that may not name its provider yet.
func (s *Scope[T]) OpenProvider(ctx context.Context, name string) (provider.Provider, error) {
	if s.opened.Provider != nil {
		return s.opened.Provider, nil
	}
	access := LedgerOf(s.Object).Access
	chosen, secret, err := s.Providers.Open(ctx, s.secrets(), s.Object.GetNamespace(), &v1alpha1.Ledger{Provider: name, Access: access})
	s.opened = opened{chosen, revisionOf(access, secret)}
	return chosen, err
}

// secrets lets a cluster's members share its cache.
func (s *Scope[T]) secrets() client.Reader {
	if s.cluster == nil {
		return s.Live
	}
	return s.SecretsOf(s.cluster)
}

func revisionOf(access v1alpha1.Access, secret *corev1.Secret) string {
	if access == (v1alpha1.Access{}) {
		return ""
	}
	text := fmt.Append(nil, access)
	if secret != nil {
		text = fmt.Append(text, secret.UID, secret.ResourceVersion)
	}
	return fmt.Sprintf("/%.4x", sha256.Sum256(text))
}

func (e *Env) providerOf(ctx context.Context, cluster *v1alpha1.Cluster) (opened, error) {
	settings := cluster.Spec.Provider
	chosen, secret, err := e.Providers.Open(ctx, e.SecretsOf(cluster), cluster.Namespace, &v1alpha1.Ledger{Provider: settings.Name(), Access: settings.Access()})
	return opened{chosen, revisionOf(settings.Access(), secret)}, err
}

// UseCredentials records what the spec says of the credentials, holds their
// Secret for as long as the object needs it, and lets go of an earlier one.
func (s *Scope[T]) UseCredentials(ctx context.Context, access v1alpha1.Access) error {
	owner, ok := v1alpha1.Object(s.Object).(secrets.Owner)
	if !ok || access == (v1alpha1.Access{}) {
		return nil
	}
	ledger := owner.GetLedger()
	// A delete keeps the Secret that it holds, if the one that was to follow has gone with the namespace.
	if held := ledger.Access.SecretName; held != "" && access.SecretName != "" && held != access.SecretName && owner.GetDeletionTimestamp() != nil {
		if next, err := secrets.Get(ctx, s.Live, owner, access.SecretName); next == nil {
			return err
		}
	}
	if ledger.Access.SecretName != access.SecretName {
		if err := s.ReleaseCredentials(ctx); err != nil {
			return err
		}
	}
	if ledger.Unproven && ledger.Access == (v1alpha1.Access{}) { // The name of an earlier Secret was lost with the status.
		if err := secrets.ReleaseOthers(ctx, s.Live, s.Client, owner, access.SecretName); err != nil {
			return err
		}
	}
	if ledger.Account != "" {
		access.Region = ledger.Access.Region // In another, all would look gone.
	}
	changed := ledger.Access != access
	if ledger.Access = access; access.SecretName == "" {
		return nil
	}
	if changed { // A Secret is held only under a name that the delete will find.
		if err := s.Save(ctx); err != nil {
			return err
		}
	}
	secret, err := secrets.Get(ctx, s.secrets(), owner, access.SecretName)
	if secret == nil {
		return err
	}
	if secret.Annotations[v1alpha1.GoesWithAnnotation] == owner.GetName() && secret.Labels[v1alpha1.MadeForLabel] == "" && v1alpha1.KindOf(owner) == "Cluster" {
		metav1.SetMetaDataLabel(&secret.ObjectMeta, v1alpha1.MadeForLabel, ledger.Owner) // It is stored with the hold.
	}
	return secrets.Hold(ctx, s.Client, owner, secret)
}

// ReleaseCredentials ends the hold on the credentials' Secret, and deletes it if it was made for the object.
func (s *Scope[T]) ReleaseCredentials(ctx context.Context) error {
	owner, ok := v1alpha1.Object(s.Object).(secrets.Owner)
	if !ok || owner.GetLedger().Access.SecretName == "" {
		return nil
	}
	return secrets.Release(ctx, s.Live, s.Client, owner, owner.GetLedger().Access.SecretName)
}
