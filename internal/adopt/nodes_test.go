package adopt

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
)

func joinedMachine(name, providerID string) *v1alpha1.Machine {
	machine := &v1alpha1.Machine{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.MachineSpec{ProviderID: providerID}}
	machine.Status.NodeRef = &v1alpha1.NodeReference{Name: name}
	machine.Status.Ledger = v1alpha1.Ledger{Owner: "id-" + name, Entries: []v1alpha1.LedgerEntry{{Key: provider.HostKey, State: v1alpha1.Created}}}
	return machine
}

func nodeWith(name, providerID string, annotations map[string]string) corev1.Node {
	return corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: annotations}, Spec: corev1.NodeSpec{ProviderID: providerID}}
}

func TestNodesAreMatchedByProviderID(t *testing.T) {
	type nodes = []corev1.Node
	ranged := nodeWith("other", "", nil)
	ranged.Spec.PodCIDR = "10.0.1.0/24"
	onCloud := func(m *v1alpha1.Machine) { m.Spec.ProviderID = "aws:///zone/i-1" }
	for name, test := range map[string]struct {
		nodes nodes
		edit  func(*v1alpha1.Machine)
		want  string
	}{
		"they agree":               {nodes{nodeWith("a", "ssh://id-a", nil)}, nil, ""},
		"a rollout since":          {nodes{nodeWith("old", "ssh://id-old", nil)}, nil, "delete old; create a"},
		"an earlier host's Node":   {nodes{nodeWith("a", "ssh://earlier", nil)}, nil, "delete a"},
		"the user's own Nodes":     {nodes{nodeWith("x", "", nil), nodeWith("y", "metal://7", nil)}, nil, "create a"},
		"the user's has its name":  {nodes{nodeWith("a", "metal://7", nil)}, nil, "replace a"},
		"no provider ID on a Node": {nodes{nodeWith("a", "", nil)}, nil, ""},
		"none on a Machine":        {nodes{nodeWith("a", "aws:///zone/i-1", map[string]string{MachineAnnotation: "a"})}, func(m *v1alpha1.Machine) { m.Spec.ProviderID = "" }, ""},
		"on a cloud, only the signed are Slipway's": {
			nodes{nodeWith("old", "aws:///zone/i-2", map[string]string{MachineAnnotation: "old"}), nodeWith("karpenter", "aws:///zone/i-3", nil)}, onCloud, "delete old; replace a",
		},
		"pod ranges":     {nodes{ranged}, nil, "replace a"},
		"volume drivers": {nodes{nodeWith("other", "", map[string]string{csiNodeIDAnnotation: "{}"})}, nil, "replace a"},
		"unknown taints": {nil, func(m *v1alpha1.Machine) {
			m.Spec.Bootstrap.KubeletExtraArgs = []v1alpha1.Arg{{Name: "register-with-taints"}}
		}, "replace a"},
		"not joined yet": {nil, func(m *v1alpha1.Machine) { m.Status.NodeRef = nil }, ""},
		"being drained":  {nodes{nodeWith("a", "ssh://id-a", nil)}, func(m *v1alpha1.Machine) { m.DeletionTimestamp = &metav1.Time{} }, ""},
		"its host is gone": {nodes{nodeWith("a", "ssh://id-a", nil)}, func(m *v1alpha1.Machine) {
			m.DeletionTimestamp, m.Status.Ledger.Entries[0].State = &metav1.Time{}, v1alpha1.Gone
		}, "delete a"},
	} {
		machine := joinedMachine("a", "ssh://id-a")
		if test.edit != nil {
			test.edit(machine)
		}
		match := MatchNodes(test.nodes, []*v1alpha1.Machine{machine})
		var steps []string
		for _, ghost := range match.Ghosts {
			steps = append(steps, "delete "+ghost)
		}
		for _, node := range match.Missing {
			steps = append(steps, "create "+node.Name)
		}
		for _, lost := range match.Lost {
			steps = append(steps, "replace "+lost.Machine.Name)
		}
		if got := strings.Join(steps, "; "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestNodeComesBackWithItsLabelsAndTaints(t *testing.T) {
	machine := joinedMachine("a", "ssh://id-a")
	machine.Spec.NodeLabels = map[string]v1alpha1.LabelValue{"tier": "batch"}
	machine.Spec.Taints = []v1alpha1.Taint{{Key: "gpu", Value: "yes", Effect: corev1.TaintEffectNoSchedule}}
	machine.Spec.Bootstrap.KubeletExtraArgs = []v1alpha1.Arg{{Name: "node-labels", Value: "rack=7,disk=ssd"}}
	want := nodeWith("a", "ssh://id-a", map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"})
	want.Labels = map[string]string{"kubernetes.io/hostname": "a", "tier": "batch", "rack": "7", "disk": "ssd"}
	want.Spec.Taints = []corev1.Taint{{Key: "gpu", Value: "yes", Effect: corev1.TaintEffectNoSchedule}}
	if diff := cmp.Diff([]*corev1.Node{&want}, MatchNodes(nil, []*v1alpha1.Machine{machine}).Missing); diff != "" {
		t.Error(diff)
	}
}
