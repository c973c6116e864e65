// Package cli holds the commands. Data goes to stdout, and progress to stderr.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/provider/local"
)

// The exit codes.
const (
	exitFailed     = 1
	exitBadInput   = 2
	exitInProgress = 3
	exitChanges    = 4
)

// exitError is an error with another exit code than exitFailed.
type exitError struct {
	error
	code int
}

func badInput(err error) error {
	if err == nil {
		return nil
	}
	return exitError{err, exitBadInput}
}

func badInputf(format string, args ...any) error { return badInput(fmt.Errorf(format, args...)) }

// app is what all commands share.
type app struct {
	stdin          *os.File
	stdout, stderr *os.File
	folders        folders.Folders
	management
}

// Main runs the command line, and returns the exit code.
func Main() int {
	local.RunHelperIfCalled()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	root, started := a.rootCommand(), false
	markStart(root, &started)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	a.sayf("slipway: %s", strings.TrimSpace(err.Error()))
	if !started {
		a.sayf("Run '%s --help' for usage.", command.CommandPath())
		return exitBadInput
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	return exitFailed
}

// Commands returns the tree of commands, for its reference.
func Commands() *cobra.Command { return new(app).rootCommand() }

// markStart tells a command's own errors from cobra's, which are all about usage.
func markStart(command *cobra.Command, started *bool) {
	if run := command.RunE; run != nil {
		command.RunE = func(command *cobra.Command, args []string) error {
			*started = true
			return run(command, args)
		}
	}
	for _, child := range command.Commands() {
		markStart(child, started)
	}
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "slipway",
		Short: "Slipway creates, scales, heals, upgrades and deletes Kubernetes clusters.",
		Example: `  slipway create cluster demo --workers 2
  slipway kubeconfig demo > demo.kubeconfig
  slipway delete cluster demo`,
		Version: versionLine(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) (err error) {
			if command.Annotations[logsItself] == "" {
				setLogger(logr.Discard())
			}
			if timeout, _ := command.Flags().GetDuration("timeout"); timeout < 0 { // Not every command has one.
				return errors.New("--timeout may not be negative; 0 is no limit")
			}
			a.folders, err = folders.Find()
			return errors.Join(err, a.checkFlags())
		},
	}
	if filepath.Base(os.Args[0]) == "kubectl-slipway" {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl slipway"}
	}
	a.addFlags(root.PersistentFlags())
	for _, section := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Make and delete", []*cobra.Command{a.createCommand(), a.applyCommand(), a.importCommand(), a.deleteCommand(), a.sweepCommand()}},
		{"Look", []*cobra.Command{a.getCommand(), a.describeCommand(), a.whyCommand(), a.logsCommand(), a.kubeconfigCommand()}},
		{"Operate", []*cobra.Command{a.scaleCommand(), a.upgradeCommand(), a.rolloutCommand(), a.pauseCommand(true), a.pauseCommand(false), a.protectCommand(), a.unprotectCommand(), a.etcdCommand()}},
		{"Manage from elsewhere", []*cobra.Command{a.installCommand(), a.uninstallCommand(), a.moveCommand(), a.backupCommand(), a.restoreCommand(), a.releaseCommand()}},
		{"This machine", []*cobra.Command{a.planeCommand(), a.imageCommand(), a.simCommand(), a.doctorCommand(), a.versionCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: section.title, Title: section.title + ":"})
		for _, command := range section.commands {
			command.GroupID = section.title
			root.AddCommand(command)
		}
	}
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		requireChild(completion)
	}
	return root
}

// group returns a command that only has others under it.
func group(use, short string, children ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short}
	command.AddCommand(children...)
	requireChild(command)
	return command
}

// requireChild makes a missing or unknown subcommand bad usage. Cobra would print the help, and exit with 0.
func requireChild(command *cobra.Command) {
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

// takes checks the number of arguments, and shows the command's form if it is wrong. A negative most is no limit.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("the form is: %s", command.UseLine())
		}
		return nil
	}
}

// sayf prints a line of progress.
func (a *app) sayf(format string, args ...any) { fmt.Fprintf(a.stderr, format+"\n", args...) }

// print prints data.
func (a *app) print(text string) error {
	_, err := io.WriteString(a.stdout, text)
	return err
}
