package view

import (
	"fmt"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// Waves draws some turns with a row for each wave and state.
func Waves(turns []v1alpha1.Turn) string {
	rows := [][]string{{"WAVE", "STATE", "CLUSTERS"}}
	var order []v1alpha1.Turn
	names := map[v1alpha1.Turn][]string{}
	for _, turn := range turns {
		group := v1alpha1.Turn{Wave: turn.Wave, State: turn.State}
		if names[group] == nil {
			order = append(order, group)
		}
		names[group] = append(names[group], turn.Name)
	}
	for _, group := range order {
		rows = append(rows, []string{fmt.Sprint(group.Wave), string(group.State), lifecycle.Listing(names[group])})
	}
	return console.Table(rows)
}

func rolloutHeadline(status *v1alpha1.RolloutStatus) string {
	phase := strings.ReplaceAll(strings.ToLower(status.Phase), "calledoff", "called off")
	if phase == "" {
		return "not begun."
	}
	return fmt.Sprintf("%s, with %d of %s updated.", phase, status.Updated, console.Count(int(status.Total), "cluster"))
}
