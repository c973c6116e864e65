package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/cli/view"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/all"
	"slipway.dev/slipway/internal/versions"
	"slipway.dev/slipway/internal/yamljson"
)

const defaultPool = "workers"

type createFlags struct {
	version, controllerImage, template string
	ttl                                time.Duration
	controlPlanes, workers             int32
	dryRun, selfHosted                 bool
	providerFlags
	waitFlags
}

func (a *app) createCommand() *cobra.Command {
	var f createFlags
	var examples string
	for _, d := range slices.Backward(all.Providers) {
		if d.Example != "" {
			examples += "  " + d.Example + "\n"
		}
	}
	command := console.Command("cluster NAME", "Create a cluster, and wait until it is ready", 1, 1,
		func(ctx context.Context, args []string) error { return a.create(ctx, args[0], f) })
	command.Example = examples + "  slipway create cluster prod --control-planes 3 --dry-run > prod.yaml"
	command.PreRunE = f.check
	flags := command.Flags()
	f.addShapeFlags(flags)
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the manifest, and create nothing")
	f.addProviderFlags(flags, all.Default.Name, true)
	flags.DurationVar(&f.ttl, "ttl", 0, "have it delete itself after so long, such as 4h")
	flags.StringVar(&f.template, "template", "", "a ClusterTemplate that gives its provider and its shape")
	flags.BoolVar(&f.selfHosted, "self-hosted", false, "once it is ready, move it into itself, so that it needs this machine no more")
	flags.StringVar(&f.controllerImage, "controller-image", "", controllerImageUsage)
	f.addWaitFlags(flags)
	return console.Group("create", "Create a cluster", command)
}

func (f *createFlags) check(command *cobra.Command, args []string) (err error) {
	flags := command.Flags()
	if flags.Changed("ttl") && (f.ttl < time.Second || f.selfHosted) {
		return errors.New("--ttl must be a time such as 4h, and is not for a cluster that manages itself")
	}
	if f.template == "" {
		return f.checkProvider(command, args)
	}
	flags.Visit(func(flag *pflag.Flag) {
		if command.LocalFlags().Lookup(flag.Name) != nil && !slices.Contains([]string{"template", "ttl", "version", "dry-run", "wait", "timeout"}, flag.Name) {
			err = fmt.Errorf("--%s does not go with --template: state what differs in a file, and apply that", flag.Name)
		}
	})
	return err
}

// createFromTemplate is an apply, which states no default.
func (a *app) createFromTemplate(ctx context.Context, name string, f createFlags) error {
	cluster := f.cluster(a.namespaceFlag, name)
	if cluster.Spec = (v1alpha1.ClusterSpec{Template: f.template, TTL: cluster.Spec.TTL}); f.version != "" {
		cluster.Spec.Version = parseVersion(f.version)
	}
	text, err := checkAsFlags(cluster)
	if err != nil {
		return err
	} else if f.dryRun {
		return a.Print(text)
	}
	documents, err := manifest.Parse("flags", []byte(text))
	if err == nil {
		err = a.connect(ctx)
	}
	if err != nil {
		return err
	}
	documents[0].SetNamespace(a.namespace)
	if present, err := a.stored(ctx, documents[0]); err != nil || present != nil {
		return cmp.Or(err, fmt.Errorf("cluster %s already exists: choose another name", name))
	}
	return a.applyDocuments(ctx, documents, applyFlags{waitFlags: f.waitFlags})
}

func (f *createFlags) addShapeFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.version, "version", "", versionUsage)
	flags.Int32Var(&f.controlPlanes, "control-planes", 1, "number of control-plane machines: 1, 3 or 5")
	flags.Int32Var(&f.workers, "workers", 1, "number of workers")
}

var versionUsage = "Kubernetes release (default " + string(versions.Default()) + "; where nodes come from the image cache, the newest there if that lacks it)"

// defaultVersion returns the release of a provider's new cluster that names none.
func (a *app) defaultVersion(of provider.Descriptor) string {
	if of.DefaultVersion == nil {
		return string(versions.Default())
	}
	return string(of.DefaultVersion(a.Folders))
}

func (a *app) warnOfVersion(cluster *v1alpha1.Cluster) {
	if warning := all.Providers.Of(cluster).VersionWarning(cluster.Spec.Version, time.Now()); warning != "" {
		a.Sayf("Warning: %s", warning)
	}
}

