package simulation

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider/sim"
	"slipway.dev/slipway/test/simulation/memapi"
)

// waysBack are the ways in which an old state comes back. Each saves the state, and returns what brings it back and the plane that then has it.
var waysBack = map[string]func(*World) func() *World{
	"a backup in a new plane": func(w *World) func() *World {
		backup := w.BackUp()
		return func() *World {
			second := w.SecondPlane()
			second.Restore(backup)
			second.Resume(NewCluster("shop", 0, 0))
			second.Pass(time.Minute)
			w.releaseCopies()
			return second
		}
	},
	"a copy of the state folder": func(w *World) func() *World {
		rollBack := w.CopyState()
		return func() *World {
			rollBack()
			return w
		}
	},
	"another tool's backup, with no status": func(w *World) func() *World {
		restore := w.olderBackup(false)
		return func() *World {
			restore()
			w.Start()
			return w
		}
	},
}

func (w *World) change(cluster *v1alpha1.Cluster, edit func(*v1alpha1.ClusterSpec)) {
	w.Edit(cluster, func() { edit(&cluster.Spec) })
	w.Pass(time.Minute)
	w.Settle()
}

// changesSince are what a cluster of 1 + 2 may have been through since its state was saved.
var changesSince = map[string]func(*v1alpha1.ClusterSpec){
	"a patch upgrade":     func(spec *v1alpha1.ClusterSpec) { spec.Version = "v1.33.5" },
	"a minor upgrade":     func(spec *v1alpha1.ClusterSpec) { spec.Version = "v1.34.0" },
	"more workers":        func(spec *v1alpha1.ClusterSpec) { spec.Workers[0].Replicas = new(int32(5)) },
	"more control planes": func(spec *v1alpha1.ClusterSpec) { spec.ControlPlane.Replicas = new(int32(3)) },
}

func TestOldStateKeepsWhatRuns(t *testing.T) {
	for since, edit := range changesSince {
		for way, save := range waysBack {
			t.Run(since+" since "+way, func(t *testing.T) {
				scenario(t, func(t *testing.T, w *World) {
					cluster := w.running(1, 2)
					bringBack := save(w)
					w.change(cluster, edit)
					spec, resources := cluster.Spec.DeepCopy(), w.resourceIDs()
					w = bringBack()
					w.Pass(15 * time.Minute)
					w.Settle()
					w.Refresh(cluster)
					equal(t, "resources", w.resourceIDs(), resources)
					equal(t, "spec", &cluster.Spec, spec)
					mentions(t, "the warnings", strings.Join(w.Events.Warnings, "\n"), "SpecAdjusted")
				})
			})
		}
	}
}

// Adoption raises the spec. A reconcile that still has the old one would find the adopted machines too many, or out of date.
func TestOldStateKeepsWhatRunsWhicheverCacheLags(t *testing.T) {
	const writes = 24 // More than an adoption makes, apart from those to Machines.
	for _, stale := range []string{"Cluster", "ControlPlane", "MachineDeployment", "MachineSet", "Machine"} {
		for since, edit := range changesSince {
			for from := range uint64(writes) {
				if !*full && stale != "Cluster" && from%8 != *seed%8 {
					continue
				}
				t.Run(fmt.Sprintf("%s, %s stale from write %d", since, stale, from), func(t *testing.T) {
					scenario(t, func(t *testing.T, w *World) {
						cluster := w.running(1, 2)
						rollBack := w.CopyState()
						w.change(cluster, edit)
						resources := w.resourceIDs()
						rollBack()
						var written uint64
						w.OnChange = func(change memapi.Change) {
							if memapi.KindOf(change.Object()) == "Machine" {
								return
							}
							if written++; written == from+1 {
								w.HoldCache(stale, 8*time.Second)
							}
						}
						w.Pass(time.Minute)
						w.Settle()
						equal(t, "resources", w.resourceIDs(), resources)
					})
				})
			}
		}
	}
}

