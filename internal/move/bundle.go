// Package move hands a cluster from one plane to another, directly or by way of a backup.
// Each step is decided from what the planes hold, so any run finishes one that was cut short.
package move

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
)

// Bundle is a Cluster with all that belongs to it, or the objects of a namespace that have no cluster.
type Bundle struct {
	Cluster            *v1alpha1.Cluster             `json:"cluster,omitempty"`
	ControlPlanes      []*v1alpha1.ControlPlane      `json:"controlPlanes,omitempty"`
	MachineDeployments []*v1alpha1.MachineDeployment `json:"machineDeployments,omitempty"`
	MachineSets        []*v1alpha1.MachineSet        `json:"machineSets,omitempty"`
	Machines           []*v1alpha1.Machine           `json:"machines,omitempty"`
	Secrets            []*corev1.Secret              `json:"secrets,omitempty"`
	ConfigMaps         []*corev1.ConfigMap           `json:"configMaps,omitempty"`
	// Templates has the cluster's, or with no cluster those that none names.
	Templates []*v1alpha1.ClusterTemplate `json:"templates,omitempty"`
}

// Objects returns those of Slipway's kinds, parents first.
func (b *Bundle) Objects() (objects []v1alpha1.Object) {
	if b.Cluster != nil {
		objects = append(objects, b.Cluster)
	}
	return append(objects, b.members()...)
}

// WithTemplates returns its objects, and then the templates, which others may share.
func (b *Bundle) WithTemplates() []v1alpha1.Object {
	return append(b.Objects(), as[v1alpha1.Object](b.Templates)...)
}

// Namespace returns that of the bundle's objects, or "" if it has none.
func (b *Bundle) Namespace() string {
	for _, obj := range b.WithTemplates() {
		return obj.GetNamespace()
	}
	return ""
}

func (b *Bundle) members() []v1alpha1.Object {
	type object = v1alpha1.Object
	return slices.Concat(as[object](b.ControlPlanes), as[object](b.MachineDeployments), as[object](b.MachineSets), as[object](b.Machines))
}

// attachments returns the Secrets and ConfigMaps.
func (b *Bundle) attachments() []client.Object {
	return slices.Concat(as[client.Object](b.Secrets), as[client.Object](b.ConfigMaps))
}

// as returns the objects that are a T.
func as[T any, S client.Object](objects []S) (converted []T) {
	for _, obj := range objects {
		if one, ok := client.Object(obj).(T); ok {
			converted = append(converted, one)
		}
	}
	return converted
}

// ids returns the IDs that the bundle's resources and Secrets are marked with.
func (b *Bundle) ids() map[string]bool {
	ids := map[string]bool{}
	for _, obj := range b.Objects() {
		if id := v1alpha1.ClaimedID(obj); id != "" {
			ids[id] = true
		}
	}
	return ids
}

// contents is all that a namespace has of the kinds that can be in a bundle.
type contents struct {
	objects    []v1alpha1.Object
	templates  []*v1alpha1.ClusterTemplate
	secrets    corev1.SecretList
	configMaps corev1.ConfigMapList
}

func readContents(ctx context.Context, api client.Reader, namespace string) (c contents, err error) {
	if c.objects, err = List(ctx, api, namespace); err != nil {
		return c, err
	}
	if c.templates, err = listTemplates(ctx, api, namespace); err != nil {
		return c, err
	}
	if err := api.List(ctx, &c.secrets, client.InNamespace(namespace)); err != nil {
		return c, err
	}
	return c, api.List(ctx, &c.configMaps, client.InNamespace(namespace), client.HasLabels{v1alpha1.AddonLabel})
}

// collect returns a cluster's bundle, whose Cluster is nil if the plane lacks it.
func collect(ctx context.Context, api client.Reader, cluster client.ObjectKey) (*Bundle, error) {
	c, err := readContents(ctx, api, cluster.Namespace)
	return c.bundle(func(name string) bool { return name == cluster.Name }), err
}

