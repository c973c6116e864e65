package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/forecast"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/provider/all"
)

type applyFlags struct {
	// sets tells what is applied from each of the files from all else, for a prune.
	sets                                       map[string]string
	files                                      []string
	output, selector                           string
	dryRun, detailedExitCode, recursive, prune bool
	reviewFlags
	waitFlags
}

func (a *app) applyCommand() *cobra.Command {
	var f applyFlags
	command := console.Plain("apply -f FILE|DIR|-", "Create or change what manifests describe, and wait until it is ready",
		func(ctx context.Context) error { return a.apply(ctx, f) })
	command.Long = "Apply creates or changes what manifests describe, and waits until it is ready.\nAll of them are checked first: if one has a mistake, nothing is applied."
	command.Flags().StringArrayVarP(&f.files, "filename", "f", nil, "YAML or JSON file, folder of them, or - for stdin")
	command.Flags().BoolVarP(&f.recursive, "recursive", "R", false, "read a folder's subfolders too")
	command.Flags().BoolVar(&f.prune, "prune", false, "then delete the objects that were applied from the same folder, match -l, and are no longer in it")
	command.Flags().StringVarP(&f.selector, "selector", "l", "", "the labels of what --prune may delete")
	command.Flags().BoolVar(&f.dryRun, "dry-run", false, "show which fields and machines would change, and change nothing")
	command.Flags().StringVarP(&f.output, "output", "o", "", "json, with --dry-run")
	command.Flags().BoolVar(&f.detailedExitCode, "detailed-exitcode", false, "with --dry-run, exit with 4 if anything would change")
	f.addReviewFlags(command.Flags())
	f.addWaitFlags(command.Flags())
	return command
}

// applyOrder has what is needed before what needs it. A ControlPlane comes before its Cluster, which would make a default one.
var applyOrder = []string{"Namespace", "Secret", "ConfigMap", "ClusterTemplate", "ControlPlane", "Cluster", "MachineDeployment", "MachineSet", "Machine", "ClusterRollout", "EtcdSnapshot", "EtcdRestore"}

// readManifests connects once the files are known to be sound, and returns their documents, each with its namespace.
func (a *app) readManifests(ctx context.Context, files []string, recursive bool) (_ []*manifest.Document, err error) {
	if files == nil {
		return nil, console.BadInputf("name the manifests with -f FILE, -f DIR or -f -")
	}
	if recursive {
		if files, err = manifest.WithSubfolders(files); err != nil {
			return nil, console.BadInput(err)
		}
	}
	documents, err := manifest.Read(files, a.Stdin, all.Providers)
	if err != nil {
		return nil, console.BadInput(err)
	}
	if err := a.connect(ctx); err != nil {
		return nil, err
	}
	seen := map[string]*manifest.Document{}
	for _, d := range documents {
		if own := d.GetNamespace(); own == "" && d.GetKind() != "Namespace" {
			d.SetNamespace(a.namespace)
		} else if own != "" && a.namespaceFlag != "" && own != a.namespaceFlag {
			err = errors.Join(err, d.Problemf("metadata.namespace", "it is %s, but -n says %s: drop one of them", own, a.namespaceFlag))
		}
		key := d.GetNamespace() + "/" + nameOf(d)
		if first := seen[key]; first != nil {
			at := first.Problemf("metadata.name", "")
			err = errors.Join(err, d.Problemf("metadata.name", "%s is also at %s:%d: remove or rename one", nameOf(d), at.File, at.Line))
		}
		seen[key] = d
	}
	slices.SortStableFunc(documents, func(x, y *manifest.Document) int {
		return slices.Index(applyOrder, x.GetKind()) - slices.Index(applyOrder, y.GetKind())
	})
	return documents, console.BadInput(err)
}

func nameOf(d *manifest.Document) string { return strings.ToLower(d.GetKind()) + "/" + d.GetName() }

func (a *app) apply(ctx context.Context, f applyFlags) error {
	if !f.dryRun && (f.output != "" || f.detailedExitCode) {
		return console.BadInputf("-o and --detailed-exitcode are for a dry run: add --dry-run")
	}
	if err := cmp.Or(console.CheckOutput(f.output, "json"), f.checkPrune()); err != nil {
		return err
	}
	documents, err := a.readManifests(ctx, f.files, f.recursive)
	if err != nil {
		return err
	}
	f.sets = setsOf(ctx, f)
	return a.applyDocuments(ctx, documents, f)
}

