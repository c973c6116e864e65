package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/provider/all"
)

// The values of --to that are no file.
const (
	toSelf     = "self"
	toEmbedded = "embedded"
)

type moveFlags struct {
	to, toContext, image string
	cancelDelete         bool
	timeout              time.Duration
}

const controllerImageUsage = "image of the controllers in a cluster that manages itself, as for install"

func (a *app) moveCommand() *cobra.Command {
	var f moveFlags
	command := console.Command("move NAME --to self|embedded|KUBECONFIG", "Hand a cluster to another management plane", 1, 2, func(ctx context.Context, args []string) error {
		if len(args) == 1 && !strings.Contains(args[0], "/") {
			args = []string{"cluster", args[0]}
		}
		_, names, err := parseTargets(args, kinds.Cluster)
		if err == nil && len(names) != 1 {
			err = console.BadInputf("name one cluster")
		}
		if err = cmp.Or(err, f.check()); err != nil {
			return err
		}
		if err := a.connect(ctx); err != nil {
			return err
		}
		return a.move(ctx, client.ObjectKey{Namespace: a.namespace, Name: names[0]}, f)
	})
	command.Example = `  slipway move shop --to self
  slipway move shop --to embedded
  slipway move shop --kubeconfig old.kubeconfig --to new.kubeconfig`
	command.ValidArgsFunction = a.completeNames(kinds.Cluster)
	flags := command.Flags()
	flags.StringVar(&f.to, "to", "", "self (the cluster itself), embedded (this machine), or the kubeconfig of a cluster that has Slipway")
	flags.StringVar(&f.toContext, "to-context", "", "context of that kubeconfig")
	flags.StringVar(&f.image, "controller-image", "", controllerImageUsage)
	flags.BoolVar(&f.cancelDelete, "cancel-delete", false, "call off a delete that a cluster that manages itself is holding back")
	flags.DurationVar(&f.timeout, "timeout", 30*time.Minute, "how long to try, or 0 for no limit")
	return command
}

func (f moveFlags) check() error {
	named := f.to == toSelf || f.to == toEmbedded
	switch _, err := os.Stat(f.to); {
	case f.to == "":
		return console.BadInputf("say where to: --to self, --to embedded, or --to KUBECONFIG")
	case !named && err != nil:
		return console.BadInputf("--to %s: it is not self, embedded or a kubeconfig file", f.to)
	case named && f.toContext != "":
		return console.BadInputf("--to-context is for --to KUBECONFIG")
	case f.image != "" && f.to != toSelf:
		return console.BadInputf("--controller-image is for --to self")
	}
	return checkInstall(install.Settings{Image: f.image}, "--controller-image")
}

func (a *app) move(ctx context.Context, key client.ObjectKey, f moveFlags) error {
	ctx, cancel := withLimit(ctx, f.timeout)
	defer cancel()
	m := move.Move{Cluster: key, ToSelf: f.to == toSelf, CancelDelete: f.cancelDelete, Say: a.Sayf}
	cluster, err := a.findSource(ctx, &m, f.to)
	if err == nil {
		err = a.findDestination(ctx, &m, cluster, f)
	}
	if err == nil {
		err = m.Run(ctx)
	}
	if err != nil {
		return explainMove(ctx, err)
	}
	if !m.ToSelf && m.From.ID != m.To.ID {
		if err := a.leaveSelf(ctx, m); err != nil {
			return err
		}
	}
	outcome := "moved to " + m.To.Name
	if m.ToSelf {
		outcome = "manages itself"
	} else if cluster == nil || m.From.ID == m.To.ID {
		outcome = "is held by " + m.To.Name
	}
	if err := m.AwaitTakenUp(ctx); err != nil {
		return console.WithExit(fmt.Errorf("cluster %s was handed over, but the controllers of %s have not acted on it yet: %w", key.Name, m.To.Name, err), console.ExitInProgress)
	}
	return a.Print(fmt.Sprintf("cluster/%s %s\n", key.Name, outcome))
}

func withLimit(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}

func explainMove(ctx context.Context, err error) error {
	if _, unfinished := errors.AsType[move.Unfinished](err); !unfinished {
		return err
	}
	const advice = "The cluster runs on, but may be unmanaged until you run the same command again, which finishes the move"
	if ctx.Err() != nil {
		return console.WithExit(errors.New("the move was cut short.\n"+advice), console.ExitInProgress)
	}
	return fmt.Errorf("%w\n%s", err, advice)
}

