package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/kinds"
)

// Cause is one thing that an object is waiting for.
type Cause struct {
	// Subjects are the objects or resources that wait in this same way.
	Subjects []string
	v1alpha1.Wait
	// Blocked causes are failures, or need the user.
	Blocked   bool
	Tries     int32
	NextTry   time.Time
	HoldsBack []string
}

// OnlyCounts reports whether the cause is a parent's tally of its children, which tell more themselves.
func (c Cause) OnlyCounts() bool {
	return slices.Contains([]string{
		v1alpha1.ControlPlaneNotReadyReason, v1alpha1.MachineDeploymentNotReadyReason, v1alpha1.ClusterNotReadyReason, v1alpha1.ScalingReason, v1alpha1.MachineJoiningReason,
		v1alpha1.MachinesNotReadyReason, v1alpha1.MachinesDeletingReason, v1alpha1.DeletingWorkersReason, v1alpha1.DeletingControlPlaneReason, v1alpha1.DeletingChildrenReason,
	}, c.Reason)
}

// speaksForItself is false for an object that only passes on what its resources or its children wait for.
func (n *Node) speaksForItself() bool {
	wait := n.GetProgress().Waiting
	if lifecycle.AboutResources(wait) || wait.Reason == v1alpha1.PausedReason {
		return wait.Reason == v1alpha1.PausedReason && n.Parent == nil
	}
	// A control plane repeats its machine's fix, for those who read only its own status.
	repeats := n.Key().Kind == "ControlPlane" && Cause{Wait: *wait}.OnlyCounts()
	own := wait.Fix != "" && !repeats || wait.Reason == v1alpha1.ErrorReason || strings.HasPrefix(wait.Reason, "Etcd")
	return own || !slices.ContainsFunc(n.Children, func(child *Node) bool { return child.GetProgress().Waiting != nil })
}

// Causes returns the root causes in an object's tree, the blocked ones first.
func (n *Node) Causes() (causes []Cause) {
	for node := range n.All() {
		for _, cause := range node.ownCauses() {
			i := slices.IndexFunc(causes, func(c Cause) bool { return c.Message == cause.Message && c.Fix == cause.Fix })
			if i < 0 {
				causes = append(causes, cause)
			} else {
				causes[i].Subjects = append(causes[i].Subjects, cause.Subjects...)
			}
		}
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return family.TrueFirst(a.Blocked, b.Blocked) })
	return causes
}

// overtaken reports whether an object's status is from before a delete that has begun.
func (n *Node) overtaken() bool {
	if deleting(n.Object) {
		return n.GetProgress().ObservedGeneration != n.GetGeneration()
	}
	for above := n.Parent; above != nil; above = above.Parent {
		if deleting(above.Object) {
			return true
		}
	}
	return false
}

// standsBy reports whether n is a cluster that this plane does not act on, so that the status of its members is not kept up.
func (n *Node) standsBy() bool {
	wait := n.GetProgress().Waiting
	return wait != nil && (wait.Reason == v1alpha1.MovingReason || wait.Reason == v1alpha1.HeldElsewhereReason)
}

func (n *Node) ownCauses() (causes []Cause) {
	wait, ledger := n.GetProgress().Waiting, LedgerOf(n.Object)
	if wait == nil || n.overtaken() || n.Parent != nil && n.Root().standsBy() {
		return nil
	}
	if n.speaksForItself() {
		subject := strings.ToLower(n.Key().Kind) + " " + n.GetName()
		return []Cause{{Subjects: []string{subject}, Wait: *wait, Blocked: wait.Fix != "" || wait.Reason == v1alpha1.ErrorReason}}
	}
	for _, entry := range ledger.Entries {
		if problem := entry.Problem; problem != nil && !entry.LeftOut() && lifecycle.AboutResources(wait) && (!deleting(n.Object) || entry.State.MayExist()) {
			causes = append(causes, n.causeOf(entry))
		}
	}
	return causes
}