// bundle gathers the objects whose cluster's name is chosen.
func (c contents) bundle(chosen func(cluster string) bool) *Bundle {
	objects := slices.DeleteFunc(slices.Clone(c.objects), func(obj v1alpha1.Object) bool { return !chosen(v1alpha1.ClusterOf(obj)) })
	b := &Bundle{
		ControlPlanes: as[*v1alpha1.ControlPlane](objects), MachineDeployments: as[*v1alpha1.MachineDeployment](objects),
		MachineSets: as[*v1alpha1.MachineSet](objects), Machines: as[*v1alpha1.Machine](objects),
	}
	if clusters := as[*v1alpha1.Cluster](objects); clusters != nil {
		b.Cluster = clusters[0]
		b.Templates = slices.DeleteFunc(slices.Clone(c.templates), func(t *v1alpha1.ClusterTemplate) bool { return t.Name != b.Cluster.Spec.Template })
	}
	ids, named := b.ids(), b.secretNames()
	for _, obj := range c.objects {
		ledger := lifecycle.LedgerOf(obj)
		switch {
		case ledger == nil || !ledger.IsOf(obj):
		case chosen(v1alpha1.ClusterOf(obj)): // Elsewhere only the annotations vouch for it, and an edit may just have taken them.
			identity := v1alpha1.Identity{ID: ledger.Owner, Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID()}
			lifecycle.SetAnnotation(obj, v1alpha1.IDAnnotation, identity.String())
			lifecycle.SetAnnotation(obj, v1alpha1.SealAnnotation, identity.Seal())
		default: // A copy that still claims this ID has no right to its Secrets.
			delete(ids, ledger.Owner)
		}
	}
	for _, secret := range c.secrets.Items {
		if slices.Contains(named, secret.Name) || madeFor(&secret, ids) || holds(&secret, ids) != nil || selects(&secret, b.Cluster) {
			b.Secrets = append(b.Secrets, &secret)
		}
	}
	for _, configMap := range c.configMaps.Items {
		if selects(&configMap, b.Cluster) {
			b.ConfigMaps = append(b.ConfigMaps, &configMap)
		}
	}
	return b
}

// secretNames has the Secrets that a spec or a ledger asks for, which may not be held yet.
func (b *Bundle) secretNames() (names []string) {
	use := func(settings v1alpha1.MachineSettings) {
		names = append(names, settings.Bootstrap.DataSecretName, settings.Provider.Access().SecretName)
		for _, file := range settings.Bootstrap.Files {
			if file.ContentFrom != nil {
				names = append(names, file.ContentFrom.Secret.Name)
			}
		}
	}
	for _, obj := range b.Objects() {
		if ledger := lifecycle.LedgerOf(obj); ledger != nil {
			names = append(names, ledger.Access.SecretName)
		}
		switch obj := obj.(type) {
		case *v1alpha1.Cluster:
			names = append(names, obj.Spec.Provider.Access().SecretName)
			if where := obj.Store(); where != nil {
				names = append(names, where.SecretName)
			}
			for _, purpose := range bootstrap.Purposes {
				names = append(names, secrets.KeyPairName(obj, purpose))
			}
			for _, pool := range obj.Spec.Workers {
				use(pool.MachineSettings)
			}
		case *v1alpha1.ControlPlane:
			use(obj.Spec.MachineSettings)
		case *v1alpha1.MachineDeployment:
			use(obj.Spec.Template.Spec.MachineSettings)
		case *v1alpha1.MachineSet:
			use(obj.Spec.Template.Spec.MachineSettings)
		case *v1alpha1.Machine:
			use(obj.Spec.MachineSettings)
		}
	}
	return names
}

func madeFor(attachment client.Object, ids map[string]bool) bool {
	return ids[attachment.GetLabels()[v1alpha1.MadeForLabel]]
}

// holds returns the finalizers by which some owners hold a Secret.
func holds(attachment client.Object, ids map[string]bool) (finalizers []string) {
	for _, finalizer := range attachment.GetFinalizers() {
		if id, isHold := strings.CutPrefix(finalizer, secrets.HoldPrefix); isHold && ids[id] {
			finalizers = append(finalizers, finalizer)
		}
	}
	return finalizers
}

// selects reports whether an attachment is an add-on of the cluster.
func selects(attachment metav1.Object, cluster *v1alpha1.Cluster) bool {
	_, isAddon := attachment.GetLabels()[v1alpha1.AddonLabel]
	selector, err := labels.Parse(attachment.GetAnnotations()[v1alpha1.ClusterSelectorAnnotation])
	return isAddon && cluster != nil && err == nil && selector.Matches(labels.Set(cluster.Labels))
}
