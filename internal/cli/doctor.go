package cli

import (
	"cmp"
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
	var f createFlags
	command := console.Plain("doctor [--provider P]", "Check that this machine, a cloud account or each of your hosts has what Slipway needs",
		func(ctx context.Context) error { return a.doctor(ctx, f) })
	command.Long = "Doctor checks what a provider needs, and changes nothing. It takes the flags of create, and makes the same checks.\nIf the provider has a policy of least permissions, that is printed, and the checks go to stderr."
	command.PreRunE = f.checkProvider
	f.addShapeFlags(command.Flags())
	f.addProviderFlags(command.Flags(), all.Default.Name, true)
	return command
}

// patient returns the cluster that a doctor's flags describe, and its credentials.
func (a *app) patient(ctx context.Context, f createFlags) (_ *v1alpha1.Cluster, credentials provider.Credentials, err error) {
	cluster := f.cluster("", "example")
	if f.descriptor().Managed {
		cluster.Spec.ControlPlane = nil
	}
	if cluster.Spec.Provider, credentials, err = a.credentials(ctx, f.providerFlags); err != nil {
		return nil, credentials, err
	}
	_ = f.byProvider[f.name].Complete(cluster) // A doctor needs none of what a create insists on.
	return withDefaults(cluster), credentials, nil
}

func (a *app) doctor(ctx context.Context, f createFlags) (err error) {
	chosen := f.descriptor()
	f.version = cmp.Or(f.version, a.defaultVersion(chosen))
	if err := checkValues(f.version, f.controlPlanes, f.workers); err != nil {
		return err
	}
	var report provider.Report
	if chosen.Doctor != nil {
		credentials := func() (*v1alpha1.Cluster, provider.Credentials, error) { return a.patient(ctx, f) }
		if report, err = chosen.Doctor(ctx, provider.Examination{Folders: a.Folders, Version: parseVersion(f.version), Credentials: credentials}); err != nil {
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

var errChecksFailed = errors.New("some checks failed")

func reportChecks(to io.Writer, checks []provider.Check) (failed error) {
	var rows [][]string
	for _, check := range checks {
		switch {
		case check.Skipped:
			rows = append(rows, []string{"skip", check.Name, check.Found})
		case check.Err == nil:
			rows = append(rows, []string{"ok", check.Name, check.Found})
		case check.Advice:
			rows = append(rows, []string{"note", check.Name, check.Err.Error()})
		default:
			rows, failed = append(rows, []string{"FAIL", check.Name, check.Err.Error()}), errChecksFailed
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
