package forecast

import (
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
)

func (f *forecaster) delete(change Change) {
	doomed := func(obj v1alpha1.Object) bool { return slices.Contains(change.DeleteNamespaces, obj.GetNamespace()) }
	named := map[Ref]bool{}
	for _, obj := range change.Delete {
		named[refOf(obj)] = true
	}
	var remove func(v1alpha1.Object)
	remove = func(obj v1alpha1.Object) {
		ref := refOf(obj)
		keepsChildren := change.Orphan && ref.Kind != "Cluster" && ref.Kind != "Machine"
		if doomed(obj) || named[ref] && !keepsChildren {
			names := f.livingNames(ref)
			f.effect(Remove, ref, len(names), names)
			if !named[ref] && obj.GetDeletionTimestamp() == nil {
				f.warn(DeletedWithNamespace, ref, len(names), "deletes %s and its %s with namespace %s", ref, machines(len(names)), ref.Namespace)
			}
			return
		}
		for _, child := range f.children[ref] {
			remove(child)
		}
	}
	for _, root := range f.roots {
		remove(root)
	}
	for _, ref := range change.Bystanders {
		f.warn(DeletedWithNamespace, ref, 0, "deletes %s with namespace %s", ref, ref.Namespace)
	}
}
