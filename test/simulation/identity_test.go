package simulation

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/api/v1alpha1"
)

// withTextReplaced does to a cluster what sed does to its YAML.
func withTextReplaced(t *testing.T, cluster *v1alpha1.Cluster, old, replacement string) *v1alpha1.Cluster {
	t.Helper()
	text, err := json.Marshal(cluster)
	check(t, err)
	var copied v1alpha1.Cluster
	check(t, json.Unmarshal([]byte(strings.ReplaceAll(string(text), old, replacement)), &copied))
	return &copied
}

func TestCopyByTextReplacementIsANewCluster(t *testing.T) {
	for name, copyOf := range map[string]func(*testing.T, *v1alpha1.Cluster) *v1alpha1.Cluster{
		"of its name": func(t *testing.T, c *v1alpha1.Cluster) *v1alpha1.Cluster {
			return withTextReplaced(t, c, "shop", "staging")
		},
		"of its namespace": func(t *testing.T, c *v1alpha1.Cluster) *v1alpha1.Cluster {
			return withTextReplaced(t, c, "default/", "staging/")
		},
		"in a file from before there were seals": func(t *testing.T, c *v1alpha1.Cluster) *v1alpha1.Cluster {
			delete(c.Annotations, v1alpha1.SealAnnotation)
			return withTextReplaced(t, c, "shop", "staging")
		},
		"with a seal to match": func(t *testing.T, c *v1alpha1.Cluster) *v1alpha1.Cluster {
			c = withTextReplaced(t, c, "shop", "staging")
			c.Annotations[v1alpha1.SealAnnotation] = v1alpha1.IdentityOf(c).Seal()
			return c
		},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				copied := copyOf(t, w.running(1, 1))
				copied.Namespace = v1alpha1.IdentityOf(copied).Namespace
				before := w.resourceIDs()
				w.Create(copied)
				w.Settle()
				equal(t, "resources of both", len(w.resourceIDs()), 2*len(before))
				w.Delete(copied)
				w.AwaitGone(copied)
				equal(t, "resources", w.resourceIDs(), before)
			})
		})
	}
}

func TestEditOfItsAnnotationsCostsAClusterNothing(t *testing.T) {
	for name, edit := range map[string]func(map[string]string){
		"all are stripped":    func(annotations map[string]string) { clear(annotations) },
		"the seal is mangled": func(annotations map[string]string) { annotations[v1alpha1.SealAnnotation] = "0" },
		"the ID is renamed": func(annotations map[string]string) {
			annotations[v1alpha1.IDAnnotation] = strings.ReplaceAll(annotations[v1alpha1.IDAnnotation], "shop", "staging")
		},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *World) {
				cluster := w.running(1, 1)
				identity, before := v1alpha1.IdentityOf(cluster), w.resourceIDs()
				w.Edit(cluster, func() { edit(cluster.Annotations) })
				w.Pass(time.Minute)
				w.Refresh(cluster)
				equal(t, "identity", v1alpha1.IdentityOf(cluster), identity)
				equal(t, "seal", cluster.Annotations[v1alpha1.SealAnnotation], identity.Seal())
				equal(t, "resources", w.resourceIDs(), before)
			})
		})
	}
}

func TestNewClusterIsNotMisledByACachedMachineOfItsNamesake(t *testing.T) {
	scenario(t, func(_ *testing.T, w *World) {
		cluster := w.running(1, 0)
		w.Edit(cluster, func() { cluster.Spec.Paused = true })
		w.Pass(time.Second) // The pause has to reach the controllers' cache.
		stray := NewMachine("stray", cluster)
		stray.Labels[v1alpha1.ControlPlaneLabel], stray.Spec.ProviderID = "", "sim://stray"
		w.Create(stray)
		w.Pass(time.Second)
		w.HoldCache("Machine", 20*time.Second)
		w.Delete(stray)
		w.Release(cluster)
		again := NewCluster("shop", 1, 0)
		w.Create(again)
		w.Await("it is ready", func() bool { return w.Refresh(again) && v1alpha1.IsReady(again) })
	})
}
