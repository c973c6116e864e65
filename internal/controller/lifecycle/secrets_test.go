package lifecycle

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/simulation/memapi"
)

func TestASecretIsReadOncePerClusterAndVersion(t *testing.T) {
	server, reads, watched := memapi.NewServer(), 0, "1"
	store := func(version string) {
		server.Objects.Apply(memapi.Change{After: &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "cloud", ResourceVersion: version}}})
	}
	env := &Env{
		SecretVersion: func(context.Context, client.ObjectKey) string { return watched },
		Live: &memapi.Client{Server: server, Intercept: func(_ memapi.Request, send func() error) error {
			reads++
			return send()
		}},
	}
	expect := func(cluster types.UID, wantVersion string, wantReads int) {
		t.Helper()
		var secret corev1.Secret
		err := env.SecretsOf(&v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{UID: cluster}}).Get(t.Context(), client.ObjectKey{Name: "cloud"}, &secret)
		if err != nil || secret.ResourceVersion != wantVersion || reads != wantReads {
			t.Fatalf("got version %s after %d reads (%v), want %s after %d", secret.ResourceVersion, reads, err, wantVersion, wantReads)
		}
	}
	store("1")
	expect("first", "1", 1)
	expect("first", "1", 1)

	store("2") // The watch lags, and a new cluster is not misled by that.
	expect("second", "2", 2)
	watched = "2"
	expect("first", "2", 3)
	expect("first", "2", 3)
}
