package controller

import (
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/common/expfmt"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/simulation/memapi"
)

func TestMachinesOfAClusterThatDoesNotAnswerCountAsWaiting(t *testing.T) {
	server := memapi.NewServer()
	for name, reachable := range map[string]metav1.ConditionStatus{"up": metav1.ConditionTrue, "down": metav1.ConditionFalse} {
		cluster := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}}
		cluster.Status.Conditions = []metav1.Condition{{Type: v1alpha1.APIReachableCondition, Status: reachable}}
		machine := &v1alpha1.Machine{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1alpha1.ClusterNameLabel: name}}}
		machine.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ReadyCondition, Status: metav1.ConditionTrue}}
		server.Objects.Apply(memapi.Change{After: cluster})
		server.Objects.Apply(memapi.Change{After: machine})
	}
	elected := make(chan struct{})
	close(elected)
	text, err := testutil.CollectAndFormat(census{&memapi.Client{Server: server}, elected}, expfmt.TypeTextPlain, "slipway_objects")
	for _, want := range []string{`{kind="Machine",state="ready"} 1`, `{kind="Machine",state="waiting"} 1`} {
		if err != nil || !strings.Contains(string(text), want) {
			t.Errorf("the metrics lack %s: %v\n%s", want, err, text)
		}
	}
}
