package console

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// Group returns a command that only has others under it.
func Group(use, short string, children ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short}
	command.AddCommand(children...)
	RequireChild(command)
	return command
}

// RequireChild makes a missing or unknown subcommand bad usage. Cobra would print the help, and exit with 0.
func RequireChild(command *cobra.Command) {
	command.Run = func(*cobra.Command, []string) {}
	command.Args = func(command *cobra.Command, args []string) error {
		var names []string
		for _, child := range command.Commands() {
			names = append(names, child.Name())
		}
		if len(args) == 0 {
			return fmt.Errorf("%s needs one of: %s", command.Name(), strings.Join(names, ", "))
		}
		return fmt.Errorf("%s has no %q: choose from %s", command.Name(), args[0], strings.Join(names, ", "))
	}
}

// Command returns one that takes from least to most arguments, and shows its form if it gets others. A negative most is no limit.
func Command(use, short string, least, most int, run func(ctx context.Context, args []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) < least || most >= 0 && len(args) > most {
				return fmt.Errorf("the form is: %s", command.UseLine())
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			if err := run(command.Context(), args); err != nil {
				return Failure{err}
			}
			return nil
		},
	}
}

// Plain returns a command that takes no arguments.
func Plain(use, short string, run func(context.Context) error) *cobra.Command {
	return Command(use, short, 0, 0, func(ctx context.Context, _ []string) error { return run(ctx) })
}
