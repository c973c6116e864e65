package manifest_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/provider/all"
)

const sound = `apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: shop
  annotations: {note: "a/b 🚢"}
spec:
  version: v1.34.3
  provider: {sim: {}}
  workers:
    - name: web
      replicas: 2
`

const soundJSON = "{\n\t\"apiVersion\": \"slipway.dev/v1alpha1\", \"kind\": \"Cluster\",\n" +
	"\t\"metadata\": {\"name\": \"shop\", \"annotations\": {\"note\": \"a\\/b \\ud83d\\udea2\"}},\n" +
	"\t\"spec\": {\"version\": \"v1.34.3\", \"provider\": {\"sim\": {}}, \"workers\": [{\"name\": \"web\", \"replicas\": 2}]}\n}"

func read(text string) ([]*manifest.Document, error) {
	return manifest.Read([]string{"-"}, strings.NewReader(text), all.Providers)
}

// check has all the checks that need no plane.
func check(text string) error {
	documents, err := read(text)
	for _, document := range documents {
		err = errors.Join(err, document.Check(all.Providers))
	}
	return err
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	wanted, err := read(sound)
	if err != nil {
		t.Fatal(err)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sound)
	for name, text := range map[string]string{
		"BOM and CRLF":      "\ufeff" + strings.ReplaceAll(sound, "\n", "\r\n"),
		"UTF-16":            utf16,
		"empty documents":   "---\n---\n# nothing\n---\n" + sound + "---\n",
		"joined, with BOMs": "\ufeff# first\n\ufeff---\n" + sound,
		"JSON":              soundJSON,
		"JSON with a BOM":   "\ufeff\t" + soundJSON + "\r\n",
		"JSON in a row":     "{}" + soundJSON + "\n{}",
		"JSON array":        "[" + soundJSON + "]",
		"List":              `{"apiVersion": "v1", "kind": "List", "items": [` + soundJSON + `]}`,
		"merge key":         strings.Replace(sound, "replicas: 2", "<<: {replicas: 2, name: other}", 1),
		"null and status":   sound + "  controlPlane:\nstatus: {phase: Ready}\n",
	} {
		documents, err := read(text)
		if err != nil || len(documents) != 1 {
			t.Errorf("%s: %d documents, and error %v", name, len(documents), err)
		} else if diff := cmp.Diff(wanted[0].Object, documents[0].Object); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestMistakesAreToldByLineAndField(t *testing.T) {
	for _, c := range []struct{ old, new, wanted string }{
		{"replicas", "replcas", "stdin:11: spec.workers[0].replcas: there is no such field: did you mean replicas?"},
		{"replicas: 2", `replicas: "2"`, "stdin:11: spec.workers[0].replicas: it must be a whole number"},
		{"replicas: 2", "replicas: 99999999999", "stdin:11: spec.workers[0].replicas: it must be a whole number"},
		{"replicas: 2", "strategy: {maxSurge: -1}", "spec.workers[0].strategy.maxSurge: it must be a number from 0"},
		{"replicas: 2", "strategy: {maxSurge: 200%}", `spec.workers[0].strategy.maxSurge: "200%": it must be a number from 0`},
		{"replicas: 2", "strategy: {maxSurge: 0%}", "cannot both be 0"},
		{"replicas: 2", "replicas: -1", "stdin:11: spec.workers[0].replicas: -1: it should be greater than or equal to 0"},
		{"replicas: 2", "replicas: 2\n    - name: web", "stdin:12: spec.workers[1]: an earlier item has"},
		{"replicas: 2", "name: again", "stdin:11: spec.workers[0].name: it is already set on line 10"},
		{"v1.34.3", "1.34", "stdin:7: spec.version: it must be text: put it in quotes"},
		{"v1.34.3", "v1.34", "written like v1.34.3"},
		{"  version: v1.34.3\n", "", "stdin:6: spec.version: it is missing"},
		{"name: shop", "name: My_Shop", "stdin:4: metadata.name: it must be at most 40 lower-case"},
		{"  name: shop\n", "", "stdin:3: metadata.name: it is missing"},
		{"{sim: {}}", "{}", "stdin:8: spec.provider: set exactly one provider"},
		{"{sim: {}}", "{azure: {}}", "stdin:8: spec.provider.azure: there is no such field: choose from aws, eks, local, openstack, sim"},
		{"  workers:", "  controlPlane: {replicas: 2}\n  workers:", "stdin:9: spec.controlPlane.replicas: 2: must be 1, 3 or 5"},
		{"  workers:", "  controlPlane: {replicas: 0}\n  workers:", "stdin:9: spec.controlPlane.replicas: 0: must be 1, 3 or 5"},
		{"  workers:", "  clusterNetwork:\n    pods: {cidrBlocks: [10.1.2.3/16]}\n  workers:", "stdin:10: spec.clusterNetwork.pods.cidrBlocks[0]: "},
		{"  workers:", "  clusterNetwork:\n    pods: {cidrBlocks: [10.96.0.0/16]}\n  workers:", "stdin:10: spec.clusterNetwork.pods.cidrBlocks: the pods' range overlaps"},
		{"kind: Cluster", "kind: Clster", "stdin:2: kind: Slipway has no kind \"Clster\": did you mean Cluster?"},
		{"slipway.dev/v1alpha1", "slipway.dev/v1", "stdin:1: apiVersion: it must be slipway.dev/v1alpha1"},
		{"slipway.dev/v1alpha1", "cluster.x-k8s.io/v1beta1", "stdin:1: apiVersion: this is Cluster API's Cluster. To turn such manifests into Slipway's: slipway import -f -"},
		{"replicas: 2", "taints: [{key: a b, effect: NoSchedule}]", `stdin:11: spec.workers[0].taints[0].key: "a b": it must be letters and digits`},
		{"replicas: 2", "nodeLabels: {a b: c}", "stdin:11: spec.workers[0].nodeLabels.a b: "},
		{"{sim: {}}\n  workers:\n    - name: web", "{eks: {region: eu-west-1}}\n  workers:\n    - name: web\n      nodeLabels: {node-role.kubernetes.io/web: a}",
			"stdin:11: spec.workers[0].nodeLabels.node-role.kubernetes.io/web: EKS gives labels to the kubelet"},
		{"replicas: 2", "provider: {local: {}}", "stdin:11: spec.workers[0].provider: the cluster runs on sim"},
		{sound, "{apiVersion: slipway.dev/v1alpha1, kind: MachineSet, metadata: {name: a},\n spec: {selector: {matchLabels: {a: b}}, template: {}}}", "stdin:2: spec.selector: "},
		{"  workers:", "\tworkers:", "this is not YAML or JSON"},
		{"  workers:", "\u00a0\u00a0workers:", "line 9 has a non-breaking or special space (U+00A0)"},
		{"      replicas", "    \u00a0 replicas", "line 11 has a non-breaking or special space (U+00A0)"},
		{"  name: shop", "\u00a0 name: shop", "line 4 has a non-breaking or special space (U+00A0)"},
		{"replicas: 2", "replicas:\u00a02", "line 11 has a non-breaking or special space (U+00A0)"},
		{"- name", "-\u2003name", "line 10 has a non-breaking or special space (U+2003)"},
		{"name: web", "name: w\x7feb", "stdin:10: YAML may not have the control character U+007F"},
		{"replicas", `"\e[2J\u009b\u202e"`, `stdin:11: spec.workers[0].\x1b[2J\u009b\u202e: there is no such field`},
		{"replicas: 2", "bootstrap: {kubeletConfiguration: {maxPods: lots}}", "stdin:11: spec.workers[0].bootstrap.kubeletConfiguration.maxPods: it must be a whole number"},
		{sound, "```yaml\n" + sound + "```\n", "remove the lines of ``` around it"},
		{sound, "hello", "stdin:1: this is not an object"},
		{sound, "# nothing", "there are no objects in it"},
	} {
		if err := check(strings.Replace(sound, c.old, c.new, 1)); err == nil || !strings.Contains(err.Error(), c.wanted) {
			t.Errorf("with %q:\n got %v\nwant %s", c.new, err, c.wanted)
		}
	}
}

func TestErrorsNeverRepeatASecret(t *testing.T) {
	for _, body := range []string{"data: {key: hunter2!}", "stringData: [hunter2]", "stringData: {key: [hunter2]}", "stringData: {key: !!int hunter2}"} {
		_, err := read("apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n" + body)
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("with %s, the error is %v", body, err)
		}
	}
}

type endless struct{}

func (endless) Read(buffer []byte) (int, error) {
	return copy(buffer, strings.Repeat("#", len(buffer))), nil
}

func aliasBomb() string {
	bomb := sound + "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	return bomb
}

func TestInputWithNoEndIsRefused(t *testing.T) {
	for wanted, from := range map[string]io.Reader{
		"larger than 16 MiB":     endless{},
		"aliases or its nesting": strings.NewReader(aliasBomb()),
		"expand too far":         strings.NewReader(sound + "loop: &loop [*loop]\n"),
	} {
		if _, err := manifest.Read([]string{"-"}, from, all.Providers); err == nil || !strings.Contains(err.Error(), wanted) {
			t.Errorf("got %v, not %q", err, wanted)
		}
	}
}

func BenchmarkRefuseAliasBomb(b *testing.B) {
	for b.Loop() {
		if _, err := read(aliasBomb()); err == nil {
			b.Fatal("it was accepted")
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{sound, soundJSON, "[[]]", "kind: List\nitems: 3", "a: &a {<<: *a}", "---\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := check(text); err != nil && !strings.HasPrefix(err.Error(), "stdin") && !strings.HasPrefix(err.Error(), "-:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
