package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/all"
)

func (a *app) controllerImageCommand() *cobra.Command {
	var binaries []string
	var tagText, output string
	var push bool
	command := console.Plain("controller --tag REF [--push] [--output FILE]", "Make the controllers' container image, with no container engine",
		func(ctx context.Context) error {
			tag, err := name.NewTag(tagText)
			if err != nil {
				return console.BadInputf("--tag: name the image, as REGISTRY/NAME:TAG")
			}
			if !push && output == "" {
				return console.BadInputf("say where the image goes, with --push or --output FILE")
			}
			if binaries == nil {
				own, _ := os.Executable() // With none, the next step fails.
				binaries = []string{own}
			}
			index, err := image.ControllerIndex(binaries)
			if err != nil {
				return console.BadInputf("--binary: %w", err)
			}
			if output != "" {
				err = image.Save(output, tag, index)
			}
			if push && err == nil {
				err = image.Push(ctx, tag, index)
			}
			digest, digestErr := index.Digest()
			if err = errors.Join(err, digestErr); err != nil {
				return err
			}
			return a.Print(fmt.Sprintf("%s@%s\n", tag, digest))
		})
	flags := command.Flags()
	flags.StringVar(&tagText, "tag", "", "the image's name")
	flags.StringArrayVar(&binaries, "binary", nil, "a static Linux build of Slipway, once for each architecture (default this program)")
	flags.BoolVar(&push, "push", false, "push it, with the credentials of docker login")
	flags.StringVar(&output, "output", "", "write it to a file, as an OCI archive")
	return command
}

var errNoImage = errors.New("say which image the controllers run, with --image (or for a move, --controller-image). " +
	"To make one: slipway image controller --tag REGISTRY/slipway:TAG --push")

// sendOwnImage gives a cluster's nodes the image of this program, if Slipway has a way to all of them, and returns its name.
func (a *app) sendOwnImage(ctx context.Context, inside client.Reader, itself *v1alpha1.Cluster) (string, error) {
	var nodes corev1.NodeList
	if err := inside.List(ctx, &nodes); err != nil {
		return "", err
	}
	var onHosts bool
	if itself != nil {
		_, onHosts = a.providers()[itself.Spec.Provider.Name()].(imageLoader)
	}
	if !onHosts && !slices.ContainsFunc(nodes.Items, runsHere) {
		return "", console.BadInput(errNoImage)
	}
	tag, own, err := image.OwnController()
	switch {
	case err != nil:
		return "", console.BadInputf("%w. Or %w", err, errNoImage)
	case onHosts:
		err = a.preload(ctx, itself, tag, own)
	default:
		err = image.Cache(a.Folders.Cache).Store().Add(tag, own, func(int64, int64) {})
	}
	return tag.String(), err
}

// runsHere reports whether a Node is on this machine, and so pulls from its image store.
func runsHere(node corev1.Node) bool {
	scheme, _, _ := strings.Cut(node.Spec.ProviderID, "://")
	d, _ := all.Providers.Find(scheme)
	return d.Host != nil
}

// imageLoader is a provider that can put an image on a machine's host.
type imageLoader interface {
	Preload(context.Context, *v1alpha1.Machine, name.Tag, v1.Image) error
}

func (a *app) preload(ctx context.Context, cluster *v1alpha1.Cluster, tag name.Tag, own v1.Image) error {
	var machines v1alpha1.MachineList
	if err := a.api.List(ctx, &machines, client.InNamespace(cluster.Namespace)); err != nil {
		return err
	}
	opened, _, err := a.providers().Open(ctx, a.api, cluster.Namespace, &cluster.Status.Ledger)
	hosts, loads := opened.(imageLoader)
	if !loads {
		return errors.Join(fmt.Errorf("the hosts of cluster %s are not known yet", cluster.Name), err)
	}
	var group errgroup.Group
	group.SetLimit(8)
	for _, machine := range machines.Items {
		if ledger := &machine.Status.Ledger; ledger.Cluster == cluster.Status.Ledger.Owner && provider.HostMayRun(ledger) {
			group.Go(func() error { return hosts.Preload(ctx, &machine, tag, own) })
		}
	}
	return provider.WithFix(group.Wait())
}
