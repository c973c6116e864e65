//go:build linux

package release_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/lab"
)

// stored lists, a line each, what a plane must not lose: every value of each spec, and each resource that a ledger has.
// A later release may add to them.
func stored(user *lab.User) (lines []string) {
	user.T.Helper()
	for _, kind := range []string{"clusters", "controlplanes", "machinedeployments", "machinesets", "machines"} {
		var list struct {
			Items []struct {
				Metadata metav1.ObjectMeta
				// The release's own JSON counts here, not what today's types keep of it.
				Spec   any
				Status struct{ Ledger v1alpha1.Ledger }
			}
		}
		lab.Check(user.T, json.Unmarshal([]byte(user.Run("get %s -A -o json", kind)), &list))
		for _, item := range list.Items {
			name := fmt.Sprintf("%s %s/%s", kind, item.Metadata.Namespace, item.Metadata.Name)
			lines = append(lines, leaves(name+" spec", item.Spec)...)
			for _, entry := range item.Status.Ledger.Entries {
				if entry.State == v1alpha1.Created {
					lines = append(lines, fmt.Sprintf("%s of ID %s has %s %s", name, item.Status.Ledger.Owner, entry.Key, entry.ID))
				}
			}
		}
	}
	return lines
}

func leaves(path string, value any) (lines []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			lines = append(lines, leaves(path+"."+key, inner)...)
		}
	case []any:
		for i, inner := range value {
			lines = append(lines, leaves(fmt.Sprintf("%s[%d]", path, i), inner)...)
		}
	default:
		lines = []string{fmt.Sprint(path, " = ", value)}
	}
	return lines
}

// without returns the lines that others lack.
func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func assertKept(t *testing.T, before, after []string) {
	t.Helper()
	if len(before) == 0 {
		t.Fatal("there was nothing to keep")
	}
	if lost := without(before, after); len(lost) > 0 {
		t.Errorf("the release had these, and they are gone or changed:\n%s", strings.Join(lost, "\n"))
	}
}

// assertNoneReplaced takes two listings of a cloud, whose lines start with a type, and how many machines were asked for in between.
func assertNoneReplaced(t *testing.T, before, after []string, asked int) {
	t.Helper()
	assertKept(t, before, after)
	added := slices.DeleteFunc(without(after, before), func(line string) bool {
		return !strings.HasPrefix(line, "instance ") && !strings.Contains(line, "nodegroup ")
	})
	if len(added) != asked {
		t.Errorf("%d machines were asked for, and these are new: %v", asked, added)
	}
}

// assertTakesOver has the newer binary replace the release's plane, which is still running, and read all that it stored.
func assertTakesOver(t *testing.T, then, now *lab.User) {
	t.Helper()
	before, earlier := stored(then), lab.Must(then.Plane().Status())
	assertKept(t, before, stored(now))
	if later := lab.Must(now.Plane().Status()); later.PID == earlier.PID {
		t.Fatal("the release's plane still runs")
	}
}
