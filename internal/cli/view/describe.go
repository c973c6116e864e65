package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// Detail says how much of a tree is drawn.
type Detail int

// The levels of detail.
const (
	// Everything has each object and each resource.
	Everything Detail = iota
	// Progress leaves out machine sets, and the resources that are not in the way.
	Progress
)

// Tree draws objects and their resources as a table.
func Tree(roots []*Node, detail Detail, now time.Time) string {
	rows := [][]string{{"NAME", "STATE", "FOR", "DETAIL"}}
	for _, root := range roots {
		rows = append(rows, root.rows(detail, now)...)
	}
	return console.Table(rows)
}

func (n *Node) rows(detail Detail, now time.Time) [][]string {
	var branches [][][]string
	for _, entry := range LedgerOf(n.Object).Entries {
		if detail == Everything && entry.Type != engine.SearchType || entry.Problem != nil {
			branches = append(branches, [][]string{entryRow(entry, now)})
		}
	}
	for _, child := range n.shownChildren(detail) {
		branches = append(branches, child.rows(detail, now))
	}
	state, since, note := n.state()
	rows := [][]string{{n.Key().Kind + " " + n.GetName(), state, Elapsed(now, since), note}}
	for i, branch := range branches {
		first, rest := "├─ ", "│  "
		if i == len(branches)-1 {
			first, rest = "└─ ", "   "
		}
		for _, row := range branch {
			row[0], first = first+row[0], rest
			rows = append(rows, row)
		}
	}
	return rows
}

func (n *Node) shownChildren(detail Detail) (shown []*Node) {
	for _, child := range n.Children {
		if _, isSet := child.Object.(*v1alpha1.MachineSet); isSet && detail == Progress {
			shown = append(shown, child.Children...)
		} else {
			shown = append(shown, child)
		}
	}
	return shown
}

// state returns a word for the object's state, since when that holds, and what there is to add.
func (n *Node) state() (state string, since time.Time, note string) {
	progress := n.GetProgress()
	state, since = "Pending", n.GetCreationTimestamp().Time
	for _, condition := range progress.Conditions {
		if condition.Type == v1alpha1.ReadyCondition {
			state, since = "Waiting", condition.LastTransitionTime.Time
		}
	}
	if progress.Waiting != nil && n.speaksForItself() {
		if note = progress.Waiting.Message; progress.Waiting.Fix != "" {
			state = "Blocked"
		}
	}
	switch {
	case deleting(n.Object):
		state, since = "Deleting", n.GetDeletionTimestamp().Time
	case progress.Waiting != nil && progress.Waiting.Reason == v1alpha1.PausedReason:
		state, since, note = "Paused", progress.Waiting.Since.Time, ""
	case v1alpha1.IsReady(n.Object):
		state = "Ready"
	}
	return state, since, cmp.Or(note, facts(n.Object))
}

func facts(obj v1alpha1.Object) string {
	count := func(counts v1alpha1.ReplicaCounts, wanted *int32) string {
		return fmt.Sprintf("%d of %d ready", counts.ReadyReplicas, *cmp.Or(wanted, new(int32(1))))
	}
	switch obj := obj.(type) {
	case *v1alpha1.Cluster:
		return fmt.Sprintf("%s on %s", obj.Spec.Version, obj.Spec.Provider.Name())
	case *v1alpha1.ControlPlane:
		return count(obj.Status.ReplicaCounts, obj.Spec.Replicas)
	case *v1alpha1.MachineDeployment:
		return count(obj.Status.ReplicaCounts, obj.Spec.Replicas)
	case *v1alpha1.MachineSet:
		return count(obj.Status.ReplicaCounts, obj.Spec.Replicas)
	case *v1alpha1.Machine:
		return strings.TrimSpace(string(obj.Spec.Version) + " " + obj.Spec.FailureDomain)
	}
	return ""
}

func entryRow(entry v1alpha1.LedgerEntry, now time.Time) []string {
	if problem := entry.Problem; problem != nil {
		state := "Waiting"
		if entry.State.Stays() {
			state = string(entry.State)
		} else if problem.Class.Blocks() {
			state = "Blocked"
		}
		return []string{resourceName(entry), state, Elapsed(now, problem.Since.Time), problem.Message}
	}
	return []string{resourceName(entry), string(entry.State), "", strings.TrimSpace(entry.ID + " " + entry.Outputs[provider.PublicAddressOutput])}
}

func resourceName(entry v1alpha1.LedgerEntry) string { return entry.Type + " " + entry.Name }

// Elapsed returns the time between two others, as kubectl writes ages.
func Elapsed(now, since time.Time) string { return duration.HumanDuration(max(0, now.Sub(since))) }
