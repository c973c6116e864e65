package simulation

import (
	"slices"
	"testing"
	"time"
)

// Shrink returns the simplest schedule that it can find that breaks the same guarantee.
func (s Schedule) Shrink(t *testing.T, violation *Violation) (Schedule, *Violation) {
	t.Helper()
	for _, candidate := range s.simplifications() {
		if again := candidate.Run(t); again != nil && again.Guarantee == violation.Guarantee {
			return candidate.Shrink(t, again)
		}
	}
	return s, violation
}

// simplifications returns the schedules that lack one step, one wait, or one of the conditions.
func (s Schedule) simplifications() (simpler []Schedule) {
	add := func(simplify func(*Schedule)) {
		candidate := Schedule{s.Conditions, slices.Clone(s.Steps)}
		simplify(&candidate)
		simpler = append(simpler, candidate)
	}
	for i, step := range slices.Backward(s.Steps) {
		add(func(c *Schedule) {
			if c.Steps = slices.Delete(c.Steps, i, i+1); i < len(c.Steps) {
				c.Steps[i].After += step.After // The later steps keep their times.
			}
		})
	}
	if s.Conditions.Jitter > 0 {
		add(func(c *Schedule) { c.Conditions.Jitter = 0 })
	}
	if s.Conditions.Transition > 0 {
		add(func(c *Schedule) { c.Conditions.Transition = 0 })
	}
	for i, step := range s.Steps {
		if step.After > 0 {
			add(func(c *Schedule) { c.Steps[i].After = (step.After / 2).Truncate(100 * time.Millisecond) })
		}
	}
	return simpler
}
