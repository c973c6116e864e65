package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/cluster"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider/all"
)

// Fleet is what slipway status tells.
type Fleet struct {
	Clusters []ClusterSummary `json:"clusters"`
	// Rollouts has the templates and rollouts that are not through.
	Rollouts []RolloutSummary `json:"rollouts"`
}

// ClusterSummary is one cluster at a glance.
type ClusterSummary struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// State is Blocked, or else the cluster's phase.
	State    string `json:"state"`
	Provider string `json:"provider"`
	Template string `json:"template,omitempty"`
	// Version is the oldest that its control plane runs, and Target is set if its spec asks for another.
	Version          v1alpha1.Version `json:"version,omitempty"`
	Target           v1alpha1.Version `json:"targetVersion,omitempty"`
	Machines         int32            `json:"machines"`
	ReadyMachines    int32            `json:"readyMachines"`
	OutdatedMachines int32            `json:"outdatedMachines"`
	FailedMachines   int              `json:"failedMachines"`
	Cause            *CauseSummary    `json:"cause,omitempty"`
	// LastBackup is when its last good snapshot was taken.
	LastBackup    *metav1.Time `json:"lastBackup,omitempty"`
	BackupFailing bool         `json:"backupFailing,omitempty"`
	// Rotation is the phase of a change of its keys, or Paused.
	Rotation string `json:"rotation,omitempty"`
	// Endings has its lifetime, and what else is near its end or past it.
	Endings []cluster.Ending `json:"endings,omitempty"`
}

// CauseSummary is the first of the root causes of a wait.
type CauseSummary struct {
	Subject string `json:"subject"`
	v1alpha1.Wait
}

// RolloutSummary is a template or a rollout at a glance.
type RolloutSummary struct {
	Key
	Phase   string `json:"phase"`
	Total   int32  `json:"total"`
	Updated int32  `json:"updated"`
	Message string `json:"message"`
}

// near is how long before their end certificates and support are told of. A machine's certificates are renewed before that.
const near = 60 * 24 * time.Hour

// urgency has the states, the most troubled first.
var urgency = []string{"Blocked", "Degraded", "Deleting", "Updating", "Provisioning", "Pending", "HeldElsewhere", "Paused", "Ready"}

// FleetOf sums up the clusters and rollouts among some objects.
func FleetOf(roots []*Node, now time.Time) Fleet {
	fleet := Fleet{Clusters: []ClusterSummary{}, Rollouts: []RolloutSummary{}}
	for _, root := range roots {
		switch obj := root.Object.(type) {
		case *v1alpha1.Cluster:
			fleet.Clusters = append(fleet.Clusters, summarize(root, obj, now))
		case v1alpha1.Rollout:
			if _, status := obj.GetWaves(); unfinished(obj) != "" {
				fleet.Rollouts = append(fleet.Rollouts, RolloutSummary{root.Key(), status.Phase, status.Total, status.Updated, unfinished(obj)})
			}
		}
	}
	slices.SortStableFunc(fleet.Clusters, func(a, b ClusterSummary) int {
		return cmp.Or(slices.Index(urgency, a.State)-slices.Index(urgency, b.State), family.TrueFirst(a.BackupFailing, b.BackupFailing), family.TrueFirst(a.Endings != nil, b.Endings != nil))
	})
	return fleet
}

// unfinished says what a rollout waits for, or which clusters a template goes on leaving out. Else it is empty.
func unfinished(rollout v1alpha1.Rollout) string {
	_, status := rollout.GetWaves()
	if status.Waiting != nil {
		return status.Waiting.Message
	}
	var skipped []string
	for _, turn := range status.Clusters {
		if turn.State == v1alpha1.TurnSkipped {
			skipped = append(skipped, turn.Name)
		}
	}
	if _, lasts := rollout.(*v1alpha1.ClusterTemplate); !lasts || skipped == nil {
		return ""
	}
	return "it leaves out " + lifecycle.Listing(skipped) + ", until you take that out of spec.waves.skip"
}

func summarize(n *Node, c *v1alpha1.Cluster, now time.Time) ClusterSummary {
	machines := Below[*v1alpha1.Machine](n)
	summary := ClusterSummary{
		Namespace: c.Namespace, Name: c.Name, State: cmp.Or(c.Status.Phase, "Pending"), Provider: c.Spec.Provider.Name(), Template: c.Spec.Template,
		Version: c.Status.Version, Machines: c.Status.Machines, ReadyMachines: c.Status.ReadyMachines, FailedMachines: len(family.Names(machines, family.Failed)),
	}
	if c.Store() != nil {
		summary.LastBackup = c.Status.Backup.LastGoodAt
	}
	summary.BackupFailing, summary.Rotation = meta.IsStatusConditionFalse(c.Status.Conditions, v1alpha1.BackedUpCondition), string(c.Status.Keys.Phase)
	if c.Status.Keys.Held {
		summary.Rotation = "Paused"
	}
	if c.Spec.Version != c.Status.Version {
		summary.Target = c.Spec.Version
	}
	if summary.State == "Ready" && !v1alpha1.IsReady(c) { // Its phase is from before its latest change.
		summary.State = "Pending"
	}
	for _, controlPlane := range Below[*v1alpha1.ControlPlane](n) {
		summary.OutdatedMachines += controlPlane.Status.Replicas - controlPlane.Status.UpToDateReplicas
	}
	for _, pool := range Below[*v1alpha1.MachineDeployment](n) {
		if spec := pool.Spec.Template.Spec; spec.Version != c.Spec.Version && followsCluster(c, pool) { // It waits for the control plane.
			summary.OutdatedMachines += pool.Status.Replicas
		} else {
			summary.OutdatedMachines += pool.Status.Replicas - pool.Status.UpToDateReplicas
		}
	}
	if causes := n.Causes(); causes != nil && summary.State != "Paused" {
		summary.Cause = &CauseSummary{causes[0].Subjects[0], causes[0].Wait}
		if causes[0].Blocked && !n.standsBy() {
			summary.State = "Blocked"
		}
	}
	for _, ending := range cluster.Endings(c, all.Providers.Of(c), machines) {
		if ending.Of == cluster.Lifetime || ending.At.Sub(now) < near || ending.Of == cluster.Authorities && ending.At.Sub(now) < cluster.AuthorityNotice {
			summary.Endings = append(summary.Endings, ending)
		}
	}
	return summary
}

