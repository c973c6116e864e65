package machineset

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// traits are the ways in which a machine can differ from one that is ready.
var traits = map[string]func(*v1alpha1.Machine){
	"deleted":    func(m *v1alpha1.Machine) { m.DeletionTimestamp = &metav1.Time{} },
	"marked":     func(m *v1alpha1.Machine) { m.Annotations[v1alpha1.DeleteMachineAnnotation] = "" },
	"autoscaled": func(m *v1alpha1.Machine) { m.Annotations["cluster.x-k8s.io/delete-machine"] = "yes" },
	"protected":  func(m *v1alpha1.Machine) { m.Annotations[v1alpha1.ProtectAnnotation] = "true" },
	"east":       func(m *v1alpha1.Machine) { m.Spec.FailureDomain = "east" },
	"unready":    func(m *v1alpha1.Machine) { m.Status.Conditions = nil },
	"starting":   func(m *v1alpha1.Machine) { m.Status = v1alpha1.MachineStatus{} },
	"unhealthy": func(m *v1alpha1.Machine) {
		m.Status.Conditions = []metav1.Condition{{Type: v1alpha1.HealthyCondition, Status: metav1.ConditionFalse}}
	},
}

// machinesOf reads machines like "a, b marked, c deleted unhealthy". The first is the oldest.
func machinesOf(text string) (machines []*v1alpha1.Machine) {
	for i, words := range strings.Split(text, ", ") {
		name, rest, _ := strings.Cut(words, " ")
		machine := &v1alpha1.Machine{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{}, CreationTimestamp: metav1.NewTime(time.Unix(int64(i), 0))}}
		machine.Status.NodeRef = &v1alpha1.NodeReference{Name: name}
		machine.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ReadyCondition, Status: metav1.ConditionTrue}}
		for trait := range strings.FieldsSeq(rest) {
			traits[trait](machine)
		}
		machines = append(machines, machine)
	}
	return machines
}

func describe(next plan) string {
	var steps []string
	if next.missing > 0 {
		steps = append(steps, fmt.Sprint("add ", next.missing))
	}
	for _, machine := range next.surplus {
		steps = append(steps, "delete "+machine.Name)
	}
	for _, machine := range next.unhealthy {
		steps = append(steps, "replace "+machine.Name)
	}
	return strings.Join(steps, ", ")
}

func TestPlan(t *testing.T) {
	for _, test := range []struct {
		name              string
		replicas, healing int32
		policy, machines  string
		want              string
	}{
		{"all is well", 2, 1, "Newest", "a, b", ""},
		{"one that leaves does not count", 3, 1, "Newest", "a, b deleted", "add 2"},
		{"one that starts does", 2, 1, "Newest", "a, b starting", ""},

		{"the newest go", 1, 1, "Newest", "a, b, c", "delete c, delete b"},
		{"the oldest go", 1, 1, "Oldest", "a, b, c", "delete a, delete b"},
		{"marked, unhealthy, unready, policy", 1, 1, "Oldest", "a, b, c unready, d unhealthy, e marked", "delete e, delete d, delete c, delete a"},
		{"the autoscaler's mark counts", 1, 1, "Newest", "a autoscaled, b", "delete a"},
		{"zones stay level", 2, 1, "Oldest", "a, b, c east, d east, e east", "delete c, delete a, delete d"},
		{"the protected stay", 0, 1, "Newest", "a, b protected marked", "delete a"},

		{"one is healed at a time", 3, 1, "Newest", "a, b unhealthy, c unhealthy", "replace b"},
		{"or as many as allowed", 3, 2, "Newest", "a unhealthy, b unhealthy, c unhealthy", "replace a, replace b"},
		{"or none", 1, 0, "Newest", "a unhealthy", ""},
		{"a replacement that starts is in flight", 2, 1, "Newest", "a unhealthy, b starting", ""},
		{"so is a sick machine that leaves", 2, 1, "Newest", "a unhealthy, b unhealthy deleted, c", ""},
		{"the two are one replacement", 2, 2, "Newest", "a unhealthy, b unhealthy deleted, c starting", "replace a"},
		{"a drain of a healthy machine holds up no healing", 1, 1, "Newest", "a unhealthy, b deleted", "replace a"},
		{"the protected are not healed", 1, 1, "Newest", "a unhealthy protected", ""},
	} {
		spec := &v1alpha1.MachineSetSpec{Replicas: &test.replicas}
		spec.DeletePolicy, spec.Remediation.MaxInFlight = test.policy, &test.healing
		if got := describe(decide(spec, machinesOf(test.machines), func(*v1alpha1.Machine) bool { return false })); got != test.want {
			t.Errorf("%s: with %d wanted and the machines %q, got %q, want %q", test.name, test.replicas, test.machines, got, test.want)
		}
	}
}
