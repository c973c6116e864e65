package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/family"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/support"
	"slipway.dev/slipway/internal/workload"
)

// loggedWorkers bounds a bundle of a large cluster.
const loggedWorkers = 10

func (a *app) supportCommand() *cobra.Command {
	var overwrite bool
	f := logsFlags{tail: 2000}
	command := console.Command("support-bundle NAME FILE", "Gather a cluster's objects, ledgers, events and logs in a .tar.gz, with its secrets removed", 2, 2,
		func(ctx context.Context, args []string) error {
			return a.supportBundle(ctx, args[0], args[1], overwrite, f)
		})
	command.ValidArgsFunction = a.completeNames(kinds.Cluster)
	command.Flags().BoolVar(&overwrite, "overwrite", false, "replace the file if it exists")
	command.Flags().StringVar(&f.image, "image", "", "as for slipway logs")
	return command
}

// gathering is the files of a bundle, before they are scrubbed.
type gathering struct {
	support.Scrubber
	mutex sync.Mutex
	files map[string]string
}

// add notes what could not be had, since a bundle is wanted most when things are down.
func (g *gathering) add(name, text string, err error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if err != nil {
		g.files["missing.txt"] += fmt.Sprintf("%s: %s\n", name, support.Log(err.Error()))
	} else {
		g.files[name] += text
	}
}

func (g *gathering) addObject(name string, obj client.Object) {
	text, err := g.Object(obj)
	g.add(name, "---\n"+text, err)
}

func (a *app) supportBundle(ctx context.Context, name, path string, overwrite bool, f logsFlags) error {
	if err := checkBackupPath(path, overwrite); err != nil {
		return err
	}
	cluster, node, err := a.cluster(ctx, name)
	if err != nil {
		return err
	}
	g := &gathering{files: map[string]string{"version.txt": versionLine() + "\n"}}
	if err := a.gatherObjects(ctx, g, node); err != nil {
		return err
	}
	g.add("why.txt", support.Log(view.Why(node, time.Now())+"\n"+view.Tree([]*view.Node{node}, view.Everything, time.Now())), nil)
	a.gatherInside(ctx, g, cluster)
	a.gatherLogs(ctx, g, node, f)
	scrub := g.Replacer()
	var files []bootstrap.File
	for _, file := range slices.Sorted(maps.Keys(g.files)) {
		files = append(files, bootstrap.File{Path: name + "/" + file, Mode: 0o600, Content: []byte(scrub(g.files[file]))})
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := renameio.WriteFile(path, bootstrap.Archive(files), 0o600, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return console.BadInputf("%s cannot be written: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	if missing := strings.Count(g.files["missing.txt"], "\n"); missing > 0 {
		a.Sayf("Not all could be had: see missing.txt in it.")
	}
	defer a.Sayf("Secrets are removed, as far as Slipway knows them or their form. Names and addresses are not: read it before you share it.")
	return a.Print(fmt.Sprintf("%s gathered in %s (%s)\n", node.Key(), path, console.Count(len(files), "file")))
}

func (a *app) gatherObjects(ctx context.Context, g *gathering, node *view.Node) error {
	here := client.InNamespace(node.GetNamespace())
	var all corev1.SecretList
	if err := a.api.List(ctx, &all, here); err != nil {
		return fmt.Errorf("the namespace's Secrets cannot be read, so they could not be removed from the logs: %w", err)
	}
	for _, secret := range all.Items {
		g.LearnSecret(&secret)
		g.add("secrets.txt", fmt.Sprintln(secret.Name, slices.Sorted(maps.Keys(secret.Data)), secret.Finalizers), nil)
	}
	tasks, err := listAll(ctx, a.api, node.GetNamespace(), kinds.Tasks)
	if err != nil {
		return err
	}
	own := map[types.UID]bool{}
	for _, obj := range slices.Concat(view.Below[v1alpha1.Object](node), tasks) {
		if own[obj.GetUID()] = v1alpha1.ClusterOf(obj) == node.GetName(); own[obj.GetUID()] {
			g.addObject("objects/"+kinds.Of(obj).Plural()+".yaml", obj)
		}
	}
	var record v1alpha1.Record
	if a.api.Get(ctx, client.ObjectKey{Name: string(node.GetUID())}, &record) == nil {
		g.addObject("history.yaml", &record)
	}
	var events corev1.EventList
	err = a.api.List(ctx, &events, here)
	g.add("events.txt", eventLines(slices.DeleteFunc(events.Items, func(event corev1.Event) bool {
		return !own[event.InvolvedObject.UID] && !strings.HasPrefix(event.InvolvedObject.Name, node.GetName()+"-") // Its machines that are gone.
	})), err)
	return nil
}

func eventLines(events []corev1.Event) string {
	slices.SortStableFunc(events, func(x, y corev1.Event) int { return x.LastTimestamp.Compare(y.LastTimestamp.Time) })
	var text strings.Builder
	for _, event := range events {
		fmt.Fprintf(&text, "%s %s %s/%s %s: %s\n", event.LastTimestamp.UTC().Format(time.RFC3339), event.Type, event.InvolvedObject.Kind, event.InvolvedObject.Name, event.Reason, event.Message)
	}
	return support.Log(text.String())
}

// gatherInside takes nothing of the cluster's workloads but the state of kube-system's pods.
func (a *app) gatherInside(ctx context.Context, g *gathering, cluster *v1alpha1.Cluster) {
	api, err := a.workload(ctx, cluster)
	var nodes []corev1.Node
	if err == nil {
		nodes, err = api.Nodes(ctx)
	}
	for _, node := range nodes {
		node.Status.Images = nil
		g.addObject("cluster/nodes.yaml", &node)
	}
	running, isReal := api.(workload.Real)
	if g.add("cluster/nodes.yaml", "", err); err != nil || !isReal {
		return
	}
	core := running.Client().CoreV1()
	pods, err := core.Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{Limit: 1000})
	if err == nil {
		for _, pod := range pods.Items {
			g.addObject("cluster/kube-system-pods.yaml", &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Spec: corev1.PodSpec{NodeName: pod.Spec.NodeName}, Status: pod.Status})
		}
	}
	g.add("cluster/kube-system-pods.yaml", "", err)
	events, err := core.Events(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{Limit: 1000})
	g.add("cluster/kube-system-events.txt", eventLines(ptr.Deref(events, corev1.EventList{}).Items), err)
	if inside, err := core.Secrets(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{FieldSelector: "type=Opaque"}); err == nil {
		for _, secret := range inside.Items {
			if secret.Name != workload.RecordName { // It has the spec, whose names the bundle needs.
				g.LearnSecret(&secret)
			}
		}
	}
}

