package capi

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	yaml "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/provider/all"
)

var update = flag.Bool("update", false, "write testdata/*.golden anew")

var environment = map[string]string{
	"CLUSTER_NAME": "shop", "KUBERNETES_VERSION": "v1.34.3", "WORKER_MACHINE_COUNT": "2",
	"AWS_REGION": "eu-west-1", "AWS_SSH_KEY_NAME": "007", "AWS_CONTROL_PLANE_MACHINE_TYPE": "t3.large", "AWS_NODE_MACHINE_TYPE": "m7g.large",
	"OPENSTACK_CLOUD": "prod", "OPENSTACK_CLOUD_YAML_B64": "cGFzc3dvcmQ6IGh1bnRlcjIK", "OPENSTACK_EXTERNAL_NETWORK_ID": "public",
	"OPENSTACK_DNS_NAMESERVERS": "192.0.2.53", "OPENSTACK_IMAGE_NAME": "ubuntu: 24.04 #1", "OPENSTACK_SSH_KEY_NAME": "", "OPENSTACK_FAILURE_DOMAIN": "nova",
	"OPENSTACK_CONTROL_PLANE_MACHINE_FLAVOR": "m1.large", "OPENSTACK_NODE_MACHINE_FLAVOR": "10",
	"TWO_LINES": "a\nkind: Secret", "TWO_NAMES": "a.example.com, b.example.com",
}

func importText(text string) (Result, error) {
	return Import([]string{"-"}, strings.NewReader(text), Options{Providers: all.Providers, LookupEnv: lookupEnv})
}

func lookupEnv(name string) (string, bool) {
	value, set := environment[name]
	return value, set
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(name string) string { return string(must(os.ReadFile("testdata/" + name + ".yaml"))) }

func forEachSample(t *testing.T, test func(t *testing.T, name string, result Result)) {
	for _, path := range must(filepath.Glob("testdata/*.yaml")) {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		t.Run(name, func(t *testing.T) {
			result, err := importText(sample(name))
			if err != nil {
				t.Fatal(err)
			}
			test(t, name, result)
		})
	}
}

func TestSamplesGiveTheirManifestsAndReports(t *testing.T) {
	forEachSample(t, func(t *testing.T, name string, result Result) {
		path, got := "testdata/"+name+".golden", result.Manifests+"\n"+result.Report
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(string(must(os.ReadFile(path))), got); diff != "" {
			t.Errorf("-want +got; if that is meant, run with -update:\n%s", diff)
		}
		if _, err := manifest.Read([]string{"-"}, strings.NewReader(result.Manifests), all.Providers); err != nil {
			t.Errorf("apply refuses the result: %v", err)
		}
		if strings.Contains(result.Report, "hunter2") || strings.Contains(result.Report, environment["OPENSTACK_CLOUD_YAML_B64"]) {
			t.Error("the report has a secret")
		}
	})
}

func TestFilesSavedOnWindowsGiveTheSame(t *testing.T) {
	forEachSample(t, func(t *testing.T, name string, result Result) {
		saved := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(sample(name), "\n", "\r\n")))
		if diff := cmp.Diff(result, must(importText(saved))); diff != "" {
			t.Error(diff)
		}
	})
}

