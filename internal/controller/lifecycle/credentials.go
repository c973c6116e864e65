package lifecycle

import (
	"context"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/provider"
)

// opened is the provider of one pass.
type opened struct {
	provider.Provider
	// revision changes with the credentials, and tells nothing of them.
	revision string
}

// Provider returns the provider of the object's ledger, with its credentials.
func (p *Pass[T]) Provider(ctx context.Context) (provider.Provider, error) {
	return p.OpenProvider(ctx, LedgerOf(p.Object).Provider)
}

// OpenProvider is Provider for a ledger that may not name its provider yet.
func (p *Pass[T]) OpenProvider(ctx context.Context, name string) (provider.Provider, error) {
	if p.opened.Provider != nil {
		return p.opened.Provider, nil
	}
	access := LedgerOf(p.Object).Access
	chosen, secret, err := p.Providers.Open(ctx, p.Live, p.Object.GetNamespace(), &v1alpha1.Ledger{Provider: name, Access: access})
	p.opened = opened{chosen, revisionOf(access, secret)}
	return chosen, err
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

func (e *Env) providerOf(ctx context.Context, cluster *v1alpha1.Cluster) (provider.Provider, error) {
	settings := cluster.Spec.Provider
	chosen, _, err := e.Providers.Open(ctx, e.Live, cluster.Namespace, &v1alpha1.Ledger{Provider: settings.Name(), Access: settings.Access()})
	return chosen, err
}

// UseCredentials records what the spec says of the credentials, holds their
// Secret for as long as the object needs it, and lets go of an earlier one.
func (p *Pass[T]) UseCredentials(ctx context.Context, access v1alpha1.Access) error {
	owner, ok := v1alpha1.Object(p.Object).(secrets.Owner)
	if !ok || access == (v1alpha1.Access{}) {
		return nil
	}
	ledger := owner.GetLedger()
	// A delete keeps the Secret that it holds, if the one that was to follow has gone with the namespace.
	if held := ledger.Access.SecretName; held != "" && access.SecretName != "" && held != access.SecretName && owner.GetDeletionTimestamp() != nil {
		if next, err := secrets.Get(ctx, p.Live, owner, access.SecretName); next == nil {
			return err
		}
	}
	if ledger.Access.SecretName != access.SecretName {
		if err := p.ReleaseCredentials(ctx); err != nil {
			return err
		}
	}
	if ledger.Unproven && ledger.Access == (v1alpha1.Access{}) { // The name of an earlier Secret was lost with the status.
		if err := secrets.ReleaseOthers(ctx, p.Live, p.Client, owner, access.SecretName); err != nil {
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
		if err := p.Save(ctx); err != nil {
			return err
		}
	}
	secret, err := secrets.Get(ctx, p.Live, owner, access.SecretName)
	if secret == nil {
		return err
	}
	if secret.Annotations[v1alpha1.GoesWithAnnotation] == owner.GetName() && secret.Labels[v1alpha1.MadeForLabel] == "" && v1alpha1.KindOf(owner) == "Cluster" {
		metav1.SetMetaDataLabel(&secret.ObjectMeta, v1alpha1.MadeForLabel, ledger.Owner) // It is stored with the hold.
	}
	return secrets.Hold(ctx, p.Client, owner, secret)
}

// ReleaseCredentials ends the hold on the credentials' Secret, and deletes it if it was made for the object.
func (p *Pass[T]) ReleaseCredentials(ctx context.Context) error {
	owner, ok := v1alpha1.Object(p.Object).(secrets.Owner)
	if !ok || owner.GetLedger().Access.SecretName == "" {
		return nil
	}
	return secrets.Release(ctx, p.Live, p.Client, owner, owner.GetLedger().Access.SecretName)
}
