package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"slipway.dev/slipway/internal/move"
	"slipway.dev/slipway/internal/versions"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/adopt/external"
	"slipway.dev/slipway/internal/capi"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/provider/all"
)

type adoptFlags struct {
	clusterAPI, clusterAPIContext, source string
	id, admin, file, image                string
	accept                                []string
	dryRun, undo, finish, yes             bool
	providerFlags
	waitFlags
}

// pausePatience outlasts a reconcile of Cluster API's, but for one that waits for a NAT gateway.
const pausePatience = time.Minute

func (a *app) adoptCommand() *cobra.Command {
	var f adoptFlags
	command := console.Command("adopt NAME --from-cluster-api KUBECONFIG | --provider PROVIDER | --id ID", "Take over a cluster that runs, or finish its delete", 1, 2,
		func(ctx context.Context, args []string) error {
			if len(args) == 2 && args[0] != "cluster" {
				return console.BadInputf("name one cluster")
			}
			name := strings.TrimPrefix(args[len(args)-1], "cluster/")
			if _, err := checkAsFlags(f.example(name)); err != nil {
				return fmt.Errorf("%w. To adopt it under another name, give its own with --source", err)
			}
			return a.adopt(ctx, name, f)
		})
	command.Long = "Adopt takes over a cluster that another tool made, and restarts nothing. If it is cut short, the same command finishes.\n" +
		"A cluster that is half made, or hangs in its delete, is adopted only to be deleted."
	command.Example = adoptExamples()
	command.PreRunE = f.check
	flags := command.Flags()
	flags.StringVar(&f.clusterAPI, "from-cluster-api", "", "kubeconfig of Cluster API's management cluster")
	flags.StringVar(&f.clusterAPIContext, "from-context", "", "context of that kubeconfig")
	flags.StringVar(&f.source, "source", "", "what the cluster is called now, if that is not NAME; for Cluster API, [NAMESPACE/]NAME")
	flags.BoolVar(&f.dryRun, "dry-run", false, "list what would be owned, borrowed and not carried over, and change nothing")
	flags.StringSliceVar(&f.accept, "accept", nil, "names of the settings to go on without, as --dry-run lists them")
	flags.BoolVar(&f.undo, "undo", false, "hand the cluster back, if no machine has been replaced")
	flags.BoolVar(&f.finish, "finish", false, "remove Cluster API's objects of an adopted cluster, and nothing in the cloud")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask before --finish or --id")
	flags.StringVar(&f.id, "id", "", "ID of a cluster of Slipway's whose plane is lost, as slipway sweep lists it")
	flags.StringVar(&f.admin, "cluster-kubeconfig", "", "with --id, an admin's kubeconfig of that cluster")
	flags.StringVarP(&f.file, "filename", "f", "", "with --id, its manifest, in place of the spec that the cluster keeps")
	flags.StringVar(&f.image, "image", "", "with --id, a busybox image for the pod that reads the keys")
	f.addProviderFlags(flags, "", false)
	f.addWaitFlags(flags)
	return command
}

func adoptExamples() string {
	examples := "  slipway adopt shop --from-cluster-api management.kubeconfig --dry-run\n"
	for _, d := range all.Providers {
		if d.AdoptExample != "" {
			examples += "  " + d.AdoptExample + "\n"
		}
	}
	return examples + "  slipway adopt shop --id ID --cluster-kubeconfig shop.kubeconfig"
}

// example is a cluster by which its name is checked.
func (adoptFlags) example(name string) *v1alpha1.Cluster {
	cluster := createFlags{version: string(versions.Default()), controlPlanes: 1}.cluster("", name)
	cluster.Spec.Provider, _ = all.Default.NewFlags().Settings(context.Background(), "") // The default takes no flag.
	return cluster
}

