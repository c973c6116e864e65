package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"slipway.dev/slipway/internal/yamljson"
)

const definitionKind = "CustomResourceDefinition"

// installOrder has first what other objects need, and last the webhooks, whose pods cannot run yet.
var installOrder = map[string]int{"Namespace": -2, definitionKind: -1, "MutatingWebhookConfiguration": 1, "ValidatingWebhookConfiguration": 1}

var errUnknownKind = errors.New("no such kind is served")

// installation is one try at some manifests.
type installation struct {
	api       dynamic.Interface
	discovery *discovery.DiscoveryClient
	manager   string
	// served is asked for by group, so that a broken API elsewhere in the cluster does no harm.
	served map[schema.GroupVersion][]metav1.APIResource
	// coming has the kinds that were just defined, and may not be served yet.
	coming map[schema.GroupKind]bool
}

// Install goes on after a refusal, since a later object may be what mends it. Fields that the manifests leave out are the user's.
func (r *remote) Install(ctx context.Context, manager string, manifests []Manifest) (first error) {
	config := rest.CopyConfig(r.config)
	config.Wrap(yamljson.Transport)
	api, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	i := &installation{
		api: api, discovery: discovery.NewDiscoveryClient(r.client.Discovery().RESTClient()), manager: manager,
		served: map[schema.GroupVersion][]metav1.APIResource{}, coming: map[schema.GroupKind]bool{},
	}
	inOrder := func(a, b Manifest) int { return installOrder[a.GetKind()] - installOrder[b.GetKind()] }
	for _, manifest := range slices.SortedStableFunc(slices.Values(manifests), inOrder) {
		err := i.apply(ctx, manifest.DeepCopy())
		if err == nil {
			continue
		}
		summary, answered := summarize(err)
		first = cmp.Or(first, error(&ManifestError{manifest.Place, summary, fmt.Errorf("%s %s: %w", manifest.GetKind(), manifest.GetName(), err)}))
		if !answered {
			break
		}
	}
	return first
}

func summarize(err error) (summary string, answered bool) {
	if errors.Is(err, errUnknownKind) {
		return "has a kind that the cluster lacks", true
	}
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && !apierrors.IsTimeout(err) && !apierrors.IsServerTimeout(err) {
		return fmt.Sprintf("was refused (%s)", http.StatusText(int(refusal.ErrStatus.Code))), true
	}
	return "got no answer", false
}

func (i *installation) apply(ctx context.Context, obj *unstructured.Unstructured) error {
	kind := obj.GroupVersionKind()
	resource, err := i.resourceOf(ctx, kind)
	if err != nil {
		return err
	}
	if resource.Namespaced {
		obj.SetNamespace(cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault))
	} else {
		obj.SetNamespace("")
	}
	_, err = i.api.Resource(kind.GroupVersion().WithResource(resource.Name)).Namespace(obj.GetNamespace()).
		Apply(ctx, obj.GetName(), obj, metav1.ApplyOptions{FieldManager: i.manager, Force: true})
	if err == nil && kind.Kind == definitionKind {
		group, _, _ := unstructured.NestedString(obj.Object, "spec", "group") // The server has checked both.
		name, _, _ := unstructured.NestedString(obj.Object, "spec", "names", "kind")
		i.coming[schema.GroupKind{Group: group, Kind: name}] = true
	}
	return err
}

func (i *installation) resourceOf(ctx context.Context, kind schema.GroupVersionKind) (metav1.APIResource, error) {
	const interval, patience = 100 * time.Millisecond, requestTimeout
	find := func() int {
		return slices.IndexFunc(i.served[kind.GroupVersion()], func(resource metav1.APIResource) bool {
			return resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/")
		})
	}
	if find() < 0 {
		var failure error
		_ = wait.PollUntilContextTimeout(ctx, interval, patience, true, func(context.Context) (bool, error) { // Running out of time is told below.
			failure = i.discover(ctx, kind.GroupVersion())
			return find() >= 0 || !i.coming[kind.GroupKind()], failure
		})
		delete(i.coming, kind.GroupKind())
		if find() < 0 {
			return metav1.APIResource{}, cmp.Or(failure, fmt.Errorf("%w in %s", errUnknownKind, kind.GroupVersion()))
		}
	}
	return i.served[kind.GroupVersion()][find()], nil
}

func (i *installation) discover(ctx context.Context, version schema.GroupVersion) error {
	list, err := i.discovery.ServerResourcesForGroupVersionWithContext(ctx, version.String())
	if err == nil {
		i.served[version] = list.APIResources
	}
	return ignoreNotFound(err)
}
