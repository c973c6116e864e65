package lifecycle

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kinds"
)

const idLength = 20

// IDIndex is the cache's index of Clusters and Machines by the ID that they claim.
const IDIndex = "slipway.dev/id"

// IndexByID returns an object's value in IDIndex.
func IndexByID(obj client.Object) []string {
	owner, _ := obj.(v1alpha1.Object) // Only Slipway's kinds are indexed.
	return []string{v1alpha1.ClaimedID(owner)}
}

// claim gives the object its finalizer, and its ID if it has a ledger. It puts back what an edit has taken of them.
func (s *Scope[T]) claim(ctx context.Context, alsoEdit func()) error {
	obj, ledger := s.Object, LedgerOf(s.Object)
	wanted := map[string]string{}
	var id string
	if ledger != nil {
		recoverAdoption(obj, ledger)
		var err error
		if id, err = s.identify(ctx); err != nil {
			return err
		}
		identity := v1alpha1.Identity{ID: id, Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID()}
		wanted[v1alpha1.IDAnnotation], wanted[v1alpha1.SealAnnotation] = identity.String(), identity.Seal()
		wanted[v1alpha1.AdoptionAnnotation] = AdoptionText(ledger.Adoption)
	}
	if cluster, ok := v1alpha1.Object(obj).(*v1alpha1.Cluster); ok && s.Plane != "" {
		holder := cluster.Holder()
		if holder.Plane == "" {
			holder = v1alpha1.Holder{Plane: s.Plane, Epoch: 1}
			wanted[v1alpha1.MovingToAnnotation], wanted[v1alpha1.SelfHostedAnnotation] = "", ""
		}
		wanted[v1alpha1.HolderAnnotation] = holder.String()
	}
	claimed := controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer)
	for key, value := range wanted {
		claimed = claimed && obj.GetAnnotations()[key] == value
	}
	if !claimed {
		err := s.Edit(ctx, func() {
			controllerutil.AddFinalizer(obj, v1alpha1.Finalizer)
			for key, value := range wanted {
				SetAnnotation(obj, key, value)
			}
			alsoEdit()
		})
		if err != nil {
			return err
		}
	}
	if ledger != nil {
		ledger.Owner, ledger.ObjectUID, ledger.Holder, ledger.ClosedFor = id, obj.GetUID(), wanted[v1alpha1.HolderAnnotation], ""
		ledger.Unproven, ledger.Incomplete = ledger.Unproven || ledger.Incomplete, false
	}
	return nil
}

// AdoptionText returns the value of AdoptionAnnotation.
func AdoptionText(adoption *v1alpha1.Adoption) string {
	if adoption == nil {
		return ""
	}
	text, _ := json.Marshal(adoption) // It has only plain values.
	return string(text)
}

// recoverAdoption reads the annotation only for an object that has lost its status. On any other, an edit could claim another cluster's name.
func recoverAdoption(obj v1alpha1.Object, ledger *v1alpha1.Ledger) {
	var adoption v1alpha1.Adoption
	if text := obj.GetAnnotations()[v1alpha1.AdoptionAnnotation]; text != "" && ledger.Owner == "" && json.Unmarshal([]byte(text), &adoption) == nil {
		ledger.Adoption = &adoption
	}
}

// identify returns the object's ID: the one that it claims, if no other object has a better right to that, or else a new one.
// A ledger that has come from elsewhere is stored as such before the annotations hide that.
func (s *Scope[T]) identify(ctx context.Context) (string, error) {
	obj, ledger := s.Object, LedgerOf(s.Object)
	if ledger.IsOf(obj) {
		return ledger.Owner, nil
	}
	id, given := v1alpha1.ClaimedID(obj), v1alpha1.IdentityOf(obj)
	taken, err := s.takenByAnother(ctx, obj, id)
	switch {
	case err != nil:
		return "", err
	case id == "" || taken:
		s.isNew = true
		return s.RandomText(idLength), s.startAnew(ctx)
	case ledger.ObjectUID != "" || given.ID == id && given.UID != obj.GetUID():
		ledger.Owner, ledger.ObjectUID, ledger.Unproven = id, obj.GetUID(), true
		return id, s.Save(ctx)
	}
	return id, nil
}

