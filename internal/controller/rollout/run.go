package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/history"
	"slipway.dev/slipway/internal/kinds"
)

// run is one reconcile of a rollout. All that it knows from before is in the status.
type run struct {
	*lifecycle.Env
	of     v1alpha1.Rollout
	change change
	waves  *v1alpha1.Waves
	status *v1alpha1.RolloutStatus
	save   func(context.Context) error

	subjects map[types.UID]subject
}

func (r *run) step(ctx context.Context) error {
	if err := r.lineUp(ctx); err != nil {
		return err
	}
	if r.resume(); r.inState(v1alpha1.TurnPending, v1alpha1.TurnUpdating, v1alpha1.TurnFailed) == nil {
		return nil
	}
	r.judge()
	if r.waves.CalledOff == r.change.revision {
		return lifecycle.Waitf(v1alpha1.CalledOffReason, "it was called off with %d of %d clusters updated; slipway rollout resume %s takes it up again",
			len(r.inState(v1alpha1.TurnUpdated)), len(r.status.Clusters), r.itself())
	}
	if halt := r.halt(); halt != nil {
		return halt
	}
	held := r.admit()
	// A turn is stored before its cluster is changed, so a crash never leaves more than maxAtOnce of them changing.
	if err := r.save(ctx); err != nil {
		return err
	}
	updating := r.inState(v1alpha1.TurnUpdating)
	for _, turn := range r.toChange(updating) {
		if err := r.apply(ctx, turn); err != nil {
			return err
		} else if turn.State == v1alpha1.TurnFailed {
			return r.halt()
		}
	}
	if updating != nil {
		return lifecycle.Waitf(v1alpha1.UpdatingClustersReason, "wave %d of %d: updating %s", updating[0].Wave, r.lastWave(), names(updating)).Poll(lifecycle.PollInterval)
	}
	return held
}

// lineUp brings the turns in line with the clusters that there are, and with the policy.
func (r *run) lineUp(ctx context.Context) error {
	known := map[types.UID]v1alpha1.Turn{}
	begun := r.status.Revision == r.change.revision
	if begun {
		for _, turn := range r.status.Clusters {
			known[turn.UID] = turn
		}
	}
	clusters, err := kinds.List[*v1alpha1.Cluster](ctx, r.Client, kinds.Cluster, client.InNamespace(r.of.GetNamespace()), client.UnsafeDisableDeepCopy)
	if err != nil {
		return err
	}
	clusters = slices.DeleteFunc(clusters, func(cluster *v1alpha1.Cluster) bool {
		_, chosen := known[cluster.UID]
		if r.change.standing || !begun {
			chosen = r.change.selects(cluster)
		}
		return !chosen || cluster.DeletionTimestamp != nil || !cluster.HeldBy(r.Plane)
	})
	r.subjects = map[types.UID]subject{}
	anyLacks := false
	for _, cluster := range clusters {
		members, err := r.membersOf(ctx, cluster)
		if err != nil {
			return err
		}
		r.subjects[cluster.UID] = subject{cluster, members}
		anyLacks = anyLacks || r.change.lacks(cluster, members) && !slices.Contains(r.waves.Skip, cluster.Name)
	}

	turns := Order(r.waves, clusters)
	for i := range turns {
		turn, s := &turns[i], r.subjects[turns[i].UID]
		last, lacks := known[turn.UID], r.change.lacks(s.Cluster, s.members)
		switch {
		case slices.Contains(r.waves.Skip, turn.Name):
			turn.State = v1alpha1.TurnSkipped
		case last.State == v1alpha1.TurnUpdating, last.State == v1alpha1.TurnFailed, last.State == v1alpha1.TurnUpdated && (!lacks || !r.change.standing):
			last.Wave = turn.Wave
			*turn = last
		case lacks:
		case anyLacks && !s.settled() && !s.Spec.Paused: // It may be what an earlier run has halted at, before a restore or a move.
			turn.State, turn.Since = v1alpha1.TurnUpdating, new(r.Now())
		default:
			turn.State = v1alpha1.TurnUpdated
		}
	}
	if begun && slices.ContainsFunc(turns, func(turn v1alpha1.Turn) bool { return turn.State == v1alpha1.TurnPending }) {
		turns = append(r.failedAndGone(turns[0].Wave), turns...)
	}
	r.status.Revision, r.status.Clusters = r.change.revision, turns
	return nil
}