func (a *app) create(ctx context.Context, name string, f createFlags) error {
	if f.template != "" {
		return a.createFromTemplate(ctx, name, f)
	}
	f.version = cmp.Or(f.version, a.defaultVersion(f.descriptor()))
	cluster := f.cluster(a.namespaceFlag, name)
	if err := f.place(ctx, cluster); err != nil {
		return err
	}
	text, err := checkAsFlags(cluster)
	if err = cmp.Or(err, f.checkSelfHosting(cluster)); err != nil {
		return err
	}
	a.warnOfVersion(cluster)
	secretName := cluster.Spec.Provider.Access().SecretName
	makesSecret := secretName != f.secret
	if f.dryRun {
		if form := f.descriptor().Secret; makesSecret {
			defer a.Sayf("This needs a Secret %s with %s, which you can apply with it. Without --dry-run, that is made from %s.", secretName, form.Keys, form.Source)
		}
		return a.Print(text)
	}
	var secret *corev1.Secret
	if makesSecret {
		if secret, err = f.byProvider[f.name].Secret(); err != nil {
			return console.BadInput(err)
		}
		secret.Name = secretName
	}
	if err := a.checkMachine(cluster); err != nil {
		return err
	}
	if err := a.connect(ctx); err != nil {
		return err
	}
	if err := a.lendEnvironment(ctx, cluster); err != nil {
		return err
	}
	cluster.Namespace = a.namespace
	if err := a.checkNameFree(ctx, cluster); err != nil {
		return err
	}
	if err := a.preflight(ctx, cluster, f); err != nil {
		return err
	}
	a.warnOfRoom(cluster, wantedMachines(cluster))
	if err := a.fetchImage(ctx, cluster, f.waitFlags); err != nil {
		return err
	}
	if err := a.ensureNamespace(ctx, a.namespace); err != nil {
		return err
	}
	if err := a.submit(ctx, cluster, secret); err != nil {
		return err
	}
	a.noteSimulated(cluster)
	a.noteLifetimes(cluster)
	if err := a.Print(view.KeyOf(cluster).String() + " created\n"); err != nil {
		return err
	}
	if err := a.awaitCreated(ctx, cluster, f); err != nil || !f.wait || f.descriptor().Simulated {
		return err
	}
	a.Sayf("To use it: slipway kubeconfig %s > %s.kubeconfig && kubectl --kubeconfig %[2]s.kubeconfig get nodes", name+lifecycle.NamespaceFlag(cluster), name)
	return nil
}

// preflight does in the foreground what the controllers will, so that a cluster which could not come up is not even stored.
// They have the last word, and the advice: in a real cluster they may have other credentials than this shell.
func (a *app) preflight(ctx context.Context, cluster *v1alpha1.Cluster, f createFlags) error {
	connector, connects := a.providers()[f.name].(provider.Connector)
	if _, checks := connector.(provider.Preflighter); !connects || !checks || !f.wait || !a.embedded() && cluster.Spec.Provider.Access().SecretName == "" {
		return nil
	}
	_, credentials, err := a.credentials(ctx, f.providerFlags)
	if err != nil {
		return client.IgnoreNotFound(err) // A Secret may come later.
	}
	if failures, _ := provider.Problems(provider.Preflight(ctx, connector.Connect(credentials), withDefaults(cluster))); failures != nil {
		return fmt.Errorf("cluster %s could not come up, so nothing was made:\n  %s", cluster.Name, strings.Join(failures, "\n  "))
	}
	return nil
}

// withDefaults returns a cluster as the API would store it, or as it is if it is too wrong for that.
func withDefaults(cluster *v1alpha1.Cluster) *v1alpha1.Cluster {
	text, _ := json.Marshal(cluster) // It has only plain values.
	if documents, err := manifest.Parse("flags", yamljson.Escape(text)); err == nil {
		obj, _ := documents[0].WithDefaults()
		if filled, ok := obj.(*v1alpha1.Cluster); ok {
			return filled
		}
	}
	return cluster
}