func followsCluster(c *v1alpha1.Cluster, pool *v1alpha1.MachineDeployment) bool {
	return slices.ContainsFunc(c.Spec.Workers, func(listed v1alpha1.WorkerPool) bool {
		return c.PoolName(listed.Name) == pool.Name && listed.Version == ""
	})
}

func (s ClusterSummary) note(now time.Time) string {
	var notes []string
	if s.Target != "" && s.Version != "" {
		notes = append(notes, "going to "+string(s.Target))
	}
	if s.OutdatedMachines > 0 {
		notes = append(notes, fmt.Sprint(s.OutdatedMachines, " outdated"))
	}
	if s.FailedMachines > 0 {
		notes = append(notes, fmt.Sprint(s.FailedMachines, " failed"))
	}
	if s.Rotation != "" {
		notes = append(notes, "rotation "+strings.ToLower(s.Rotation))
	}
	if s.BackupFailing {
		notes = append(notes, "backup fails")
	}
	if s.LastBackup != nil {
		notes = append(notes, "backed up "+Elapsed(now, s.LastBackup.Time)+" ago")
	}
	for _, ending := range s.Endings {
		words := map[string][2]string{
			cluster.Lifetime: {"expires in", "expired"}, cluster.Certificates: {"certificates end in", "certificates ended"}, cluster.VersionSupport: {"support ends in", "support ended"},
			cluster.Authorities: {"CA ends in", "CA ended"},
		}[ending.Of]
		if ending.At.After(now) {
			notes = append(notes, words[0]+" "+Elapsed(ending.At, now))
		} else {
			notes = append(notes, words[1]+" "+Elapsed(now, ending.At)+" ago")
		}
	}
	return strings.Join(notes, ", ")
}

// Text gives each cluster a line. What does not fit in the width, and the cause of a wait, is below that.
func (f Fleet) Text(withNamespaces bool, width int, now time.Time) string {
	rows := [][]string{{"NAME", "STATE", "VERSION", "READY", "NOTE"}}
	for _, s := range f.Clusters {
		name := s.Name
		if withNamespaces {
			name = s.Namespace + "/" + name
		}
		rows = append(rows, []string{name, s.State, cmp.Or(string(s.Version), "-"), fmt.Sprintf("%d/%d", s.ReadyMachines, s.Machines), s.note(now)})
	}
	lines := strings.Split(console.Table(rows), "\n")
	noteAt := strings.LastIndex(lines[0], "NOTE")
	var text strings.Builder
	text.WriteString(lines[0] + "\n")
	for i, s := range f.Clusters {
		if line := lines[i+1]; len(line) <= max(width, noteAt) {
			text.WriteString(line + "\n")
		} else {
			text.WriteString(strings.TrimRight(line[:noteAt], " ") + "\n" + wrap(line[noteAt:], width))
		}
		if s.Cause != nil {
			text.WriteString(wrap(s.Cause.Subject+": "+s.Cause.Message, width))
		}
	}
	for _, r := range f.Rollouts {
		fmt.Fprintf(&text, "\n%s: %s, %d of %d updated\n%s", r.Key, r.Phase, r.Updated, r.Total, wrap(r.Message, width))
	}
	return text.String()
}

// wrap indents some text, and breaks it into no more than three lines.
func wrap(text string, width int) string {
	const indent, most = "  ", 3
	room := max(width, 20) - len(indent)
	lines := []string{""}
	for word := range strings.FieldsSeq(console.OneLine(text)) {
		if last := &lines[len(lines)-1]; *last == "" || utf8.RuneCountInString(*last+" "+word) <= room {
			*last = strings.TrimSpace(*last + " " + word)
		} else {
			lines = append(lines, word)
		}
	}
	if len(lines) > most {
		lines = append(lines[:most-1], strings.Join(lines[most-1:], " "))
	}
	for i, line := range lines {
		if letters := []rune(line); len(letters) > room {
			lines[i] = string(letters[:room-1]) + "…"
		}
	}
	return indent + strings.Join(lines, "\n"+indent) + "\n"
}
