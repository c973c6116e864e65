package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/check"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/validate"
	"slipway.dev/slipway/internal/workload"
)

type logsFlags struct {
	follow    bool
	of, image string
	tail      int
}

const bootstrapLog = "bootstrap"

var components = slices.Concat([]string{bootstrapLog}, bootstrap.NodeComponents, bootstrap.StaticPods, []string{bootstrap.AuditLog})

func (a *app) logsCommand() *cobra.Command {
	var f logsFlags
	command := a.objectCommand("logs machine NAME", "Print a machine's bootstrap log, or that of one of its components", []kinds.Kind{kinds.Machine}, func(ctx context.Context, node *view.Node) error {
		return a.printLog(ctx, f.follow, func() (string, error) { return a.readLog(ctx, node, f) })
	})
	command.Example = "  slipway logs machine demo-cp-x7k2p\n  slipway logs machine demo-cp-x7k2p --of kube-apiserver --tail 50"
	command.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case !slices.Contains(components, f.of):
			return fmt.Errorf("--of %s: %s", f.of, validate.Suggest(f.of, components))
		case f.follow && f.of != bootstrapLog:
			return errors.New("--follow is only for the bootstrap log")
		case f.tail < 1 || f.tail > 100000:
			return errors.New("--tail takes from 1 to 100000 lines")
		}
		return nil
	}
	flags := command.Flags()
	flags.BoolVarP(&f.follow, "follow", "f", false, "go on printing what is added")
	flags.StringVar(&f.of, "of", bootstrapLog, strings.Join(components, ", "))
	flags.IntVar(&f.tail, "tail", 1000, "how many lines of a component's log")
	flags.StringVar(&f.image, "image", "", "on a cloud, an image of busybox, for the pod that reads the kubelet's, containerd's or the audit log")
	return command
}

// readLog asks the host where the provider can, and else the cluster.
func (a *app) readLog(ctx context.Context, node *view.Node, f logsFlags) (string, error) {
	machine := view.Below[*v1alpha1.Machine](node)[0]
	if !provider.HostAttempted(&machine.Status.Ledger) {
		return "", fmt.Errorf("machine %s has no host yet. To see why: slipway why machine %[1]s%s", machine.Name, lifecycle.NamespaceFlag(machine))
	}
	chosen, _, err := a.providers().Open(ctx, a.api, machine.Namespace, &machine.Status.Ledger)
	shell, hasShell := chosen.(provider.Shell)
	cluster, inCluster := node.Root().Object.(*v1alpha1.Cluster)
	switch {
	case err != nil:
		return "", err
	case f.of == bootstrapLog:
		return chosen.Log(ctx, machine)
	case !machine.IsControlPlane() && !slices.Contains(bootstrap.NodeComponents, f.of):
		return "", console.BadInputf("only a control-plane machine has %s", f.of)
	case hasShell:
		return shell.RunOnHost(ctx, machine, bootstrap.LogScript(f.of, f.tail))
	case !inCluster || machine.Status.NodeRef == nil:
		return "", fmt.Errorf("machine %s has no Node to ask. If its bootstrap has failed, that log ends with the failing component's", machine.Name)
	}
	api, err := a.workload(ctx, cluster)
	running, isReal := api.(workload.Real)
	if !isReal {
		return "", cmp.Or(err, fmt.Errorf("machine %s is simulated, and runs no %s", machine.Name, f.of))
	}
	return workload.Log(ctx, running.Client(), machine.NodeName(), f.of, f.tail, cmp.Or(f.image, chosen.Descriptor().Busybox, check.DefaultImage))
}

// printLog prints a log with no join token in it. While it follows, it prints whole lines only, so no token is cut in two.
func (a *app) printLog(ctx context.Context, follow bool, read func() (string, error)) error {
	for printed := 0; ; {
		log, err := read()
		if err != nil {
			return err
		}
		if follow {
			log = log[:strings.LastIndex(log, "\n")+1]
		} else if log == "" {
			a.Sayf("The machine has printed nothing yet.")
		}
		if len(log) < printed { // It was started anew.
			printed = 0
		}
		if err := a.Print(bootstrap.Redact(log[printed:])); err != nil || !follow {
			return err
		}
		printed = len(log)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second / 2):
		}
	}
}