// findSource returns nil if the source no longer has the cluster. A move that was cut short has the same source as it began with.
func (a *app) findSource(ctx context.Context, m *move.Move, to string) (cluster *v1alpha1.Cluster, err error) {
	if m.From, err = a.open(ctx); err != nil {
		return nil, err
	}
	if cluster, err = m.From.Cluster(ctx, m.Cluster); err != nil {
		return nil, err
	}
	if p := a.pointer(m.Cluster); a.embedded() && p.Exists() && (cluster == nil || to == toEmbedded) {
		if m.From, err = a.followPointer(ctx, p); err != nil {
			return nil, err
		}
		return m.From.Cluster(ctx, m.Cluster)
	}
	return cluster, nil
}

func (a *app) findDestination(ctx context.Context, m *move.Move, cluster *v1alpha1.Cluster, f moveFlags) (err error) {
	switch f.to {
	case toSelf:
		return a.prepareSelf(ctx, m, cluster, f.image)
	case toEmbedded:
		var home *app
		if home, m.To, err = a.through(ctx, "", ""); err != nil || cluster == nil {
			return err
		}
		return home.lendEnvironment(ctx, cluster)
	}
	_, m.To, err = a.through(ctx, f.to, f.toContext)
	return err
}

// prepareSelf saves the way to the cluster and installs the controllers in it, unless an earlier run is past that.
func (a *app) prepareSelf(ctx context.Context, m *move.Move, cluster *v1alpha1.Cluster, image string) error {
	p, fresh := a.pointer(m.Cluster), cluster != nil && cluster.HeldBy(m.From.ID) && !m.From.Is(cluster)
	if fresh {
		if cluster.DeletionTimestamp != nil {
			return fmt.Errorf("cluster %s is being deleted, which it could not finish itself", cluster.Name)
		}
		if err := move.SuitsPods(all.Providers, cluster, true); err != nil {
			return err
		}
	}
	if fresh || cluster != nil && !p.Exists() {
		if err := a.savePointer(ctx, m.From, cluster); err != nil {
			return err
		}
	}
	if !p.Exists() {
		return a.notFound(ctx, kinds.Cluster, p.Namespace, p.Name)
	}
	inside, to, err := a.through(ctx, p.Kubeconfig(), "")
	if m.To = to; err != nil || !fresh {
		return err
	}
	if err := to.Suits(ctx, cluster, true); err != nil {
		return errors.Join(err, p.Forget())
	}
	a.Sayf("Installing the controllers in cluster %s.", cluster.Name)
	return a.runInstall(ctx, inside.api, cluster, install.Settings{Image: image}, waitFlags{wait: true, timeout: installTimeout})
}

// leaveSelf forgets the way to a cluster that no longer manages itself. The pointer may be for another of the same name.
func (a *app) leaveSelf(ctx context.Context, m move.Move) error {
	p := a.pointer(m.Cluster)
	cluster, err := m.To.Cluster(ctx, m.Cluster)
	if a.kubeconfig == p.Kubeconfig() || cluster != nil && p.IsFor(cluster) {
		a.Sayf("Cluster %s no longer manages itself. To take the controllers out of it, run this against it: slipway uninstall", p.Name)
		return p.Forget()
	}
	return err
}

func (f createFlags) checkSelfHosting(cluster *v1alpha1.Cluster) error {
	switch {
	case !f.selfHosted && f.controllerImage != "":
		return console.BadInputf("--controller-image is for --self-hosted")
	case !f.selfHosted:
		return nil
	case !f.wait:
		return console.BadInputf("--self-hosted has to wait for the cluster. Or leave it out, and later run: slipway move %s --to self", cluster.Name)
	}
	placed := cluster.DeepCopy()
	placed.Namespace = cmp.Or(placed.Namespace, "default")
	return console.BadInput(errors.Join(move.SuitsPods(all.Providers, placed, false), checkInstall(install.Settings{Image: f.controllerImage}, "--controller-image")))
}

// awaitCreated waits until a new cluster is ready, and manages itself if it should.
func (a *app) awaitCreated(ctx context.Context, cluster *v1alpha1.Cluster, f createFlags) error {
	err := a.await(ctx, f.waitFlags, ready(cluster))
	if err == nil && f.selfHosted {
		err = a.move(ctx, client.ObjectKeyFromObject(cluster), moveFlags{to: toSelf, image: f.controllerImage, timeout: f.timeout})
	}
	if err != nil && f.selfHosted {
		a.Sayf("To finish what --self-hosted asks for, once %s is ready: slipway move %s%s --to self", view.KeyOf(cluster), cluster.Name, lifecycle.NamespaceFlag(cluster))
	}
	return err
}
