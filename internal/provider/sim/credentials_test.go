package sim

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

func credentialsFor(account string) provider.Credentials {
	return provider.Credentials{Access: v1alpha1.Access{SecretName: "cloud"}, Secret: &corev1.Secret{Data: map[string][]byte{AccountKey: []byte(account)}}}
}

func TestBadCredentialsAreRefusedByEveryRead(t *testing.T) {
	cluster := &v1alpha1.Cluster{}
	cluster.Status.Ledger = v1alpha1.Ledger{Owner: "shop", Account: "account home", Entries: []v1alpha1.LedgerEntry{{State: v1alpha1.Created}}}
	for complaint, credentials := range map[string]provider.Credentials{
		"there is no Secret cloud": {Access: v1alpha1.Access{SecretName: "cloud"}},
		"does not accept":          credentialsFor("top secret!"),
		"are for account away":     credentialsFor("away\n"),
	} {
		connected := NewProvider(New()).Connect(credentials)
		_, readErr := connected.ReadMark(t.Context(), cluster)
		_, listErr := connected.Marks(t.Context(), cluster)
		_, inventoryErr := provider.InventoryAround(t.Context(), connected, cluster)
		for _, err := range []error{readErr, listErr, inventoryErr, connected.WriteMark(t.Context(), cluster, "mark")} {
			if engine.ClassOf(err) != v1alpha1.CredentialsInvalid || !strings.Contains(err.Error(), complaint) || strings.Contains(err.Error(), "top secret") {
				t.Errorf("got the error %v, want one with %q", err, complaint)
			}
		}
	}
}

func TestAnAccountDoesNotSeeAnothersResources(t *testing.T) {
	anonymous, cluster := NewProvider(New()), &v1alpha1.Cluster{}
	cluster.Spec.Provider.Sim, cluster.Status.Ledger.Owner = &v1alpha1.SimCluster{}, "shop"
	home, ref := anonymous.Connect(credentialsFor("home")), engine.Ref{Owner: "shop", Cluster: "shop", Key: Network}
	_, err := home.ClusterResources(cluster)[0].Create(t.Context(), ref, &cluster.Status.Ledger)
	check(t, err)
	check(t, home.WriteMark(t.Context(), cluster, "mark"))
	for viewer, want := range map[provider.Provider]int{home: 1, anonymous: 1, anonymous.Connect(credentialsFor("away")): 0} {
		found, err := viewer.Cloud().Drivers[Network].Observe(t.Context(), ref)
		check(t, err)
		inventory, err := viewer.Inventory(t.Context())
		check(t, err)
		marks, err := viewer.Marks(t.Context(), cluster)
		check(t, err)
		if len(found) != want || len(inventory) != want || len(marks) != want {
			t.Errorf("want %d of each, got %v, %v and %v", want, found, inventory, marks)
		}
	}
}

func TestNoSecretMeansNoAccount(t *testing.T) {
	if NewProvider(New()).Connect(provider.Credentials{NeedsSecret: true}).Cloud().Account != nil {
		t.Error("a cluster with no Secret would have an account checked and stored")
	}
}
