package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/capi"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/workload"
)

// CheckUndo finds what would refuse an undo.
func (a Adoption) CheckUndo(ctx context.Context) error {
	b, err := move.Collect(ctx, a.Plane, a.Cluster)
	switch {
	case err != nil:
		return err
	case b.Cluster == nil && a.Source == nil:
		return fmt.Errorf("%s has no cluster %s in namespace %s, so there is nothing to undo", a.Plane.Name, a.Cluster.Name, a.Cluster.Namespace)
	case b.Cluster == nil:
		return a.Source.CheckResume(ctx, a.claim())
	}
	cluster, from := b.Cluster, b.Cluster.Status.Ledger.Adoption
	switch inert := cluster.Holder().Plane == v1alpha1.AdoptionHolder; {
	case from == nil && !inert:
		return fmt.Errorf("cluster %s was not adopted. To let go of it: slipway release cluster %[1]s%s", cluster.Name, lifecycle.NamespaceFlag(cluster))
	case !inert && !move.Releasing(cluster) && !a.Plane.Holds(cluster):
		return fmt.Errorf("plane %s holds cluster %s: run this there", cluster.Holder().Plane, cluster.Name)
	case from != nil && a.Source == nil && strings.HasPrefix(from.From, capi.From):
		return fmt.Errorf("cluster %s goes back to %s: add --from-cluster-api KUBECONFIG", cluster.Name, from.From)
	case a.Source != nil:
		err = a.checkIsSource(ctx, cluster)
	}
	if err != nil || move.Releasing(cluster) {
		return err
	}
	return cmp.Or(move.CheckRelease(a.Plane, cluster), a.checkUnchanged(b))
}

// checkUnchanged refuses a cluster that is no longer what its source remembers.
func (a Adoption) checkUnchanged(b *move.Bundle) error {
	cluster := b.Cluster
	if !a.Plane.Holds(cluster) {
		return nil
	}
	refuse := func(format string, args ...any) error {
		return move.Refusal{Err: fmt.Errorf("cluster %s cannot be handed back: "+format, append([]any{cluster.Name}, args...)...)}
	}
	ledger := &cluster.Status.Ledger
	switch {
	case cluster.DeletionTimestamp != nil:
		return refuse("it is being deleted")
	case ledger.Unproven:
		return refuse("this plane has not yet compared it with the cloud. See: slipway why cluster %s%s", cluster.Name, lifecycle.NamespaceFlag(cluster))
	}
	for _, machine := range b.Machines {
		if machine.Status.Ledger.Adoption == nil {
			return refuse("Slipway has made machine %s. If that has replaced none, scale its pool back first", machine.Name)
		} else if machine.DeletionTimestamp != nil {
			return refuse("machine %s is being deleted", machine.Name)
		}
	}
	if came := ledger.Adoption.Machines; came != count(b.Machines) {
		return refuse("it came with %d machines, of which %d are left", came, len(b.Machines))
	}
	for _, entry := range ledger.Entries {
		if entry.State.MayExist() && !entry.Adopted && entry.Type != engine.SearchType {
			return refuse("Slipway has made %s %s. Take that out of the spec first", entry.Type, entry.Name)
		}
	}
	return nil
}

// Undo hands the cluster back, and leaves no tag or object of Slipway's.
func (a Adoption) Undo(ctx context.Context) error {
	if err := a.CheckUndo(ctx); err != nil {
		return err
	}
	err := move.ReleaseAfter(ctx, a.Plane, a.Cluster, a.letGo)
	if _, refused := errors.AsType[move.Refusal](err); refused {
		return err
	}
	if err == nil && a.Source != nil {
		a.Say("Resuming the cluster in Cluster API.")
		err = a.Source.Resume(ctx)
	}
	if err != nil {
		return Unfinished{Err: err}
	}
	return nil
}

// letGo runs while no controller of either side acts.
func (a Adoption) letGo(ctx context.Context, b *move.Bundle) error {
	if err := a.checkUnchanged(b); err != nil {
		return err
	}
	// A cluster that is being dropped has lost its tags already, and may have lost its credentials.
	if ledger := &b.Cluster.Status.Ledger; ledger.Adoption != nil && b.Cluster.DeletionTimestamp == nil {
		a.Say("Taking Slipway's tags off.")
		if err := a.untag(ctx, b); err != nil {
			return err
		}
	}
	if a.Source == nil {
		return nil
	}
	return a.Source.SetState(ctx, capi.Returning)
}

func (a Adoption) untag(ctx context.Context, b *move.Bundle) error {
	ledger := &b.Cluster.Status.Ledger
	adopter, err := a.adopter(ctx, ledger, nil)
	if err == nil && adopter.Cloud().Account != nil {
		err = engine.VerifyAccount(ctx, adopter.Cloud().Account, ledger)
	}
	// The Secrets are stored last, and nothing is tagged before them.
	if name := ledger.Access.SecretName; name != "" && !a.Plane.Holds(b.Cluster) && !slices.ContainsFunc(b.Secrets, func(secret *corev1.Secret) bool { return secret.Name == name }) {
		return nil
	}
	if err != nil {
		return provider.WithFix(err)
	}
	if a.Plane.Holds(b.Cluster) && !ledger.DeleteOnly() {
		if err := a.tidyInside(ctx, adopter, b.Cluster); err != nil {
			a.Say("Warning: Secret kube-system/%s and the Nodes' annotations of slipway.dev may remain, and do no harm: %v", workload.RecordName, err)
		}
	}
	for _, obj := range slices.Backward(b.Objects()) {
		if own := lifecycle.LedgerOf(obj); own != nil && own.Adoption != nil {
			if err := adopter.Untag(ctx, own); err != nil && (!ledger.DeleteOnly() || engine.ClassOf(err) != v1alpha1.Denied) {
				return provider.WithFix(err)
			}
		}
	}
	return nil
}

func (a Adoption) tidyInside(ctx context.Context, chosen provider.Provider, cluster *v1alpha1.Cluster) (err error) {
	var pki bootstrap.PKI
	if !cluster.Spec.Provider.Managed() {
		if pki, err = secrets.LoadPKI(ctx, a.API, cluster); err != nil {
			return err
		}
	}
	api, err := chosen.Workload(cluster, pki)
	inside, isReal := api.(workload.Real)
	if err != nil || !isReal {
		return err
	}
	nodes, err := inside.Nodes(ctx)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		had := len(node.Annotations)
		if maps.DeleteFunc(node.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/") }); len(node.Annotations) < had {
			err = cmp.Or(err, inside.UpdateNode(ctx, &node))
		}
	}
	return cmp.Or(err, workload.DeleteRecord(ctx, inside.Client()))
}

// CheckFinish refuses to remove Cluster API's objects unless an adoption has gone through. It returns the cluster, if this plane has it.
func (a Adoption) CheckFinish(ctx context.Context) (*v1alpha1.Cluster, error) {
	cluster, err := a.Adopted(ctx)
	if err == nil && cluster == nil {
		err = a.Source.CheckAdopted(ctx)
	}
	return cluster, err
}

// Finish removes Cluster API's objects, and nothing that they stand for.
func (a Adoption) Finish(ctx context.Context) error {
	if _, err := a.CheckFinish(ctx); err != nil {
		return err
	}
	err := a.Confirm(ctx)
	if err == nil {
		err = a.Source.Remove(ctx)
	}
	if err != nil {
		return Unfinished{Err: err}
	}
	return nil
}
