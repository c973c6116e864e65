package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/history"
	"slipway.dev/slipway/internal/provider"
)

type receiptFlags struct {
	output, id, secret string
	verify             bool
}

// receipt is what receipt -o json prints.
type receipt struct {
	v1alpha1.RecordSpec
	Verification *verification `json:"verification,omitempty"`
}

type verification struct {
	Time time.Time          `json:"time"`
	Left []history.Leftover `json:"left"`
	// Unchecked says what could not be looked for.
	Unchecked string `json:"unchecked,omitempty"`
}

func (a *app) receiptCommand() *cobra.Command {
	var f receiptFlags
	command := console.Command("receipt NAME", "List what became of each resource of a deleted cluster", 1, 2, func(ctx context.Context, args []string) error { return a.receipt(ctx, args, f) })
	command.Example = "  slipway receipt demo --verify\n  slipway receipt machine lone"
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "json or yaml")
	flags.StringVar(&f.id, "id", "", "the cluster's ID, if several have had its name; the default is the last to be deleted")
	flags.BoolVar(&f.verify, "verify", false, "ask the cloud again, and exit with 1 if something is left that should not be, or if it cannot be asked")
	flags.StringVar(&f.secret, "secret", "", "with --verify, a Secret with the cloud's credentials; the default is the cluster's, or else your environment's")
	return command
}

func (a *app) receipt(ctx context.Context, args []string, f receiptFlags) error {
	if err := console.CheckOutput(f.output, "json", "yaml"); err != nil {
		return err
	}
	records, err := a.records(ctx, args, false)
	if err != nil {
		return err
	}
	subject := records[0].Spec.Subject
	records = slices.DeleteFunc(records, func(r v1alpha1.Record) bool {
		asked := slices.ContainsFunc(r.Spec.Events, func(e v1alpha1.HistoryEvent) bool { return e.Action == v1alpha1.DeleteAction && e.Object == "" })
		return !asked || f.id != "" && r.Spec.Cloud.ID != f.id
	})
	if len(records) == 0 && f.id != "" {
		return fmt.Errorf("no deleted %s %s had the ID %s", strings.ToLower(subject.Kind), subject.Name, f.id)
	} else if len(records) == 0 {
		return fmt.Errorf("%s %s has not been deleted by this plane, so it has no receipt. To see its history: slipway history %[1]s %[2]s", strings.ToLower(subject.Kind), subject.Name)
	}
	for _, earlier := range records[:len(records)-1] {
		if id := earlier.Spec.Cloud.ID; id != "" {
			a.Sayf("An earlier one had this name too. For its receipt, add --id %s", id)
		}
	}
	shown := receipt{RecordSpec: records[len(records)-1].Spec}
	var verdict error
	if f.verify {
		if shown.Verification, verdict = a.verify(ctx, shown.RecordSpec, f.secret); shown.Verification == nil {
			return verdict
		}
	}
	if f.output != "" {
		return errors.Join(a.PrintData(f.output, shown), verdict)
	}
	return errors.Join(a.Print(view.Receipt(shown.RecordSpec)+shown.Verification.text()), verdict)
}

func (a *app) verify(ctx context.Context, record v1alpha1.RecordSpec, secret string) (*verification, error) {
	result := &verification{Time: time.Now().UTC().Truncate(time.Second), Left: []history.Leftover{}}
	if record.GoneAt == nil {
		return nil, fmt.Errorf("the delete of %s is not through, or has left no receipt. To see what it waits for: slipway why", record.Subject.Name)
	} else if record.Cloud.Provider == "" { // Nothing was ever asked of a cloud.
		return result, nil
	}
	chosen, err := a.providerOf(ctx, record, secret)
	if err != nil {
		return nil, err
	}
	left, unchecked := history.Verify(ctx, chosen, record)
	if result.Left = append(result.Left, left...); unchecked != nil {
		result.Unchecked, err = unchecked.Error(), fmt.Errorf("not all could be looked for: %w", provider.WithFix(unchecked))
	}
	if len(left) > 0 {
		err = errors.Join(fmt.Errorf("the cloud has %s that should be gone. To see all that has its tags: slipway sweep --provider %s",
			console.Count(len(left), "resource"), record.Cloud.Provider), err)
	}
	return result, err
}

// providerOf connects to where a record's resources were. Their Secret has gone with them, as a rule.
func (a *app) providerOf(ctx context.Context, record v1alpha1.RecordSpec, secret string) (provider.Provider, error) {
	chosen, err := a.providers().Get(record.Cloud.Provider)
	connector, connects := chosen.(provider.Connector)
	if !connects {
		return chosen, err
	}
	credentials := provider.Credentials{Access: record.Cloud.Access, Namespace: record.Subject.Namespace}
	if credentials.SecretName = cmp.Or(secret, credentials.SecretName); credentials.SecretName == "" {
		return connector.Connect(credentials), nil
	}
	credentials.Secret = &corev1.Secret{}
	err = a.api.Get(ctx, client.ObjectKey{Namespace: credentials.Namespace, Name: credentials.SecretName}, credentials.Secret)
	if apierrors.IsNotFound(err) && secret == "" {
		if credentials, err = ownCredentials(ctx, chosen.Descriptor(), credentials); err != nil {
			err = fmt.Errorf("its Secret is gone, and this shell has no credentials in its place (%w): name a Secret with --secret", err)
		}
	}
	if err != nil {
		return nil, err
	}
	return connector.Connect(credentials), nil
}

// ownCredentials puts those of this shell in place of a Secret, as create would find them with no flags.
func ownCredentials(ctx context.Context, of provider.Descriptor, credentials provider.Credentials) (_ provider.Credentials, err error) {
	flags := of.NewFlags()
	flags.Add(pflag.NewFlagSet("", pflag.ContinueOnError), pflag.NewFlagSet("", pflag.ContinueOnError))
	_, _ = flags.Settings(ctx, "") // It may lack flags that the record makes up for.
	if credentials.Secret, err = flags.Secret(); credentials.Secret == nil {
		credentials.SecretName = ""
	}
	return credentials, err
}

func (v *verification) text() string {
	switch {
	case v == nil:
		return ""
	case len(v.Left) == 0 && v.Unchecked != "":
		return "\nNothing is left of what could be looked for.\n"
	case len(v.Left) == 0:
		return "\nVerified at " + v.Time.Format(time.DateTime+" MST") + ": nothing is left that should not be.\n"
	}
	rows := [][]string{{"LEFT", "NAME", "ID"}}
	for _, left := range v.Left {
		rows = append(rows, []string{left.Type, left.Name, left.ID})
	}
	return "\n" + console.Table(rows)
}
