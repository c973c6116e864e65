package capi

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/internal/manifest"
)

// object is one document of the input.
type object struct {
	*field
	document   *manifest.Document
	kind, name string
	problems   []manifest.Problem
	// original is set on a patched copy of a template.
	original *object
}

func newObject(document *manifest.Document) *object {
	o := &object{document: document, kind: document.GetKind(), name: document.GetName()}
	o.field = newField(o, "", document.Object)
	return o
}

func (o *object) String() string { return strings.TrimSpace(o.kind + " " + o.name) }

// isKind tells Cluster API's kinds from others of the same name.
func (o *object) isKind(kinds ...string) bool {
	return slices.Contains(kinds, o.kind) && (o.document.IsClusterAPI() || o.document.GetAPIVersion() == "v1")
}

const (
	serverState      = "status, and what else servers and controllers have recorded"
	bookkeepingMarks = "labels and annotations that tie Cluster API's objects together"
)

// use accounts for what every object has, and returns the spec: for a template, that of what it stands for.
func (o *object) use() *field {
	if version := o.document.GroupVersionKind().Version; o.document.IsClusterAPI() && !slices.Contains([]string{"v1beta1", "v1beta2"}, version) && !o.takesAnyVersion() {
		o.at("apiVersion").failf("only v1beta1 and v1beta2 can be imported")
	}
	for _, path := range []string{"apiVersion", "kind", "metadata.name", "metadata.namespace"} {
		o.at(path).text()
	}
	o.at("status").needless(serverState)
	for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "ownerReferences", "finalizers", "generateName"} {
		o.at("metadata").key(name).needless(serverState)
	}
	dropBookkeeping(o.at("metadata"))
	if strings.HasSuffix(o.kind, "Template") {
		dropBookkeeping(o.at("spec.template.metadata"))
		return o.at("spec.template.spec")
	}
	return o.at("spec")
}

func (o *object) takesAnyVersion() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(importers)), func(i *importer) bool { return slices.Contains(i.anyVersion, o.kind) })
}

// bookkeeping starts the keys of labels and annotations that only tie Cluster API's objects together.
var bookkeeping = []string{
	clusterNameLabel, deploymentNameLabel, setNameLabel, controlPlaneLabel, "cluster.x-k8s.io/cloned-from-", "cluster.x-k8s.io/conversion-data",
	"clusterctl.cluster.x-k8s.io", "topology.cluster.x-k8s.io/", "machinedeployment.clusters.x-k8s.io/", "machine-template-hash", "kubectl.kubernetes.io/last-applied-configuration",
}

const (
	clusterNameLabel    = "cluster.x-k8s.io/cluster-name"
	deploymentNameLabel = "cluster.x-k8s.io/deployment-name"
	setNameLabel        = "cluster.x-k8s.io/set-name"
	controlPlaneLabel   = "cluster.x-k8s.io/control-plane"
)

func dropBookkeeping(metadata *field) {
	for _, marks := range []*field{metadata.at("labels"), metadata.at("annotations")} {
		for key, value := range marks.entries() {
			if slices.ContainsFunc(bookkeeping, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
				value.needless(bookkeepingMarks)
			}
		}
	}
}

// usersOwn carries over the labels or annotations that mean nothing to Cluster API.
func usersOwn(marks *field) map[string]string {
	own := map[string]string{}
	for key, value := range marks.entries() {
		if value.fate != needless && !strings.Contains(key, "cluster.x-k8s.io/") {
			own[key] = value.text()
		}
	}
	return own
}

func (c *conversion) metadata(o *object) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: o.name, Namespace: cmp.Or(o.document.GetNamespace(), c.Namespace),
		Labels: usersOwn(o.at("metadata.labels")), Annotations: usersOwn(o.at("metadata.annotations")),
	}
}

func (c *conversion) namespaceOf(o *object) string {
	return cmp.Or(o.document.GetNamespace(), c.Namespace, "default")
}

// anyNamespace finds the kinds that have none, and what those refer to.
const anyNamespace = ""

func (c *conversion) find(kind, namespace, name string) *object {
	for _, o := range c.objects {
		if o.name == name && o.isKind(kind) && (namespace == anyNamespace || namespace == c.namespaceOf(o)) {
			return o
		}
	}
	return nil
}

const addItsFile = ": add its file with another -f"

// follow returns the object that a reference names. If it is not there, or is none of some kinds, the import fails.
func (c *conversion) follow(ref *field, kinds ...string) *object {
	kind, name := ref.at("kind").text(), ref.at("name").text()
	ref.at("apiGroup", "apiVersion").text()
	ref.at("uid").needless(serverState)
	namespace := cmp.Or(ref.at("namespace").text(), c.namespaceOf(ref.object))
	if strings.HasSuffix(kind, "Identity") {
		namespace = anyNamespace
	}
	target := cmp.Or(ref.target, c.find(kind, namespace, name))
	elsewhere := c.find(kind, anyNamespace, name)
	// A chart often gives references its release's namespace, and leaves the objects' own to whoever applies them.
	if target == nil && elsewhere != nil && c.Namespace+elsewhere.document.GetNamespace()+ref.object.document.GetNamespace() == "" {
		target = elsewhere
		c.notef("The references name namespace %s, and the objects none. To have the result there, import with -n %[1]s.", namespace)
	}
	switch {
	case kind == "" || name == "":
		ref.failf("it needs a kind and a name")
	case !slices.Contains(kinds, kind):
		ref.failf("%s cannot be imported here, only %s", kind, strings.Join(kinds, ", "))
	case target == nil && elsewhere != nil:
		ref.failf("it means %s %s in namespace %s, and the input has that in %s: correct either, or -n", kind, name, namespace, c.namespaceOf(elsewhere))
	case target == nil:
		ref.failf("%s %s is not in the input"+addItsFile, kind, name)
	default:
		return target
	}
	return nil
}

// isGenerated reports whether a controller has made o for another object of the input.
func (c *conversion) isGenerated(o *object) bool {
	// An export may lack the MachineSet between a Machine and its MachineDeployment.
	if o.isKind("Machine") && c.find("MachineDeployment", c.namespaceOf(o), o.document.GetLabels()[deploymentNameLabel]) != nil {
		return true
	}
	return slices.ContainsFunc(o.document.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		owner := c.find(ref.Kind, c.namespaceOf(o), ref.Name)
		return owner != nil && owner.isKind("MachineDeployment", "MachineSet", "MachinePool", "KubeadmControlPlane", "Machine")
	})
}

// clusterName peeks, since it is asked of objects that may never be used.
func (o *object) clusterName() string {
	if spec := o.fields["spec"]; spec != nil && spec.fields["clusterName"] != nil {
		return spec.fields["clusterName"].peek()
	}
	return o.document.GetLabels()[clusterNameLabel]
}
