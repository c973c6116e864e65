package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

// NewTemplate returns one with a control plane of one machine, and a pool of one.
func NewTemplate(name string) *v1alpha1.ClusterTemplate {
	model := NewCluster(name, 1, 1)
	model.Spec.ControlPlane.MachineSettings, model.Spec.Workers[0].MachineSettings = impatient, impatient
	return &v1alpha1.ClusterTemplate{ObjectMeta: model.ObjectMeta, Spec: v1alpha1.ClusterTemplateSpec{SharedSettings: v1alpha1.SharedSettings{
		Version: model.Spec.Version, Provider: model.Spec.Provider, ControlPlane: model.Spec.ControlPlane, Workers: model.Spec.Workers,
	}}}
}

// NewClusterOf returns a cluster that states nothing but its template, and has the label wave.
func NewClusterOf(template *v1alpha1.ClusterTemplate, name string, wave int) *v1alpha1.Cluster {
	return &v1alpha1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: template.Namespace, Name: name, Labels: map[string]string{"wave": fmt.Sprint(wave)}},
		Spec:       v1alpha1.ClusterSpec{Template: template.Name},
	}
}

// fleetWishes are what the user of a fleet asks for, besides the other wishes.
var fleetWishes = []weighted{
	{5, changeTemplate},
	{3, rollOut},
	{3, setTTL},
	{1, extendLifetime},
	{2, steerRollout},
	{2, applyBareCluster},
	{1, deleteOne[*v1alpha1.ClusterTemplate]},
	{1, deleteOne[*v1alpha1.ClusterRollout]},
}

func (d dice) waves() v1alpha1.Waves {
	return v1alpha1.Waves{ByLabel: oneOf(d, "", "wave"), MaxAtOnce: 1 + d.Int32N(2), SoakSeconds: oneOf[int32](d, 0, 3), ProgressDeadlineSeconds: 30}
}

func createFleet(d dice) action {
	waves, head := d.waves(), d.duration(3*time.Second)
	return action{fmt.Sprintf("create three Clusters, and their template with the waves %+v", waves), func(w *World) {
		template := NewTemplate("base")
		template.Spec.Waves = waves
		w.createIfAllowed(template)
		for i, name := range []string{"a", "b", "c"} {
			w.createIfAllowed(NewClusterOf(template, name, i/2))
		}
		w.Within(Patience, func() bool { // The other wishes edit what has been filled in.
			return !slices.ContainsFunc(memapi.All[*v1alpha1.Cluster](w.API.Objects), func(c *v1alpha1.Cluster) bool { return c.Spec.Version == "" })
		})
		w.Pass(head)
	}}
}

// nextVersion is the only release that a fleet goes to, so that no cluster is asked to skip one. This API would not refuse that.
var nextVersion = v1alpha1.Version(fmt.Sprintf("v1.%d.0", FirstVersion.Minor()+1))

func changeTemplate(d dice) action {
	choice, replicas := d.IntN(4), d.Int32N(3)
	text := []string{"upgrade %s", "upgrade %s to a release whose kubeadm fails", "give the workers of %s another type", fmt.Sprintf("scale the pool of %%s to %d", replicas)}[choice]
	return onOne(d, text, func(w *World, template *v1alpha1.ClusterTemplate) {
		if choice == 1 {
			w.must(w.Cloud.Configure(func(s *sim.Settings) {
				s.Faults = append(s.Faults, sim.Fault{Kind: sim.Fail, Type: sim.Kubeadm, Version: nextVersion})
			}))
		}
		w.Edit(template, func() {
			switch pool := &template.Spec.Workers[0]; choice {
			case 2:
				pool.Provider = &v1alpha1.MachineProvider{Sim: &v1alpha1.SimMachine{InstanceType: "other"}}
			case 3:
				pool.Replicas = &replicas
			default:
				template.Spec.Version = nextVersion
			}
		})
	})
}

func rollOut(d dice) action {
	rollout := &v1alpha1.ClusterRollout{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: oneOf(d, "upgrade", "restart")}}
	rollout.Spec.Waves = d.waves()
	return action{fmt.Sprintf("%s all Clusters in the waves %+v", rollout.Name, rollout.Spec.Waves), func(w *World) {
		rollout := rollout.DeepCopy()
		if rollout.Name == "upgrade" {
			rollout.Spec.Version = nextVersion
		} else {
			rollout.Spec.RestartedAt = new(metav1.Now().Rfc3339Copy())
		}
		w.createIfAllowed(rollout)
	}}
}

func setTTL(d dice) action {
	ttl := time.Duration(1+d.IntN(8)) * time.Second
	return editCluster(d, "give %s a ttl of "+ttl.String(), func(cluster *v1alpha1.Cluster) { cluster.Spec.TTL = &metav1.Duration{Duration: ttl} })
}

func extendLifetime(d dice) action {
	return onOne(d, "give %s five seconds more", func(w *World, cluster *v1alpha1.Cluster) {
		if cluster.Status.Lifetime != nil {
			cluster.Status.Lifetime.ExtendedSeconds += 5
			w.must(w.user.Status().Update(context.Background(), cluster))
		}
	})
}

func steerRollout(d dice) action {
	callOff := d.IntN(2) == 0
	return action{map[bool]string{true: "call off", false: "resume"}[callOff] + " all rollouts", func(w *World) {
		for _, rollout := range memapi.All[v1alpha1.Rollout](w.API.Objects) {
			if rollout = lifecycle.Copy(rollout); !callOff {
				w.ResumeRollout(rollout)
				continue
			}
			w.Edit(rollout, func() {
				waves, status := rollout.GetWaves()
				waves.CalledOff = status.Revision
			})
		}
	}}
}

// ResumeRollout does what slipway rollout resume does.
func (w *World) ResumeRollout(rollout v1alpha1.Rollout) {
	w.Edit(rollout, func() {
		waves, _ := rollout.GetWaves()
		waves.ResumedAt, waves.CalledOff = new(metav1.NowMicro()), ""
	})
}

// applyBareCluster is kubectl apply, which replaces the list of pools by the file's.
func applyBareCluster(d dice) action {
	return onOne(d, "apply %s with a file that lists only a pool of its own", func(w *World, cluster *v1alpha1.Cluster) {
		if cluster.Annotations[v1alpha1.InheritedAnnotation] != "" && cluster.DeletionTimestamp == nil {
			w.Edit(cluster, func() {
				cluster.Spec.Workers = []v1alpha1.WorkerPool{{Name: "own", Replicas: new(int32(1)), MachineSettings: impatient}}
			})
		}
	})
}