func TestWorkersOfALaterRolloutReturnToTheirPool(t *testing.T) {
	for way, save := range waysBack {
		t.Run(way, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				cluster := w.running(1, 3)
				bringBack := save(w)
				w.change(cluster, func(spec *v1alpha1.ClusterSpec) {
					spec.Workers[0].Provider = &v1alpha1.MachineProvider{Sim: &v1alpha1.SimMachine{InstanceType: "large"}}
				})
				w = bringBack()
				w.OnCall = func(sim.Call) {
					if hosts := w.workerHosts(); hosts < 3 || hosts > 4 {
						t.Fatalf("%d workers run", hosts)
					}
				}
				w.Pass(15 * time.Minute)
				w.OnCall = nil
				w.change(cluster, func(spec *v1alpha1.ClusterSpec) { spec.Workers[0].Replicas = new(int32(0)) })
				equal(t, "workers", w.workerHosts(), 0)
			})
		})
	}
}

func (w *World) workerHosts() int {
	return len(slices.DeleteFunc(w.Resources(), func(r sim.Resource) bool { return r.Guest == nil || r.Guest.Role != bootstrap.JoinWorker }))
}

func TestPoolThatTheOldStateLacksRunsOnUntilItIsListedAgain(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		rollBack := w.CopyState()
		addPool := func(spec *v1alpha1.ClusterSpec) {
			large := v1alpha1.MachineSettings{Provider: &v1alpha1.MachineProvider{Sim: &v1alpha1.SimMachine{InstanceType: "large"}}}
			spec.Workers = append(spec.Workers, v1alpha1.WorkerPool{Name: "more", Replicas: new(int32(2)), MachineSettings: large})
		}
		w.change(cluster, addPool)
		resources := w.resourceIDs()
		rollBack()
		w.Pass(time.Minute)
		mentions(t, "the warnings", strings.Join(w.Events.Warnings, "\n"), "Apply the file that has the pool")
		w.change(cluster, addPool)
		equal(t, "resources", w.resourceIDs(), resources)
		sets := List(w, func(set *v1alpha1.MachineSet) bool { return set.Labels[v1alpha1.PoolLabel] == "more" })
		equal(t, "what the pool heals with", sets[0].Spec.Template.Spec.Provider, cluster.Spec.Workers[1].Provider)
	})
}

func TestSizeThatIsChosenBeforeTheResumeStands(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 2)
		backup := w.BackUp()
		w.change(cluster, func(spec *v1alpha1.ClusterSpec) { spec.Workers[0].Replicas = new(int32(5)) })
		w.Release(cluster)
		w.Restore(backup)
		w.change(cluster, func(spec *v1alpha1.ClusterSpec) { spec.Workers[0].Replicas, spec.Paused = new(int32(1)), false })
		equal(t, "workers", w.workerHosts(), 1)
	})
}

func TestDeleteAfterARollbackFindsTheNewerMachines(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 1)
		rollBack := w.CopyState()
		w.change(cluster, func(spec *v1alpha1.ClusterSpec) { spec.Workers[0].Replicas = new(int32(3)) })
		rollBack()
		w.Delete(cluster)
		w.AwaitGone(cluster)
		equal(t, "resources", w.resourceIDs(), nil)
	})
}

func TestRollbackNoticesAMachineThatHasLeftEtcd(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(3, 0)
		rollBack, denial := w.CopyState(), sim.Fault{Kind: sim.Deny, Type: sim.Instance, Operation: sim.Delete}
		w.SetFault(denial)
		w.Delete(w.ControlPlanes(cluster)[0])
		w.Await("its member to leave", func() bool { return len(w.Members(cluster)) == 2 })
		rollBack()
		w.ClearFault(denial)
		w.Settle()
		equal(t, "etcd's members", len(w.Members(cluster)), 3)
	})
}

func TestMachineThatLosesItsFinalizerLeaksNothing(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 2)
		machine := w.Workers(cluster)[0]
		w.Edit(machine, func() { machine.Finalizers = nil })
		w.Delete(machine)
		w.Pass(time.Minute)
		w.Settle()
		equal(t, "machines", len(w.Workers(cluster)), w.workerHosts())
		equal(t, "workers", w.workerHosts(), 2)
	})
}

