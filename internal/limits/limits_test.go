package limits

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"slipway.dev/slipway/api/v1alpha1"
)

func machine(kib int, edits ...func(*v1alpha1.Machine)) runtime.Object {
	m := &v1alpha1.Machine{}
	m.Spec.Bootstrap.Files = []v1alpha1.File{{Path: "/etc/big", Content: strings.Repeat("a", kib<<10)}}
	for _, edit := range edits {
		edit(m)
	}
	return m
}

func annotated(key, value string) func(*v1alpha1.Machine) {
	return func(m *v1alpha1.Machine) { metav1.SetMetaDataAnnotation(&m.ObjectMeta, key, value) }
}

func TestOnlyGrowthPastTheLimitIsRefused(t *testing.T) {
	much := strings.Repeat("a", 200<<10)
	managed := func(m *v1alpha1.Machine) {
		m.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: much}}
	}
	restored := annotated(v1alpha1.CreatedAnnotation, "2026-01-01T00:00:00Z")
	configMap := func(kib int) runtime.Object {
		return &corev1.ConfigMap{Data: map[string]string{"text": strings.Repeat("a", kib<<10)}}
	}
	for _, c := range []struct {
		name          string
		before, after runtime.Object
		refusedField  string
	}{
		{"a new one within the limit", nil, machine(511), ""},
		{"a new one over it", nil, machine(513), "spec"},
		{"kubectl's copy counts", nil, machine(400, annotated(corev1.LastAppliedConfigAnnotation, much)), "spec"},
		{"managed fields count", nil, machine(400, managed), "spec"},
		{"annotations are blamed if they are the most", nil, machine(1, annotated("a", much+much+much)), "metadata"},
		{"the status does not count", nil, machine(400, func(m *v1alpha1.Machine) { m.Status.Ledger.Revision = much }), ""},
		{"growth past the limit", machine(500), machine(520), "spec"},
		{"an old one shrinks", machine(1500), machine(1400), ""},
		{"an old one is abandoned", machine(1535), machine(1535, annotated(v1alpha1.AbandonAnnotation, "true")), ""},
		{"an old one gets other managers", machine(1000), machine(1000, managed), ""},
		{"an old one grows", machine(1000), machine(1002), "spec"},
		{"small edits come to an end", machine(1600), machine(1600, annotated("a", "b")), "spec"},
		{"an old one is restored", nil, machine(1535, restored), ""},
		{"a restored one grows", machine(500, restored), machine(600, restored), "spec"},
		{"nothing that large was ever stored", nil, machine(1700, restored), "spec"},
		{"an add-on may fill its object", nil, configMap(1500), ""},
		{"but no more", nil, configMap(1540), "data"},
	} {
		before, beforeErr := Measure(c.before)
		after, err := Measure(c.after)
		if beforeErr != nil || err != nil {
			t.Fatal(beforeErr, err)
		}
		var field string
		if refusal := after.Check(before); refusal != nil {
			field = refusal.Field
		}
		if field != c.refusedField {
			t.Errorf("%s: the refused field is %q, want %q", c.name, field, c.refusedField)
		}
	}
}
