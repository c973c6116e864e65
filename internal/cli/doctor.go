package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/provider/local"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Check that this machine has what Slipway needs", Args: takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			checks := []local.Check{a.checkPlane(command.Context()), checkKubectl()}
			for _, check := range append(local.Checks(a.folders), a.checkImage()) {
				check.Name = "local: " + check.Name
				checks = append(checks, check)
			}
			var rows [][]string
			var failed error
			for _, check := range checks {
				switch {
				case check.Err == nil:
					rows = append(rows, []string{"ok", check.Name, check.Found})
				case check.Advice:
					rows = append(rows, []string{"note", check.Name, check.Err.Error()})
				default:
					rows, failed = append(rows, []string{"FAIL", check.Name, check.Err.Error()}), errors.New("some checks failed; those marked local matter to that provider only")
				}
			}
			return errors.Join(a.print(view.Table(rows)), failed)
		},
	}
}

func (a *app) checkPlane(ctx context.Context) local.Check {
	check := local.Check{Name: "management plane"}
	if check.Err = a.connect(ctx); check.Err == nil {
		clusters, err := view.List(ctx, a.api, kinds.Cluster)
		check.Found, check.Err = fmt.Sprintf("%s answers, and has %s", a.config.Host, view.Count(len(clusters), "cluster")), a.explainAPI(err)
	}
	return check
}

func checkKubectl() local.Check {
	path, err := exec.LookPath("kubectl")
	if err != nil {
		err = errors.New("it is not on the PATH; Slipway does not need it, but you will, to use a cluster")
	}
	return local.Check{Name: "kubectl", Found: path, Err: err, Advice: true}
}

func (a *app) checkImage() local.Check {
	check := local.Check{Name: "node image", Found: defaultVersion + " is in " + a.folders.Cache, Advice: true}
	if !local.HasImage(a.folders, defaultVersion) {
		check.Err = errors.New("the first create downloads " + defaultVersion + "; with no network, see: slipway image build --help")
	}
	return check
}
