package simulation

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

// SecondPlane starts another plane on the same cloud.
func (w *World) SecondPlane() *World {
	second := addPlane("second-", w.audit.evidence, w.surroundings)
	second.Start()
	return second
}

// command returns the plane as a command has it. The controllers go on between its calls, unless it is instant.
func (w *World) command(instant bool) move.Plane { return w.commandUntil(instant, 0) }

// commandUntil is for a command that is killed before one of its writes, counted from 1.
func (w *World) commandUntil(instant bool, dieAt int) move.Plane {
	opened, writes := false, 0
	api := &memapi.Client{Server: w.API, Intercept: func(request memapi.Request, send func() error) error {
		if request.Key.Kind == "Lease" { // As on the embedded plane, no leader is elected.
			return apierrors.NewNotFound(schema.GroupResource{Resource: "leases"}, "")
		}
		if !opened {
			return nil // A story may delete the namespace that a plane is known by, as no real API allows.
		}
		for next := time.Now().Add(time.Millisecond); !instant && w.violation == nil && w.timeline.step(next); {
			continue
		}
		if w.violation != nil { // The story ends once the command has.
			return errors.New(w.violation.Detail)
		}
		if request.Verb != memapi.Read {
			writes++
		}
		if dieAt > 0 && writes >= dieAt {
			return errKilled
		}
		return send()
	}}
	plane, err := move.Open(context.Background(), w.API.Name+"plane", api, provider.Catalog{sim.Describe()})
	w.must(err)
	plane.ID, opened = w.id, true
	return plane
}

// BackUp does what slipway backup does, for the clusters.
func (w *World) BackUp() []*move.Bundle {
	bundles, err := move.Backup(context.Background(), w.command(true), "", "")
	w.must(err)
	return slices.DeleteFunc(bundles, func(b *move.Bundle) bool { return b.Cluster == nil })
}

// Restore does what slipway restore does.
func (w *World) Restore(bundles []*move.Bundle) {
	for _, b := range bundles {
		var restored []func()
		for _, saved := range b.Objects() {
			if v1alpha1.ClaimedID(b.Cluster) != "" {
				restored = append(restored, w.audit.expectBack(saved))
			}
		}
		w.audit.lineages[b.Cluster.UID].doubted, w.audit.restoring = true, memapi.KeyOf(b.Cluster)
		w.traceRefusal(move.Restore(context.Background(), w.command(false), b, "pause"))
		w.audit.restoring = memapi.Key{}
		for _, done := range restored {
			done()
		}
	}
}

// Resume ends a cluster's pause.
func (w *World) Resume(cluster *v1alpha1.Cluster) {
	w.Edit(cluster, func() { cluster.Spec.Paused = false })
}

// Release does what slipway release does.
func (w *World) Release(cluster *v1alpha1.Cluster) {
	w.audit.dropping = true
	defer func() { w.audit.dropping = false }()
	w.Start() // A command starts its plane.
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	w.traceRefusal(move.Release(ctx, w.command(false), client.ObjectKeyFromObject(cluster)))
}

// CopyState returns what stops the plane, puts its state back as it is now, and starts it again.
func (w *World) CopyState() (rollBack func()) {
	putBack := w.API.Copy()
	return func() {
		w.Kill()
		w.Pass(sim.Settle) // No person is quicker than the cloud.
		w.Kill()
		had := memapi.All[v1alpha1.Object](w.API.Objects)
		putBack()
		w.audit.noteRollback(had)
		// The receipts and the turns of a rollout went back too.
		clear(w.audit.destroyed)
		clear(w.audit.changing)
		w.wakeCollector()
		w.Start()
	}
}

// releaseCopies drops what another plane holds, and in every other story the restored copies too.
func (w *World) releaseCopies() {
	for _, cluster := range List(w, Every[*v1alpha1.Cluster]) {
		if w.Refresh(cluster) && (!cluster.HeldBy(w.id) || lifecycle.RestoredCopy(cluster) && w.conditions.Seed%2 == 0) {
			w.tracef("ADVICE release %s", memapi.KeyOf(cluster))
			w.Release(cluster)
		}
	}
}

// clearUpAfterDrops removes the Secrets and holds of objects whose finalizer the user has removed. Credentials stay until a cluster's machines have gone.
func (w *World) clearUpAfterDrops() {
	w.audit.dropping = true
	defer func() { w.audit.dropping = false }()
	ownerless := func(id string) bool {
		return id != "" && w.audit.droppedIDs[id] && List(w, func(obj v1alpha1.Object) bool { return v1alpha1.ClaimedID(obj) == id }) == nil
	}
	ownerlessHold := func(hold string) bool { return ownerless(strings.TrimPrefix(hold, secrets.HoldPrefix)) }
	left := func(secret *corev1.Secret) bool {
		needs := func(machine *v1alpha1.Machine) bool {
			ledger := &machine.Status.Ledger
			return machine.Namespace == secret.Namespace && ledger.Access.SecretName == secret.Name && ownerless(ledger.Cluster)
		}
		return (ownerless(secret.Labels[v1alpha1.MadeForLabel]) || slices.ContainsFunc(secret.Finalizers, ownerlessHold)) && List(w, needs) == nil
	}
	for _, secret := range List(w, left) {
		w.Edit(secret, func() { secret.Finalizers = slices.DeleteFunc(secret.Finalizers, ownerlessHold) })
		if ownerless(secret.Labels[v1alpha1.MadeForLabel]) && w.Refresh(secret) {
			w.Delete(secret)
		}
	}
}
