package rollout

import (
	"slices"
	"time"
	_ "time/tzdata" // The controllers' image has no files but the binary.

	"slipway.dev/slipway/api/v1alpha1"
)

// nextOpening returns when a turn may next begin, which is now if a window is open.
func nextOpening(waves *v1alpha1.Waves, now time.Time) (next time.Time) {
	zone, err := time.LoadLocation(waves.TimeZone)
	if err != nil || len(waves.Windows) == 0 { // The zone has been vetted.
		return now
	}
	year, month, today := now.In(zone).Date()
	at := func(day int, text v1alpha1.TimeOfDay) time.Time {
		clock, _ := time.Parse("15:04", string(text)) // The schema admits no other.
		return time.Date(year, month, day, clock.Hour(), clock.Minute(), 0, 0, zone)
	}
	for _, window := range waves.Windows {
		for day := today - 1; day <= today+7; day++ {
			start, end := at(day, window.Start), at(day, window.End)
			if window.End <= window.Start {
				end = at(day+1, window.End)
			}
			switch {
			case len(window.Days) > 0 && !slices.Contains(window.Days, at(day, "12:00").Format("Mon")), !now.Before(end):
			case !now.Before(start):
				return now
			case next.IsZero() || start.Before(next):
				next = start
			}
		}
	}
	return next
}
