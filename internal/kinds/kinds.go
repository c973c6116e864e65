// Package kinds lists the kinds that Slipway reads and writes, so that no client has to discover them.
package kinds

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/yamljson"
)

// Kind is one of Slipway's own kinds.
type Kind struct {
	Name  string
	Short string
	// New is nil for Record, which no controller takes through a life.
	New     func() v1alpha1.Object
	NewList func() client.ObjectList
}

// Singular returns the kind as a command line has it.
func (k Kind) Singular() string { return strings.ToLower(k.Name) }

// Plural returns the kind's resource name.
func (k Kind) Plural() string { return k.Singular() + "s" }

// Slipway's own kinds.
var (
	Cluster = Kind{"Cluster", "",
		func() v1alpha1.Object { return &v1alpha1.Cluster{} }, func() client.ObjectList { return &v1alpha1.ClusterList{} }}
	ControlPlane = Kind{"ControlPlane", "cp",
		func() v1alpha1.Object { return &v1alpha1.ControlPlane{} }, func() client.ObjectList { return &v1alpha1.ControlPlaneList{} }}
	MachineDeployment = Kind{"MachineDeployment", "md",
		func() v1alpha1.Object { return &v1alpha1.MachineDeployment{} }, func() client.ObjectList { return &v1alpha1.MachineDeploymentList{} }}
	MachineSet = Kind{"MachineSet", "ms",
		func() v1alpha1.Object { return &v1alpha1.MachineSet{} }, func() client.ObjectList { return &v1alpha1.MachineSetList{} }}
	Machine = Kind{"Machine", "",
		func() v1alpha1.Object { return &v1alpha1.Machine{} }, func() client.ObjectList { return &v1alpha1.MachineList{} }}
	ClusterTemplate = Kind{"ClusterTemplate", "template",
		func() v1alpha1.Object { return &v1alpha1.ClusterTemplate{} }, func() client.ObjectList { return &v1alpha1.ClusterTemplateList{} }}
	ClusterRollout = Kind{"ClusterRollout", "rollout",
		func() v1alpha1.Object { return &v1alpha1.ClusterRollout{} }, func() client.ObjectList { return &v1alpha1.ClusterRolloutList{} }}
	EtcdSnapshot = Kind{"EtcdSnapshot", "snapshot",
		func() v1alpha1.Object { return &v1alpha1.EtcdSnapshot{} }, func() client.ObjectList { return &v1alpha1.EtcdSnapshotList{} }}
	EtcdRestore = Kind{"EtcdRestore", "restore",
		func() v1alpha1.Object { return &v1alpha1.EtcdRestore{} }, func() client.ObjectList { return &v1alpha1.EtcdRestoreList{} }}
	Record = Kind{Name: "Record", NewList: func() client.ObjectList { return &v1alpha1.RecordList{} }}

	// Family has the kinds that a cluster is made of, parents before their children.
	Family = []Kind{Cluster, ControlPlane, MachineDeployment, MachineSet, Machine}
	// Rollouts has those that change clusters in waves.
	Rollouts = []Kind{ClusterTemplate, ClusterRollout}
	// Tasks has those that do one thing to a cluster, once.
	Tasks = []Kind{EtcdSnapshot, EtcdRestore}
	// All has those that users write.
	All = slices.Concat(Family, Rollouts, Tasks)
	// Served has those that have a CRD.
	Served = slices.Concat(All, []Kind{Record})
)

// Find returns the kind that a word names, in any case, in the singular or the plural.
func Find(word string) (Kind, bool) {
	word = strings.TrimSuffix(strings.ToLower(word), "."+v1alpha1.GroupVersion.Group)
	for _, kind := range All {
		if word != "" && slices.Contains([]string{kind.Singular(), kind.Plural(), kind.Short, kind.Short + "s"}, word) && word != "s" {
			return kind, true
		}
	}
	return Kind{}, false
}

// Of returns the kind of an object, which may be a nil pointer.
func Of(obj v1alpha1.Object) Kind {
	return All[slices.IndexFunc(All, func(kind Kind) bool { return kind.Name == v1alpha1.KindOf(obj) })]
}