// The cache then still calls the cluster unproven, which must not pass for a search that is yet to come.
func TestMachineThatLosesItsFinalizerJustAfterAnAdoptionLeaksNothing(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster := w.running(1, 2)
		rollBack := w.CopyState()
		w.change(cluster, changesSince["more workers"])
		rollBack()
		w.OnChange = func(change memapi.Change) {
			if stored, ok := change.After.(*v1alpha1.Cluster); ok && stored.Status.Ledger.Unproven && len(w.Workers(cluster)) == 5 {
				w.HoldCache("Cluster", time.Minute)
			}
		}
		adopted := func() bool {
			return len(w.Workers(cluster)) == 5 && w.Refresh(cluster) && !cluster.Status.Ledger.Unproven
		}
		equal(t, "adopted", w.Within(5*time.Minute, adopted), true)
		w.OnChange = nil
		machine := w.Workers(cluster)[0]
		w.Edit(machine, func() { machine.Finalizers = nil })
		w.Delete(machine)
		w.Pass(2 * time.Minute)
		w.Settle()
		equal(t, "machines", len(w.Workers(cluster)), w.workerHosts())
		equal(t, "workers", w.workerHosts(), 5)
	})
}

func TestAbandonedMachineIsNotAdoptedAgain(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		cluster, denied := w.running(1, 1), sim.Fault{Kind: sim.Deny, Type: sim.Instance, Operation: sim.Delete}
		machine := w.Workers(cluster)[0]
		w.SetFault(denied)
		w.Annotate(machine, v1alpha1.AbandonAnnotation, "true")
		w.Delete(machine)
		w.AwaitGone(machine)
		w.ClearFault(denied)
		w.Settle()
		w.Kill()
		w.Start()
		w.Pass(time.Minute)
		equal(t, "machines", len(w.Workers(cluster)), 1)
		w.Annotate(cluster, v1alpha1.AbandonAnnotation, "true")
	})
}

func TestStartOfTheControllersWritesNothing(t *testing.T) {
	scenario(t, func(t *testing.T, w *World) {
		w.running(3, 2)
		w.Pass(time.Minute)
		w.Kill()
		writes, calls := w.Writes, w.recordCalls()
		w.Start()
		w.Pass(lifecycle.Resync)
		equal(t, "writes", w.Writes, writes)
		equal(t, "marks written", calls.of("mark:write"), nil)
	})
}

func TestOldStateDoesNotRepeatItsEtcdRestore(t *testing.T) {
	for way, save := range waysBack {
		t.Run(way, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				cluster := w.running(3, 1)
				w.RestoreEtcd(cluster)
				bringBack := save(w)
				w.Pass(time.Minute)
				w.Settle()
				resources := w.resourceIDs()
				w = bringBack()
				w.Pass(15 * time.Minute)
				w.Settle()
				equal(t, "resources", w.resourceIDs(), resources)
				mentions(t, "the warnings", strings.Join(w.Events.Warnings, "\n"), "newer than its etcd restore")
			})
		})
	}
}

func TestClusterThatHasForgottenThatItRanIsNotStartedOver(t *testing.T) {
	for _, controlPlanes := range []int32{1, 3} {
		scenario(t, func(t *testing.T, w *World) {
			cluster := w.running(controlPlanes, 0)
			w.Kill()
			w.Edit(cluster, func() {
				delete(cluster.Annotations, v1alpha1.InitializedAnnotation)
				cluster.Spec.Version = "v1.33.5"
			})
			w.RestoreBackup()
			w.Start()
			w.OnCall = func(sim.Call) {
				if !w.hasQuorum(cluster.Status.Ledger.Owner) {
					t.Fatal("etcd has lost its quorum")
				}
			}
			w.Settle()
			w.OnCall = nil
		})
	}
}
