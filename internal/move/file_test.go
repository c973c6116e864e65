package move

import (
	"errors"
	"strings"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
)

const oneCluster = `{"format": "slipway-backup", "version": 1, "bundles": [{
  "cluster": {"metadata": {"namespace": "team", "name": "shop", "annotations": {"slipway.dev/id": "abcdefghij0123456789/team/shop/uid"}}},
  "machines": [{"metadata": {"namespace": "team", "name": "one", "labels": {"slipway.dev/cluster-name": "shop"}}}]}]}`

func noPassphrase() (string, error) { return "", errors.New("a passphrase was asked for") }

func TestBackupOfTheFirstVersionIsReadEvenAsWindowsSavesIt(t *testing.T) {
	bundles, err := Decode([]byte("\uFEFF"+strings.ReplaceAll(oneCluster, "\n", "\r\n")), noPassphrase)
	if err != nil || len(bundles) != 1 || v1alpha1.ClaimedID(bundles[0].Cluster) != "abcdefghij0123456789" || len(bundles[0].Machines) != 1 {
		t.Fatalf("got %v, %v", bundles, err)
	}
}

func TestBadBackupIsRefusedWithItsReason(t *testing.T) {
	edited := strings.NewReplacer
	for _, c := range []struct{ name, text, reason string }{
		{"empty", "", "not a file that slipway backup wrote"},
		{"a manifest", "kind: Cluster", "not a file that slipway backup wrote"},
		{"cut short", oneCluster[:100], "cut short"},
		{"a later version", edited(`"version": 1`, `"version": 2`).Replace(oneCluster), "use a newer Slipway"},
		{"an unknown field", edited(`"machines"`, `"robots"`).Replace(oneCluster), `unknown field "robots"`},
		{"a null", edited(`"machines": [`, `"machines": [null, `).Replace(oneCluster), "null for an object"},
		{"renamed", edited(`"shop"`, `"copy"`).Replace(oneCluster), "cannot be renamed"},
		{"half renamed", edited(`"name": "shop"`, `"name": "copy"`).Replace(oneCluster), "cannot be renamed"},
	} {
		if _, err := Decode([]byte(c.text), noPassphrase); err == nil || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("%s: %q is wanted, not %v", c.name, c.reason, err)
		}
	}
}

func TestEncryptedBackupThatWasChangedIsRefused(t *testing.T) {
	sealed, err := Encode(nil, "secret")
	if err != nil {
		t.Fatal(err)
	}
	sealed[len(sealed)-1] ^= 1
	if _, err := Decode(sealed, func() (string, error) { return "secret", nil }); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}