func (f *adoptFlags) check(command *cobra.Command, args []string) (err error) {
	switch {
	case f.undo && f.finish:
		return console.BadInputf("give either --undo or --finish")
	case f.clusterAPI != "" && (f.name != "" || f.id != ""):
		return console.BadInputf("--from-cluster-api says where the cluster is: leave out --provider and --id")
	case f.finish && f.clusterAPI == "":
		return console.BadInputf("--finish removes Cluster API's objects: add --from-cluster-api KUBECONFIG")
	case f.clusterAPI == "" && f.name == "" && f.id == "" && !f.undo:
		return console.BadInputf("say where the cluster is: --from-cluster-api KUBECONFIG, --provider PROVIDER, or --id ID")
	case (f.id == "") != (f.admin == ""):
		return console.BadInputf("--id and --cluster-kubeconfig go together")
	case f.id != "" && (f.undo || f.source != "" || f.accept != nil):
		return console.BadInputf("--id takes no --undo, --source or --accept. To let go of the cluster again: slipway release")
	case f.id == "" && (f.file != "" || f.image != ""):
		return console.BadInputf("-f and --image are for --id")
	case f.clusterAPI == "" && f.clusterAPIContext != "":
		return console.BadInputf("--from-context is for --from-cluster-api")
	case f.name != "":
		return f.checkProvider(command, args)
	}
	command.Flags().Visit(func(flag *pflag.Flag) {
		if f.takers[flag.Name] != nil && flag.Name != "secret" && f.id == "" {
			err = console.BadInputf("--%s is for --provider: leave it out", flag.Name)
		}
	})
	return err
}

func (a *app) adopt(ctx context.Context, name string, f adoptFlags) error {
	adoption, err := a.newAdoption(ctx, name, f)
	switch {
	case err != nil:
	case f.id != "":
		err = a.recoverLost(ctx, adoption, f)
	case f.undo:
		err = a.undoAdoption(ctx, adoption, f)
	case f.finish:
		err = a.finishAdoption(ctx, adoption, f)
	default:
		err = a.takeUp(ctx, adoption, f)
	}
	if _, unfinished := errors.AsType[external.Unfinished](err); unfinished {
		const advice = "The cluster runs on, but nothing may look after it until you run the same command again"
		if ctx.Err() != nil {
			return console.WithExit(errors.New("it was cut short.\n"+advice), console.ExitInProgress)
		}
		return fmt.Errorf("%w\n%s", err, advice)
	}
	return err
}

func (a *app) newAdoption(ctx context.Context, name string, f adoptFlags) (adoption external.Adoption, err error) {
	adoption = external.Adoption{
		Providers: a.providers(), Catalog: all.Providers, Name: cmp.Or(f.source, name), Secret: f.secret, Accept: f.accept, Say: a.Sayf,
		OwnSecret: func(providerName string) (*corev1.Secret, error) {
			secret, err := f.byProvider[providerName].Secret()
			return secret, console.BadInput(err)
		},
	}
	if f.name != "" && f.id == "" {
		if adoption.Settings, err = f.byProvider[f.name].Settings(ctx, f.secret); err != nil {
			return adoption, console.BadInput(err)
		}
	}
	if f.clusterAPI != "" {
		if adoption.Source, err = a.openClusterAPI(name, f); err != nil {
			return adoption, err
		}
	}
	if err := a.connect(ctx); err != nil {
		return adoption, err
	}
	adoption.API, adoption.Cluster = a.api, client.ObjectKey{Namespace: a.namespace, Name: name}
	if adoption.Plane, err = a.open(ctx); err != nil || adoption.Source == nil {
		return adoption, err
	}
	sourceID, err := kinds.PlaneID(ctx, adoption.Source.API)
	if err != nil && !apierrors.IsForbidden(err) {
		return adoption, fmt.Errorf("the cluster of %s cannot be reached: %w", f.clusterAPI, err)
	}
	if sourceID == adoption.Plane.ID && adoption.Source.Cluster == adoption.Cluster {
		return adoption, console.BadInputf("Cluster API's Secrets have the names that Slipway's would have: adopt it into another namespace, with -n NAMESPACE --source %s", adoption.Cluster)
	}
	return adoption, nil
}

func (a *app) openClusterAPI(name string, f adoptFlags) (*capi.Live, error) {
	config, namespace, err := (&management{kubeconfig: f.clusterAPI, context: f.clusterAPIContext}).loadKubeconfig()
	if err != nil {
		return nil, err
	}
	key := client.ObjectKey{Namespace: cmp.Or(a.namespaceFlag, namespace), Name: cmp.Or(f.source, name)}
	if namespace, name, qualified := strings.Cut(f.source, "/"); qualified {
		key = client.ObjectKey{Namespace: namespace, Name: name}
	}
	config.QPS, config.Timeout, config.WarningHandler = -1, time.Minute, rest.NoWarnings{}
	api, err := client.New(config, client.Options{Scheme: kinds.Scheme})
	return &capi.Live{API: client.WithFieldOwner(api, fieldOwner), Cluster: key, Providers: all.Providers, Patience: pausePatience}, err
}

