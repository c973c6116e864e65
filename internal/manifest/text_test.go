package manifest_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/provider/all"
)

func TestTextIsReadAsItWasWritten(t *testing.T) {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  key: "
	awkward := "a\u0085 b\u007f\u009b \u2028 \u00a0\ufeff\uffffc"
	quoted, _ := json.Marshal(awkward)
	for manifest, wanted := range map[string]string{
		`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"key": ` + string(quoted) + `}}`: awkward,
		head + "a\u0085b\n":                     "a\u0085b",
		head + "\"a \u0085 b\\u0085\"\n":        "a \u0085 b\u0085",
		head + "|\n    a\u0085b\n    \u00a0c\n": "a\u0085b\n\u00a0c\n",
		head + "Note:\u00a0a\n":                 "Note:\u00a0a",
	} {
		documents, err := read(manifest)
		if err != nil {
			t.Errorf("%q: %v", manifest, err)
		} else if got, _, _ := unstructured.NestedString(documents[0].Object, "data", "key"); got != wanted {
			t.Errorf("%q gives %q, not %q", manifest, got, wanted)
		}
	}
}

// withNoProxy returns a cluster with some sound items in a list, and then some bad ones.
func withNoProxy(good, bad int) string {
	return sound + "      bootstrap:\n        proxy:\n          noProxy:\n" + strings.Repeat("          - host\n", good) + strings.Repeat("          - 'a, b'\n", bad)
}

func TestALongListIsCheckedToItsEndAndKeptWhole(t *testing.T) {
	const good, firstLine = 2000, 15
	documents, err := read(withNoProxy(good, 0))
	if err != nil {
		t.Fatal(err)
	}
	if text, _ := documents[0].MarshalJSON(); strings.Count(string(text), `"host"`) != good {
		t.Error("the check has changed the document")
	}
	for bad, told := range map[int]int{1: 1, 2000: 20} {
		_, err := read(withNoProxy(good, bad))
		first := fmt.Sprintf("stdin:%d: spec.workers[0].bootstrap.proxy.noProxy[%d]: ", firstLine+good, good)
		if err == nil || !strings.HasPrefix(err.Error(), first) || strings.Count(err.Error(), "stdin:") != told {
			t.Errorf("with %d bad items: %v", bad, err)
		}
	}
}

// BenchmarkRefuseBadItems shows that the time for an item does not grow with their number.
func BenchmarkRefuseBadItems(b *testing.B) {
	labels := func(items int) string {
		var text strings.Builder
		for i := range items {
			fmt.Fprintf(&text, "        key%d: 'a, b'\n", i)
		}
		return sound + "      nodeLabels:\n" + text.String()
	}
	for _, items := range []int{8_000, 32_000, 128_000} {
		for _, c := range [][2]string{{"list", withNoProxy(items/2, items/2)}, {"map", labels(items)}} {
			b.Run(fmt.Sprint(c[0], "/", items), func(b *testing.B) {
				for b.Loop() {
					if _, err := manifest.Read([]string{"-"}, strings.NewReader(c[1]), all.Providers); err == nil {
						b.Fatal("it was accepted")
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*items), "ns/item")
			})
		}
	}
}