// IsTask reports whether an object's kind is one of Tasks.
func IsTask(obj v1alpha1.Object) bool {
	return slices.ContainsFunc(Tasks, func(kind Kind) bool { return kind.Name == v1alpha1.KindOf(obj) })
}

// Scheme knows Slipway's kinds, and those of Kubernetes that it uses.
var Scheme = runtime.NewScheme()

// Mapper knows where the API serves the kinds.
var Mapper = meta.NewDefaultRESTMapper(nil)

// MapperProvider gives Mapper to a manager.
func MapperProvider(*rest.Config, *http.Client) (meta.RESTMapper, error) { return Mapper, nil }

// NewClient returns a client that makes no call until it is used.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	config = rest.CopyConfig(config)
	config.Wrap(yamljson.Transport)
	return client.NewWithWatch(config, client.Options{Scheme: Scheme, Mapper: Mapper})
}

// PlaneID identifies an API by the UID of its namespace default, which cannot be deleted.
func PlaneID(ctx context.Context, api client.Reader) (string, error) {
	var namespace corev1.Namespace
	err := api.Get(ctx, client.ObjectKey{Name: corev1.NamespaceDefault}, &namespace)
	return string(namespace.UID), err
}

func init() {
	builder := runtime.NewSchemeBuilder(v1alpha1.AddToScheme, corev1.AddToScheme, apiextensionsv1.AddToScheme, admissionv1.AddToScheme,
		appsv1.AddToScheme, coordinationv1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(Scheme))
	for _, kind := range All {
		Mapper.Add(v1alpha1.GroupVersion.WithKind(kind.Name), meta.RESTScopeNamespace)
		Mapper.Add(v1alpha1.GroupVersion.WithKind(kind.Name+"List"), meta.RESTScopeNamespace) // A cache of some namespaces asks for these.
	}
	Mapper.Add(v1alpha1.GroupVersion.WithKind(Record.Name), meta.RESTScopeRoot)
	for _, kind := range []string{"Secret", "ConfigMap", "Event", "Pod", "Service", "ServiceAccount", "ResourceQuota"} {
		Mapper.Add(corev1.SchemeGroupVersion.WithKind(kind), meta.RESTScopeNamespace)
	}
	Mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	Mapper.Add(corev1.SchemeGroupVersion.WithKind("Node"), meta.RESTScopeRoot)
	for _, kind := range []string{"ClusterRole", "ClusterRoleBinding"} {
		Mapper.Add(rbacv1.SchemeGroupVersion.WithKind(kind), meta.RESTScopeRoot)
	}
	for _, kind := range []string{"Role", "RoleBinding"} {
		Mapper.Add(rbacv1.SchemeGroupVersion.WithKind(kind), meta.RESTScopeNamespace)
	}
	Mapper.Add(policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"), meta.RESTScopeNamespace)
	Mapper.Add(appsv1.SchemeGroupVersion.WithKind("Deployment"), meta.RESTScopeNamespace)
	Mapper.Add(coordinationv1.SchemeGroupVersion.WithKind("Lease"), meta.RESTScopeNamespace)
	Mapper.Add(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"), meta.RESTScopeRoot)
	Mapper.Add(admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicy"), meta.RESTScopeRoot)
	Mapper.Add(admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicyBinding"), meta.RESTScopeRoot)
}

// List reads the objects of a kind, in the order of their namespaces and names.
func List[T v1alpha1.Object](ctx context.Context, from client.Reader, kind Kind, options ...client.ListOption) (objects []T, _ error) {
	list := kind.NewList()
	if err := from.List(ctx, list, options...); err != nil {
		return nil, err
	}
	err := meta.EachListItem(list, func(item runtime.Object) error {
		if obj, ok := item.(T); ok {
			objects = append(objects, obj)
		}
		return nil
	})
	slices.SortFunc(objects, ByName)
	return objects, err
}

// ByName orders objects by namespace and name.
func ByName[T v1alpha1.Object](a, b T) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}