func (a *app) takeUp(ctx context.Context, adoption external.Adoption, f adoptFlags) error {
	cluster, err := adoption.Adopted(ctx)
	switch {
	case err != nil:
		return err
	case cluster != nil && f.dryRun:
		a.Sayf("Cluster %s has been adopted already.", cluster.Name)
		return nil
	case cluster != nil:
		if err := adoption.Confirm(ctx); err != nil {
			return err
		}
		return a.awaitAdopted(ctx, adoption, f)
	}
	plan, err := adoption.Plan(ctx)
	if err != nil {
		return err
	}
	if f.dryRun {
		return cmp.Or(a.Print(strings.TrimSpace(plan.Report())+"\n"), plan.Check())
	}
	for _, check := range []func() error{
		plan.Check,
		func() error { return a.checkNameFree(ctx, plan.Bundle.Cluster) },
		func() error { return adoption.Plane.AwaitControllers(ctx, false) },
		func() error { return a.lendEnvironment(ctx, plan.Bundle.Cluster) },
	} {
		if err := check(); err != nil {
			return err
		}
	}
	if plan, err = adoption.Run(ctx, plan); err != nil {
		return err
	}
	if warnings := strings.TrimSpace(plan.Warnings()); warnings != "" {
		a.Sayf("%s", warnings)
	}
	return a.awaitAdopted(ctx, adoption, f)
}

func (a *app) awaitAdopted(ctx context.Context, adoption external.Adoption, f adoptFlags) error {
	cluster, err := adoption.Plane.Cluster(ctx, adoption.Cluster)
	if cluster == nil {
		return err
	}
	if err := a.Print(view.KeyOf(cluster).String() + " adopted\n"); err != nil {
		return err
	}
	name := cluster.Name + lifecycle.NamespaceFlag(cluster)
	finish := ""
	if adoption.Source != nil {
		finish = " To remove Cluster API's objects for good, run this command with --finish."
	}
	if cluster.Status.Ledger.DeleteOnly() {
		a.Sayf("To delete what is left of it: slipway delete cluster %s%s", name, strings.Replace(finish, " ", "\n", 1))
		return nil
	}
	if err := a.awaitTakenUp(ctx, adoption, f, cluster); err != nil {
		return err
	}
	a.Sayf("To hand it back, run this command with --undo.%s", finish)
	return nil
}

// awaitTakenUp first waits until the status no longer says that the cluster is another's.
func (a *app) awaitTakenUp(ctx context.Context, adoption external.Adoption, f adoptFlags, cluster *v1alpha1.Cluster) error {
	if f.wait {
		if err := (move.Move{To: adoption.Plane, Cluster: adoption.Cluster}).AwaitTakenUp(ctx); err != nil {
			return err
		}
	}
	return a.await(ctx, f.waitFlags, ready(cluster))
}

func (a *app) undoAdoption(ctx context.Context, adoption external.Adoption, f adoptFlags) error {
	if f.dryRun {
		if err := adoption.CheckUndo(ctx); err != nil {
			return err
		}
		a.Sayf("Cluster %s can be handed back.", adoption.Cluster.Name)
		return nil
	}
	if err := adoption.Undo(ctx); err != nil {
		return err
	}
	return a.Print(fmt.Sprintf("cluster/%s handed back\n", adoption.Cluster.Name))
}

func (a *app) finishAdoption(ctx context.Context, adoption external.Adoption, f adoptFlags) error {
	source := adoption.Source.Cluster
	cluster, err := adoption.CheckFinish(ctx)
	if errors.Is(err, capi.ErrNoCluster) {
		a.Sayf("Cluster API has no Cluster %s, so nothing is left to remove.", source)
		return nil
	} else if err != nil {
		return err
	}
	if cluster == nil {
		a.Sayf("This plane no longer has cluster %s. If it was not deleted or moved, Cluster API has the last copy of its keys.", adoption.Cluster.Name)
	}
	if warning, _ := adoption.Source.GitOpsWarning(ctx); warning != "" { // The Cluster has just been read.
		a.Sayf("Warning: %s", warning)
	}
	if f.dryRun {
		a.Sayf("Cluster API's objects of %s can be removed.", source)
		return nil
	}
	if err := a.confirm(ctx, f.yes, fmt.Sprintf("Remove Cluster API's objects of %s, and with them the way back?", source)); err != nil {
		return err
	}
	if err := adoption.Finish(ctx); err != nil {
		return err
	}
	return a.Print(fmt.Sprintf("Cluster API's objects of %s removed\n", source))
}