func (a *app) applyDocuments(ctx context.Context, documents []*manifest.Document, f applyFlags) error {
	if err := a.locateDocuments(ctx, documents); err != nil {
		return err
	}
	rehearsed, err := a.rehearseAll(ctx, documents)
	for i, change := range rehearsed {
		a.noteOtherAppliers(documents[i], change.Before)
	}
	if err != nil {
		return err
	}
	stored, err := a.storing(ctx, documents, rehearsed)
	if err != nil {
		return err
	}
	pruned, err := a.findPruned(ctx, documents, f)
	if err != nil {
		return err
	}
	if f.dryRun {
		return a.preview(ctx, rehearsed, stored, pruned, f)
	}
	if f.reviewFlags, err = a.approvePrune(ctx, pruned, f); err != nil {
		return err
	}
	if err := a.reviewApply(ctx, f.reviewFlags, documents, rehearsed, stored); err != nil {
		return err
	}
	for _, cluster := range stored.clusters {
		if err := a.provideFor(ctx, cluster, f.waitFlags); err != nil {
			return err
		}
	}
	goals, err := a.applyAll(ctx, documents, f)
	if err != nil {
		return err
	}
	if len(pruned.roots) > 0 {
		if err := a.prune(ctx, pruned, goals, f); err != nil {
			return err
		}
	}
	return a.await(ctx, f.waitFlags, goals...)
}

// applyAll returns a goal for each of Slipway's objects.
func (a *app) applyAll(ctx context.Context, documents []*manifest.Document, f applyFlags) (goals []goal, _ error) {
	var applied []v1alpha1.Object
	for _, d := range documents {
		change, err := a.applyDocument(ctx, d)
		obj := typed(change.After)
		if err == nil && obj != nil {
			err = a.markApplied(ctx, obj, d, f)
		}
		if err != nil {
			return nil, fmt.Errorf("applying %s: %w", nameOf(d), err)
		}
		if err := a.Print(outcomeOf(change) + "\n"); err != nil {
			return nil, err
		}
		if obj != nil {
			goals, applied = append(goals, ready(obj)), append(applied, obj)
		}
	}
	a.noteSimulated(applied...)
	a.noteLifetimes(applied...)
	return goals, nil
}

// reviewApply starts from the rehearsal that has been made, and makes another if the user was asked.
func (a *app) reviewApply(ctx context.Context, f reviewFlags, documents []*manifest.Document, rehearsed []view.Change, stored outcome) error {
	if !slices.ContainsFunc(rehearsed, func(c view.Change) bool { return c.Action() == view.Configured }) {
		return nil
	}
	fresh := true
	return a.review(ctx, f, func() (_ forecast.Forecast, err error) {
		if !fresh {
			if rehearsed, err = a.rehearseAll(ctx, documents); err == nil {
				stored, err = a.storing(ctx, documents, rehearsed)
			}
			if err != nil {
				return forecast.Forecast{}, err
			}
		}
		fresh = false
		return a.forecastOf(ctx, forecast.Change{Store: stored.changed})
	})
}

// provideFor readies what a cluster needs of this machine.
func (a *app) provideFor(ctx context.Context, cluster *v1alpha1.Cluster, f waitFlags) error {
	if err := a.checkMachine(cluster); err != nil {
		return err
	}
	if err := a.lendEnvironment(ctx, cluster); err != nil {
		return err
	}
	a.warnOfRoom(cluster, wantedMachines(cluster)-int(cluster.Status.Machines))
	return a.fetchImage(ctx, cluster, f)
}

func (a *app) applyDocument(ctx context.Context, d *manifest.Document) (change view.Change, _ error) {
	if err := a.ensureNamespace(ctx, d.GetNamespace()); err != nil {
		return change, err
	}
	// The file also takes over what create, scale and upgrade have set, so that leaving a field out removes it.
	err := retry.RetryOnConflict(patience, func() (err error) {
		if change.Before, err = a.stored(ctx, d); change.Before == nil {
			return err
		}
		patch, err := csaupgrade.UpgradeManagedFieldsPatch(change.Before, sets.New(fieldOwner), fieldOwner)
		if patch == nil {
			return err
		}
		return a.api.Patch(ctx, change.Before, client.RawPatch(types.JSONPatchType, patch))
	})
	if err != nil {
		return change, err
	}
	change.After = d.DeepCopy()
	keepHolder(change.After, change.Before)
	spellOutProvider(change.After, change.Before)
	return change, a.api.Apply(ctx, client.ApplyConfigurationFromUnstructured(change.After), client.ForceOwnership)
}

// stored returns the object that a document is about, or nil if there is none yet.
func (a *app) stored(ctx context.Context, d *manifest.Document) (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(d.GroupVersionKind())
	if err := a.api.Get(ctx, client.ObjectKeyFromObject(d), obj); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return obj, nil
}

// typed returns nil for an object that is not of one of Slipway's kinds.
func typed(object *unstructured.Unstructured) v1alpha1.Object {
	if object == nil {
		return nil
	}
	if kind, own := kinds.Find(object.GetKind()); own {
		if obj := kind.New(); runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, obj) == nil {
			return obj
		}
	}
	return nil
}