// Each value is changed in turn, and each object is given a field that nobody knows.
// The manifests have to change, or the report has to name the field or one around it.
func TestNoFieldIsDroppedInSilence(t *testing.T) {
	forEachSample(t, func(t *testing.T, name string, _ Result) {
		filled := newVariables(Options{LookupEnv: func(name string) (string, bool) { return environment[name], environment[name] != "" }})
		var objects []*object
		for _, document := range must(manifest.ReadUnchecked([]string{"testdata/" + name + ".yaml"}, nil, filled)) {
			objects = append(objects, newObject(document))
		}
		run := func() (Result, error) {
			var text []byte
			for _, o := range objects {
				text = append(append(text, "---\n"...), must(yaml.Marshal(o.value))...)
			}
			return Import([]string{"-"}, strings.NewReader(string(text)), Options{Providers: all.Providers})
		}
		before := must(run())
		for _, o := range objects {
			check := func(path string) {
				if after, err := run(); err == nil && after.Manifests == before.Manifests && !isListed(after.Report, o, path) {
					t.Errorf("%s: %s has no effect, and is not listed", o, path)
				}
			}
			for _, f := range o.search(func(f *field) bool { return f.fields != nil }) {
				values := f.value.(map[string]any)
				values["planted"] = "x"
				check(f.pathOf("planted"))
				delete(values, "planted")
				for key, inner := range f.fields {
					// These say which object is meant, and are no settings.
					if inner.peek() != "" && !slices.Contains([]string{"apiVersion", "apiGroup"}, key) && !strings.HasPrefix(inner.path, "metadata.name") && !isListed(before.Report, o, inner.path) {
						values[key] = changed(inner.value)
						check(inner.path)
						values[key] = inner.value
					}
				}
			}
		}
	})
}

func changed(value any) any {
	switch value := value.(type) {
	case bool:
		return !value
	case int64:
		return value + 2
	}
	return fmt.Sprint(value, "1")
}

func isListed(report string, o *object, path string) bool {
	for ; path != ""; path = path[:max(0, strings.LastIndexAny(path, ".["))] {
		if regexp.MustCompile(regexp.QuoteMeta(o.String()+": "+path)+`[:\n]`).MatchString(report) || strings.Contains(report, "    "+path+" (") {
			return true
		}
	}
	return strings.Contains(report, o.String()+": all of it") || o.document.GetOwnerReferences() != nil && strings.Contains(report, "whole objects")
}

func TestWhatIsWrittenForIgnitionIsLeftOut(t *testing.T) {
	result := must(importText(strings.Replace(sample("exported"), "preKubeadmCommands:", "format: ignition\n        preKubeadmCommands:", 1)))
	if strings.Contains(result.Manifests, "HOSTNAME") || !strings.Contains(result.Report, "spec.kubeadmConfigSpec.preKubeadmCommands: it is for Ignition") {
		t.Errorf("the result is:\n%s\n%s", result.Manifests, result.Report)
	}
}

func TestOnlyAResourceSetOfCloudDriversIsNeedless(t *testing.T) {
	const (
		controller = "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: aws-cloud-controller-manager}}"
		class      = "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}}"
		account    = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: any}}"
	)
	for data, needless := range map[[2]string]bool{{controller, account}: true, {controller, class}: false, {account, account}: false, {controller, "junk"}: false} {
		report := must(importText(sample("aws") + fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: monitoring}, data: {a: %q, b: %q}}", data[0], data[1]))).Report
		missed := strings.Contains(report, "ClusterResourceSet monitoring: all of it") && strings.Contains(report, "ConfigMap monitoring: all of it: to keep it")
		if missed == needless || strings.Contains(report, "volume driver, which Slipway installs:\n    whole objects") != needless {
			t.Errorf("with %q the report is:\n%s", data, report)
		}
	}
}

