package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	operators "k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/rollout"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/provider/all"
)

// waveFlags are those of a command that changes one cluster, or several in waves.
type waveFlags struct {
	by, timeZone   string
	windows        []string
	maxAtOnce      int32
	soak, deadline time.Duration
	dryRun         bool
	own            *pflag.FlagSet
	changeFlags
}

func (f *waveFlags) addWaveFlags(flags *pflag.FlagSet) {
	f.own = pflag.NewFlagSet("", pflag.ContinueOnError)
	f.own.StringVar(&f.by, "wave-by", "", "a label whose values make the waves, and perhaps their order: env=dev,staging,prod")
	f.own.Int32Var(&f.maxAtOnce, "max-at-once", 1, "how many clusters may be changing")
	f.own.DurationVar(&f.soak, "soak", 0, "how long a wave must stay healthy before the next begins")
	f.own.DurationVar(&f.deadline, "progress-deadline", time.Hour, "how long a cluster may make no progress before the rollout halts")
	f.own.StringArrayVar(&f.windows, "window", nil, `when a cluster's turn may begin, such as "Sat,Sun 22:00-04:00" or 01:00-05:00`)
	f.own.StringVar(&f.timeZone, "time-zone", "", "that of the windows (default UTC)")
	flags.AddFlagSet(f.own)
	flags.BoolVar(&f.dryRun, "dry-run", false, "show what would be replaced, and in which waves, and change nothing")
	f.addChangeFlags(flags)
}

// checkSingle refuses the flags that one cluster would ignore.
func (f waveFlags) checkSingle() (err error) {
	f.own.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			err = console.BadInputf("--%s is for several clusters: choose them with -l or --all", flag.Name)
		}
	})
	return err
}

var waveFlagOf = map[string]string{
	"byLabel": "--wave-by", "order": "--wave-by", "maxAtOnce": "--max-at-once", "soakSeconds": "--soak",
	"progressDeadlineSeconds": "--progress-deadline", "windows": "--window", "timeZone": "--time-zone",
}

// newRollout returns one whose name goes by its verb and selector, so that a command which is run again meets its own.
func (a *app) newRollout(verb string, s selection, f waveFlags, spec v1alpha1.ClusterRolloutSpec) (*v1alpha1.ClusterRollout, error) {
	const longest = 365 * 24 * time.Hour
	if f.maxAtOnce < 1 || f.deadline < time.Second || max(f.soak, f.deadline) > longest {
		return nil, console.BadInputf("--max-at-once and --progress-deadline must be above 0, and no time may be more than a year")
	}
	spec.Waves = v1alpha1.Waves{MaxAtOnce: f.maxAtOnce, SoakSeconds: int32(f.soak.Seconds()), ProgressDeadlineSeconds: int32(f.deadline.Seconds()), TimeZone: f.timeZone}
	label, order, ordered := strings.Cut(f.by, "=")
	if spec.Waves.ByLabel = label; ordered {
		spec.Waves.Order = strings.Split(order, ",")
	}
	for _, text := range f.windows {
		words := strings.Fields(strings.ReplaceAll(text, ",", " "))
		if len(words) == 0 {
			return nil, console.BadInputf("--window is empty: give one such as 22:00-04:00")
		}
		start, end, _ := strings.Cut(words[len(words)-1], "-")
		spec.Waves.Windows = append(spec.Waves.Windows, v1alpha1.MaintenanceWindow{Days: words[:len(words)-1], Start: v1alpha1.TimeOfDay(start), End: v1alpha1.TimeOfDay(end)})
	}
	requirements, _ := labels.ParseToRequirements(s.selector) // Its flag has checked it.
	for _, r := range requirements {
		operator := map[operators.Operator]metav1.LabelSelectorOperator{
			operators.Equals: metav1.LabelSelectorOpIn, operators.DoubleEquals: metav1.LabelSelectorOpIn, operators.In: metav1.LabelSelectorOpIn,
			operators.NotEquals: metav1.LabelSelectorOpNotIn, operators.NotIn: metav1.LabelSelectorOpNotIn,
			operators.Exists: metav1.LabelSelectorOpExists, operators.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
		}[r.Operator()]
		if operator == "" {
			return nil, console.BadInputf("-l: a rollout cannot compare numbers: list the values, as in %s in (1,2)", r.Key())
		}
		spec.Selector.MatchExpressions = append(spec.Selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: r.Key(), Operator: operator, Values: r.Values().List()})
	}
	sum := sha256.Sum256([]byte(labels.NewSelector().Add(requirements...).String()))
	wanted := &v1alpha1.ClusterRollout{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: kinds.ClusterRollout.Name},
		ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: fmt.Sprintf("%s-%x", verb, sum[:3])}, Spec: spec,
	}
	text, _ := yaml.Marshal(wanted) // It has only plain values.
	documents, err := manifest.Parse("flags", text)
	if err == nil {
		err = documents[0].Check(all.Providers)
	}
	if problem, ok := errors.AsType[manifest.Problem](err); ok {
		field := strings.FieldsFunc(strings.TrimPrefix(problem.Field, "spec.waves."), func(r rune) bool { return r == '.' || r == '[' })
		return nil, console.BadInputf("%s: %s", waveFlagOf[field[0]], problem.Message)
	}
	return wanted, err
}

