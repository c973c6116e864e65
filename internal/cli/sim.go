package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/cli/input"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/provider/sim"
)

func (a *app) simCommand() *cobra.Command {
	return group("sim", "Look into the simulated cloud, and make it misbehave", a.simList(), a.simFault(), a.simLatency(), a.simAdd(), a.simRemove())
}

func (a *app) simCloud() *sim.Cloud { return sim.Open(a.folders.Sim) }

// simResource is an item of the output of sim ls.
type simResource struct {
	ID        string            `json:"id"`
	Type      string            `json:"type"`
	Name      string            `json:"name"`
	Tags      map[string]string `json:"tags,omitempty"`
	Uses      []string          `json:"uses,omitempty"`
	Address   string            `json:"address,omitempty"`
	CreatedAt time.Time         `json:"createdAt"`
}

func (a *app) simList() *cobra.Command {
	var output string
	command := &cobra.Command{Use: "ls", Short: "List its resources", Args: takes(0, 0), RunE: func(*cobra.Command, []string) error {
		if err := checkOutput(output, "json", "yaml"); err != nil {
			return err
		}
		resources, err := a.simCloud().List()
		if err != nil {
			return err
		}
		items, rows := []simResource{}, [][]string{{"ID", "TYPE", "NAME", "OWNER", "USES"}}
		for _, r := range resources {
			// Who holds a cluster is for sweep to say. Scripts compare this list across a restore or a move.
			delete(r.Tags, sim.HolderTag)
			items = append(items, simResource{r.ID, r.Type, r.Name, r.Tags, r.Uses, r.Address, r.CreatedAt})
			rows = append(rows, []string{r.ID, r.Type, r.Name, r.Tags[sim.OwnerTag], strings.Join(r.Uses, ",")})
		}
		if output != "" {
			return a.printData(output, items)
		}
		if a.sayf("The simulated cloud has %s.", view.Count(len(items), "resource")); len(items) == 0 {
			return nil
		}
		return a.print(view.Table(rows))
	}}
	command.Flags().StringVarP(&output, "output", "o", "", "json or yaml: an array")
	return command
}

func (a *app) simFault() *cobra.Command {
	return &cobra.Command{
		Use: "fault [KIND TYPE[:create|observe|delete] | clear]", Short: "Set a fault, clear all of them, or list them", Args: takes(0, 2),
		Long: fmt.Sprintf("Fault makes the simulated cloud's calls go wrong until it is cleared.\n\nKinds: %s\nTypes: %s\n\n"+
			"A fault can also strike %s (a balancer's members), %s (each cluster's API), %s (new machines' bootstrap)\n"+
			"and %s (that of new control-plane machines, which then vote in etcd and never become Nodes).",
			strings.Trim(fmt.Sprint(sim.FaultKinds), "[]"), strings.Join(sim.Types, " "), sim.Target, sim.API, sim.Kubeadm, sim.APIServer),
		Example: "  slipway sim fault deny loadbalancer\n  slipway sim fault lose-reply instance:create\n  slipway sim fault clear",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.listFaults()
			}
			if slices.Equal(args, []string{"clear"}) {
				return a.configureSim(func(settings *sim.Settings) { settings.Faults = nil }, "The simulated cloud has no faults now.")
			}
			if len(args) == 1 {
				return badInputf("a fault needs a kind and a type, such as: slipway sim fault deny loadbalancer")
			}
			fault, err := sim.ParseFault(args[0], args[1])
			if err != nil {
				return badInput(err)
			}
			return a.configureSim(func(settings *sim.Settings) {
				settings.Faults = append(slices.DeleteFunc(settings.Faults, func(other sim.Fault) bool { return other == fault }), fault)
			}, "The simulated cloud has the fault %q until: slipway sim fault clear", fault)
		},
	}
}

// configureSim changes the simulated cloud's settings, and then says so.
func (a *app) configureSim(change func(*sim.Settings), format string, args ...any) error {
	err := a.simCloud().Configure(change)
	if err == nil {
		a.sayf(format, args...)
	}
	return err
}

func (a *app) listFaults() error {
	settings, err := a.simCloud().Settings()
	if err != nil {
		return err
	}
	a.sayf("The simulated cloud has %s.", view.Count(len(settings.Faults), "fault"))
	for _, fault := range settings.Faults {
		fmt.Fprintln(a.stdout, fault)
	}
	return nil
}

func (a *app) simLatency() *cobra.Command {
	var transition time.Duration
	command := &cobra.Command{
		Use: "latency DURATION", Short: "Set how long each call takes", Args: takes(1, 1), Example: "  slipway sim latency 200ms --transition 5s",
		RunE: func(_ *cobra.Command, args []string) error {
			latency, err := time.ParseDuration(args[0])
			if err != nil || latency < 0 || latency >= sim.CallTimeout || transition < 0 {
				return badInputf("the latency must be from 0 to under %s, written like 200ms, and the transition may not be negative", sim.CallTimeout)
			}
			return a.configureSim(func(settings *sim.Settings) { settings.Latency, settings.Transition = latency, transition },
				"In the simulated cloud, a call takes %s, and a resource takes %s to start or to go.", latency, transition)
		},
	}
	command.Flags().DurationVar(&transition, "transition", 0, "how long a resource takes to start, and to go")
	return command
}

func (a *app) simAdd() *cobra.Command {
	var uses []string
	command := &cobra.Command{
		Use: "add TYPE NAME", Short: "Make a resource by hand, and print its ID", Args: takes(2, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			if !slices.Contains(sim.Types, args[0]) {
				return badInputf("there is no simulated type %q: %s", args[0], input.Suggest(args[0], sim.Types))
			}
			added, err := a.simCloud().Add(sim.Resource{Type: args[0], Name: args[1], Uses: uses})
			if err != nil {
				return err
			}
			return a.print(added.ID + "\n")
		},
	}
	command.Flags().StringSliceVar(&uses, "uses", nil, "IDs of the resources that it keeps from being deleted")
	return command
}

func (a *app) simRemove() *cobra.Command {
	return &cobra.Command{
		Use: "rm ID...", Short: "Delete resources by hand", Args: takes(1, -1),
		RunE: func(_ *cobra.Command, ids []string) error {
			for _, id := range ids {
				if err := a.simCloud().Remove(id); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
