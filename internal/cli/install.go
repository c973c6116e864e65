package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/move"
)

const shareIdentityUsage = "namespaces whose clusters may use the controllers' own cloud identity; all others need a Secret"

const installTimeout = 10 * time.Minute

func (a *app) installCommand() *cobra.Command {
	var settings install.Settings
	var dryRun bool
	var f waitFlags
	command := console.Plain("install --kubeconfig FILE [--image REF]", "Run the controllers in a cluster, or upgrade them there",
		func(ctx context.Context) error {
			if a.namespaceFlag != "" && a.namespaceFlag != install.Namespace {
				return console.BadInputf("the controllers always go to namespace %s: leave out -n", install.Namespace)
			}
			if err := checkInstall(settings, "--image"); err != nil {
				return err
			}
			if !dryRun {
				return a.install(ctx, settings, f)
			}
			if settings.Image == "" {
				return console.BadInput(errNoImage)
			}
			manifest, err := settings.Manifest()
			return errors.Join(err, a.Print(manifest))
		})
	command.Long = "Install applies the CRDs, the guards and two replicas of the controllers.\n" +
		"It needs no --image for a local cluster, or for one on your own hosts that manages itself: those are sent this very program."
	command.Example = `  slipway image controller --tag registry.example.com/slipway:1 --push
  slipway install --kubeconfig hub.kubeconfig --image registry.example.com/slipway:1
  slipway install --dry-run --image registry.example.com/slipway:1 > slipway.yaml`
	flags := command.Flags()
	flags.StringVar(&settings.Image, "image", "", "image of the controllers, which slipway image controller makes")
	flags.StringSliceVar(&settings.ShareIdentity, "share-identity", nil, shareIdentityUsage)
	flags.BoolVar(&dryRun, "dry-run", false, "print the manifests, and change nothing")
	flags.BoolVar(&f.wait, "wait", true, "wait until the controllers are ready")
	flags.DurationVar(&f.timeout, "timeout", installTimeout, "how long to wait, or 0 for no limit")
	return command
}

func checkInstall(settings install.Settings, imageFlag string) error {
	if _, err := name.ParseReference(settings.Image); err != nil && settings.Image != "" {
		return console.BadInputf("%s: %q is not an image: the form is REGISTRY/NAME:TAG", imageFlag, settings.Image)
	}
	for _, namespace := range settings.ShareIdentity {
		if validation.IsDNS1123Label(namespace) != nil {
			return console.BadInputf("--share-identity: %q is not the name of a namespace", namespace)
		}
	}
	return nil
}

// connectToCluster returns the cluster's ID as a plane.
func (a *app) connectToCluster(ctx context.Context) (string, error) {
	if a.embedded() {
		return "", console.BadInputf("say which cluster, with --kubeconfig FILE")
	}
	if err := a.connect(ctx); err != nil {
		return "", err
	}
	plane, err := kinds.PlaneID(ctx, a.api)
	if err != nil {
		return "", fmt.Errorf("the cluster of %s cannot be reached: %w", a.kubeconfig, err)
	}
	return plane, nil
}

func (a *app) install(ctx context.Context, settings install.Settings, f waitFlags) error {
	plane, err := a.connectToCluster(ctx)
	if err != nil {
		return err
	}
	var clusters v1alpha1.ClusterList
	if err := a.api.List(ctx, &clusters); client.IgnoreNotFound(err) != nil {
		return err
	}
	var itself *v1alpha1.Cluster
	if i := slices.IndexFunc(clusters.Items, func(c v1alpha1.Cluster) bool { return c.Annotations[v1alpha1.SelfHostedAnnotation] == plane }); i >= 0 {
		itself = &clusters.Items[i]
	}
	if err := a.runInstall(ctx, a.api, itself, settings, f); err != nil {
		return err
	}
	return a.Print("The controllers are installed in namespace " + install.Namespace + ".\n")
}

// runInstall installs into a cluster. Itself is that cluster's own object, if it is to manage itself.
func (a *app) runInstall(ctx context.Context, inside client.Client, itself *v1alpha1.Cluster, settings install.Settings, f waitFlags) (err error) {
	if itself != nil {
		settings.Endpoint = itself.Status.ControlPlaneEndpoint
		if itself.Spec.Provider.Access().SecretName == "" && !slices.Contains(settings.ShareIdentity, itself.Namespace) {
			settings.ShareIdentity = append(settings.ShareIdentity, itself.Namespace)
		}
	}
	if settings.Image == "" {
		if settings.Image, err = a.sendOwnImage(ctx, inside, itself); err != nil {
			return err
		}
	}
	if err := install.Install(ctx, inside, settings); err != nil || !f.wait {
		return err
	}
	ctx, cancel := withLimit(ctx, f.timeout)
	defer cancel()
	err = install.Await(ctx, inside, func(why string) { a.Sayf("Waiting: %s", why) })
	if err != nil && ctx.Err() != nil {
		return console.WithExit(fmt.Errorf("the controllers are installed, and not ready yet. See: kubectl -n %s get pods", install.Namespace), console.ExitInProgress)
	}
	return err
}

func (a *app) uninstallCommand() *cobra.Command {
	return console.Plain("uninstall --kubeconfig FILE", "Take the controllers out of a cluster that manages nothing", a.uninstall)
}

func (a *app) uninstall(ctx context.Context) error {
	if _, err := a.connectToCluster(ctx); err != nil {
		return err
	}
	objects, err := move.List(ctx, a.api, "")
	if err != nil {
		return err
	}
	var roots []string
	for _, node := range rootsOf(view.NewForest(objects...)) {
		roots = append(roots, node.Key().String()+lifecycle.NamespaceFlag(node.Object))
	}
	if roots != nil {
		return fmt.Errorf("this cluster still manages %s. Delete or move each first; nothing was changed", lifecycle.Listing(roots))
	}
	if err := install.Uninstall(ctx, a.api); err != nil {
		return err
	}
	return a.Print("The controllers are uninstalled. Namespace " + install.Namespace + " is left for you to delete.\n")
}