// rollOut shows the waves, tries out what would be done to each cluster, and then leaves the work to the controllers.
func (a *app) rollOut(ctx context.Context, wanted *v1alpha1.ClusterRollout, nodes []*view.Node, f waveFlags, editsOf func(*view.Node) (edits, error)) error {
	var clusters []*v1alpha1.Cluster
	var every edits
	var refusals error
	unchanged := map[string]v1alpha1.TurnState{}
	for _, node := range nodes {
		if checkAlive(node) != nil || elsewhere(node) != nil {
			continue
		}
		own, err := editsOf(node)
		every, refusals = append(every, own...), errors.Join(refusals, err)
		if own == nil && v1alpha1.IsReady(node.Object) {
			unchanged[node.GetName()] = v1alpha1.TurnUpdated
		} else if own == nil {
			unchanged[node.GetName()] = v1alpha1.TurnUpdating
		}
		clusters = append(clusters, view.Below[*v1alpha1.Cluster](node)[0])
	}
	if refusals != nil {
		return fmt.Errorf("%w\nNothing was changed. To leave a cluster out, narrow the selector", refusals)
	}
	turns := rollout.Order(&wanted.Spec.Waves, clusters)
	for i := range turns {
		if state := unchanged[turns[i].Name]; state != "" {
			turns[i].State = state
		}
	}
	if label := wanted.Spec.Waves.ByLabel; label != "" && !slices.ContainsFunc(clusters, func(c *v1alpha1.Cluster) bool { return labels.Set(c.Labels).Has(label) }) {
		return console.BadInputf("--wave-by: none of these clusters has the label %s", label)
	}
	a.warnOfOrder(&wanted.Spec.Waves, clusters)
	if f.dryRun {
		return errors.Join(a.Print(view.Waves(turns)+"\n"), a.previewEdits(ctx, f.reviewFlags, every))
	}
	a.Sayf("%s", view.Waves(turns))
	if err := a.reviewEdits(ctx, f.reviewFlags, every); err != nil {
		return err
	}
	if !f.yes && hasTerminal(a.Stdin) {
		if err := a.ask(ctx, "Replace the machines of "+console.Count(len(clusters), "cluster")+", in this order?"); err != nil {
			return err
		}
	}
	stored, outcome, err := a.submitRollout(ctx, wanted)
	if err != nil {
		return a.explainAPI(err)
	}
	return a.finish(ctx, f.waitFlags, &view.Node{Object: stored}, outcome, stored)
}

// warnOfOrder tells of what may be a typing mistake, and would send the last wave first.
func (a *app) warnOfOrder(waves *v1alpha1.Waves, clusters []*v1alpha1.Cluster) {
	if waves.ByLabel == "" || len(clusters) == 0 {
		return
	}
	present := sets.New[string]()
	for _, cluster := range clusters {
		if value, labelled := cluster.Labels[waves.ByLabel]; labelled {
			present.Insert(value)
		}
	}
	unused, unlisted := sets.List(sets.New(waves.Order...).Difference(present)), sets.List(present.Difference(sets.New(waves.Order...)))
	if len(present) == 0 {
		a.Sayf("Warning: no cluster has the label %s, so all are in one wave.", waves.ByLabel)
	} else if len(unused) > 0 && len(unlisted) > 0 {
		a.Sayf("Warning: no cluster has %s=%s, and those with %[1]s=%[3]s come last, since the order lacks that.", waves.ByLabel, unused[0], unlisted[0])
	}
}

