// Package forecast works out what a change creates, replaces and destroys, before it is made. The Cluster
// controller stores the children that it works out, so a forecast and what follows come from the same code.
package forecast

import (
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// Change is what a command is about to ask of the API.
type Change struct {
	// Store has objects as they would be stored.
	Store []v1alpha1.Object
	// Delete has the objects that were named to be deleted. All that belongs to them goes too, unless Orphan is set.
	Delete []v1alpha1.Object
	// Orphan sets free the children of all that is deleted but a Cluster.
	Orphan bool
	// DeleteNamespaces are deleted with all that is in them.
	DeleteNamespaces []string
	// Bystanders are the objects of other kinds than Slipway's that go with those namespaces, and were not named.
	Bystanders []Ref
}

// Forecast is what a change does.
type Forecast struct {
	Machines []Effect  `json:"machines"`
	Warnings []Warning `json:"warnings"`
	// Deletes counts each machine that is removed, and each warning that is not about such machines.
	Deletes int `json:"deletes"`
}

// Ref names an object.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// String returns kind/name.
func (r Ref) String() string { return strings.ToLower(r.Kind) + "/" + r.Name }

func refOf(obj v1alpha1.Object) Ref { return refNear(obj, v1alpha1.KindOf(obj), obj.GetName()) }

func refNear(obj client.Object, kind, name string) Ref {
	return Ref{Kind: kind, Namespace: obj.GetNamespace(), Name: name}
}

// Action is what happens to some machines.
type Action string

// The actions.
const (
	Add     Action = "add"
	Replace Action = "replace"
	Remove  Action = "remove"
	// Unknown is for the nodes that a cloud runs, of which only the removal or emptying of a pool is forecast.
	Unknown Action = "unknown"
)

// Effect is what happens to some of an object's machines.
type Effect struct {
	Action Action `json:"action"`
	Ref
	Count int `json:"count"`
	// Among names the machines. If it has more than Count, their pool chooses when the time comes.
	Among []string `json:"among,omitempty"`
	Note  string   `json:"note,omitempty"`
}

// Reason is a kind of loss that is seldom meant.
type Reason string

// The reasons.
const (
	PoolRemoved          Reason = "PoolRemoved"
	PoolEmptied          Reason = "PoolEmptied"
	ControlPlaneShrunk   Reason = "ControlPlaneShrunk"
	ProtectionLifted     Reason = "ProtectionLifted"
	LifetimeShortened    Reason = "LifetimeShortened"
	DeletedWithNamespace Reason = "DeletedWithNamespace"
)

// Warning is a part of a change that the user should agree to.
type Warning struct {
	Reason Reason `json:"reason"`
	Ref
	Message string `json:"message"`
}

// Of returns what a change does. Now has all of Slipway's objects in the namespaces that it touches, parents first, and is left as it is.
func Of(now []v1alpha1.Object, change Change) Forecast {
	f := forecaster{state: newState(now), next: map[Ref]v1alpha1.Object{}, Forecast: Forecast{Machines: []Effect{}, Warnings: []Warning{}}}
	f.store(change.Store)
	f.delete(change)
	return f.Forecast
}

type forecaster struct {
	state
	// next has the objects that would be different.
	next map[Ref]v1alpha1.Object
	Forecast
}

func (f *forecaster) effect(action Action, of Ref, count int, among []string) {
	if count <= 0 {
		return
	}
	f.Machines = append(f.Machines, Effect{Action: action, Ref: of, Count: count, Among: among})
	if action == Remove {
		f.Deletes += count
	}
}

// warn takes the number of removed machines that the warning is about.
func (f *forecaster) warn(reason Reason, of Ref, removed int, format string, args ...any) {
	f.Warnings = append(f.Warnings, Warning{Reason: reason, Ref: of, Message: fmt.Sprintf(format, args...)})
	if removed <= 0 {
		f.Deletes++
	}
}

func machines(count int) string {
	if count == 1 {
		return "1 machine"
	}
	return fmt.Sprintf("%d machines", count)
}
