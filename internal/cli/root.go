// Package cli holds the commands: their flags, questions and output.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/provider/all"
)

// app is what all commands share.
type app struct {
	console.Console
	management
}

// Main runs the command line, and returns the exit code.
func Main() int {
	for _, d := range all.Providers {
		if d.Host != nil {
			d.Host.RunHelperIfCalled()
		}
		if d.LogOut != nil {
			defer d.LogOut()
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	a := &app{Console: console.Console{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}}
	command, err := a.rootCommand().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	a.Sayf("slipway: %s", strings.TrimSpace(err.Error()))
	if failure, ran := errors.AsType[console.Failure](err); ran {
		return failure.ExitCode()
	}
	a.Sayf("Run '%s --help' for usage.", command.CommandPath())
	return console.ExitBadInput
}

// Commands returns the tree of commands, for its reference.
func Commands() *cobra.Command { return new(app).rootCommand() }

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
			a.Folders, err = all.Providers.FindFolders()
			return errors.Join(err, a.checkFlags())
		},
	}
	if filepath.Base(os.Args[0]) == "kubectl-slipway" {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl slipway"}
	}
	a.addFlags(root.PersistentFlags())
	here := []*cobra.Command{a.planeCommand(), a.imageCommand()}
	for _, d := range all.Providers {
		if d.Command != nil {
			here = append(here, d.Command(&a.Console))
		}
	}
	for _, section := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Make and delete", []*cobra.Command{a.createCommand(), a.applyCommand(), a.importCommand(), a.adoptCommand(), a.deleteCommand(), a.sweepCommand()}},
		{"Look", []*cobra.Command{a.statusCommand(), a.getCommand(), a.describeCommand(), a.whyCommand(), a.logsCommand(), a.historyCommand(), a.receiptCommand(), a.checkCommand(), a.supportCommand(), a.kubeconfigCommand()}},
		{"Operate", []*cobra.Command{a.scaleCommand(), a.upgradeCommand(), a.rolloutCommand(), a.pauseCommand(true), a.pauseCommand(false), a.protectCommand(), a.unprotectCommand(), a.extendCommand(), a.etcdCommand(), a.rotateCommand()}},
		{"Manage from elsewhere", []*cobra.Command{a.installCommand(), a.uninstallCommand(), a.moveCommand(), a.backupCommand(), a.restoreCommand(), a.releaseCommand()}},
		{"This machine", append(here, a.doctorCommand(), a.versionCommand())},
	} {
		root.AddGroup(&cobra.Group{ID: section.title, Title: section.title + ":"})
		for _, command := range section.commands {
			command.GroupID = section.title
			root.AddCommand(command)
		}
	}
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		console.RequireChild(completion)
	}
	return root
}
