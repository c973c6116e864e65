package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/versions"
)

type scaleFlags struct {
	// A count is nil unless its flag was given.
	controlPlanes, workers *int32
	pool                   string
	changeFlags
}

func (a *app) scaleCommand() *cobra.Command {
	var f scaleFlags
	var controlPlanes, workers int32
	command := a.clusterCommand("scale cluster NAME [--workers N] [--control-planes N]", "Change the number of a cluster's machines",
		func(ctx context.Context, cluster *v1alpha1.Cluster, node *view.Node) error {
			return a.scale(ctx, cluster, node, f)
		})
	command.PreRunE = func(*cobra.Command, []string) error {
		if command.Flags().Changed("workers") {
			f.workers = &workers
		}
		if command.Flags().Changed("control-planes") {
			f.controlPlanes = &controlPlanes
		}
		if f.workers == nil && f.controlPlanes == nil {
			return errors.New("say how many machines you want, with --workers N or --control-planes N")
		}
		return checkValues(string(versions.Default()), ptr.Deref(f.controlPlanes, 1), workers)
	}
	flags := command.Flags()
	flags.Int32Var(&workers, "workers", 0, "number of workers")
	flags.Int32Var(&controlPlanes, "control-planes", 0, "number of control-plane machines: 1, 3 or 5")
	flags.StringVar(&f.pool, "pool", "", "the pool that --workers is for, if the cluster has several")
	f.addChangeFlags(flags)
	return command
}

// scale changes each count where it is kept: in the Cluster, or in a child that the Cluster leaves it to.
func (a *app) scale(ctx context.Context, cluster *v1alpha1.Cluster, node *view.Node, f scaleFlags) error {
	if err := checkAlive(node); err != nil {
		return err
	}
	if f.controlPlanes != nil && cluster.Spec.Provider.Managed() {
		return console.BadInputf("--control-planes: %s runs the control plane of cluster %s, and sizes it", cluster.Spec.Provider.Name(), cluster.Name)
	}
	var deployment *v1alpha1.MachineDeployment
	if f.workers != nil {
		var err error
		if deployment, err = f.choosePool(cluster, node); err != nil {
			return err
		}
	}
	scaled := cluster.DeepCopy()
	f.setCounts(scaled)
	a.warnOfRoom(cluster, wantedMachines(scaled)-int(cluster.Status.Machines))
	var all edits
	if workers := f.workers; deployment != nil {
		addEdit(&all, deployment, func(d *v1alpha1.MachineDeployment) { d.Spec.Replicas = workers })
		f.workers = nil
	}
	if own, count := view.Below[*v1alpha1.ControlPlane](node), f.controlPlanes; count != nil && cluster.Spec.ControlPlane == nil && own != nil {
		addEdit(&all, own[0], func(c *v1alpha1.ControlPlane) { c.Spec.Replicas = count })
		f.controlPlanes = nil
	}
	addEdit(&all, cluster, f.setCounts)
	return a.carryOut(ctx, f.changeFlags, node, "scaled", all)
}

// choosePool settles which pool is meant, and returns its MachineDeployment if that keeps its own count.
func (f *scaleFlags) choosePool(cluster *v1alpha1.Cluster, node *view.Node) (*v1alpha1.MachineDeployment, error) {
	names, own := poolNames(cluster), map[string]*v1alpha1.MachineDeployment{}
	for _, deployment := range view.Below[*v1alpha1.MachineDeployment](node) {
		if !metav1.IsControlledBy(deployment, cluster) {
			names, own[deployment.Name] = append(names, deployment.Name), deployment
		} else if pool := poolOf(cluster, deployment); pool != nil && pool.Replicas == nil {
			own[pool.Name] = deployment
		}
	}
	switch {
	case f.pool == "" && len(names) == 0:
		f.pool = defaultPool
	case f.pool == "" && len(names) == 1:
		f.pool = names[0]
	case f.pool == "":
		return nil, console.BadInputf("cluster %s has several pools: add --pool with one of %s", cluster.Name, strings.Join(names, ", "))
	case !slices.Contains(names, f.pool):
		return nil, console.BadInputf("cluster %s has no pool %s; it has [%s]", cluster.Name, f.pool, strings.Join(names, ", "))
	}
	return own[f.pool], f.checkBounds(cluster)
}

// checkBounds keeps an autoscaled pool to the sizes that its cluster's spec allows.
func (f *scaleFlags) checkBounds(cluster *v1alpha1.Cluster) error {
	for _, pool := range cluster.Spec.Workers {
		if bounds := pool.Autoscaling; pool.Name == f.pool && bounds != nil && (*f.workers < bounds.MinReplicas || *f.workers > bounds.MaxReplicas) {
			return console.BadInputf("--workers: pool %s is autoscaled from %d to %d machines: to go beyond that, change its autoscaling with slipway apply", pool.Name, bounds.MinReplicas, bounds.MaxReplicas)
		}
	}
	return nil
}

func poolNames(cluster *v1alpha1.Cluster) (names []string) {
	for _, pool := range cluster.Spec.Workers {
		names = append(names, pool.Name)
	}
	return names
}

// poolOf returns the entry of a cluster's spec that a MachineDeployment is made from, or nil.
func poolOf(cluster *v1alpha1.Cluster, deployment *v1alpha1.MachineDeployment) *v1alpha1.WorkerPool {
	for i, pool := range cluster.Spec.Workers {
		if cluster.PoolName(pool.Name) == deployment.Name {
			return &cluster.Spec.Workers[i]
		}
	}
	return nil
}

func (f *scaleFlags) setCounts(cluster *v1alpha1.Cluster) {
	spec := &cluster.Spec
	if f.controlPlanes != nil {
		if spec.ControlPlane == nil {
			spec.ControlPlane = &v1alpha1.ControlPlaneSettings{}
		}
		spec.ControlPlane.Replicas = f.controlPlanes
	}
	if f.workers == nil {
		return
	}
	if i := slices.IndexFunc(spec.Workers, func(pool v1alpha1.WorkerPool) bool { return pool.Name == f.pool }); i >= 0 {
		spec.Workers[i].Replicas = f.workers
	} else {
		spec.Workers = append(spec.Workers, v1alpha1.WorkerPool{Name: f.pool, Replicas: f.workers})
	}
}
