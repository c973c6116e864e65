// Package template fills in a Cluster's spec from its ClusterTemplate.
//
// The result is stored in the Cluster itself, beside a copy of what it got. So the API's rules
// judge the whole, all other code reads a plain Cluster, and nothing needs the template to live on.
package template

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"slipway.dev/slipway/api/v1alpha1"
)

// Snapshot is a template's settings at one time. It is the value of InheritedAnnotation.
type Snapshot struct {
	Template string                  `json:"template"`
	Revision string                  `json:"revision"`
	Spec     v1alpha1.SharedSettings `json:"spec"`
}

// Of returns what a template gives now.
func Of(template *v1alpha1.ClusterTemplate) Snapshot {
	text, _ := json.Marshal(template.Spec.SharedSettings) // It has only plain values.
	sum := sha256.Sum256(text)
	return Snapshot{template.Name, "r" + hex.EncodeToString(sum[:5]), template.Spec.SharedSettings}
}

// Inherited returns what a cluster last got from a template, which may be none, or another than it names now.
func Inherited(cluster *v1alpha1.Cluster) (last Snapshot) {
	if json.Unmarshal([]byte(cluster.Annotations[v1alpha1.InheritedAnnotation]), &last) != nil {
		return Snapshot{}
	}
	return last
}

// Rendering is a cluster with a template's settings filled in.
type Rendering struct {
	*v1alpha1.Cluster
	original *v1alpha1.Cluster
	// spec has what the typed one leaves out: the zeros that the cluster states.
	spec map[string]any
}

// Render fills a cluster in. A field keeps its value if that is neither what the cluster last got nor the
// default, or if the cluster's managed fields show that someone has stated it.
func Render(cluster *v1alpha1.Cluster, from Snapshot) (Rendering, error) {
	var applied struct {
		Spec any `json:"spec"`
	}
	_ = json.Unmarshal([]byte(cluster.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) // Most clusters have none.
	return RenderWritten(cluster, applied.Spec, from)
}

// RenderWritten is Render for a cluster whose spec is known as its file has it. All of that counts as stated.
func RenderWritten(cluster *v1alpha1.Cluster, written any, from Snapshot) (Rendering, error) {
	s := sides{own: fieldsOf(&cluster.Spec), now: fieldsOf(&from.Spec), written: written}
	if last := Inherited(cluster); last.Template != "" {
		s.was = fieldsOf(&last.Spec)
	}
	m := merger{pinned: pinsOf(cluster), inherited: &fieldpath.Set{}}
	merged, _ := m.merge(fieldpath.MakePathOrDie("spec"), specSchema(), s)

	r := Rendering{Cluster: cluster.DeepCopy(), original: cluster}
	r.spec = objectOf(merged)
	r.Spec = v1alpha1.ClusterSpec{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(r.spec, &r.Spec); err != nil {
		return r, fmt.Errorf("merging template %s: %w", from.Template, err)
	}
	text, err := json.Marshal(from)
	if err != nil {
		return r, err
	}
	metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1alpha1.InheritedAnnotation, string(text))
	return r, r.share(m.inherited)
}

// The names of the template and of Slipway's command in a cluster's managed fields.
const (
	manager = "slipway-template"
	Command = "slipway"
)

// editors are the field managers whose updates name only what their user has changed. Any other's has the defaults too.
var editors = []string{Command, "kubectl-edit", "kubectl-patch"}

func pinsOf(cluster *v1alpha1.Cluster) *fieldpath.Set {
	pins := &fieldpath.Set{}
	for _, entry := range cluster.ManagedFields {
		stated := entry.Operation == metav1.ManagedFieldsOperationApply || slices.Contains(editors, entry.Manager)
		var fields fieldpath.Set
		if stated && entry.FieldsV1 != nil && fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) == nil {
			pins = pins.Union(&fields)
		}
	}
	return pins
}

// share makes the template an owner of the fields that have its values, so that one stays when a file stops repeating it.
func (r Rendering) share(inherited *fieldpath.Set) error {
	if r.ManagedFields == nil {
		return nil
	}
	text, err := inherited.ToJSON()
	r.ManagedFields = append(slices.DeleteFunc(r.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager }),
		metav1.ManagedFieldsEntry{
			Manager: manager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: v1alpha1.GroupVersion.String(),
			FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(text)),
		})
	return err
}

// Patch returns what stores the rendering, unless the cluster has changed since it was read.
func (r Rendering) Patch() client.Patch {
	return poolsPatch{client.MergeFromWithOptions(r.original, client.MergeFromWithOptimisticLock{}), r.spec["workers"]}
}

// poolsPatch keeps a pool's stated zeros, such as taints: [], since a merge patch replaces a list whole.
type poolsPatch struct {
	client.Patch
	pools any
}

func (p poolsPatch) Data(obj client.Object) ([]byte, error) {
	data, err := p.Patch.Data(obj)
	if err != nil {
		return nil, err
	}
	var parts map[string]map[string]any
	if err := json.Unmarshal(data, &parts); err != nil || parts["spec"]["workers"] == nil {
		return data, err
	}
	parts["spec"]["workers"] = p.pools
	return json.Marshal(parts)
}
