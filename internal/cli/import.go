package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/capi"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/provider/all"
)

func (a *app) importCommand() *cobra.Command {
	var files []string
	var noVariables, templates bool
	command := console.Plain("import -f FILE|DIR|-", "Turn Cluster API's manifests into Slipway's", func(context.Context) error {
		if files == nil {
			return console.BadInputf("name the manifests with -f FILE, -f DIR or -f -")
		}
		options := capi.Options{Providers: all.Providers, Namespace: a.namespaceFlag, LookupEnv: os.LookupEnv, Templates: templates}
		if noVariables {
			options.LookupEnv = nil
		}
		result, err := capi.Import(files, a.Stdin, options)
		if err != nil {
			return console.BadInput(err)
		}
		defer a.Sayf("%s", strings.TrimSpace(result.Report))
		return a.Print(result.Manifests)
	})
	command.Long = "Import prints Slipway's manifests for those of Cluster API, and lists on stderr what it cannot carry over.\n" +
		"It fills in ${VARIABLES} from the environment, as clusterctl does, and changes nothing.\n" +
		"The result builds a new cluster: to take over a running one, use slipway adopt."
	command.Example = `  CLUSTER_NAME=shop slipway import -f cluster-template.yaml > shop.yaml
  slipway apply -f shop.yaml`
	command.Flags().StringArrayVarP(&files, "filename", "f", nil, "YAML or JSON file, folder of them, or - for stdin")
	command.Flags().BoolVar(&noVariables, "no-variables", false, "leave each ${...} and $$ as it is, for manifests that are filled in already")
	command.Flags().BoolVar(&templates, "templates", false, "make a ClusterTemplate of what the clusters of each ClusterClass share")
	return command
}
