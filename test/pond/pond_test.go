package pond_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/test/conformance"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/pond"
	"slipway.dev/slipway/test/wire"
)

func newBed() conformance.Bed {
	cloud, tap := &pond.Cloud{}, &wire.Tap{}
	return conformance.Bed{
		Tap: tap,
		Start: func() provider.Registry {
			return provider.Registry{pond.Settings().Name(): conformance.AtDrivers(pond.Describe(cloud).New(folders.Folders{}), tap)}
		},
		Cluster: &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "shop"}, Spec: v1alpha1.ClusterSpec{Version: "v1.34.3", Provider: pond.Settings()}},
		Listing: func(context.Context) (lines []string, _ error) {
			for _, thing := range cloud.List() {
				lines = append(lines, fmt.Sprint(thing.Type, " ", thing.ID, thing.Tags))
			}
			return lines, nil
		},
		Imitate: func(_ testing.TB, ledger *v1alpha1.Ledger) {
			for _, entry := range ledger.Entries {
				cloud.Create(pond.Thing{Type: entry.Type, Name: entry.Name})
			}
		},
	}
}

func TestConformance(t *testing.T) { conformance.Run(t, conformance.Options{}, newBed()) }

func TestMarks(t *testing.T) { conformance.CheckMarks(t, newBed(), nil) }

func TestThePageQuotesThisCode(t *testing.T) {
	var source strings.Builder
	for _, path := range append(lab.Must(filepath.Glob("*.go")), "../../internal/provider/all/all.go") {
		source.Write(lab.Must(os.ReadFile(path)))
	}
	quotes := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllSubmatch(lab.Must(os.ReadFile("../../docs/providers.md")), -1)
	if len(quotes) == 0 {
		t.Fatal("the page has no code")
	}
	for _, quote := range quotes {
		if !strings.Contains(source.String(), string(quote[1])) {
			t.Errorf("the source does not have:\n%s", quote[1])
		}
	}
}
