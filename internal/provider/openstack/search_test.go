package openstack

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
)

// These volumes lack the cluster's cloud name, so only the inventory proves whose they are.
func TestTheSearchKnowsVolumesThatTheInventoryDoesNotList(t *testing.T) {
	const volumes, strangers = 20_000, 1000
	retained, static := func(i int) bool { return i%10 == 0 }, func(i int) bool { return i%10 == 1 }
	ledger := &v1alpha1.Ledger{Inventory: &v1alpha1.Inventory{}}
	for i := range volumes {
		volume := v1alpha1.InventoryVolume{Name: fmt.Sprint("pvc-", i), ID: strconv.Itoa(i), Retain: retained(i)}
		if static(i) {
			volume.Name = "made by hand"
		}
		ledger.Inventory.Volumes = append(ledger.Inventory.Volumes, volume)
	}
	provider.BoundInventory(ledger.Inventory)

	cloud := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		var items []string
		for i := range volumes + strangers {
			items = append(items, fmt.Sprintf(`{"id": "%d", "name": "pvc-%[1]d", "metadata": {%q: "kubernetes"}}`, i, volumeClusterKey))
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"volumes": [%s]}`, strings.Join(items, ","))
	}))
	defer cloud.Close()
	look := &search{session: &session{}, Findings: provider.Findings{Ledger: ledger}, cluster: "shop"}
	look.login.Store(&login{client: &gophercloud.ProviderClient{}, endpoints: map[string]string{cinder.catalogType: cloud.URL + "/"}})
	if err := look.addVolumes(t.Context()); err != nil || len(look.Entries) != volumes*9/10 {
		t.Fatalf("it found %d volumes: %v", len(look.Entries), err)
	}
	for _, entry := range look.Entries {
		i, err := strconv.Atoi(entry.ID)
		if err != nil || i >= volumes || static(i) || (entry.State == v1alpha1.Kept) != retained(i) {
			t.Fatalf("volume %s is %s", entry.ID, entry.State)
		}
	}
}
