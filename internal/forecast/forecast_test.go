package forecast

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
)

func assertForecast(t *testing.T, got Forecast, deletes int, want ...string) {
	t.Helper()
	var lines []string
	for _, effect := range got.Machines {
		lines = append(lines, fmt.Sprint(effect.Action, " ", effect.Ref, " ", effect.Count))
	}
	for _, warning := range got.Warnings {
		lines = append(lines, fmt.Sprint(warning.Reason, " ", warning.Ref))
	}
	if diff := cmp.Diff(want, lines); diff != "" || got.Deletes != deletes {
		t.Errorf("got %d deletes, want %d\n%s", got.Deletes, deletes, diff)
	}
}

func newCluster(name string) *v1alpha1.Cluster {
	return &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name, UID: "uid"}}
}

func TestPoolsOfAManagedClusterAreForecastFromItsSpec(t *testing.T) {
	before := newCluster("shop")
	before.Spec.Provider.EKS = &v1alpha1.EKSCluster{}
	before.Spec.Workers = []v1alpha1.WorkerPool{{Name: "web", Replicas: new(int32(3))}, {Name: "batch", Replicas: new(int32(2))}}
	after := before.DeepCopy()
	after.Spec.Workers[0].Name, after.Spec.Workers[1].Replicas = "front", new(int32(0))
	assertForecast(t, Of([]v1alpha1.Object{before}, Change{Store: []v1alpha1.Object{after}}), 5,
		"remove nodegroup/shop-web 3", "remove nodegroup/shop-batch 2", "unknown cluster/shop 0", "PoolRemoved cluster/shop", "PoolEmptied nodegroup/shop-batch")
}

func TestAnAnnotationThatGoesLiftsNothingWhileTheClusterIsProtected(t *testing.T) {
	before := newCluster("shop")
	before.Spec.Provider.EKS, before.Status.Protection.Cluster = &v1alpha1.EKSCluster{}, true
	after := before.DeepCopy()
	before.Annotations = map[string]string{v1alpha1.ProtectAnnotation: "true"}
	assertForecast(t, Of([]v1alpha1.Object{before}, Change{Store: []v1alpha1.Object{after}}), 0, "unknown cluster/shop 0")
	after.Status.Protection = v1alpha1.Protection{Pools: []string{"web"}}
	assertForecast(t, Of([]v1alpha1.Object{before}, Change{Store: []v1alpha1.Object{after}}), 1, "unknown cluster/shop 0", "ProtectionLifted cluster/shop")
}

func TestDeletes(t *testing.T) {
	cluster, empty := newCluster("shop"), newCluster("empty")
	set := &v1alpha1.MachineSet{ObjectMeta: family.ChildMeta(cluster, "web")}
	owned, loose := &v1alpha1.Machine{ObjectMeta: family.ChildMeta(set, "owned")}, &v1alpha1.Machine{ObjectMeta: family.ChildMeta(cluster, "loose")}
	loose.OwnerReferences = nil
	now := []v1alpha1.Object{cluster, empty, set, owned, loose}

	assertForecast(t, Of(now, Change{Delete: []v1alpha1.Object{set, owned}}), 1, "remove machineset/web 1")
	assertForecast(t, Of(now, Change{Delete: []v1alpha1.Object{set}, Orphan: true}), 0)
	assertForecast(t, Of(now, Change{Delete: []v1alpha1.Object{cluster}, Orphan: true}), 2, "remove cluster/shop 2")
	assertForecast(t, Of(now, Change{DeleteNamespaces: []string{"other"}}), 0)
	assertForecast(t, Of(now, Change{Delete: []v1alpha1.Object{cluster}, DeleteNamespaces: []string{"team"}, Bystanders: []Ref{{"Secret", "team", "login"}}}), 4,
		"remove cluster/shop 2", "DeletedWithNamespace cluster/empty", "DeletedWithNamespace secret/login")
}
