package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/all"
)

func (a *app) doctorCommand() *cobra.Command {
	var f providerFlags
	command := console.Plain("doctor [--provider P]", "Check that this machine, a cloud account or each of your hosts has what Slipway needs",
		func(ctx context.Context) error { return a.doctor(ctx, f) })
	command.Long = "Doctor checks what a provider needs, and changes nothing.\nIf the provider has a policy of least permissions, that is printed, and the checks go to stderr."
	command.PreRunE = f.checkProvider
	f.addProviderFlags(command.Flags(), all.Default.Name, false)
	return command
}

func (a *app) doctor(ctx context.Context, f providerFlags) (err error) {
	chosen := f.descriptor()
	var report provider.Report
	if chosen.Doctor != nil {
		credentials := func() (v1alpha1.ClusterProvider, provider.Credentials, error) { return a.credentials(ctx, f) }
		if report, err = chosen.Doctor(ctx, provider.Examination{Folders: a.Folders, Version: defaultVersion, Credentials: credentials}); err != nil {
			return err
		}
	}
	switch {
	case chosen.Host != nil: // This is a newcomer's doctor, who may not want that provider.
		for i := range report.Checks {
			report.Checks[i].Name = chosen.Name + ": " + report.Checks[i].Name
		}
		if err := reportChecks(a.Stdout, append([]provider.Check{a.checkPlane(ctx), checkKubectl()}, report.Checks...)); err != nil {
			return fmt.Errorf("%w; those marked %s matter to that provider only", err, chosen.Name)
		}
		return nil
	case report.Document != "":
		failed := reportChecks(a.Stderr, report.Checks)
		a.Sayf("\n%s", report.Caption)
		return errors.Join(a.Print(report.Document), failed)
	case report.Checks == nil:
		report.Checks = []provider.Check{a.checkPlane(ctx)}
	}
	return reportChecks(a.Stdout, report.Checks)
}

func reportChecks(to io.Writer, checks []provider.Check) (failed error) {
	var rows [][]string
	for _, check := range checks {
		switch {
		case check.Err == nil:
			rows = append(rows, []string{"ok", check.Name, check.Found})
		case check.Advice:
			rows = append(rows, []string{"note", check.Name, check.Err.Error()})
		default:
			rows, failed = append(rows, []string{"FAIL", check.Name, check.Err.Error()}), errors.New("some checks failed")
		}
	}
	_, err := io.WriteString(to, console.Table(rows))
	return errors.Join(err, failed)
}

func (a *app) checkPlane(ctx context.Context) provider.Check {
	check := provider.Check{Name: "management plane"}
	if check.Err = a.connect(ctx); check.Err == nil {
		clusters, err := kinds.List[v1alpha1.Object](ctx, a.api, kinds.Cluster)
		check.Found, check.Err = fmt.Sprintf("%s answers, and has %s", a.config.Host, console.Count(len(clusters), "cluster")), a.explainAPI(err)
	}
	return check
}

func checkKubectl() provider.Check {
	path, err := exec.LookPath("kubectl")
	if err != nil {
		err = errors.New("it is not on the PATH; Slipway does not need it, but you will, to use a cluster")
	}
	return provider.Check{Name: "kubectl", Found: path, Err: err, Advice: true}
}
