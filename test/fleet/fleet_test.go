// Package fleet_test takes many clusters through templates and waves, on the embedded plane and on a real kube-apiserver.
package fleet_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

const first, bad, good = "v1.33.0", "v1.34.9", "v1.34.3"

// folder is a fleet in git: a template, and a file for each cluster. The first two are canaries.
type folder struct {
	*lab.User
	path string
	size int
}

func newFolder(t testing.TB, size int) folder {
	f := folder{lab.NewUser(t), t.TempDir(), size}
	lab.Check(t, f.Cloud().Configure(func(s *sim.Settings) {
		s.Transition, s.Faults = 0, []sim.Fault{{Kind: sim.Fail, Type: sim.Kubeadm, Version: bad}}
	}))
	f.setVersion(first)
	for i := range size {
		env := "prod"
		if i < 2 {
			env = "canary"
		}
		f.write(fmt.Sprintf("clusters/%s/shop-%03d.yaml", env, i), `apiVersion: slipway.dev/v1alpha1
kind: Cluster
metadata:
  name: shop-%03d
  labels: {env: %s}
spec:
  template: base
  workers: [{name: web, nodeLabels: {shop: "%[1]d"}}]
`, i, env)
	}
	return f
}

func (f folder) write(name, format string, args ...any) {
	path := filepath.Join(f.path, name)
	lab.Check(f.T, os.MkdirAll(filepath.Dir(path), 0o700))
	lab.Check(f.T, os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
}

func (f folder) setVersion(version string) {
	f.write("base.yaml", `{apiVersion: slipway.dev/v1alpha1, kind: ClusterTemplate, metadata: {name: base}, spec: {
  version: %s, provider: {sim: {cloudDrivers: true}}, clusterNetwork: {serviceDomain: shop.test},
  workers: [{name: web, replicas: 1}, {name: batch, replicas: 0}], waves: {byLabel: env, order: [canary], maxAtOnce: 10}}}`, version)
}

// laterWaves describes all but the canaries by what the cloud has of them, and by what they are set to.
func (f folder) laterWaves() (lines []string) {
	var clusters v1alpha1.ClusterList
	lab.Check(f.T, json.Unmarshal([]byte(f.Run("get clusters -l env=prod -o json")), &clusters))
	resources := lab.Must(f.Cloud().List())
	for _, cluster := range clusters.Items {
		line := fmt.Sprint(cluster.Name, " ", cluster.Spec.Version)
		for _, resource := range resources {
			if resource.Tags[sim.ClusterTag] == cluster.Status.Ledger.Owner {
				line += " " + resource.ID
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func (f folder) assertAllHostsRun(version v1alpha1.Version) {
	f.T.Helper()
	hosts := map[v1alpha1.Version]int{}
	for _, resource := range lab.Must(f.Cloud().List()) {
		if resource.Guest != nil {
			hosts[resource.Guest.Version]++
		}
	}
	if len(hosts) != 1 || hosts[version] != 2*f.size {
		f.T.Errorf("the hosts run %v, and should all run %s", hosts, version)
	}
}

// rollOutBadThenGood gets what applies the folder, what kills the controllers and starts them again, and what waits until all is ready.
func (f folder) rollOutBadThenGood(apply, crash, await func()) {
	apply()
	await()
	f.assertAllHostsRun(first)
	before := f.laterWaves()

	f.setVersion(bad)
	apply()
	f.Await("get clusters -l env=canary -o json", bad)
	crash()
	f.Await("why clustertemplate base", "halted in wave 1 of 2, at cluster shop-00", "slipway rollout resume clustertemplate base")
	crash()
	status := f.Await("status", "Blocked", "going to "+bad, "clustertemplate/base: Halted")
	for i, line := range strings.Split(status, "\n") {
		if utf8.RuneCountInString(line) > 80 || i == 1 && !strings.HasPrefix(line, "shop-00") {
			f.T.Errorf("line %d of the status is too long, or is not a canary's:\n%s", i, status)
		}
	}
	lab.AssertContains(f.T, f.Run("why"), "a kubeadm fault is set")
	time.Sleep(3 * time.Second) // A rollout that went on would show by now.
	if diff := cmp.Diff(before, f.laterWaves()); diff != "" || len(before) != f.size-2 {
		f.T.Errorf("the halt has not spared the other %d clusters:\n%s", len(before), diff)
	}
	if listed := f.Run("get clusters"); strings.Contains(listed, bad) {
		f.T.Errorf("get shows a version that no machine runs:\n%s", listed)
	}

	f.setVersion(good)
	apply()
	await()
	f.assertAllHostsRun(good)
}

func size() int {
	if *lab.Full {
		return 40
	}
	return 12
}

func TestABadVersionHaltsInTheFirstWaveAndAGoodOneReachesAll(t *testing.T) {
	f := newFolder(t, size())
	f.rollOutBadThenGood(func() { f.Run("apply -R -f %s --wait=false", f.path) }, f.KillPlane, func() { f.Run("apply -R -f %s --timeout 10m", f.path) })
	f.Run("delete -R -f %s --yes --timeout 5m", f.path)
	if left := lab.Must(f.Cloud().List()); len(left) > 0 {
		t.Errorf("these resources are left: %v", left)
	}
}

func TestTheSameRolloutRunsFromKubectlOnARealKubeAPIServer(t *testing.T) {
	f := newFolder(t, size())
	kubeconfig, _ := lab.StartKubernetes(t)
	f.Env = []string{"SLIPWAY_KUBECONFIG=" + kubeconfig}
	stop := lab.Start(t, f.Command("plane", "run"))
	f.Await("get templates")
	run := lab.Kubectl(t, kubeconfig)
	kubectl := func(line string) string {
		output, err := run("", strings.Fields(line)...)
		lab.Check(t, err)
		return output
	}
	f.rollOutBadThenGood(func() { kubectl("apply -R -f " + f.path) }, func() {
		stop(syscall.SIGKILL)
		stop = lab.Start(t, f.Command("plane", "run"))
	}, func() {
		kubectl("wait --for=condition=Ready --timeout=10m clustertemplate/base")
		kubectl("wait --for=condition=Ready --timeout=10m clusters --all")
	})

	for line, want := range map[string]string{
		`patch cluster shop-000 --type=merge -p {"spec":{"template":null,"workers":[{"name":"web"}]}}`: "cannot lose its template and a pool at once",
		"delete clustertemplate base": "it is the template of shop-",
		`patch cluster shop-000 --type=merge -p {"spec":{"ttl":"4h"},"metadata":{"annotations":{"slipway.dev/protect":"true"}}}`: "cannot both be protected and delete itself",
		`patch cluster shop-000 --type=merge -p {"spec":{"clusterNetwork":{"serviceDomain":"other.test"}}}`:                      "spec.clusterNetwork: Invalid value",
	} {
		if _, err := run("", strings.Fields(line)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("kubectl %s gives %v, not %q", line, err, want)
		}
	}
	kubectl(`patch cluster shop-000 --type=merge -p {"spec":{"ttl":"1s"}}`)
	f.Await("history cluster shop-000", "unknown (kubectl-client-side-apply)", "clustertemplate/base", "spec.ttl", "Gone")
	lab.AssertContains(t, f.Run("receipt shop-000 --verify"), "deleted   instance", "nothing is left")
}

func TestKustomizeMergesPoolsByNameWithTheSchema(t *testing.T) {
	lab.Need(t, "kubectl")
	f := folder{User: &lab.User{T: t}, path: t.TempDir()}
	f.setVersion(first)
	f.write("schema.json", "%s", lab.Must(os.ReadFile("../../docs/schema/kustomize.json")))
	f.write("patch.yaml", `{apiVersion: slipway.dev/v1alpha1, kind: ClusterTemplate, metadata: {name: base}, spec: {workers: [{name: web, replicas: 7}]}}`)
	for schema, keepsOthers := range map[string]bool{"": false, "openapi: {path: schema.json}": true} {
		f.write("kustomization.yaml", "resources: [base.yaml]\npatches: [{path: patch.yaml}]\n%s", schema)
		built := lab.Must(lab.Kubectl(t, os.DevNull)("", "kustomize", f.path))
		if !strings.Contains(built, "replicas: 7") || strings.Contains(built, "batch") != keepsOthers {
			t.Errorf("with %q it builds:\n%s", schema, built)
		}
	}
}

// BenchmarkStatus times the whole command, from the start of its process, for 500 clusters of two machines.
func BenchmarkStatus(b *testing.B) {
	f := newFolder(b, 500)
	f.Run("apply -R -f %s", f.path)
	for b.Loop() {
		if lines := strings.Count(f.Run("status"), " Ready "); lines != f.size {
			b.Fatalf("it shows %d clusters that are ready", lines)
		}
	}
}
