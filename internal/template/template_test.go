package template

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func render(t *testing.T, cluster *v1alpha1.Cluster, settings string) Rendering {
	t.Helper()
	rendered, err := Render(cluster, Snapshot{Template: "base", Spec: parse[v1alpha1.SharedSettings](t, settings)})
	if err != nil {
		t.Fatal(err)
	}
	return rendered
}

func TestAClusterKeepsWhatItStatesAndFollowsTheRest(t *testing.T) {
	for name, c := range map[string]struct{ own, pinned, first, then, want string }{
		"pools merge by name": {
			own:   `workers: [{name: own, replicas: 1}, {name: b, replicas: 5, nodeLabels: {team: x}}]`,
			first: `workers: [{name: a, replicas: 1}, {name: b, replicas: 2, nodeLabels: {tier: web}}]`,
			then:  `workers: [{name: a, replicas: 3}, {name: b, replicas: 3, nodeLabels: {tier: db}}]`,
			want:  `workers: [{name: a, replicas: 3}, {name: b, replicas: 5, nodeLabels: {team: x, tier: db}}, {name: own, replicas: 1}]`,
		},
		"what the template drops goes": {
			first: `controlPlane: {replicas: 3}, workers: [{name: a, failureDomain: x}, {name: b}]`, then: `workers: [{name: a}]`, want: `workers: [{name: a}]`,
		},
		"a dropped pool stays if the cluster states some of it": {
			own: `workers: [{name: a, replicas: 5}]`, first: `workers: [{name: a, replicas: 1, failureDomain: x}]`, want: `workers: [{name: a, replicas: 5}]`,
		},
		"a default is not stated": {
			own:   `controlPlane: {replicas: 1}, workers: [{name: a, strategy: {maxSurge: 1, maxUnavailable: 0}}]`,
			first: `controlPlane: {replicas: 5}, workers: [{name: a}]`,
			then:  `controlPlane: {replicas: 3}, workers: [{name: a, strategy: {maxSurge: 2, maxUnavailable: 1}}]`,
			want:  `controlPlane: {replicas: 3}, workers: [{name: a, strategy: {maxSurge: 2, maxUnavailable: 1}}]`,
		},
		"a default that a file has is": {
			own: `controlPlane: {replicas: 1}`, pinned: `{"f:controlPlane":{"f:replicas":{}}}`,
			first: `controlPlane: {replicas: 5}`, then: `controlPlane: {replicas: 3}`, want: `controlPlane: {replicas: 1}`,
		},
		"a file that repeats the template holds that value": {
			own: `version: v1.33.0`, pinned: `{"f:version":{}}`, first: `version: v1.33.0`, then: `version: v1.34.0`, want: `version: v1.33.0`,
		},
		"an empty list in a file clears the template's": {
			own: `workers: [{name: a}]`, pinned: `{"f:workers":{"k:{\"name\":\"a\"}":{"f:taints":{}}}}`,
			first: `workers: [{name: a}]`, then: `workers: [{name: a, taints: [{key: k, effect: NoSchedule}]}]`, want: `workers: [{name: a, taints: []}]`,
		},
		"autoscaling pushes replicas out": {
			own: `workers: [{name: a, autoscaling: {minReplicas: 1, maxReplicas: 4}}]`, first: `workers: [{name: a, replicas: 1}]`, then: `workers: [{name: a, replicas: 2}]`,
			want: `workers: [{name: a, autoscaling: {minReplicas: 1, maxReplicas: 4}}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := &v1alpha1.Cluster{Spec: parse[v1alpha1.ClusterSpec](t, c.own)}
			if c.pinned != "" {
				cluster.ManagedFields = []metav1.ManagedFieldsEntry{{Operation: metav1.ManagedFieldsOperationApply, FieldsV1: metav1.NewFieldsV1(`{"f:spec":` + c.pinned + `}`)}}
			}
			got := render(t, render(t, cluster, c.first).Cluster, c.then)
			if diff := cmp.Diff(parse[v1alpha1.ClusterSpec](t, c.want), got.Spec); diff != "" {
				t.Errorf("(-want +got)\n%s", diff)
			}
			if diff := cmp.Diff(got.Spec, render(t, got.Cluster, c.then).Spec); diff != "" {
				t.Errorf("a second rendering changes it:\n%s", diff)
			}
		})
	}
}

func TestThePatchKeepsAFalseThatKubectlHasApplied(t *testing.T) {
	const pool = `{"name":"a","provider":{"aws":{"spot":false}}}`
	cluster := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1", Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: `{"spec":{"workers":[` + pool + `]}}`}}}
	cluster.Spec = parse[v1alpha1.ClusterSpec](t, "workers: ["+pool+"]")
	rendered := render(t, cluster, `workers: [{name: a, replicas: 2, provider: {aws: {spot: true}}}]`)
	data, err := rendered.Patch().Data(rendered.Cluster)
	if want := `"workers":[{"name":"a","provider":{"aws":{"spot":false}},"replicas":2}]`; err != nil || !strings.Contains(string(data), want) {
		t.Errorf("the patch is %s (%v), and lacks %s", data, err, want)
	}
}

func TestWhatIsExtractedRendersAsItWas(t *testing.T) {
	specs := []v1alpha1.ClusterSpec{
		parse[v1alpha1.ClusterSpec](t, `version: v1.33.0, provider: {aws: {region: eu-west-1, tags: {a: b}}}, workers: [{name: a, replicas: 1, nodeLabels: {k: v}}, {name: b}]`),
		parse[v1alpha1.ClusterSpec](t, `version: v1.34.0, provider: {aws: {region: us-east-1, tags: {a: b}}}, workers: [{name: a, replicas: 2, nodeLabels: {k: v}}]`),
	}
	shared, rests, err := Extract("base", specs)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{
		`{"template":"base","workers":[{"name":"a","replicas":1},{"name":"b"}]}`,
		`{"template":"base","version":"v1.34.0","provider":{"aws":{"region":"us-east-1"}},"workers":[{"name":"a","replicas":2}]}`,
	} {
		if got, _ := json.Marshal(rests[i]); string(got) != want {
			t.Errorf("the cluster states %s, not %s", got, want)
		}
		rendered, err := Render(&v1alpha1.Cluster{Spec: rests[i]}, Snapshot{Template: "base", Spec: shared})
		if specs[i].Template = "base"; err != nil || !cmp.Equal(specs[i], rendered.Spec) {
			t.Errorf("%v (-want +got)\n%s", err, cmp.Diff(specs[i], rendered.Spec))
		}
	}
}
