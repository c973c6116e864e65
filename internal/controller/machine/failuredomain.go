package machine

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider"
)

// leaveRefusingDomain moves a machine whose host has been refused for its zone, unless the user chose that.
// It waits out each backoff, so that a type which no zone has is not asked for in a tight loop.
func (l *life) leaveRefusingDomain(ctx context.Context) error {
	machine := l.machine
	host := machine.Status.Ledger.Entry(provider.HostKey)
	if l.cluster == nil || len(l.cluster.Status.FailureDomains) < 2 || host == nil || host.State != v1alpha1.Refused || host.Problem == nil || !host.Problem.Zonal {
		return nil
	}
	if next := host.Problem.NextTry; next == nil || l.Clock.Now().Before(next.Time) {
		return nil
	}
	if chosen, err := l.userChoseDomain(ctx); chosen || err != nil {
		return err
	}
	from := cmp.Or(machine.Spec.FailureDomain, l.cluster.Status.FailureDomains[0])
	to := family.NextDomain(l.cluster, from)
	l.Note(machine, "MovedZone", "Its host was refused in %s, so %s is tried.", from, to)
	return l.Edit(ctx, func() {
		machine.Spec.FailureDomain = to
		lifecycle.SetAnnotation(machine, v1alpha1.MovedFromAnnotation, from)
	})
}

func (l *life) userChoseDomain(ctx context.Context) (bool, error) {
	machine := l.machine
	owner := metav1.GetControllerOfNoCopy(machine)
	switch {
	case machine.Spec.FailureDomain == "" || machine.Annotations[v1alpha1.MovedFromAnnotation] != "":
		return false, nil
	case owner != nil && owner.Kind == "ControlPlane":
		var parent v1alpha1.ControlPlane
		err := l.Client.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: owner.Name}, &parent)
		return parent.Spec.FailureDomain != "", err
	case owner != nil && owner.Kind == "MachineSet":
		var parent v1alpha1.MachineSet
		err := l.Client.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: owner.Name}, &parent)
		return parent.Spec.Template.Spec.FailureDomain != "", err
	}
	return true, nil
}
