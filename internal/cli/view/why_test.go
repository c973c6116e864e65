package view

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func ago(seconds int) metav1.Time {
	return metav1.NewTime(now.Add(-time.Duration(seconds) * time.Second))
}

func TestWhyOfABlockedDelete(t *testing.T) {
	cluster := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "shop", DeletionTimestamp: new(ago(252))}}
	cluster.Status.Waiting = &v1alpha1.Wait{Reason: "ResourcesBlocked"}
	cluster.Status.Ledger.Entries = []v1alpha1.LedgerEntry{
		{Key: "net", Type: "network", Name: "shop", State: v1alpha1.Created},
		{Key: "gw", Type: "gateway", Name: "shop", State: v1alpha1.Gone, DependsOn: []string{"net"}},
		{Key: "lb", Type: "loadbalancer", Name: "shop-api", State: v1alpha1.Created, DependsOn: []string{"net"}, Problem: &v1alpha1.Problem{
			Class: v1alpha1.Denied, Message: "the cloud denied \x1b[2Jit", Fix: "grant that action.",
			Since: ago(241), Tries: 9, NextTry: new(metav1.NewMicroTime(ago(-12).Time)),
		}},
	}
	const wanted = `Cluster team/shop: deleting for 4m12s, with 2 resources left.

Blocked: loadbalancer shop-api, for 4m1s (9 tries, next in 12s)
  The cloud denied  [2Jit.
  Holds back: network shop
  Fix: grant that action.
  The delete then goes on by itself. To leave the resource behind:
  slipway delete cluster shop -n team --abandon
`
	if diff := cmp.Diff(wanted, Why(NewForest(cluster)[KeyOf(cluster)], now)); diff != "" {
		t.Error(diff)
	}
}

func TestWhyGivesRootCausesOnce(t *testing.T) {
	cluster := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop", CreationTimestamp: ago(9)}}
	cluster.Status.Waiting = &v1alpha1.Wait{Reason: "ControlPlaneNotReady", Message: "only passed on"}
	objects := []v1alpha1.Object{cluster}
	for _, c := range [][3]string{{"a", "the control plane comes first", ""}, {"b", "the control plane comes first", ""}, {"c", "it failed", "mend it."}} {
		machine := &v1alpha1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: c[0], Labels: map[string]string{v1alpha1.ClusterNameLabel: "shop"}}}
		machine.Status.Waiting = &v1alpha1.Wait{Message: c[1], Fix: c[2], Since: ago(5)}
		objects = append(objects, machine)
	}
	const wanted = `Cluster default/shop: not ready for 9s. Nothing has been made for it.

Blocked: machine c, for 5s
  It failed.
  Fix: mend it.

Waiting: machine a, machine b, for 5s
  The control plane comes first.
`
	if diff := cmp.Diff(wanted, Why(NewForest(objects...)[KeyOf(cluster)], now)); diff != "" {
		t.Error(diff)
	}
}
