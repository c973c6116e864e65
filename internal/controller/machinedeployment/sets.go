package machinedeployment

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
)

// history is how many empty sets are kept to roll back to.
const history = 3

// From 1.35, the cluster autoscaler removes no node during a rollout, which it knows by these, whatever its CAPI_GROUP.
const (
	autoscalersNameLabel          = "cluster.x-k8s.io/deployment-name"
	autoscalersRevisionAnnotation = "machinedeployment.clusters.x-k8s.io/revision"
)

// change creates a set if from is nil, deletes it if to is nil, and else edits it.
type change struct{ from, to *v1alpha1.MachineSet }

// TemplateHash returns the label of the machines that are up to date.
func TemplateHash(deployment *v1alpha1.MachineDeployment) string {
	blueprint := family.BlueprintOf(&deployment.Spec.Template.Spec)
	blueprint.RestartedAt = deployment.Spec.RestartedAt
	return blueprint.Hash()
}

func replicas(set *v1alpha1.MachineSet) int32 { return ptr.Deref(set.Spec.Replicas, 1) }

// decide returns the changes that take a deployment's sets one step towards its spec.
func decide(deployment *v1alpha1.MachineDeployment, all []*v1alpha1.MachineSet, marked map[types.UID]int32, protected bool) (changes []change) {
	// The sets are put in order of revision, with the one to grow last.
	hash, latest := TemplateHash(deployment), 0
	var sets []*v1alpha1.MachineSet
	for _, set := range all {
		latest = max(latest, set.Revision())
		if set.DeletionTimestamp == nil {
			sets = append(sets, set)
		}
	}
	isCurrent := func(set *v1alpha1.MachineSet) bool {
		return !deployment.Spec.Paused && set.Labels[v1alpha1.TemplateHashLabel] == hash
	}
	slices.SortStableFunc(sets, func(a, b *v1alpha1.MachineSet) int {
		return cmp.Or(family.TrueFirst(isCurrent(b), isCurrent(a)), cmp.Compare(a.Revision(), b.Revision()))
	})
	next := make([]*v1alpha1.MachineSet, len(sets))
	for i, set := range sets {
		next[i] = withInPlaceSettings(set, deployment)
	}
	if len(sets) == 0 || !deployment.Spec.Paused && !isCurrent(sets[len(sets)-1]) {
		sets, next = append(sets, nil), append(next, NewSet(deployment, hash))
	}
	if newest := next[len(next)-1]; newest.Revision() < max(latest, 1) {
		lifecycle.SetAnnotation(newest, v1alpha1.RevisionAnnotation, strconv.Itoa(latest+1))
		lifecycle.SetAnnotation(newest, autoscalersRevisionAnnotation, strconv.Itoa(latest+1))
	}

	// A set's counts are only believed once it has seen its last change.
	if !slices.ContainsFunc(sets, func(set *v1alpha1.MachineSet) bool {
		return set != nil && set.Status.ObservedGeneration != set.Generation
	}) {
		resize(&deployment.Spec, next, marked, protected)
	}
	for i, set := range next {
		empty := replicas(set) == 0 && v1alpha1.IsReady(set) && set.Status.Replicas == 0
		if empty && i < len(next)-1-history {
			changes = append(changes, change{from: sets[i]})
		} else if !lifecycle.Same(sets[i], set) {
			changes = append(changes, change{from: sets[i], to: set})
		}
	}
	return changes
}

// resize gives the sets their sizes for the next step, and notes on each what the size is for.
func resize(spec *v1alpha1.MachineDeploymentSpec, sets []*v1alpha1.MachineSet, marked map[types.UID]int32, protected bool) {
	inService := slices.DeleteFunc(slices.Clone(sets), func(set *v1alpha1.MachineSet) bool { return replicas(set) == 0 })
	if len(inService) < 2 || !shedMarked(poolSize(spec), sets, marked) {
		scale(spec, sets, protected)
	}
	for _, set := range sets {
		if replicas(set) > 0 {
			lifecycle.SetAnnotation(set, sizedForAnnotation, fmt.Sprint(poolSize(spec)))
			delete(set.Annotations, v1alpha1.RetiredAnnotation)
		} else if slices.Contains(inService, set) {
			lifecycle.SetAnnotation(set, v1alpha1.RetiredAnnotation, "true")
			delete(set.Annotations, sizedForAnnotation)
		}
	}
}

// SetName returns the name of a deployment's set for the template with a hash.
func SetName(deployment, hash string) string { return deployment + "-" + hash[:min(len(hash), 5)] }

// NewSet returns a deployment's set for the template with a hash.
func NewSet(deployment *v1alpha1.MachineDeployment, hash string) *v1alpha1.MachineSet {
	own := map[string]string{v1alpha1.TemplateHashLabel: hash, v1alpha1.DeploymentNameLabel: deployment.Name}
	set := &v1alpha1.MachineSet{
		ObjectMeta: family.ChildMeta(deployment, SetName(deployment.Name, hash), deployment.Spec.Template.Metadata.Labels, own),
		Spec:       *deployment.Spec.MachineSetSpec.DeepCopy(),
	}
	set.Spec.Replicas = new(int32(0))
	set.Spec.Template.Metadata.Labels = maps.Clone(set.Labels)
	set.Labels[autoscalersNameLabel] = deployment.Name
	set.Spec.Selector.MatchLabels = labels.Merge(set.Spec.Selector.MatchLabels, own)
	return set
}

// withInPlaceSettings returns a copy of a set with the deployment's settings that need no new machines.
func withInPlaceSettings(set *v1alpha1.MachineSet, deployment *v1alpha1.MachineDeployment) *v1alpha1.MachineSet {
	set = set.DeepCopy()
	wanted, template := deployment.Spec.Template.DeepCopy(), &set.Spec.Template
	if set.Labels[v1alpha1.TemplateHashLabel] == TemplateHash(deployment) {
		template.Spec = wanted.Spec // A set that was made for adopted machines has only a guess of it.
	}
	family.CopyInPlaceSettings(&template.Spec.MachineSettings, &wanted.Spec.MachineSettings)
	template.Metadata.Annotations = wanted.Metadata.Annotations
	kept := maps.Clone(template.Metadata.Labels)
	maps.DeleteFunc(kept, func(key, _ string) bool { return !family.OwnLabel(key) && !selects(set, key) })
	maps.DeleteFunc(wanted.Metadata.Labels, func(key, _ string) bool { return selects(set, key) })
	template.Metadata.Labels = labels.Merge(kept, wanted.Metadata.Labels)
	set.Spec.PoolPolicy = deployment.Spec.PoolPolicy
	return set
}

// selects reports whether a set finds its machines by a label, which therefore cannot change in place.
func selects(set *v1alpha1.MachineSet, key string) bool {
	_, matched := set.Spec.Selector.MatchLabels[key]
	return matched || slices.ContainsFunc(set.Spec.Selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool { return r.Key == key })
}