func (n *Node) causeOf(entry v1alpha1.LedgerEntry) Cause {
	problem, ledger := entry.Problem, LedgerOf(n.Object)
	cause := Cause{
		Subjects: []string{resourceName(entry)}, Blocked: problem.Class.Blocks(), Tries: problem.Tries,
		Wait: v1alpha1.Wait{Reason: string(problem.Class), Message: problem.Message, Fix: problem.Fix, Since: problem.Since},
	}
	if problem.NextTry != nil {
		cause.NextTry = problem.NextTry.Time
	}
	if cause.Fix == "" && problem.Class != v1alpha1.Pending {
		cause.Fix = "none is needed if this passes, since the call is tried again by itself."
	}
	if !deleting(n.Object) {
		if problem.Class == v1alpha1.Lost && n.Parent == nil {
			cause.Fix += "\n" + n.deleteCommand()
		}
		return cause
	}
	for _, key := range engine.HeldBack(ledger, entry.Key) {
		cause.HoldsBack = append(cause.HoldsBack, resourceName(*ledger.Entry(key)))
	}
	// To be in use for a moment is the rule. What stays so is held by something that is not Slipway's.
	if problem.Class == v1alpha1.InUse {
		cause.Blocked, cause.Fix = problem.Tries > 6, cmp.Or(problem.Fix, "unless what uses it is on its way out, delete or move that.")
	}
	if problem.Class == v1alpha1.Pending && time.Since(problem.Since.Time) >= engine.PendingPatience {
		cause.Blocked, cause.Fix = true, "this takes far longer than it should. Ask the cloud's operator to look at it."
	}
	top := n
	if root := n.Root(); deleting(root.Object) {
		top = root
	}
	switch abandoning := lifecycle.Abandoning(n.Object) || lifecycle.Abandoning(top.Object); {
	case problem.Class == v1alpha1.Pending && !cause.Blocked:
	case abandoning && problem.Class == v1alpha1.InUse:
		cause.Fix += "\nIt is abandoned, as you asked, once the cloud has had its time to free it: ten minutes at most."
	case abandoning:
		cause.Fix += "\nIf it still fails after a few more tries, it is abandoned, as you asked."
	case cause.Blocked:
		cause.Fix += "\nThe delete then goes on by itself. To leave the resource behind:\n" + top.deleteCommand() + " --abandon"
	}
	return cause
}

func (n *Node) deleteCommand() string {
	return fmt.Sprintf("slipway delete %s %s%s", strings.ToLower(n.Key().Kind), n.GetName(), lifecycle.NamespaceFlag(n.Object))
}

// waitsForCluster has the reasons of the waits whose cause is elsewhere in the cluster.
var waitsForCluster = []string{
	v1alpha1.AwaitingControlPlaneReason, v1alpha1.AwaitingWorkersReason, v1alpha1.ClusterNotReadyReason, v1alpha1.ControlPlaneNotInitializedReason, v1alpha1.PausedReason,
}

// Why says what an object is doing, what it waits for, since when, and what the user can do.
func Why(n *Node, now time.Time) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s %s/%s: %s\n", n.Key().Kind, n.GetNamespace(), n.GetName(), n.headline(now))
	if note := SimulatedNote(n.Root().Object, n.Object); note != "" {
		fmt.Fprintln(&text, note)
	}
	causes := n.Causes()
	if wait := n.GetProgress().Waiting; wait != nil && slices.Contains(waitsForCluster, wait.Reason) || n.Root().standsBy() {
		causes = n.Root().Causes()
	}
	if n.GetProgress().ObservedGeneration != n.GetGeneration() && !n.Root().standsBy() {
		fmt.Fprint(&text, "\nWaiting: no controller has acted on its latest change yet.\n  Fix: if this lasts, check that the controllers run: slipway plane status\n")
	}
	for _, cause := range causes {
		fmt.Fprint(&text, "\n", cause.paragraph(now))
	}
	if backup := meta.FindStatusCondition(n.GetProgress().Conditions, v1alpha1.BackedUpCondition); backup != nil && backup.Status == metav1.ConditionFalse && !deleting(n.Object) {
		fmt.Fprintf(&text, "\nIts backup fails, for %s\n  %s\n", Elapsed(now, backup.LastTransitionTime.Time), console.OneLine(sentence(backup.Message)))
	}
	if cluster, ok := n.Object.(*v1alpha1.Cluster); ok && cluster.Status.Keys.Held && !deleting(cluster) {
		fmt.Fprintf(&text, "\nIts rotation is paused, and the old credentials still work.\n  To end them: slipway rotate credentials %s%s --finish\n", n.GetName(), lifecycle.NamespaceFlag(cluster))
	}
	return text.String()
}