// submit creates a cluster, and first its Secret if it has one.
func (a *app) submit(ctx context.Context, cluster *v1alpha1.Cluster, secret *corev1.Secret) (err error) {
	if secret != nil {
		if err = a.api.Create(ctx, cluster.DeepCopy(), client.DryRunAll); err == nil {
			err = a.storeSecret(ctx, cluster, secret)
		}
	}
	if err == nil {
		err = a.api.Create(ctx, cluster)
	}
	if !apierrors.IsAlreadyExists(err) {
		return a.explainAPI(err)
	}
	name, where := cluster.Name, cluster.Name+lifecycle.NamespaceFlag(cluster)
	if a.api.Get(ctx, client.ObjectKeyFromObject(cluster), cluster) == nil && cluster.DeletionTimestamp != nil {
		return fmt.Errorf("cluster %s is still being deleted. To see how far that is: slipway why cluster %s", name, where)
	}
	return fmt.Errorf("cluster %s already exists: choose another name, or see it with: slipway describe cluster %s", name, where)
}

func (f createFlags) cluster(namespace, name string) *v1alpha1.Cluster {
	var ttl *metav1.Duration
	if f.ttl > 0 {
		ttl = &metav1.Duration{Duration: f.ttl}
	}
	return &v1alpha1.Cluster{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Cluster"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: v1alpha1.ClusterSpec{
			Version:      parseVersion(f.version),
			ControlPlane: &v1alpha1.ControlPlaneSettings{Replicas: &f.controlPlanes},
			Workers:      []v1alpha1.WorkerPool{{Name: defaultPool, Replicas: &f.workers}},
			TTL:          ttl,
		},
	}
}

// parseVersion lets the v be left out.
func parseVersion(text string) v1alpha1.Version {
	return v1alpha1.Version("v" + strings.TrimPrefix(text, "v"))
}

var flagOf = []provider.FieldFlag{
	{Field: ".secretName", Flag: "--secret"}, {Field: "metadata.name", Flag: "NAME"}, {Field: "spec.version", Flag: "--version"},
	{Field: "spec.controlPlane", Flag: "--control-planes"}, {Field: "spec.workers", Flag: "--workers"}, {Field: "spec.ttl", Flag: "--ttl"}, {Field: "spec.template", Flag: "--template"},
}

// checkAsFlags returns the manifest of a cluster that flags describe, or its problems in their terms.
func checkAsFlags(cluster *v1alpha1.Cluster) (string, error) {
	text, err := yaml.Marshal(cluster)
	if err != nil {
		return "", err
	}
	documents, err := manifest.Parse("flags", text)
	if err == nil {
		err = documents[0].Check(all.Providers)
	}
	if problem, ok := errors.AsType[manifest.Problem](err); ok {
		for _, set := range slices.Concat(all.Providers.Of(cluster).FlagOf, flagOf) {
			if strings.Contains(problem.Field, set.Field) {
				return "", console.BadInputf("%s: %s", set.Flag, problem.Message)
			}
		}
	}
	return string(text), console.BadInput(err)
}

// checkValues checks the values of flags against the API's rules, by way of a cluster that has them.
func checkValues(version string, controlPlanes, workers int32) error {
	cluster := createFlags{version: version, controlPlanes: controlPlanes, workers: workers}.cluster("", "example")
	settings, err := all.Default.NewFlags().Settings(context.Background(), "")
	if cluster.Spec.Provider = settings; err == nil {
		_, err = checkAsFlags(cluster)
	}
	return err
}

func (a *app) noteSimulated(objects ...v1alpha1.Object) {
	if note := view.SimulatedNote(objects...); note != "" {
		a.Sayf("%s", note)
	}
}

// storeSecret gives a cluster that is about to be created its credentials. It replaces only what an earlier try has left.
func (a *app) storeSecret(ctx context.Context, cluster *v1alpha1.Cluster, secret *corev1.Secret) error {
	secret.Namespace, secret.Annotations = cluster.Namespace, map[string]string{v1alpha1.GoesWithAnnotation: cluster.Name}
	var left corev1.Secret
	if err := a.api.Get(ctx, client.ObjectKeyFromObject(secret), &left); apierrors.IsNotFound(err) {
		return a.api.Create(ctx, secret)
	} else if err != nil {
		return err
	}
	if left.Annotations[v1alpha1.GoesWithAnnotation] != cluster.Name || len(left.Finalizers) > 0 {
		return fmt.Errorf("there is a Secret %s already: use it with --secret %[1]s, or choose another name for the cluster", secret.Name)
	}
	secret.ResourceVersion = left.ResourceVersion
	return a.api.Update(ctx, secret)
}