// takenByAnother looks in all namespaces. The cache has a copy's original if it has the copy, since it learns of a kind's changes in order.
func (e *Env) takenByAnother(ctx context.Context, obj v1alpha1.Object, id string) (taken bool, _ error) {
	if id == "" {
		return false, nil
	}
	for _, kind := range []kinds.Kind{kinds.Cluster, kinds.Machine} {
		rivals, err := kinds.List[v1alpha1.Object](ctx, e.Client, kind, client.MatchingFields{IDIndex: id})
		if err != nil {
			return false, err
		}
		taken = taken || slices.ContainsFunc(rivals, func(rival v1alpha1.Object) bool { return rival.GetUID() != obj.GetUID() && byRight(rival, obj) < 0 })
	}
	return taken, nil
}

// byRight orders the objects that claim one ID: by their proof, and then by age.
func byRight(a, b v1alpha1.Object) int {
	proof := func(obj v1alpha1.Object) int {
		switch ledger := LedgerOf(obj); {
		case ledger.IsOf(obj):
			return 3
		case ledger.Owner != "" && v1alpha1.IdentityOf(obj).UID == obj.GetUID():
			return 2
		case obj.GetAnnotations()[v1alpha1.SealAnnotation] != "":
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(proof(b), proof(a)), v1alpha1.CreatedAt(a).Compare(v1alpha1.CreatedAt(b)),
		a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetUID(), b.GetUID()))
}

// trusted are the annotations by which the controllers tell each other of one object. They mean nothing on its copy.
var trusted = []string{
	v1alpha1.IDAnnotation, v1alpha1.SealAnnotation, v1alpha1.HolderAnnotation, v1alpha1.MovingToAnnotation, v1alpha1.SelfHostedAnnotation,
	v1alpha1.CreatedAnnotation, v1alpha1.InitializedAnnotation, v1alpha1.HostAnnotation, v1alpha1.InitAnnotation, v1alpha1.LeaveAnnotation, v1alpha1.RestoreAnnotation,
	v1alpha1.AdoptionAnnotation, v1alpha1.KeysAnnotation,
}

// startAnew takes from a copy all that it has of its original. The ledger goes first, since the annotations are what shows it to be a copy's.
func (s *Scope[T]) startAnew(ctx context.Context) error {
	obj := s.Object
	if cluster, ok := v1alpha1.Object(obj).(*v1alpha1.Cluster); ok {
		// These are the user's, and may come before the first reconcile.
		cluster.Status = v1alpha1.ClusterStatus{Protection: cluster.Status.Protection, Lifetime: cluster.Status.Lifetime}
	} else {
		reflect.ValueOf(obj).Elem().FieldByName("Status").SetZero()
	}
	obj.GetProgress().ObservedGeneration = -1 // As a new object has it, whose status then needs no write.
	if err := s.Save(ctx); err != nil || obj.GetAnnotations()[v1alpha1.IDAnnotation] == "" {
		return err
	}
	return s.Edit(ctx, func() {
		for _, key := range trusted {
			SetAnnotation(obj, key, "")
		}
		if machine, ok := v1alpha1.Object(obj).(*v1alpha1.Machine); ok {
			machine.Spec.ProviderID = ""
		}
	})
}

// LedgerOf returns nil for the kinds that have no cloud resources.
func LedgerOf(obj v1alpha1.Object) *v1alpha1.Ledger {
	if owner, ok := obj.(interface{ GetLedger() *v1alpha1.Ledger }); ok {
		return owner.GetLedger()
	}
	return nil
}

// Empty returns a new object of obj's type.
func Empty[T client.Object](obj T) T {
	empty, _ := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(T) // It is made from T's own type.
	return empty
}