func TestMistakesAreToldByLineAndField(t *testing.T) {
	for _, c := range []struct{ sample, from, to, says string }{
		{"aws", "${AWS_REGION}", "${REGION}", "these variables are not set:\n  REGION (stdin:17)"},
		{"aws", "${AWS_REGION}", "${TWO_LINES}", "stdin:17: the value of TWO_LINES has a line break"},
		{"aws", "${AWS_REGION}", "${AWS_REGION[0]}", "stdin:17: a ${ starts no variable"},
		{"aws", "${AWS_REGION}", "${AWS_REGION:2:-1}", "stdin:17: a ${ starts no variable"},
		{"aws", "${AWS_REGION}", strings.Repeat("$$", 5001), "stdin:17: this value has more than 10000 $ signs"},
		{"aws", "${AWS_REGION}", "Frankfurt", "stdin:17: spec.region: Slipway refuses this as spec.provider.aws.region of Cluster shop"},
		{"aws", "${CONTROL_PLANE_MACHINE_COUNT}", "three", "stdin:31: spec.replicas: it must be a whole number"},
		{"aws", "${CONTROL_PLANE_MACHINE_COUNT}", "4", "stdin:31: spec.replicas: Slipway refuses this as spec.controlPlane.replicas"},
		{"aws", "[api.example.com]", "[${TWO_NAMES}]", "stdin:38: a variable's value has a comma"},
		{"class", "DockerClusterTemplate,", "AWSManagedClusterTemplate,", "a class for EKS cannot be filled in: import the objects"},
		{"eks", "clusterName: ${CLUSTER_NAME}", "clusterName: other", "is part of its Cluster, and other is not in the input"},
		{"aws", "10m", "soon", "spec.machineTemplate.nodeDrainTimeout: it must be a duration"},
		{"aws", "{name: small}", "{name: tiny}", "stdin:34: spec.machineTemplate.infrastructureRef: AWSMachineTemplate small is not in the input"},
		{"aws", "{name: small}", "{name: large}", "AWSMachineTemplate large is also at stdin:49"},
		{"aws", "kind: AWSCluster,", "kind: AzureCluster,", "stdin:8: spec.infrastructureRef: AzureCluster cannot be imported"},
		{"aws", "cluster.x-k8s.io/v1beta1", "cluster.x-k8s.io/v1alpha4", "stdin:2: apiVersion: only v1beta1 and v1beta2"},
		{"openstack", "${OPENSTACK_CLOUD_YAML_B64}", "hunter2!", "stdin:14: data.clouds.yaml: it must be base64"},
		{"class", "{name: laptop}", "{name: desk}", "spec.topology.classRef.name: ClusterClass desk is not in the input"},
		{"class", "32Gi", "plenty", "stdin:28: spec.topology.workers.machineDeployments[1].metadata.annotations.capacity.cluster-autoscaler.kubernetes.io/memory: it must be what"},
		{"class", `min-size: "0"`, `min-size: "21"`, "stdin:26: spec.topology.workers.machineDeployments[1].metadata.annotations.cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: it is less"},
		{"class", "class: plain", "class: gpu", "machineDeployments[0].class: ClusterClass laptop has no such class"},
		{"class", "DockerClusterTemplate", "AWSClusterTemplate", "spec.patches[0]: only a runtime extension can run this patch (mirror): import the objects"},
	} {
		count := 1
		if c.from == "DockerClusterTemplate" {
			count = 2
		}
		result, err := importText(strings.Replace(sample(c.sample), c.from, c.to, count))
		if err == nil || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "hunter2") || result != (Result{}) {
			t.Errorf("with %s it says %q, not %q", c.to, err, c.says)
		}
	}
}

func TestVariablesTakeClusterctlsForms(t *testing.T) {
	values := map[string]string{"V": "v1.34.3", "EMPTY": "", "DOLLAR": "${V}"}
	for text, want := range map[string]string{
		"${V} ${ V } $V $$ $${V}": "v1.34.3 v1.34.3 $V $ ${V}", "${DOLLAR}": "${V}",
		"${V:=a} ${EMPTY:=b} ${UNSET=c} ${UNSET:-${V}}": "v1.34.3 b c v1.34.3",
		"${V#v} ${V##*.} ${V%.*} ${V%%.*}":              "1.34.3 3 v1.34 v1",
		"${V/./-} ${V//./-} ${V/#v/r} ${V/%3/x}":        "v1-34.3 v1-34-3 r1.34.3 v1.34.x",
		"${V^} ${#V} ${V:1} ${V:3:2} ${V:9}":            "V1.34.3 7 1.34.3 34 ",
	} {
		if got, err := expand(text, func(name string, _ bool) string { return values[name] }); got != want || err != nil {
			t.Errorf("%s gives %q and %v, not %q", text, got, err, want)
		}
	}
}