func (n *Node) headline(now time.Time) string {
	state, since, _ := n.state()
	if rollout, ok := n.Object.(v1alpha1.Rollout); ok && !deleting(rollout) {
		_, status := rollout.GetWaves()
		return rolloutHeadline(status)
	}
	existing, ready, all := n.CountResources()
	switch elapsed := Elapsed(now, since); {
	case n.Root().standsBy():
		return "this plane does not act on it."
	case state == "Ready" && rolloutPaused(n.Object):
		return fmt.Sprintf("ready for %s. Its rollouts are paused.", elapsed)
	case state == "Ready":
		return fmt.Sprintf("ready for %s. It waits for nothing.", elapsed)
	case state == "Paused":
		return fmt.Sprintf("paused for %s.", elapsed)
	case state == "Deleting":
		return fmt.Sprintf("deleting for %s, with %s left.", elapsed, console.Count(existing, "resource"))
	case kinds.IsTask(n.Object):
		return fmt.Sprintf("not done for %s.", elapsed)
	case all == 0:
		return fmt.Sprintf("not ready for %s. Nothing has been made for it.", elapsed)
	default:
		return fmt.Sprintf("not ready for %s, with %d of %d resources in place.", elapsed, ready, all)
	}
}

// CountResources counts the resources in n's tree: those that may exist, those that are ready, and all.
func (n *Node) CountResources() (existing, ready, all int) {
	for node := range n.All() {
		for _, entry := range LedgerOf(node.Object).Entries {
			if entry.Type == engine.SearchType {
				continue
			}
			if all++; entry.State.MayExist() {
				existing++
			}
			if entry.Problem == nil && (entry.State == v1alpha1.Created || entry.State == v1alpha1.Borrowed) {
				ready++
			}
		}
	}
	return existing, ready, all
}

func rolloutPaused(obj v1alpha1.Object) bool {
	deployment, ok := obj.(*v1alpha1.MachineDeployment)
	return ok && deployment.Spec.Paused
}

// Title returns what waits, and how badly.
func (c Cause) Title() string {
	if c.Blocked {
		return "Blocked: " + lifecycle.Listing(c.Subjects)
	}
	return "Waiting: " + lifecycle.Listing(c.Subjects)
}

func (c Cause) paragraph(now time.Time) string {
	title := fmt.Sprintf("%s, for %s", c.Title(), Elapsed(now, c.Since.Time))
	if c.Tries > 1 {
		title += fmt.Sprintf(" (%d tries, next in %s)", c.Tries, Elapsed(c.NextTry, now))
	}
	return title + "\n" + c.Body()
}

// Body returns the cause's explanation, indented.
func (c Cause) Body() string {
	lines := []string{sentence(c.Message)}
	for line := range strings.Lines(c.Log) {
		lines = append(lines, "| "+strings.TrimRight(line, "\n"))
	}
	if c.HoldsBack != nil {
		lines = append(lines, "Holds back: "+strings.Join(c.HoldsBack, ", "))
	}
	if c.Fix != "" {
		lines = append(lines, strings.Split("Fix: "+c.Fix, "\n")...)
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString("  " + console.OneLine(line) + "\n")
	}
	return text.String()
}

// sentence capitalizes only the words that are sure not to be a name.
func sentence(message string) string {
	if first, _, _ := strings.Cut(message, " "); slices.Contains([]string{"the", "it", "its", "there", "only", "not", "a"}, first) {
		message = strings.ToUpper(message[:1]) + message[1:]
	}
	return strings.TrimSuffix(message, ".") + "."
}