// failedAndGone returns the turns that have halted the rollout, and whose clusters have left it. To delete one is no reason to go on to the others.
func (r *run) failedAndGone(wave int32) (turns []v1alpha1.Turn) {
	for _, turn := range r.inState(v1alpha1.TurnFailed) {
		if _, stays := r.subjects[turn.UID]; !stays && !r.resumed() && !slices.Contains(r.waves.Skip, turn.Name) {
			turn.Wave = wave
			turns = append(turns, *turn)
		}
	}
	return turns
}

func (r *run) resumed() bool {
	return r.waves.ResumedAt != nil && !r.waves.ResumedAt.Equal(r.status.ResumedAt)
}

func (r *run) membersOf(ctx context.Context, cluster *v1alpha1.Cluster) (members []v1alpha1.Object, _ error) {
	var controlPlane v1alpha1.ControlPlane
	controlPlaneErr := r.Client.Get(ctx, client.ObjectKeyFromObject(cluster), &controlPlane, client.UnsafeDisableDeepCopy)
	if controlPlaneErr == nil {
		members = append(members, &controlPlane)
	}
	pools, poolsErr := family.Members[*v1alpha1.MachineDeployment](ctx, r.Env, family.Cached, cluster, client.UnsafeDisableDeepCopy)
	for _, pool := range pools {
		members = append(members, pool)
	}
	sets, setsErr := family.Members[*v1alpha1.MachineSet](ctx, r.Env, family.Cached, cluster, client.UnsafeDisableDeepCopy)
	for _, set := range sets {
		members = append(members, set)
	}
	machines, err := family.Members[*v1alpha1.Machine](ctx, r.Env, family.Cached, cluster, client.UnsafeDisableDeepCopy)
	for _, machine := range machines {
		members = append(members, machine)
	}
	return members, errors.Join(client.IgnoreNotFound(controlPlaneErr), poolsErr, setsErr, err)
}

// resume gives the clusters that have failed another turn, when the user says so.
func (r *run) resume() {
	if !r.resumed() {
		return
	}
	r.status.ResumedAt = r.waves.ResumedAt
	for _, turn := range r.inState(v1alpha1.TurnFailed) {
		turn.State, turn.Since, turn.ReadyAt, turn.Message = v1alpha1.TurnUpdating, new(r.Now()), nil, ""
	}
}

// judge finds which of the clusters that have had their turn are through, and which have failed.
func (r *run) judge() {
	deadline := time.Duration(r.waves.ProgressDeadlineSeconds) * time.Second
	for _, turn := range r.inState(v1alpha1.TurnUpdating, v1alpha1.TurnUpdated) {
		s := r.subjects[turn.UID]
		if turn.Since == nil || s.Spec.Paused && turn.State == v1alpha1.TurnUpdated {
			continue
		}
		lacks := r.change.lacks(s.Cluster, s.members)
		// Times are stored in whole seconds, so what fails in the turn's first second counts.
		turn.Message = s.failure(turn.Since.Add(-time.Second))
		switch {
		case turn.State == v1alpha1.TurnUpdating && lacks:
			turn.Message = "" // Nothing is the change's doing yet.
		case turn.Message != "":
		case turn.State == v1alpha1.TurnUpdated:
			turn.Message = s.outage()
		case s.settled():
			turn.State, turn.ReadyAt = v1alpha1.TurnUpdated, new(r.Now())
		}
		if turn.State == v1alpha1.TurnUpdating && turn.Message == "" && r.Clock.Since(s.progressedAt(turn.Since.Time)) > deadline {
			turn.Message = fmt.Sprintf("it has made no progress for %s: %s", deadline, s.cause())
		}
		if turn.Message != "" {
			turn.State = v1alpha1.TurnFailed
		}
	}
}

func (r *run) halt() error {
	failed := r.inState(v1alpha1.TurnFailed)
	if failed == nil {
		return nil
	}
	return lifecycle.Waitf(v1alpha1.HaltedReason, "it has halted in wave %d of %d, at cluster %s: %s", failed[0].Wave, r.lastWave(), failed[0].Name, failed[0].Message).
		WithFix("correct its spec, and it begins anew. Or mend the cluster, and then: slipway rollout resume %s\nTo go on without the cluster, add --skip %s. To call it off: slipway rollout cancel %[1]s",
			r.itself(), failed[0].Name)
}

// itself is how a command names the rollout.
func (r *run) itself() string {
	return strings.ToLower(v1alpha1.KindOf(r.of)) + " " + r.of.GetName() + lifecycle.NamespaceFlag(r.of)
}

