package simulation

import (
	"slices"
	"sort"
	"testing/synctest"
	"time"
)

// timeline is all that is yet to happen. It lives in a synctest bubble, so the
// clock is fake for everything in it, the deadlines of contexts included.
type timeline struct {
	// moments has the next one last.
	moments []*moment
}

type moment struct {
	at time.Time
	do func()
}

// at schedules do, after all else that is due by then.
func (t *timeline) at(when time.Time, do func()) *moment {
	scheduled := &moment{when, do}
	i := sort.Search(len(t.moments), func(i int) bool { return !t.moments[i].at.After(when) })
	t.moments = slices.Insert(t.moments, i, scheduled)
	return scheduled
}

func (t *timeline) after(delay time.Duration, do func()) { t.at(time.Now().Add(delay), do) }

func (t *timeline) cancel(cancelled *moment) {
	if i := slices.Index(t.moments, cancelled); i >= 0 {
		t.moments = slices.Delete(t.moments, i, i+1)
	}
}

// step lets the next thing happen. If nothing is due by the limit, it moves the clock there and returns false.
func (t *timeline) step(limit time.Time) bool {
	last := len(t.moments) - 1
	if last < 0 || t.moments[last].at.After(limit) {
		advanceTo(limit)
		return false
	}
	next := t.moments[last]
	t.moments = t.moments[:last]
	advanceTo(next.at)
	next.do()
	return true
}

func advanceTo(when time.Time) {
	if gap := time.Until(when); gap > 0 {
		time.Sleep(gap)
		synctest.Wait() // Contexts that are due now expire first.
	}
}
