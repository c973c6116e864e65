package provider

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/validate"
)

// Preflighter is a Provider that can tell cheaply whether a new cluster could come up.
type Preflighter interface {
	Provider
	// Preflight changes nothing. A check fails only for what would certainly stop the cluster, and one that
	// cannot be made is skipped. The cluster has its defaults, and may have no ID.
	Preflight(ctx context.Context, cluster *v1alpha1.Cluster) []Check
}

// preflightTimeout keeps a cloud that hangs from holding up the first real call for long.
const preflightTimeout = 20 * time.Second

// Preflight runs a provider's checks, if it has any.
func Preflight(ctx context.Context, chosen Provider, cluster *v1alpha1.Cluster) []Check {
	checker, has := chosen.(Preflighter)
	if !has {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, preflightTimeout)
	defer cancel()
	return checker.Preflight(ctx, cluster)
}

// Skipped returns the check that could not be made, for an error.
func Skipped(name string, err error) Check {
	return Check{Name: name, Found: err.Error(), Skipped: true}
}

// Problems returns the errors of the checks that failed, and of those that have advice.
func Problems(checks []Check) (failures, advice []string) {
	for _, check := range checks {
		switch {
		case check.Err == nil:
		case check.Advice:
			advice = append(advice, check.Err.Error())
		default:
			failures = append(failures, check.Err.Error())
		}
	}
	return failures, advice
}

// RangesApart checks that a range of the user's network is apart from those inside a cluster.
func RangesApart(cluster *v1alpha1.Cluster, network string, ranges ...string) Check {
	check := Check{Name: "address ranges", Found: network + " is apart from the cluster's own ranges"}
	for _, own := range ranges {
		inner := validate.Overlapping(cluster, v1alpha1.CIDR(own))
		// A pod network of the user's may give pods the cloud's own addresses.
		if network := cluster.Spec.ClusterNetwork; network.CNI == v1alpha1.NoCNI {
			inner = slices.DeleteFunc(inner, func(block string) bool { return !slices.Contains(network.Services.CIDRBlocks, block) })
		}
		if len(inner) > 0 {
			check.Err = fmt.Errorf("%s has %s, which overlaps %s of spec.clusterNetwork: create the cluster with ranges that are apart", network, own, inner[0])
		}
	}
	return check
}

// Group is some like machines of a cluster's spec.
type Group struct {
	// Path is the group's place in the spec.
	Path string
	v1alpha1.MachineSettings
	// Count is how many it starts with.
	Count int32
}

// Groups returns the control plane, unless the cloud runs that, and the pools.
func Groups(cluster *v1alpha1.Cluster) (groups []Group) {
	if own := cluster.Spec.ControlPlane; own != nil {
		groups = append(groups, Group{"spec.controlPlane", own.MachineSettings, ptr.Deref(own.Replicas, 1)})
	}
	for i, pool := range cluster.Spec.Workers {
		group := Group{fmt.Sprintf("spec.workers[%d]", i), pool.MachineSettings, ptr.Deref(pool.Replicas, 1)}
		if pool.Autoscaling != nil {
			group.Count = pool.Autoscaling.MinReplicas
		}
		groups = append(groups, group)
	}
	return groups
}
