package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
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
)

const (
	defaultVersion = "v1.34.3"
	defaultPool    = "workers"
)

type createFlags struct {
	version, controllerImage string
	controlPlanes, workers   int32
	dryRun, selfHosted       bool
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
	command.PreRunE = f.checkProvider
	flags := command.Flags()
	flags.StringVar(&f.version, "version", defaultVersion, "Kubernetes release")
	flags.Int32Var(&f.controlPlanes, "control-planes", 1, "number of control-plane machines: 1, 3 or 5")
	flags.Int32Var(&f.workers, "workers", 1, "number of workers")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the manifest, and create nothing")
	f.addProviderFlags(flags, all.Default.Name, true)
	flags.BoolVar(&f.selfHosted, "self-hosted", false, "once it is ready, move it into itself, so that it needs this machine no more")
	flags.StringVar(&f.controllerImage, "controller-image", "", controllerImageUsage)
	f.addWaitFlags(flags)
	return console.Group("create", "Create a cluster", command)
}

func (a *app) create(ctx context.Context, name string, f createFlags) error {
	cluster := f.cluster(a.namespaceFlag, name)
	if err := f.place(ctx, cluster); err != nil {
		return err
	}
	text, err := checkAsFlags(cluster)
	if err = cmp.Or(err, f.checkSelfHosting(cluster)); err != nil {
		return err
	}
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
	if err := a.Print(view.KeyOf(cluster).String() + " created\n"); err != nil {
		return err
	}
	if err := a.awaitCreated(ctx, cluster, f); err != nil || !f.wait || f.descriptor().Simulated {
		return err
	}
	a.Sayf("To use it: slipway kubeconfig %s > %s.kubeconfig && kubectl --kubeconfig %[2]s.kubeconfig get nodes", name+lifecycle.NamespaceFlag(cluster), name)
	return nil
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
	return &v1alpha1.Cluster{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Cluster"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: v1alpha1.ClusterSpec{
			Version:      parseVersion(f.version),
			ControlPlane: &v1alpha1.ControlPlaneSettings{Replicas: &f.controlPlanes},
			Workers:      []v1alpha1.WorkerPool{{Name: defaultPool, Replicas: &f.workers}},
		},
	}
}

// parseVersion lets the v be left out.
func parseVersion(text string) v1alpha1.Version {
	return v1alpha1.Version("v" + strings.TrimPrefix(text, "v"))
}

var flagOf = []provider.FieldFlag{
	{Field: ".secretName", Flag: "--secret"}, {Field: "metadata.name", Flag: "NAME"}, {Field: "spec.version", Flag: "--version"},
	{Field: "spec.controlPlane", Flag: "--control-planes"}, {Field: "spec.workers", Flag: "--workers"},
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
