package simulation

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

// What a credentials Secret can hold. The user's clusters belong in ownAccount.
const (
	ownAccount   = "own"
	otherAccount = "other"
	garbled      = "?!"
)

// credentialsNames are few, so that clusters often share a Secret.
var credentialsNames = []string{"cloud", "cloud", "cloud-new"}

// NewCredentials returns a Secret that signs in to an account, with the name that a cluster asks for.
func NewCredentials(cluster *v1alpha1.Cluster, account string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: secretNameOf(cluster)},
		Data:       map[string][]byte{sim.AccountKey: []byte(account)},
	}
}

func secretNameOf(cluster *v1alpha1.Cluster) string { return cluster.Spec.Provider.Access().SecretName }

func hasCredentials(cluster *v1alpha1.Cluster) bool { return secretNameOf(cluster) != "" }

// maybeCredentials makes some clusters name a Secret, which supplyCredentials then makes, and returns words for that.
func (d dice) maybeCredentials(cluster *v1alpha1.Cluster) string {
	if d.IntN(3) > 0 {
		return ""
	}
	cluster.Spec.Provider.Sim.Credentials.SecretName = oneOf(d, credentialsNames...)
	return ", with the credentials in Secret " + secretNameOf(cluster)
}

// credentialsTrouble befalls one of the clusters that have credentials.
func credentialsTrouble(d dice) action {
	n, duration, name := d.IntN(6), d.duration(oneOf(d, 2*time.Second, 20*time.Second)), oneOf(d, credentialsNames...)
	strike := func(format string, do func(*World, *v1alpha1.Cluster)) action {
		return action{fmt.Sprintf(format, fmt.Sprintf("the credentials of Cluster #%d", n)), func(w *World) {
			if clusters := List(w, hasCredentials); clusters != nil {
				do(w, clusters[n%len(clusters)])
			}
		}}
	}
	spoil := func(w *World, cluster *v1alpha1.Cluster, account string) {
		w.SetAccount(cluster, account)
		w.timeline.after(duration, func() { w.SetAccount(cluster, ownAccount) })
	}
	return oneOf(d,
		strike("delete %s", func(w *World, cluster *v1alpha1.Cluster) {
			if secret := NewCredentials(cluster, ""); w.Refresh(secret) {
				w.Delete(secret)
			}
		}),
		strike("garble %s for "+duration.String(), func(w *World, cluster *v1alpha1.Cluster) { spoil(w, cluster, garbled) }),
		strike("point %s at another account for "+duration.String(), func(w *World, cluster *v1alpha1.Cluster) {
			if !slices.ContainsFunc(List(w, hasCredentials), couldMoveAccount) {
				spoil(w, cluster, otherAccount)
			}
		}),
		strike("move %s to Secret "+name, func(w *World, cluster *v1alpha1.Cluster) {
			w.Edit(cluster, func() { cluster.Spec.Provider.Sim.Credentials.SecretName = name })
		}),
	)
}

// couldMoveAccount is true for a cluster whose ledger does not tie it to an account. To Slipway, any is then the right one.
func couldMoveAccount(cluster *v1alpha1.Cluster) bool {
	ledger := &cluster.Status.Ledger
	return ledger.Account == "" || ledger.ID(sim.Network) == ""
}

// SetAccount changes what a cluster's credentials Secret holds, if that exists.
func (w *World) SetAccount(cluster *v1alpha1.Cluster, account string) {
	if secret := NewCredentials(cluster, ""); w.Refresh(secret) {
		w.Edit(secret, func() { secret.Data = NewCredentials(cluster, account).Data })
	}
}

// mendCredentials gives every cluster the right Secret. A backup or a rollback may have brought a wrong one back.
func (w *World) mendCredentials() {
	for _, cluster := range List(w, hasCredentials) {
		if secret := NewCredentials(cluster, ""); !w.Refresh(secret) {
			w.createIfAllowed(NewCredentials(cluster, ownAccount))
		} else if string(secret.Data[sim.AccountKey]) != ownAccount {
			w.SetAccount(cluster, ownAccount)
		}
	}
}

// supplyCredentials plays the user who makes the Secret that a cluster names: at once for a new name, and after a while
// if it has been lost. That user never leaves a cluster that could move account with another account's credentials.
func (w *World) supplyCredentials(change memapi.Change) {
	const noticing = 3 * time.Second
	supply := func() {
		for _, cluster := range List(w, hasCredentials) {
			if secret := NewCredentials(cluster, ""); !w.Refresh(secret) {
				w.createIfAllowed(NewCredentials(cluster, ownAccount))
			} else if string(secret.Data[sim.AccountKey]) == otherAccount && couldMoveAccount(cluster) {
				w.SetAccount(cluster, ownAccount)
			}
		}
	}
	switch obj := change.Object().(type) {
	case *v1alpha1.Cluster:
		before, _ := change.Before.(*v1alpha1.Cluster)
		if hasCredentials(obj) && (before == nil || secretNameOf(before) != secretNameOf(obj) || !couldMoveAccount(before) && couldMoveAccount(obj)) {
			w.timeline.at(time.Time{}, supply)
		}
	case *corev1.Secret:
		if change.After == nil && obj.Data[sim.AccountKey] != nil {
			w.timeline.after(noticing, supply)
		}
	}
}
