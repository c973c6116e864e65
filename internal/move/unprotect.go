package move

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// unprotect lifts what unguard cannot: the protection in an inert Cluster's status, which covers its pools too.
func (p Plane) unprotect(ctx context.Context, obj v1alpha1.Object) error {
	if _, isCluster := obj.(*v1alpha1.Cluster); !isCluster || !v1alpha1.Protected(obj) {
		return nil
	}
	return p.api.Status().Patch(ctx, obj, client.RawPatch(types.MergePatchType, []byte(`{"status": {"protection": null}}`)))
}
