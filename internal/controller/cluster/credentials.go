package cluster

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/validate"
)

// renewAnnotation says when a kubeconfig is half way through its life.
const renewAnnotation = "slipway.dev/renew-at"

// ensureKeys makes the key pairs that the user has not supplied, holds them
// all, and returns them. It runs before anything is made that costs
// money, so a Secret that is in the way stops the create there.
func ensureKeys(ctx context.Context, s *scope, machines int) (bootstrap.PKI, error) {
	cluster, pairs := s.Object, bootstrap.PKI{}
	if cluster.Status.ControlPlaneEndpoint.Host == "" {
		if _, err := ownKubeconfig(ctx, s); err != nil {
			return nil, err
		}
	}
	for _, purpose := range bootstrap.Purposes {
		name := secrets.KeyPairName(cluster, purpose)
		secret, err := secrets.Get(ctx, s.SecretsOf(s.Object), cluster, name)
		switch {
		case err != nil:
		case secret == nil:
			secret, err = generateKeys(ctx, s, purpose, machines)
		case !secrets.MadeFor(secret, cluster):
			err = borrowKeys(ctx, s, purpose, secret)
		default:
			err = secrets.Hold(ctx, s.Client, cluster, secret)
		}
		if err != nil {
			return nil, err
		}
		pairs[purpose] = secrets.KeyPairIn(secret)
	}
	return pairs, nil
}

func generateKeys(ctx context.Context, s *scope, purpose bootstrap.Purpose, machines int) (*corev1.Secret, error) {
	cluster := s.Object
	name := secrets.KeyPairName(cluster, purpose)
	if cluster.Status.Initialized || cluster.Initialized() && machines > 0 {
		return nil, lifecycle.Waitf(v1alpha1.KeysLostReason, "Secret %s is gone, and the running cluster would not trust new keys", name).
			WithFix("restore it from a backup, or from /etc/kubernetes/pki on a control-plane machine.")
	}
	// With neither keys nor machines, this is the saved manifest of a cluster that was deleted.
	if cluster.Initialized() {
		if err := s.Edit(ctx, func() { delete(cluster.Annotations, v1alpha1.InitializedAnnotation) }); err != nil {
			return nil, err
		}
	}
	pair, err := s.GenerateKeys(purpose, s.Clock.Now())
	if err != nil {
		return nil, err
	}
	return create(ctx, s, secrets.New(cluster, name, map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key}))
}

func borrowKeys(ctx context.Context, s *scope, purpose bootstrap.Purpose, secret *corev1.Secret) error {
	if secret.Labels[v1alpha1.MadeForLabel] != "" || metav1.GetControllerOfNoCopy(secret) != nil {
		return inTheWay(secret, "belongs to something else")
	}
	if err := purpose.Check(secrets.KeyPairIn(secret)); err != nil {
		return inTheWay(secret, "holds no usable tls.crt and tls.key ("+err.Error()+")")
	}
	// A cluster that outlives its authority is still looked after, as far as that goes.
	if err := validate.Current(purpose, secrets.KeyPairIn(secret), s.Clock.Now()); err != nil && !validate.Started(s.Object) {
		return lifecycle.Waitf(v1alpha1.InvalidAuthorityReason, "Secret %s cannot be used: %v", secret.Name, err).
			WithFix("give it a valid tls.crt and tls.key, or delete it, and Slipway makes its own.").Poll(2 * lifecycle.PollInterval)
	}
	return secrets.Hold(ctx, s.Client, s.Object, secret)
}

func inTheWay(secret *corev1.Secret, why string) error {
	return lifecycle.Waitf(v1alpha1.SecretInTheWayReason, "Secret %s %s, and Slipway never overwrites a Secret that it did not make", secret.Name, why).
		WithFix("delete that Secret, or give the cluster another name.").Poll(2 * lifecycle.PollInterval)
}

// create stores a Secret that is held from its first instant.
func create(ctx context.Context, s *scope, secret *corev1.Secret) (*corev1.Secret, error) {
	secret.Finalizers = []string{secrets.HoldFinalizer(s.Object)}
	return secret, s.Client.Create(ctx, secret)
}

// ownKubeconfig returns the kubeconfig Secret, or nil if there is none yet.
func ownKubeconfig(ctx context.Context, s *scope) (*corev1.Secret, error) {
	secret, err := secrets.Get(ctx, s.SecretsOf(s.Object), s.Object, secrets.KubeconfigName(s.Object))
	if secret != nil && !secrets.MadeFor(secret, s.Object) {
		return nil, inTheWay(secret, "already exists")
	}
	return secret, err
}

// ensureKubeconfig makes the kubeconfig, and renews it half way through its life, and when the keys change.
// It is not held: deleting it is the way to get a new one.
func ensureKubeconfig(ctx context.Context, s *scope, ca bootstrap.KeyPair) error {
	cluster, now := s.Object, s.Clock.Now()
	secret, err := ownKubeconfig(ctx, s)
	if err != nil {
		return err
	}
	if secret != nil && secret.Annotations[v1alpha1.KeysAnnotation] == family.KeysRevision(cluster.Status.Keys.Revision) {
		if renewAt, err := time.Parse(time.RFC3339, secret.Annotations[renewAnnotation]); err == nil && now.Before(renewAt) {
			return nil
		}
	}
	kubeconfig, err := bootstrap.AdminKubeconfig(cluster.Name, "https://"+cluster.Status.ControlPlaneEndpoint.String(), ca, now)
	if err != nil {
		return err
	}
	if kubeconfig, err = bootstrap.Qualify(kubeconfig, cluster.Namespace); err != nil {
		return err
	}
	return storeKubeconfig(ctx, s, secret, kubeconfig, now.Add(bootstrap.CertificateLifetime/2).UTC().Format(time.RFC3339))
}

// storeKubeconfig updates the Secret, or creates it if it is nil.
func storeKubeconfig(ctx context.Context, s *scope, secret *corev1.Secret, kubeconfig []byte, renewAt string) error {
	exists := secret != nil
	if !exists {
		secret = secrets.New(s.Object, secrets.KubeconfigName(s.Object), nil)
	}
	secret.Data = map[string][]byte{secrets.ValueKey: kubeconfig}
	lifecycle.SetAnnotation(secret, renewAnnotation, renewAt)
	lifecycle.SetAnnotation(secret, v1alpha1.KeysAnnotation, family.KeysRevision(s.Object.Status.Keys.Revision))
	if exists {
		return s.Client.Update(ctx, secret)
	}
	return s.Client.Create(ctx, secret)
}

// releaseCredentials deletes the Secrets that Slipway made, and lets go of the user's.
func releaseCredentials(ctx context.Context, s *scope) error {
	cluster := s.Object
	names := []string{secrets.KubeconfigName(cluster), secrets.KeyringName(cluster), secrets.StoreName(cluster)}
	for _, purpose := range bootstrap.Purposes {
		names = append(names, secrets.KeyPairName(cluster, purpose))
	}
	if err := lifecycle.Each(s.Env, names, func(name string) error { return secrets.Release(ctx, s.Live, s.Client, cluster, name) }); err != nil {
		return err
	}
	if err := s.ReleaseCredentials(ctx); err != nil {
		return err
	}
	return s.Snapshots().DropAll(ctx, cluster)
}
