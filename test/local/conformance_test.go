//go:build linux

package local_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/local"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/wire"
)

func TestConformance(t *testing.T) {
	options := conformance.Options{Sample: 12, Seed: *lab.Seed}
	if *lab.Full {
		options.Sample = 0
	}
	conformance.Run(t, options, newBed(t))
}

func TestMarks(t *testing.T) { conformance.CheckMarks(t, newBed(t), nil) }

func newBed(t *testing.T) conformance.Bed {
	user, tap := newUser(t), &wire.Tap{}
	return conformance.Bed{
		Tap: tap,
		Start: func() provider.Registry {
			return provider.Registry{"local": conformance.AtDrivers(local.Describe().New(user.Folders), tap)}
		},
		Cluster: &v1alpha1.Cluster{
			ObjectMeta: metav1.ObjectMeta{Name: "shop"},
			Spec:       v1alpha1.ClusterSpec{Version: newVersion, Provider: v1alpha1.ClusterProvider{Local: &v1alpha1.LocalCluster{}}},
		},
		Listing: func(context.Context) ([]string, error) { return listMachine(t, user), nil },
		Imitate: func(t testing.TB, ledger *v1alpha1.Ledger) {
			for _, entry := range ledger.Entries {
				folder := filepath.Join(user.ByProvider["local"], entry.Name+"-"+entry.Key)
				lab.Check(t, os.Mkdir(folder, 0o700))
				t.Cleanup(func() { lab.Check(t, os.Remove(folder)) })
			}
		},
	}
}

// listMachine is the part of a survey that a running cluster does not change by itself, and the provider's folders.
func listMachine(t *testing.T, user *lab.User) (lines []string) {
	state := survey(t, user)
	for _, kind := range []string{"links", "mounts", "cgroups"} {
		for _, item := range state[kind] {
			if fields := strings.Fields(item); kind == "links" && len(fields) > 0 {
				item = fields[0]
			}
			lines = append(lines, kind+" "+item)
		}
	}
	for _, process := range state["processes"] {
		if _, command, _ := strings.Cut(process, " "); strings.HasPrefix(command, "slipway-") {
			lines = append(lines, "process "+process)
		}
	}
	for _, pattern := range []string{"*", "*-network/*.*.*.*", "*-loadbalancer/*.*.*.*"} {
		for _, path := range lab.Must(filepath.Glob(filepath.Join(user.ByProvider["local"], pattern))) {
			lines = append(lines, "file "+path)
		}
	}
	slices.Sort(lines)
	return lines
}
