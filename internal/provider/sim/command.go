package sim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/validate"
)

// commands are those under slipway sim.
type commands struct{ *console.Console }

func newCommand(at *console.Console) *cobra.Command {
	c := commands{at}
	return console.Group(providerName, "Look into the simulated cloud, and make it misbehave", c.listCommand(), c.faultCommand(), c.latencyCommand(), c.addCommand(), c.removeCommand(), c.foreignCommand())
}

func (c commands) cloud() *Cloud { return Open(c.Folders.ByProvider[providerName]) }

// listedResource is an item of the output of sim ls.
type listedResource struct {
	ID        string            `json:"id"`
	Type      string            `json:"type"`
	Name      string            `json:"name"`
	Tags      map[string]string `json:"tags,omitempty"`
	Uses      []string          `json:"uses,omitempty"`
	Address   string            `json:"address,omitempty"`
	CreatedAt time.Time         `json:"createdAt"`
}

func (c commands) listCommand() *cobra.Command {
	var output string
	command := console.Plain("ls", "List its resources", func(context.Context) error {
		if err := console.CheckOutput(output, "json", "yaml"); err != nil {
			return err
		}
		resources, err := c.cloud().List()
		if err != nil {
			return err
		}
		items, rows := []listedResource{}, [][]string{{"ID", "TYPE", "NAME", "OWNER", "USES"}}
		for _, r := range resources {
			// Who holds a cluster is for sweep to say. Scripts compare this list across a restore or a move.
			delete(r.Tags, HolderTag)
			items = append(items, listedResource{r.ID, r.Type, r.Name, r.Tags, r.Uses, r.Address, r.CreatedAt})
			rows = append(rows, []string{r.ID, r.Type, r.Name, r.Tags[OwnerTag], strings.Join(r.Uses, ",")})
		}
		if output != "" {
			return c.PrintData(output, items)
		}
		if c.Sayf("The simulated cloud has %s.", console.Count(len(items), "resource")); len(items) == 0 {
			return nil
		}
		return c.Print(console.Table(rows))
	})
	command.Flags().StringVarP(&output, "output", "o", "", "json or yaml: an array")
	return command
}

func (c commands) faultCommand() *cobra.Command {
	command := console.Command("fault [KIND TYPE[:create|observe|delete] | clear]", "Set a fault, clear all of them, or list them", 0, 2,
		func(_ context.Context, args []string) error {
			if len(args) == 0 {
				return c.listFaults()
			}
			if slices.Equal(args, []string{"clear"}) {
				return c.configure(func(settings *Settings) { settings.Faults = nil }, "The simulated cloud has no faults now.")
			}
			if len(args) == 1 {
				return console.BadInputf("a fault needs a kind and a type, such as: slipway sim fault deny loadbalancer")
			}
			fault, err := ParseFault(args[0], args[1])
			if err != nil {
				return console.BadInput(err)
			}
			return c.configure(func(settings *Settings) {
				settings.Faults = append(slices.DeleteFunc(settings.Faults, func(other Fault) bool { return other == fault }), fault)
			}, "The simulated cloud has the fault %q until: slipway sim fault clear", fault)
		})
	command.Long = fmt.Sprintf("Fault makes the simulated cloud's calls go wrong until it is cleared.\n\nKinds: %s\nTypes: %s\n\n"+
		"A fault can also strike %s (a balancer's members), %s (each cluster's API), %s (new machines' bootstrap)\n"+
		"and %s (that of new control-plane machines, which then vote in etcd and never become Nodes).",
		strings.Trim(fmt.Sprint(FaultKinds), "[]"), strings.Join(Types, " "), Target, API, Kubeadm, APIServer)
	command.Example = "  slipway sim fault deny loadbalancer\n  slipway sim fault lose-reply instance:create\n  slipway sim fault fail kubeadm:v1.35.0\n  slipway sim fault clear"
	return command
}

// configure changes the simulated cloud's settings, and then says so.
func (c commands) configure(change func(*Settings), format string, args ...any) error {
	err := c.cloud().Configure(change)
	if err == nil {
		c.Sayf(format, args...)
	}
	return err
}

func (c commands) listFaults() error {
	settings, err := c.cloud().Settings()
	if err != nil {
		return err
	}
	c.Sayf("The simulated cloud has %s.", console.Count(len(settings.Faults), "fault"))
	for _, fault := range settings.Faults {
		fmt.Fprintln(c.Stdout, fault)
	}
	return nil
}

func (c commands) latencyCommand() *cobra.Command {
	var transition time.Duration
	command := console.Command("latency DURATION", "Set how long each call takes", 1, 1, func(_ context.Context, args []string) error {
		latency, err := time.ParseDuration(args[0])
		if err != nil || latency < 0 || latency >= CallTimeout || transition < 0 {
			return console.BadInputf("the latency must be from 0 to under %s, written like 200ms, and the transition may not be negative", CallTimeout)
		}
		return c.configure(func(settings *Settings) { settings.Latency, settings.Transition = latency, transition },
			"In the simulated cloud, a call takes %s, and a resource takes %s to start or to go.", latency, transition)
	})
	command.Example = "  slipway sim latency 200ms --transition 5s"
	command.Flags().DurationVar(&transition, "transition", 0, "how long a resource takes to start, and to go")
	return command
}

func (c commands) addCommand() *cobra.Command {
	var uses []string
	command := console.Command("add TYPE NAME", "Make a resource by hand, and print its ID", 2, 2, func(_ context.Context, args []string) error {
		if !slices.Contains(Types, args[0]) {
			return console.BadInputf("there is no simulated type %q: %s", args[0], validate.Suggest(args[0], Types))
		}
		added, err := c.cloud().Add(Resource{Type: args[0], Name: args[1], Uses: uses})
		if err != nil {
			return err
		}
		return c.Print(added.ID + "\n")
	})
	command.Flags().StringSliceVar(&uses, "uses", nil, "IDs of the resources that it keeps from being deleted")
	return command
}

func (c commands) removeCommand() *cobra.Command {
	return console.Command("rm ID...", "Delete resources by hand", 1, -1, func(_ context.Context, ids []string) error {
		for _, id := range ids {
			if err := c.cloud().Remove(id); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c commands) foreignCommand() *cobra.Command {
	const controlPlanes, workers = 3, 2
	return console.Command("foreign NAME", "Make a cluster as another tool would, to try slipway adopt on", 1, 1, func(_ context.Context, args []string) error {
		if validation.IsDNS1123Label(args[0]) != nil {
			return console.BadInputf("NAME: %q must be lower-case letters, digits and dashes", args[0])
		}
		if err := c.cloud().AddForeign(args[0], defaultVersion, controlPlanes, workers); err != nil {
			return err
		}
		c.Sayf("To take it over: slipway adopt %s --provider %s", args[0], providerName)
		return nil
	})
}
