package simulation

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/sim"
)

// faultWindow is how long a fault is set: enough for a call that hangs to be tried twice.
const faultWindow = 2*(sim.CallTimeout+sim.Settle) + time.Second

// crashPhase is the part of a cluster's life in which the controllers are killed.
type crashPhase string

const (
	// resumedCreate lets the create go on after the kill.
	resumedCreate crashPhase = "create"
	// abortedCreate deletes the cluster while the controllers are down.
	abortedCreate crashPhase = "create, which is then deleted"
	resumedDelete crashPhase = "delete"
)

// crashStory is a create and a delete, with a fault set during one of them.
type crashStory struct {
	phase crashPhase
	// fault is the zero Fault for none.
	fault sim.Fault
}

func crashStories() (stories []crashStory) {
	for _, phase := range []crashPhase{resumedCreate, abortedCreate, resumedDelete} {
		stories = append(stories, crashStory{phase: phase})
		for _, kind := range sim.FaultKinds {
			for _, resourceType := range ResourceTypes {
				// A fault on all operations stops at the first look, so the changes get one of their own.
				change := sim.Create
				if phase == resumedDelete {
					change = sim.Delete
				}
				stories = append(stories,
					crashStory{phase, sim.Fault{Kind: kind, Type: resourceType}},
					crashStory{phase, sim.Fault{Kind: kind, Type: resourceType, Operation: change}})
			}
		}
	}
	return stories
}

// play kills the controllers at a point of the story's phase. With point 0 it
// kills nothing, and returns how many points there are.
func (s crashStory) play(t *testing.T, point int) (points int, violation *Violation) {
	t.Helper()
	violation = Run(t, Conditions{Seed: 1}, func(_ *testing.T, w *World) {
		// Strangers have the names and keys that the cluster's resources will have.
		for _, resourceType := range sim.Types {
			w.AddBystander(sim.Resource{Type: resourceType, Name: "shop", Tags: map[string]string{sim.KeyTag: resourceType}})
		}
		cluster := NewCluster("shop", 1, 1)
		w.Create(cluster)
		done := w.settled
		if s.phase == resumedDelete {
			w.Settle()
			w.Delete(cluster)
			done = func() bool { return List(w, Every[*v1alpha1.Cluster]) == nil }
		}

		w.SetFault(s.fault)
		start, killed := w.Points(), false
		w.KillAt(point, func() { killed = true })
		w.Within(faultWindow, func() bool { return killed || done() })
		points = w.Points() - start
		if point > 0 && !w.Within(time.Second, func() bool { return killed }) {
			w.abort(AsExpected, "the controllers never reached the point")
		}
		if s.phase == abortedCreate {
			w.Delete(cluster)
		}
		w.Start()

		if s.phase != resumedCreate {
			w.checkOnlyTheFaultHoldsBack(cluster, s.fault)
		}
		w.Calm()
		w.Settle()
		w.DeleteEverything()
	})
	return points, violation
}

// checkOnlyTheFaultHoldsBack lets a delete go as far as it can with a fault
// still set. If it does not finish, then a resource that may exist must be of
// the fault's type, and the fault must be one that a delete cannot get past.
func (w *World) checkOnlyTheFaultHoldsBack(cluster *v1alpha1.Cluster, fault sim.Fault) {
	if fault == (sim.Fault{}) || fault.Operation == sim.Create {
		w.AwaitGone(cluster)
		return
	}
	if w.Within(faultWindow, func() bool { return List(w, Every[*v1alpha1.Cluster]) == nil }) {
		return
	}
	struck := func(entry v1alpha1.LedgerEntry) bool { return entry.Type == fault.Type && entry.State.MayExist() }
	blocked := func(obj v1alpha1.Object) bool {
		return ledgerOf(obj) != nil && slices.ContainsFunc(ledgerOf(obj).Entries, struck)
	}
	if List(w, blocked) == nil {
		w.AwaitGone(cluster)
	}
}

func TestGuaranteesHoldAtEveryCrashPoint(t *testing.T) {
	stories := crashStories()
	points := make([]int, len(stories))
	inParallel(t, len(stories), func(t *testing.T, i int) bool {
		var violation *Violation
		if points[i], violation = stories[i].play(t, 0); violation != nil {
			t.Errorf("%s with the fault %q: %s", stories[i].phase, stories[i].fault, violation)
		}
		return violation == nil
	})

	if t.Failed() {
		return
	}

	// The sample has every point of the stories with no fault, and a few of each of the others.
	const sampled = 3
	type crash struct {
		crashStory
		point int
	}
	var crashes []crash
	var total int
	chance := rand.New(rand.NewPCG(*seed, 0))
	for i, story := range stories {
		total += points[i]
		for n, point := range chance.Perm(points[i]) {
			if *full || n < sampled || story.fault == (sim.Fault{}) {
				crashes = append(crashes, crash{story, point + 1})
			}
		}
	}
	inParallel(t, len(crashes), func(t *testing.T, i int) bool {
		_, violation := crashes[i].play(t, crashes[i].point)
		if violation != nil {
			t.Errorf("killed at point %d of a %s, with the fault %q: %s", crashes[i].point, crashes[i].phase, crashes[i].fault, violation)
		}
		return violation == nil
	})
	t.Logf("tried %d of the %d crash points in %d stories", len(crashes), total, len(stories))
}
