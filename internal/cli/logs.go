package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/provider"
)

func (a *app) logsCommand() *cobra.Command {
	var follow bool
	command := a.objectCommand("logs machine NAME", "Print a machine's bootstrap log", []kinds.Kind{kinds.Machine}, func(ctx context.Context, node *view.Node) error {
		machine := view.Below[*v1alpha1.Machine](node)[0]
		if !provider.HostAttempted(&machine.Status.Ledger) {
			return fmt.Errorf("machine %s has no host yet. To see why: slipway why machine %[1]s%s", machine.Name, lifecycle.NamespaceFlag(machine))
		}
		chosen, _, err := a.providers().Open(ctx, a.api, machine.Namespace, &machine.Status.Ledger)
		if err != nil {
			return err
		}
		return a.printLog(ctx, follow, func() (string, error) { return chosen.Log(ctx, machine) })
	})
	command.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing what is added")
	return command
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
