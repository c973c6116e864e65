package aws

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// These volumes lack the cluster's tag, so only the inventory proves whose they are.
func TestTheSearchKnowsVolumesThatTheInventoryDoesNotList(t *testing.T) {
	const volumes, page = 20_000, 1000
	retained, static := func(i int) bool { return i%10 == 0 }, func(i int) bool { return i%10 == 1 }
	ledger := &v1alpha1.Ledger{Inventory: &v1alpha1.Inventory{}}
	for i := range volumes {
		volume := v1alpha1.InventoryVolume{Name: fmt.Sprint("pvc-", i), ID: fmt.Sprint("vol-", i), Retain: retained(i)}
		if static(i) {
			volume.Name = "made by hand"
		}
		ledger.Inventory.Volumes = append(ledger.Inventory.Volumes, volume)
	}
	provider.BoundInventory(ledger.Inventory)

	cloud := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("Action") != "DescribeVolumes" {
			fmt.Fprint(w, "<Response><DescribeLoadBalancersResult/><DescribeTargetGroupsResult/><ListInstanceProfilesResult/></Response>")
			return
		}
		from, _ := strconv.Atoi(r.FormValue("NextToken"))
		fmt.Fprint(w, "<DescribeVolumesResponse><volumeSet>")
		for i := from; i < from+page; i++ {
			fmt.Fprintf(w, "<item><volumeId>vol-%d</volumeId><tagSet><item><key>CSIVolumeName</key><value>pvc-%[1]d</value></item></tagSet></item>", i)
		}
		fmt.Fprint(w, "</volumeSet>")
		if from < volumes { // The last page is another cluster's.
			fmt.Fprintf(w, "<nextToken>%d</nextToken>", from+page)
		}
		fmt.Fprint(w, "</DescribeVolumesResponse>")
	}))
	defer cloud.Close()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": cloud.URL, "AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test",
		"AWS_CONFIG_FILE": t.TempDir() + "/none", "AWS_SHARED_CREDENTIALS_FILE": t.TempDir() + "/none", "AWS_PROFILE": "",
	} {
		t.Setenv(name, value)
	}
	found, err := newSession(provider.Credentials{Access: v1alpha1.Access{Region: "eu-west-1"}}, nil).search(t.Context(), engine.Ref{Cluster: "shop"}, ledger)
	if err != nil || len(found) != volumes*9/10 {
		t.Fatalf("it found %d volumes: %v", len(found), err)
	}
	for _, entry := range found {
		i, err := strconv.Atoi(entry.ID[len("vol-"):])
		if err != nil || i >= volumes || static(i) || (entry.State == v1alpha1.Kept) != retained(i) {
			t.Fatalf("%s is %s", entry.ID, entry.State)
		}
	}
}
