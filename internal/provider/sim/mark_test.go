package sim

import (
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

func TestOnlyItsOwnFaultsStrikeAMark(t *testing.T) {
	cloud, cluster := New(), &v1alpha1.Cluster{}
	cluster.Status.Ledger.Owner = "shop"
	_, err := driver{cloud: cloud, resourceType: Network}.create(t.Context(), engine.Ref{Owner: "shop", Cluster: "shop", Key: Network}, Resource{})
	check(t, err)
	marker := NewProvider(cloud)

	check(t, cloud.Configure(func(settings *Settings) { settings.Faults = []Fault{{Kind: Deny, Type: Network}} }))
	check(t, marker.WriteMark(t.Context(), cluster, "first"))

	check(t, cloud.Configure(func(settings *Settings) {
		settings.Faults = []Fault{{Kind: Deny, Type: Mark, Operation: Write, Cluster: "shop"}}
	}))
	if err := marker.WriteMark(t.Context(), cluster, "second"); engine.ClassOf(err) != v1alpha1.Denied {
		t.Errorf("a denied write gave: %v", err)
	}
	if marks, err := marker.Marks(t.Context(), cluster); err != nil || len(marks) != 1 || marks["shop"] != "first" {
		t.Errorf("the marks are %v, with the error %v", marks, err)
	}
}
