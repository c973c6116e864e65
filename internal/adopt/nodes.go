package adopt

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/provider"
)

// MachineAnnotation names the Machine of a Node.
const MachineAnnotation = "slipway.dev/machine"

// The kubelet sets these on its Node.
const (
	attachDetachAnnotation = "volumes.kubernetes.io/controller-managed-attach-detach"
	csiNodeIDAnnotation    = "csi.volume.kubernetes.io/nodeid"
)

// NodeMatch is how a cluster's Nodes compare with its Machines.
type NodeMatch struct {
	// Ghosts names the Nodes that were Slipway's, and whose machines are gone.
	Ghosts []string
	// Missing has the Nodes to create for machines that run on. A kubelet registers only
	// once each time that it starts, but it reports to any Node that has its name.
	Missing []*corev1.Node
	// Lost has the machines whose kubelets could not go on with such a Node.
	Lost []LostNode
	// Nodes has the Node of each machine that has one, by the machine's name.
	Nodes map[string]*corev1.Node
}

// LostNode is a machine that has to be replaced for want of its Node.
type LostNode struct {
	Machine *v1alpha1.Machine
	Because string
}

// MatchNodes pairs all of a cluster's Nodes and Machines by provider ID. List
// the Nodes first, so that none is of a machine that is newer than the other list.
func MatchNodes(nodes []corev1.Node, machines []*v1alpha1.Machine) NodeMatch {
	byID, byName, ownScheme := map[string]*v1alpha1.Machine{}, map[string]*v1alpha1.Machine{}, ""
	for _, machine := range machines {
		if scheme, own := OwnScheme(machine); own {
			ownScheme = scheme
		}
		if ledger := &machine.Status.Ledger; machine.DeletionTimestamp != nil && provider.HostAttempted(ledger) && !provider.HostMayRun(ledger) {
			continue // Its delete may be past the step that deletes its Node.
		}
		byID[machine.Spec.ProviderID], byName[machine.NodeName()] = machine, machine
	}

	match, taken := NodeMatch{Nodes: map[string]*corev1.Node{}}, map[string]bool{}
	for i := range nodes {
		node := &nodes[i]
		taken[node.Name] = true
		// While a host starts, either side may not have its provider ID yet.
		machine := byName[node.Name]
		if node.Spec.ProviderID != "" && (machine == nil || machine.Spec.ProviderID != "") {
			machine = byID[node.Spec.ProviderID]
		}
		if machine != nil {
			match.Nodes[machine.Name] = node
		} else if madeBySlipway(node, ownScheme) {
			match.Ghosts = append(match.Ghosts, node.Name)
		}
	}

	shared := sharedObstacle(nodes)
	for _, machine := range machines {
		switch {
		case match.Nodes[machine.Name] != nil || machine.Status.NodeRef == nil || machine.DeletionTimestamp != nil || machine.Status.Ledger.Lost() != nil:
		case machine.Annotations[v1alpha1.NodeLostAnnotation] != "":
			match.Lost = append(match.Lost, LostNode{machine, machine.Annotations[v1alpha1.NodeLostAnnotation]})
		case slices.Contains(match.Ghosts, machine.NodeName()): // Its turn comes once the name is free.
		case taken[machine.NodeName()]:
			match.Lost = append(match.Lost, LostNode{machine, "another host's Node has its name"})
		case shared != "":
			match.Lost = append(match.Lost, LostNode{machine, shared})
		case !registrationKnown(machine):
			match.Lost = append(match.Lost, LostNode{machine, "its kubelet registers with settings of its own"})
		default:
			match.Missing = append(match.Missing, nodeOf(machine))
		}
	}
	return match
}

// OwnScheme returns the scheme of a machine's provider ID, and whether Slipway made
// that ID up. One that a cloud gives does not tell Slipway's Nodes from others.
func OwnScheme(machine *v1alpha1.Machine) (scheme string, own bool) {
	scheme, id, _ := strings.Cut(machine.Spec.ProviderID, "://")
	return scheme, id != "" && id == machine.Status.Ledger.Owner
}

func madeBySlipway(node *corev1.Node, ownScheme string) bool {
	return ownScheme != "" && strings.HasPrefix(node.Spec.ProviderID, ownScheme+"://") ||
		node.Annotations[MachineAnnotation] == node.Name || node.Annotations[bootstrap.CoreDNSImageAnnotation] != ""
}

// sharedObstacle says what, in a cluster with these Nodes, a running kubelet cannot set up a second time.
func sharedObstacle(nodes []corev1.Node) string {
	for i := range nodes {
		switch node := &nodes[i]; {
		case node.Spec.PodCIDR != "":
			return "a new Node would get another pod range than its host uses"
		case node.Annotations[csiNodeIDAnnotation] != "":
			return "its kubelet ties its volume drivers to the Node that it first had"
		}
	}
	return ""
}

// registrationKnown reports whether nodeOf has all that the machine's kubelet would register with.
func registrationKnown(machine *v1alpha1.Machine) bool {
	settings := &machine.Spec.Bootstrap
	if _, own := OwnScheme(machine); !own || machine.IsControlPlane() || settings.DataSecretName != "" {
		return false
	}
	if len(settings.StartupTaints) > 0 { // Whether they have been removed since is lost with the Node.
		return false
	}
	if patch := settings.KubeletConfiguration; patch != nil && strings.Contains(string(patch.Raw), "registerWithTaints") {
		return false
	}
	return !slices.ContainsFunc(settings.KubeletExtraArgs, func(arg v1alpha1.Arg) bool { return arg.Name == "register-with-taints" })
}

// nodeOf returns the Node that a worker registered. Its kubelet adds the status, and the labels of its system and architecture.
func nodeOf(machine *v1alpha1.Machine) *corev1.Node {
	node := &corev1.Node{Spec: corev1.NodeSpec{ProviderID: machine.Spec.ProviderID}, ObjectMeta: metav1.ObjectMeta{
		Name:        machine.Name,
		Labels:      map[string]string{corev1.LabelHostname: machine.Name},
		Annotations: map[string]string{attachDetachAnnotation: "true"},
	}}
	for _, arg := range machine.Spec.Bootstrap.KubeletExtraArgs {
		if arg.Name == "node-labels" {
			given, _ := labels.ConvertSelectorToLabelsMap(arg.Value) // The kubelet has accepted them.
			maps.Copy(node.Labels, given)
		}
	}
	for key, value := range machine.Spec.NodeLabels {
		node.Labels[key] = string(value)
	}
	for _, taint := range machine.Spec.Taints {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: taint.Key, Value: string(taint.Value), Effect: taint.Effect})
	}
	return node
}
