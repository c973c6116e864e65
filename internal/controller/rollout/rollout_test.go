package rollout

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

func TestWavesGoByTheOrderThenByNumberThenByTheAlphabet(t *testing.T) {
	var clusters []*v1alpha1.Cluster
	for name, value := range map[string]string{"a": "prod", "b": "", "c": "10", "d": "9", "e": "staging", "f": "staging", "g": "edge"} {
		cluster := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if clusters = append(clusters, cluster); value != "" {
			cluster.Labels = map[string]string{"env": value}
		}
	}
	for want, waves := range map[string]v1alpha1.Waves{
		"e1 f1 d2 c3 g4 a5 b6": {ByLabel: "env", Order: []string{"dev", "staging"}, MaxAtOnce: 1},
		"a1 b1 c1 d2 e2 f2 g3": {MaxAtOnce: 3},
	} {
		var got []string
		for _, turn := range Order(&waves, clusters) {
			got = append(got, fmt.Sprint(turn.Name, turn.Wave))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v gives %s, not %s", waves, got, want)
		}
	}
}

func TestAWindowOpensInItsOwnTimeZone(t *testing.T) {
	// Berlin's clocks go forward in the night to Sunday, 28 March 2027.
	waves := &v1alpha1.Waves{TimeZone: "Europe/Berlin", Windows: []v1alpha1.MaintenanceWindow{{Days: []string{"Sat"}, Start: "22:00", End: "04:00"}}}
	for now, want := range map[string]string{
		"03-22 10:00": "03-27 21:00", "03-27 20:59": "03-27 21:00", "03-27 21:00": "03-27 21:00", "03-28 01:59": "03-28 01:59", "03-28 02:00": "04-03 20:00",
	} {
		at, err := time.Parse("2006-01-02 15:04", "2027-"+now)
		if got := nextOpening(waves, at).UTC().Format("01-02 15:04"); err != nil || got != want {
			t.Errorf("at %s UTC the next turn may begin at %s, not %s (%v)", now, got, want, err)
		}
	}
}