// admit begins the turns that are due, and returns what holds the next one back. A paused cluster has its turn once it is resumed.
func (r *run) admit() error {
	pending := r.inState(v1alpha1.TurnPending)
	due := slices.DeleteFunc(slices.Clone(pending), func(turn *v1alpha1.Turn) bool { return r.subjects[turn.UID].Spec.Paused })
	if pending == nil {
		return nil
	} else if len(due) == 0 {
		return lifecycle.Waitf(v1alpha1.ClustersPausedReason, "it has yet to reach what is paused: %s", names(pending)).
			WithFix("slipway resume cluster %s%s", pending[0].Name, lifecycle.NamespaceFlag(r.of))
	}
	wave, now, updating := due[0].Wave, r.Clock.Now(), r.inState(v1alpha1.TurnUpdating)
	if updating != nil && updating[0].Wave < wave {
		return nil
	}
	var soaked time.Time
	for _, turn := range r.inState(v1alpha1.TurnUpdated) {
		if turn.Wave < wave && turn.ReadyAt != nil && turn.ReadyAt.After(soaked) {
			soaked = turn.ReadyAt.Time
		}
	}
	if soaked = soaked.Add(time.Duration(r.waves.SoakSeconds) * time.Second); now.Before(soaked) {
		return lifecycle.Waitf(v1alpha1.SoakingReason, "wave %d of %d begins at %s, if all stay healthy", wave, r.lastWave(), soaked.UTC().Format("Mon 15:04:05 MST")).
			Poll(min(soaked.Sub(now), lifecycle.Resync))
	}
	if opening := nextOpening(r.waves, now); opening.After(now) {
		return lifecycle.Waitf(v1alpha1.AwaitingWindowReason, "wave %d of %d goes on in the next window, on %s", wave, r.lastWave(), opening.Format("Mon 2 Jan 15:04 MST")).
			Poll(min(opening.Sub(now), lifecycle.Resync))
	}
	for i, turn := range due {
		if turn.Wave == wave && len(updating)+i < int(r.waves.MaxAtOnce) {
			turn.State, turn.Since = v1alpha1.TurnUpdating, new(r.Now())
		}
	}
	return nil
}

// toChange returns those of some turns whose clusters lack the change, as far as there is room. A cluster that was
// only watched, since it had not settled, may come to lack it, and was never counted against maxAtOnce.
func (r *run) toChange(updating []*v1alpha1.Turn) []*v1alpha1.Turn {
	lacking := slices.DeleteFunc(slices.Clone(updating), func(turn *v1alpha1.Turn) bool {
		s := r.subjects[turn.UID]
		return !r.change.lacks(s.Cluster, s.members)
	})
	room := int(r.waves.MaxAtOnce) - (len(updating) - len(lacking))
	return lacking[:max(0, min(room, len(lacking)))]
}

// apply changes a cluster whose turn it is, unless the API server shows that it may not or need not be changed.
func (r *run) apply(ctx context.Context, turn *v1alpha1.Turn) error {
	s, cluster := r.subjects[turn.UID], &v1alpha1.Cluster{}
	if err := r.Live.Get(ctx, client.ObjectKeyFromObject(s.Cluster), cluster); err != nil {
		return client.IgnoreNotFound(err)
	}
	outOfReach := cluster.UID != turn.UID || cluster.DeletionTimestamp != nil || cluster.Spec.Paused || !cluster.HeldBy(r.Plane)
	if outOfReach || !r.change.lacks(cluster, s.members) || r.change.standing && !r.change.selects(cluster) {
		return nil
	}
	before := cluster.Generation
	err := r.change.apply(ctx, cluster, s.members)
	if _, refused := errors.AsType[refusal](err); refused || apierrors.IsInvalid(err) {
		turn.State, turn.Message = v1alpha1.TurnFailed, "it refuses the change: "+lifecycle.Refusal(err)
		return nil
	} else if err != nil {
		return err
	}
	event := v1alpha1.HistoryEvent{Time: *turn.Since, Action: v1alpha1.ChangeAction, By: strings.ToLower(v1alpha1.KindOf(r.of)) + "/" + r.of.GetName(), Detail: r.change.summary}
	if cluster.Generation != before {
		event.Generation = cluster.Generation
	}
	r.Record(ctx, cluster, history.Event(event))
	return nil
}

func (r *run) inState(states ...v1alpha1.TurnState) (turns []*v1alpha1.Turn) {
	for i := range r.status.Clusters {
		if turn := &r.status.Clusters[i]; slices.Contains(states, turn.State) {
			turns = append(turns, turn)
		}
	}
	return turns
}

func (r *run) lastWave() int32 { return r.status.Clusters[len(r.status.Clusters)-1].Wave }

func names(turns []*v1alpha1.Turn) string {
	var all []string
	for _, turn := range turns {
		all = append(all, turn.Name)
	}
	return lifecycle.Listing(all)
}
