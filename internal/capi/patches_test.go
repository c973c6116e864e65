package capi

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider/all"
	"slipway.dev/slipway/internal/template"
)

func TestEachPartOfAClusterGetsItsOwnPatches(t *testing.T) {
	result := must(importText(sample("classes/aws")))
	var cluster v1alpha1.Cluster
	if err := yaml.UnmarshalStrict([]byte(result.Manifests), &cluster); err != nil {
		t.Fatal(err)
	}
	if own := cluster.Spec.ControlPlane.Provider.AWS; cluster.Spec.Provider.AWS.Region != "eu-west-1" || own.InstanceType != "t3.large" {
		t.Errorf("the result is:\n%s", result.Manifests)
	}
	for i, want := range []string{"m7g.large 40 false WEB OF SHOP", "c7g.xlarge 40 true BATCH OF SHOP"} {
		pool := cluster.Spec.Workers[i]
		own := pool.Provider.AWS
		if got := fmt.Sprintf("%s %d %t %s", own.InstanceType, own.RootVolume.SizeGiB, own.Spot, pool.Bootstrap.Files[0].Content); got != want {
			t.Errorf("pool %s has %s, not %s", pool.Name, got, want)
		}
	}
	// What a patch has set is accounted for like the rest, and once.
	missing, _, _ := strings.Cut(result.Report, "\n\n")
	if !strings.Contains(missing, "node: spec.template.spec.rootVolume.throughput") || !strings.Contains(missing, "node: spec.template.spec.tenancy") || strings.Count(missing, "\n") != 2 {
		t.Errorf("the report is:\n%s", result.Report)
	}
}

func TestAPatchThatCannotBeRunStopsTheImport(t *testing.T) {
	for _, c := range []struct{ from, to, says string }{
		{"- {name: region, value: eu-west-1}", "", "add region to spec.topology.variables"},
		{"{name: spot, value: true}", "{name: spat, value: true}", "overrides[1]: ClusterClass standard has no such variable"},
		{"variable: machine.size", "variable: machine.sise", "spec.patches[1]: patch size cannot be run on AWSMachineTemplate node: the variable machine.sise has no value"},
		{"{files: []}", "{}", "patch greeting cannot be run on KubeadmConfigTemplate plain"},
		{"| upper", `| env`, `function "env" not defined`},
		{"/spec/template/spec/region", "/kind", "does not start with /spec/"},
	} {
		if _, err := importText(strings.Replace(sample("classes/aws"), c.from, c.to, 1)); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("with %q it says %q, not %q", c.to, err, c.says)
		}
	}
}

func TestTheClustersOfAClassShareATemplate(t *testing.T) {
	documents := strings.Split(sample("classes/aws"), "\n---\n")
	second := strings.NewReplacer("name: shop", "name: blog", "eu-west-1", "us-east-1").Replace(documents[0])
	input := strings.Join(append(documents, second), "\n---\n")
	whole := strings.Split(must(importText(input)).Manifests, "---\n")
	parts := strings.Split(must(Import([]string{"-"}, strings.NewReader(input), Options{Providers: all.Providers, Templates: true, LookupEnv: lookupEnv})).Manifests, "---\n")
	var shared v1alpha1.ClusterTemplate
	if err := yaml.UnmarshalStrict([]byte(parts[0]), &shared); err != nil || len(parts) != 3 || shared.Name != "standard" {
		t.Fatalf("the result is %s (%v)", parts, err)
	}
	for i, text := range parts[1:] {
		var slim, want v1alpha1.Cluster
		if err := errors.Join(yaml.UnmarshalStrict([]byte(text), &slim), yaml.UnmarshalStrict([]byte(whole[i]), &want)); err != nil || strings.Contains(text, "instanceType") {
			t.Errorf("the cluster is %s (%v)", text, err)
		}
		want.Spec.Template = "standard"
		if diff := cmp.Diff(want.Spec, must(template.Render(&slim, template.Of(&shared))).Spec); diff != "" {
			t.Errorf("with its template it is another cluster (-want +got):\n%s", diff)
		}
	}
}
