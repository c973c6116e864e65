package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
)

// RotationAskedFor returns the time of a request for a rotation that has not begun, or nil.
func RotationAskedFor(cluster *v1alpha1.Cluster, last *metav1.Time, now time.Time) *metav1.Time {
	at := cluster.Spec.Rotation.RequestedAt
	if at == nil || at.After(now) || at.Time.Before(v1alpha1.CreatedAt(cluster)) || last != nil && !last.Before(at) {
		return nil
	}
	return at
}

func changeAskedFor(s *scope, keyring bootstrap.Keyring) bool {
	return keyring.Lacks(s.Object.Spec.Security) || RotationAskedFor(s.Object, keyring.RotatedFor, s.Clock.Now()) != nil
}

// ring is a cluster's keys in one reconcile.
type ring struct {
	bootstrap.Keys
	// secret is the one that has the keyring's name, or nil.
	secret *corev1.Secret
}

// ensureKeyring reads the keyring of a cluster that has or needs one, and makes that of a new cluster.
func ensureKeyring(ctx context.Context, s *scope, pairs bootstrap.PKI, machines []*v1alpha1.Machine) (r ring, err error) {
	cluster := s.Object
	r.PKI = pairs
	had := cluster.Status.Keys.Revision > 0 || slices.ContainsFunc(machines, func(m *v1alpha1.Machine) bool {
		return m.Annotations[v1alpha1.KeysAnnotation] != "" && cluster.Initialized() && m.Status.Ledger.Cluster == cluster.Status.Ledger.Owner
	})
	if had || changeAskedFor(s, r.Keyring) {
		r.Keyring, r.secret, err = secrets.LoadKeyring(ctx, s.SecretsOf(cluster), cluster)
	}
	// No step is decided on a copy that may be old.
	if err == nil && (r.Phase != "" || r.Revision != cluster.Status.Keys.Revision || changeAskedFor(s, r.Keyring)) {
		r.Keyring, r.secret, err = secrets.LoadKeyring(ctx, s.Live, cluster)
	}
	switch {
	case err != nil:
	case had && r.Revision == 0:
		err = lifecycle.Waitf(v1alpha1.KeysLostReason, "Secret %s is gone, and the running cluster would not take new keys", secrets.KeyringName(cluster)).WithFix("restore it from a backup.")
	case r.Revision > 0:
		err = secrets.Hold(ctx, s.Client, cluster, r.secret)
	case r.Lacks(cluster.Spec.Security) && cluster.Status.ControlPlaneEndpoint.Host == "" && !cluster.Initialized() && len(machines) == 0:
		err = r.store(ctx, s, bootstrap.NewKeyring(cluster.Spec.Security))
	}
	if err == nil {
		r.show(s)
	}
	return r, err
}

// show brings the key pairs and the cluster's status in line with the keyring.
func (r *ring) show(s *scope) {
	if r.Rotating() {
		r.PKI = r.Bundled()
	}
	status := &s.Object.Status.Keys
	status.Revision, status.Phase, status.RotatedFor, status.Held = r.Revision, r.Phase, r.RotatedFor, status.Held && r.Phase == v1alpha1.SwitchingPhase
	expiry := r.Expiry()
	status.AuthoritiesExpireAt = &metav1.Time{Time: expiry}
	var warnings []string
	if expiry.Sub(s.Clock.Now()) < AuthorityNotice && !r.Rotating() {
		warnings = append(warnings, fmt.Sprintf("one of its certificate authorities ends on %s. To replace them: slipway rotate credentials %s%s",
			expiry.UTC().Format(time.DateOnly), s.Object.Name, lifecycle.NamespaceFlag(s.Object)))
	}
	s.Advise(s.Object, v1alpha1.AuthorityExpiringCondition, warnings...)
}

func (r *ring) store(ctx context.Context, s *scope, next bootstrap.Keyring) (err error) {
	switch {
	case r.secret == nil:
		r.secret, err = create(ctx, s, secrets.New(s.Object, secrets.KeyringName(s.Object), secrets.KeyringData(next)))
	case secrets.MadeFor(r.secret, s.Object):
		r.secret.Data = secrets.KeyringData(next)
		err = s.Client.Update(ctx, r.secret)
	default:
		err = inTheWay(r.secret, "already exists")
	}
	if err == nil {
		r.Keyring = next
	}
	return err
}
