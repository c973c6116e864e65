package simulation

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/adopt/external"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

// AddForeign makes a cluster as another tool would.
func (w *World) AddForeign(name string, controlPlanes, workers int) {
	w.must(w.Cloud.AddForeign(name, FirstVersion, controlPlanes, workers))
}

// adoption is the command's. It dies at a write to the plane, counted from 1, or with 0 at none.
func (w *World) adoption(name string, dieAt int) external.Adoption {
	return external.Adoption{
		Plane: w.commandUntil(false, dieAt), API: &memapi.Client{Server: w.API}, Cluster: client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: name},
		Providers: provider.Registry{"sim": sim.NewProvider(w.Cloud)}, Catalog: provider.Catalog{sim.Describe()},
		Settings: v1alpha1.ClusterProvider{Sim: &v1alpha1.SimCluster{}}, Name: name, Say: w.tracef,
	}
}

// Adopt does what slipway adopt does.
func (w *World) Adopt(name string, dieAt int, accept ...string) error {
	ctx, adoption := context.Background(), w.adoption(name, dieAt)
	w.audit.adopting, w.audit.dropping, adoption.Accept = name, true, accept // It drops a copy that is half stored.
	defer func() { w.audit.adopting, w.audit.dropping = "", false }()
	if cluster, err := adoption.Adopted(ctx); cluster != nil || err != nil {
		return err
	}
	adoption.Providers["sim"] = unmarked{sim.NewProvider(w.Cloud)}
	plan, err := adoption.Plan(ctx)
	if err == nil {
		_, err = adoption.Run(ctx, plan)
	}
	return err
}

// unmarked spares a command the one call that the cloud would take for a controller's.
type unmarked struct{ *sim.Provider }

func (unmarked) ReadMark(context.Context, *v1alpha1.Cluster) (string, error) { return "", nil }

func (u unmarked) Connect(provider.Credentials) provider.Provider { return u }

// Undo does what slipway adopt --undo does.
func (w *World) Undo(name string, dieAt int) error {
	w.audit.dropping = true
	defer func() { w.audit.dropping = false }()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return w.adoption(name, dieAt).Undo(ctx)
}

var errKilled = errors.New("the command was killed")

// noteAdopted takes a new object for the maker of what the other tool made under its name.
func (a *audit) noteAdopted(obj v1alpha1.Object) {
	own, cluster := a.lineages[obj.GetUID()], a.clusterOf(obj)
	own.cluster, own.forsaken, a.users[v1alpha1.IdentityOf(obj).ID] = a.lineages[cluster.UID], false, own
	a.restored[obj.GetUID()] = true // No intent of Slipway's came before its resources.
	for _, resource := range a.Resources() {
		if resource.Tags[sim.ForeignTag] == a.adopting && (own.cluster == own || strings.ReplaceAll(resource.Name, ".", "-") == obj.GetName()+"-internal") {
			if a.makers[resource.ID] = own; resource.Type == sim.Instance && own.cluster != own {
				own.cluster.hosts[obj.GetLabels()[v1alpha1.PoolLabel]]++
			}
		}
	}
}

// adoptCluster is the first step of some schedules, in place of createCluster.
func adoptCluster(d dice) action {
	name, controlPlanes, workers, dieAt := clusterNames[0], oneOf(d, 1, 1, 3), d.IntN(3), d.IntN(40)
	text := fmt.Sprintf("adopt Cluster %s with %d control planes and %d workers, with a kill at write %d", name, controlPlanes, workers, dieAt)
	return action{text, func(w *World) {
		w.AddForeign(name, controlPlanes, workers)
		w.traceRefusal(w.Adopt(name, dieAt))
		w.must(w.Adopt(name, 0))
		cluster := NewCluster(name, 0, 0)
		w.Edit(cluster, func() {
			cluster.Spec.ControlPlane.MachineSettings, cluster.Spec.Workers[0].MachineSettings = impatient, impatient
		})
	}}
}
