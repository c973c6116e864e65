package simulation

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/internal/provider/sim"
)

// Schedule is a random story. After its steps the faults end, the user follows
// Slipway's advice until all has settled, and then deletes everything.
type Schedule struct {
	Conditions Conditions
	Steps      []Step
}

// Step is one thing that happens, some time after the one before.
type Step struct {
	After time.Duration
	action
}

// NewSchedule returns the schedule of a seed.
func NewSchedule(seed uint64) Schedule {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	schedule := Schedule{Conditions: Conditions{
		Seed:       seed,
		Transition: oneOf(d, 0, 0, 150*time.Millisecond, 500*time.Millisecond),
		Jitter:     oneOf(d, 0, 10*time.Millisecond, 100*time.Millisecond, 400*time.Millisecond),
	}}
	// Some trouble is there before the first cluster is.
	for range d.IntN(3) {
		schedule.Steps = append(schedule.Steps, Step{action: d.choose(troubles)})
	}
	first, tables := createCluster, [][]weighted{wishes, wishes, troubles, troubles, mistakes}
	switch seed % 5 {
	case 2:
		tables = append(tables, productionWishes, productionWishes, productionWishes)
	case 3:
		first, tables = createFleet, append(tables, fleetWishes, fleetWishes, fleetWishes, fleetWishes)
	case 4:
		first = adoptCluster
	}
	schedule.Steps = append(schedule.Steps, Step{action: first(d)})
	for range 2 + d.IntN(9) {
		gap := d.duration(oneOf(d, 20*time.Millisecond, 300*time.Millisecond, 2*time.Second, 6*time.Second))
		schedule.Steps = append(schedule.Steps, Step{gap, onEitherPlane(d, d.choose(oneOf(d, tables...)))})
	}
	return schedule
}

// Run plays the schedule, and returns the first check that failed, or nil.
func (s Schedule) Run(t *testing.T) *Violation {
	t.Helper()
	return Run(t, s.Conditions, func(_ *testing.T, w *World) {
		for _, resourceType := range []string{sim.Network, sim.LoadBalancer} {
			w.AddBystander(sim.Resource{Type: resourceType, Name: clusterNames[0], Tags: map[string]string{sim.KeyTag: resourceType}})
		}
		for _, step := range s.Steps {
			w.Pass(step.After)
			w.tracef("STEP %s", step.text)
			step.do(w)
		}
		w.Pass(sim.CallTimeout)
		w.Calm()
		w.followAdvice()
		for _, plane := range w.planes {
			plane.OnChange = nil
		}
		w.DeleteEverything()
	})
}

func (s Schedule) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "resources take %s, and calls up to %s", s.Conditions.Transition, s.Conditions.Jitter)
	var at time.Duration
	for _, step := range s.Steps {
		at += step.After
		fmt.Fprintf(&text, "\n%8.3fs  %s", at.Seconds(), step.text)
	}
	return text.String()
}

// dice makes a schedule's choices.
type dice struct{ *rand.Rand }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) duration(limit time.Duration) time.Duration {
	return time.Duration(d.Int64N(int64(limit))).Truncate(time.Millisecond)
}

// weighted is a kind of action, and how often it is chosen.
type weighted struct {
	weight int
	roll   func(dice) action
}

func (d dice) choose(table []weighted) action {
	var chosen weighted
	total := 0
	for _, row := range table {
		if total += row.weight; d.IntN(total) < row.weight {
			chosen = row
		}
	}
	return chosen.roll(d)
}
