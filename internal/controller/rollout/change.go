package rollout

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/template"
)

// change is what a rollout does to each of its clusters.
type change struct {
	revision, summary string
	// standing is true if clusters may join it at any time. Any other keeps those that it chose at first.
	standing bool
	selects  func(*v1alpha1.Cluster) bool
	// lacks reports whether a cluster has yet to get it. It may need the cluster's members.
	lacks func(*v1alpha1.Cluster, []v1alpha1.Object) bool
	// apply gets the cluster as the API server has it, and leaves it as it is then stored. It may be done again.
	apply func(context.Context, *v1alpha1.Cluster, []v1alpha1.Object) error
}

// Revision identifies the change that a rollout's spec asks for.
func Revision(of v1alpha1.Rollout) string {
	switch of := of.(type) {
	case *v1alpha1.ClusterTemplate:
		return templateChange(nil, of).revision
	case *v1alpha1.ClusterRollout:
		return rolloutChange(nil, of).revision
	}
	return ""
}

// NeedsUpgrade reports whether a rollout to a release would change a cluster. It takes back one that is set to a later release and does not run that yet.
func NeedsUpgrade(cluster *v1alpha1.Cluster, to v1alpha1.Version) bool {
	running := cmp.Or(cluster.Status.Version, cluster.Spec.Version)
	return cluster.Spec.Version != "" && cluster.Spec.Version != to && running.Compare(to) <= 0
}

func templateChange(env *lifecycle.Env, of *v1alpha1.ClusterTemplate) change {
	now := template.Of(of)
	return change{
		revision: now.Revision, summary: "revision " + now.Revision, standing: true,
		// One that has got nothing from it yet is for the Cluster controller to fill in.
		selects: func(cluster *v1alpha1.Cluster) bool {
			return cluster.Spec.Template == of.Name && template.Inherited(cluster).Template == of.Name
		},
		lacks: func(cluster *v1alpha1.Cluster, _ []v1alpha1.Object) bool {
			return template.Inherited(cluster).Revision != now.Revision
		},
		apply: func(ctx context.Context, cluster *v1alpha1.Cluster, _ []v1alpha1.Object) error {
			rendered, err := template.Render(cluster.DeepCopy(), now)
			if err != nil {
				return err
			}
			*cluster = *rendered.Cluster
			return env.Client.Patch(ctx, cluster, rendered.Patch())
		},
	}
}

func rolloutChange(env *lifecycle.Env, of *v1alpha1.ClusterRollout) change {
	spec := of.Spec
	selector, err := metav1.LabelSelectorAsSelector(&spec.Selector)
	if err != nil { // It has been vetted.
		selector = labels.Nothing()
	}
	c := upgrade(env, spec.Version)
	if spec.RestartedAt != nil {
		c = restart(env, metav1.NewMicroTime(spec.RestartedAt.Time))
	}
	sum := sha256.Sum256([]byte(selector.String() + c.summary))
	c.revision = "r" + hex.EncodeToString(sum[:5])
	c.selects = func(cluster *v1alpha1.Cluster) bool { return selector.Matches(labels.Set(cluster.Labels)) }
	return c
}

func upgrade(env *lifecycle.Env, to v1alpha1.Version) change {
	return change{
		summary: "upgrade to " + string(to),
		lacks:   func(cluster *v1alpha1.Cluster, _ []v1alpha1.Object) bool { return NeedsUpgrade(cluster, to) },
		apply: func(ctx context.Context, cluster *v1alpha1.Cluster, members []v1alpha1.Object) error {
			if obstacle := UpgradeObstacle(members, to); obstacle != "" {
				return refusal(obstacle)
			}
			before := cluster.DeepCopy()
			cluster.Spec.Version = to
			// As after the command's own upgrade, a file that is applied with no version gives that back to the template.
			return env.Client.Patch(ctx, cluster, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), client.FieldOwner(template.Command))
		},
	}
}

// refusal is why a cluster cannot take a change.
type refusal string

func (r refusal) Error() string { return string(r) }

// UpgradeObstacle says why a cluster's machines cannot go to a release, or is empty. The API's rules see only the Cluster,
// and not where an earlier upgrade has got to, or the machines outside its pools.
func UpgradeObstacle(members []v1alpha1.Object, to v1alpha1.Version) string {
	for _, member := range members {
		switch machine, isMachine := member.(*v1alpha1.Machine); {
		case !isMachine:
		case machine.IsControlPlane() && machine.Status.NodeRef != nil && machine.Spec.Version.Compare(to) > 0:
			return fmt.Sprintf("machine %s already runs %s, and Kubernetes cannot be downgraded", machine.Name, machine.Spec.Version)
		case machine.Spec.Version != "" && to.Minor()-machine.Spec.Version.Minor() > v1alpha1.MaxKubeletSkew:
			return fmt.Sprintf("machine %s runs %s, which is too old for an API server of %s: upgrade its pool first", machine.Name, machine.Spec.Version, to)
		}
	}
	return ""
}

func restart(env *lifecycle.Env, at metav1.MicroTime) change {
	// due returns the field of a control plane or a pool that has not been restarted since.
	due := func(member v1alpha1.Object) (field **metav1.MicroTime) {
		switch member := member.(type) {
		case *v1alpha1.ControlPlane:
			field = &member.Spec.RestartedAt
		case *v1alpha1.MachineDeployment:
			field = &member.Spec.RestartedAt
		}
		if field == nil || v1alpha1.CreatedAt(member).After(at.Time) || *field != nil && !(*field).Before(&at) {
			return nil
		}
		return field
	}
	return change{
		summary: "restart of " + at.UTC().Format("2006-01-02 15:04:05"),
		lacks: func(_ *v1alpha1.Cluster, members []v1alpha1.Object) bool {
			return slices.ContainsFunc(members, func(member v1alpha1.Object) bool { return due(member) != nil })
		},
		apply: func(ctx context.Context, _ *v1alpha1.Cluster, members []v1alpha1.Object) error {
			for _, member := range members {
				if due(member) == nil {
					continue
				}
				member = lifecycle.Copy(member)
				if err := env.Patch(ctx, member, func() { *due(member) = &at }); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