// gatherLogs takes the control plane's, and those of some workers, the unready first.
func (a *app) gatherLogs(ctx context.Context, g *gathering, node *view.Node, f logsFlags) {
	if a.embedded() {
		log, err := os.ReadFile(a.plane().LogPath())
		var own strings.Builder
		for line := range strings.Lines(string(log)) {
			if strings.Contains(line, node.GetName()) {
				own.WriteString(line)
			}
		}
		g.add("plane.log", support.Log(own.String()), err)
	}
	machines := slices.DeleteFunc(slices.Collect(node.All()), func(n *view.Node) bool { return n.Key().Kind != kinds.Machine.Name })
	slices.SortStableFunc(machines, func(x, y *view.Node) int {
		return family.TrueFirst(!v1alpha1.IsReady(x.Object), !v1alpha1.IsReady(y.Object))
	})
	var group errgroup.Group
	group.SetLimit(8)
	workers := 0
	for _, machine := range machines {
		of := append([]string{bootstrapLog}, bootstrap.NodeComponents...)
		if view.Below[*v1alpha1.Machine](machine)[0].IsControlPlane() {
			of = append(of, bootstrap.StaticPods...)
		} else if workers++; workers > loggedWorkers {
			continue
		}
		if view.SimulatedOn(node.Object) != "" {
			of = of[:1]
		}
		for _, component := range of {
			group.Go(func() error {
				log, err := a.readLog(ctx, machine, logsFlags{of: component, tail: f.tail, image: f.image})
				g.add("machines/"+machine.GetName()+"/"+component+".log", support.Log(log), err)
				return nil
			})
		}
	}
	_ = group.Wait() // Each failure is in the bundle.
}