// submitRollout takes up the command's earlier rollout if that is under way, and else puts a new one in its place.
func (a *app) submitRollout(ctx context.Context, wanted *v1alpha1.ClusterRollout) (_ *v1alpha1.ClusterRollout, outcome string, _ error) {
	earlier := &v1alpha1.ClusterRollout{}
	err := a.api.Get(ctx, client.ObjectKeyFromObject(wanted), earlier)
	if client.IgnoreNotFound(err) != nil {
		return nil, "", err
	}
	if over := v1alpha1.IsReady(earlier) || earlier.Status.Phase == v1alpha1.CalledOffReason || earlier.DeletionTimestamp != nil; err == nil && !over {
		edited, err := edit(ctx, a.api, earlier, func(r *v1alpha1.ClusterRollout) {
			waves := wanted.Spec.Waves
			waves.ResumedAt, waves.Skip = r.Spec.Waves.ResumedAt, r.Spec.Waves.Skip
			r.Spec.Version, r.Spec.Waves = wanted.Spec.Version, waves
		})
		return edited, "taken up", err
	} else if err == nil {
		if err := a.api.Delete(ctx, earlier, client.Preconditions{UID: new(earlier.UID)}); client.IgnoreNotFound(err) != nil {
			return nil, "", err
		}
	}
	return wanted, "created", wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 30*time.Second, true, func(ctx context.Context) (bool, error) {
		err := a.api.Create(ctx, wanted)
		return err == nil, client.IgnoreAlreadyExists(err) // The earlier one is on its way out.
	})
}

// steerOwner keeps a resume or a cancel apart from what apply takes over, so that applying a file does not undo it.
const steerOwner = client.FieldOwner("slipway-rollout")

func (a *app) resumeRolloutCommand() *cobra.Command {
	var skip []string
	var f waitFlags
	command := a.objectCommand("resume clustertemplate|clusterrollout NAME", "Go on with a rollout that has halted, or was called off", kinds.Rollouts, func(ctx context.Context, node *view.Node) error {
		of, _ := node.Object.(v1alpha1.Rollout) // No other kind is taken.
		_, status := of.GetWaves()
		for _, name := range skip {
			if !slices.ContainsFunc(status.Clusters, func(turn v1alpha1.Turn) bool { return turn.Name == name }) {
				return console.BadInputf("--skip: %s has no cluster %s", node.Key(), name)
			}
		}
		edited, err := edit(ctx, a.api, of, func(r v1alpha1.Rollout) {
			waves, _ := r.GetWaves()
			waves.ResumedAt, waves.CalledOff = new(metav1.NowMicro()), ""
			waves.Skip = sets.List(sets.New(waves.Skip...).Insert(skip...))
		}, steerOwner)
		if err != nil {
			return err
		}
		if waves, _ := edited.GetWaves(); len(waves.Skip) > 0 {
			a.Sayf("It leaves out %s, until you take that out of spec.waves.skip.", lifecycle.Listing(waves.Skip))
		}
		return a.finish(ctx, f, node, "resumed", edited)
	})
	command.Flags().StringSliceVar(&skip, "skip", nil, "clusters to go on without")
	f.addWaitFlags(command.Flags())
	return command
}

func (a *app) cancelRolloutCommand() *cobra.Command {
	return a.objectCommand("cancel clustertemplate|clusterrollout NAME", "Call a rollout off; the clusters that it has reached keep the change", kinds.Rollouts, func(ctx context.Context, node *view.Node) error {
		of, _ := node.Object.(v1alpha1.Rollout) // No other kind is taken.
		if v1alpha1.IsReady(of) {
			return fmt.Errorf("%s is through, so there is nothing to call off", node.Key())
		}
		_, err := edit(ctx, a.api, of, func(r v1alpha1.Rollout) {
			waves, _ := r.GetWaves()
			waves.CalledOff = rollout.Revision(r)
		}, steerOwner)
		if err != nil {
			return err
		}
		return a.Print(fmt.Sprintln(node.Key(), "called off"))
	})
}
