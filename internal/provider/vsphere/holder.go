package vsphere

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
)

// The holder's mark is on a cluster's control-plane machines, which a delete leaves to the last. Each write
// has a number above all before it, so the latest counts even if it has reached only some of them.

func (v *vm) inControlPlane() bool {
	role := provider.ParsePlacement(v.mark.Placement).Role
	return role == provider.FirstRole || role == provider.ControlPlaneRole
}

func (v *vm) holder() (number int, text string) {
	written, text, _ := strings.Cut(v.setting(holderKey), " ")
	number, _ = strconv.Atoi(written) // With none it is 0.
	return number, text
}

func latestHolder(machines []*vm) (latest int, text string) {
	for _, v := range machines {
		if number, own := v.holder(); number > latest {
			latest, text = number, own
		}
	}
	return latest, text
}

// Marks implements provider.Marker.
func (p vCenter) Marks(ctx context.Context, _ *v1alpha1.Cluster) (map[string]string, error) {
	all, err := p.vmsOf(ctx, "")
	byCluster, marks := map[string][]*vm{}, map[string]string{}
	for _, v := range all {
		byCluster[v.mark.Cluster] = append(byCluster[v.mark.Cluster], v)
	}
	for cluster, machines := range byCluster {
		if _, text := latestHolder(machines); text != "" {
			marks[cluster] = text
		}
	}
	return marks, p.explain("read the holder's mark", err)
}

// ReadMark implements provider.Marker.
func (p vCenter) ReadMark(ctx context.Context, cluster *v1alpha1.Cluster) (string, error) {
	marks, err := p.Marks(ctx, cluster)
	return marks[cluster.Status.Ledger.Owner], err
}

// WriteMark implements provider.Marker. A machine that is out of reach holds it up only if all are.
func (p vCenter) WriteMark(ctx context.Context, cluster *v1alpha1.Cluster, text string) error {
	machines, err := p.vmsOf(ctx, cluster.Status.Ledger.Owner)
	if err != nil {
		return p.explain("write the holder's mark", err)
	}
	number, _ := latestHolder(machines)
	if slices.ContainsFunc(machines, (*vm).inControlPlane) {
		machines = slices.DeleteFunc(machines, func(v *vm) bool { return !v.inControlPlane() })
	}
	outcome := provider.ErrNothingToMark
	for _, v := range machines {
		if err := p.reconfigure(ctx, v.Self, map[string]string{holderKey: fmt.Sprint(number+1, " ", text)}); outcome != nil && !isGone(err) {
			outcome = p.explain("write the holder's mark", err)
		}
	}
	return outcome
}
