package machine

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

func TestOnlyTheWorkersOfAVeryLargeClusterRestLonger(t *testing.T) {
	of := func(machines int32) *v1alpha1.Cluster {
		return &v1alpha1.Cluster{Status: v1alpha1.ClusterStatus{Machines: machines}}
	}
	controlPlane := &v1alpha1.Machine{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.ControlPlaneLabel: ""}}}
	for name, c := range map[string]struct {
		obj     *v1alpha1.Machine
		cluster *v1alpha1.Cluster
		want    time.Duration
	}{
		"a machine with no cluster": {&v1alpha1.Machine{}, nil, lifecycle.Resync},
		"one of 1,000 workers":      {&v1alpha1.Machine{}, of(1000), lifecycle.Resync},
		"one of 10,000 workers":     {&v1alpha1.Machine{}, of(10000), 100 * time.Second},
		"their control plane":       {controlPlane, of(10000), lifecycle.Resync},
	} {
		if got := resyncPeriod(c.obj, c.cluster); got != c.want {
			t.Errorf("%s rests for %s, not %s", name, got, c.want)
		}
	}
}
