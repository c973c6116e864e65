// Package vet keeps the controllers from acting on a spec that can never work,
// whichever client wrote it. It never holds up a delete, nor what runs already.
package vet

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/validate"
)

// First makes a reconciler wait, in place of building, while its object has a mistake.
func First[T v1alpha1.Object](reconciler *lifecycle.Reconciler[T]) *lifecycle.Reconciler[T] {
	build := reconciler.Build
	reconciler.Build = func(ctx context.Context, s *lifecycle.Scope[T]) error {
		if mistakes, err := mistakesOf(ctx, s.Env, s.Object); err != nil {
			return err
		} else if len(mistakes) > 0 {
			return waitFor(s.Object, mistakes[0])
		}
		return build(ctx, s)
	}
	return reconciler
}

func waitFor(obj v1alpha1.Object, mistake validate.Finding) *lifecycle.Wait {
	const maxField = 300 // It ends in a key of the user's.
	wait := lifecycle.Waitf(v1alpha1.InvalidSpecReason, "%s: %s", strings.ToValidUTF8(mistake.Field[:min(len(mistake.Field), maxField)], ""), mistake.Message)
	if parent := metav1.GetControllerOfNoCopy(obj); parent != nil {
		return wait.WithFix("correct that setting in %s %s, or here if that leaves it out. Until then no machine is made from it.", parent.Kind, parent.Name)
	}
	return wait.WithFix("correct that field, and apply it again. Until then nothing is made from it.")
}

func mistakesOf(ctx context.Context, env *lifecycle.Env, obj v1alpha1.Object) ([]validate.Finding, error) {
	if exempt(obj) {
		return nil, nil
	}
	var rules validate.Rules
	cluster, isCluster := obj.(*v1alpha1.Cluster)
	if isCluster && env.Providers[cluster.Spec.Provider.Name()] != nil {
		rules = env.Providers[cluster.Spec.Provider.Name()].Descriptor().Rules
	}
	mistakes := slices.DeleteFunc(validate.Object(obj, rules), func(finding validate.Finding) bool { return finding.Severity != validate.Mistake })
	if isCluster {
		clashes, err := validate.PoolNames(ctx, env.Client, cluster)
		return append(mistakes, clashes...), err
	}
	if _, isRollout := obj.(v1alpha1.Rollout); isRollout || len(mistakes) == 0 {
		return mistakes, nil
	}
	// An earlier release may have made machines with these very settings, and they must still be healed and scaled.
	inUse, err := settingsInUse(ctx, env, obj)
	for _, settings := range inUse {
		for _, old := range validate.Settings(settings, "", "") {
			mistakes = slices.DeleteFunc(mistakes, func(mistake validate.Finding) bool { return strings.HasSuffix(mistake.Field, old.Field) })
		}
	}
	return mistakes, err
}

// exempt is true of an object whose mistakes are found elsewhere, or too late.
func exempt(obj v1alpha1.Object) bool {
	hasParent := metav1.GetControllerOfNoCopy(obj) != nil
	switch obj := obj.(type) {
	case *v1alpha1.Cluster:
		return validate.Started(obj) // It hands its settings to its ControlPlane and its pools, which check them.
	case *v1alpha1.MachineSet:
		return hasParent
	case *v1alpha1.Machine:
		return hasParent || obj.Spec.ProviderID != "" || obj.Status.Membership != nil
	}
	return false
}

// settingsInUse returns the settings that obj has handed on to its children.
func settingsInUse(ctx context.Context, env *lifecycle.Env, obj v1alpha1.Object) (inUse []*v1alpha1.MachineSettings, _ error) {
	if _, ok := obj.(*v1alpha1.MachineDeployment); ok {
		sets, err := family.Members[*v1alpha1.MachineSet](ctx, env, family.Cached, obj, client.UnsafeDisableDeepCopy)
		for _, set := range sets {
			if childOf(obj, set) {
				inUse = append(inUse, &set.Spec.Template.Spec.MachineSettings)
			}
		}
		return inUse, err
	}
	machines, err := family.Members[*v1alpha1.Machine](ctx, env, family.Cached, obj, client.UnsafeDisableDeepCopy)
	for _, machine := range machines {
		if childOf(obj, machine) {
			inUse = append(inUse, &machine.Spec.MachineSettings)
		}
	}
	// A set's only machine may be gone before the set has seen it go.
	if set, ok := obj.(*v1alpha1.MachineSet); ok && inUse == nil && set.Status.Replicas > 0 {
		inUse = append(inUse, &set.Spec.Template.Spec.MachineSettings)
	}
	return inUse, err
}

// childOf goes by name, since a restore gives the parent another UID.
func childOf(parent, child v1alpha1.Object) bool {
	return metav1.GetControllerOfNoCopy(child) != nil && family.Adoptable(parent, child)
}
