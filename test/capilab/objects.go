package capilab

import (
	"cmp"
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/test/lab"
)

const namespace = metav1.NamespaceDefault

// Objects returns all of Cluster API's in the namespace default.
func (m *Management) Objects() (objects []unstructured.Unstructured) {
	var definitions apiextensionsv1.CustomResourceDefinitionList
	lab.Check(m.t, m.List(context.Background(), &definitions))
	for _, definition := range definitions.Items {
		var list unstructured.UnstructuredList
		list.SetAPIVersion(definition.Spec.Group + "/" + definition.Spec.Versions[0].Name)
		list.SetKind(definition.Spec.Names.ListKind)
		if definition.Spec.Scope == apiextensionsv1.NamespaceScoped {
			lab.Check(m.t, m.List(context.Background(), &list, client.InNamespace(namespace)))
		}
		objects = append(objects, list.Items...)
	}
	return objects
}

// Record returns the objects of the namespace default as Play takes them. It leaves out the Secrets, and the join tokens.
func (m *Management) Record() string {
	var documents []string
	for _, obj := range m.Objects() {
		obj.SetManagedFields(nil)
		obj.SetResourceVersion("")
		unstructured.RemoveNestedField(obj.Object, "spec", "joinConfiguration", "discovery")
		documents = append(documents, string(lab.Must(obj.MarshalJSON())))
	}
	return strings.Join(documents, "---\n")
}

// Play stores objects, with their owners, their deletes and the keys of each Cluster. No controller acts on them.
func (m *Management) Play(documents string) {
	ctx := context.Background()
	var recorded, stored []*unstructured.Unstructured
	uids := map[string]types.UID{}
	for text := range strings.SplitSeq(documents, "\n---\n") {
		obj := &unstructured.Unstructured{}
		lab.Check(m.t, yaml.Unmarshal([]byte(text), obj))
		m.define(obj)
		bare := obj.DeepCopy()
		bare.SetNamespace(namespace)
		bare.SetOwnerReferences(nil)
		bare.SetUID("")
		lab.Eventually(m.t, func() error { return m.Create(ctx, bare) }) // Its kind may not be served yet.
		recorded, stored, uids[obj.GetKind()+obj.GetName()] = append(recorded, obj), append(stored, bare), bare.GetUID()
	}
	for i, obj := range stored {
		owners := recorded[i].GetOwnerReferences()
		for j, owner := range owners {
			owners[j].UID = cmp.Or(uids[owner.Kind+owner.Name], owner.UID)
		}
		obj.SetOwnerReferences(owners)
		lab.Check(m.t, m.Update(ctx, obj))
		if recorded[i].GetDeletionTimestamp() != nil {
			lab.Check(m.t, m.Delete(ctx, obj))
		}
		if obj.GetKind() == "Cluster" {
			m.addKeys(obj)
		}
	}
}

func (m *Management) addKeys(cluster client.Object) {
	for _, purpose := range bootstrap.Purposes {
		pair := lab.Must(purpose.Generate(time.Now()))
		lab.Check(m.t, m.Create(context.Background(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: cluster.GetNamespace(), Name: cluster.GetName() + "-" + string(purpose), OwnerReferences: []metav1.OwnerReference{
				*metav1.NewControllerRef(cluster, cluster.GetObjectKind().GroupVersionKind()),
			}},
			Data: map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key},
		}))
	}
}

// define serves an object's kind, with no schema.
func (m *Management) define(obj *unstructured.Unstructured) {
	kind := obj.GroupVersionKind()
	if !strings.HasSuffix(kind.Group, "x-k8s.io") {
		return
	}
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	lab.Check(m.t, client.IgnoreAlreadyExists(m.Create(context.Background(), &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural.Resource + "." + kind.Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group, Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: plural.Resource},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: kind.Version, Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{
				OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
			}}},
		},
	})))
}
