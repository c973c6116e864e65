package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/controller/secrets"
	"slipway.dev/slipway/internal/kinds"
	"slipway.dev/slipway/internal/plane/apiserver"
)

type kubeconfigFlags struct {
	user         string
	groups       []string
	ttl          time.Duration
	merge, renew bool
}

func (a *app) kubeconfigCommand() *cobra.Command {
	var f kubeconfigFlags
	command := console.Command("kubeconfig NAME", "Print a cluster's admin kubeconfig, or a short-lived one for a person", 1, 1,
		func(ctx context.Context, args []string) error { return a.printKubeconfig(ctx, args[0], f) })
	command.Example = `  slipway kubeconfig shop > shop.kubeconfig
  slipway kubeconfig shop --user dana --group developers --ttl 1h > dana.kubeconfig
  slipway kubeconfig shop --user dana --group kubeadm:cluster-admins --merge`
	command.ValidArgsFunction = a.completeNames(kinds.Cluster)
	flags := command.Flags()
	flags.StringVar(&f.user, "user", "", "make a certificate for this user, and record that in the history; with --group, --ttl or --merge, the default is your login")
	flags.StringArrayVar(&f.groups, "group", nil, "a group of that user, whose rights are what the cluster's RBAC gives it; may be repeated")
	flags.DurationVar(&f.ttl, "ttl", 0, "how long the certificate lasts, up to 720h; the default is 8h")
	flags.BoolVar(&f.merge, "merge", false, "add a context to your own kubeconfig, which has Slipway renew the certificate")
	flags.BoolVar(&f.renew, "exec-credential", false, "print the certificate as kubectl asks for it; --merge sets this up")
	command.PreRunE = func(*cobra.Command, []string) error {
		return f.complete(flags.Changed("user") || flags.Changed("ttl"), flags.Changed("ttl"))
	}
	return command
}

// complete never lets an empty variable turn a person's kubeconfig into the admin's.
func (f *kubeconfigFlags) complete(personal, hasTTL bool) error {
	const usual, longest = 8 * time.Hour, 720 * time.Hour
	if !personal && f.groups == nil && !f.merge && !f.renew {
		return nil
	}
	if !hasTTL {
		f.ttl = usual
	}
	if f.ttl < time.Second || f.ttl > longest {
		return fmt.Errorf("--ttl %s: choose from 1s to 720h, since a certificate cannot be taken back", f.ttl)
	}
	login, _, _ := strings.Cut(apiserver.Caller(), "@")
	f.user = cmp.Or(f.user, login)
	for _, name := range append([]string{f.user}, f.groups...) {
		if name == "" || len(name) > 256 || console.OneLine(name) != name || strings.HasPrefix(name, "system:") {
			return fmt.Errorf("%q cannot be a user or a group: give up to 256 letters that do not start with system:. An admin's group is kubeadm:cluster-admins", name)
		}
	}
	if slices.Contains([]string{"slipway", "slipway-cloud-controller", "kubernetes-admin", "kube-apiserver-kubelet-client"}, f.user) {
		return fmt.Errorf("--user %s is the name of a program: choose a person's", f.user)
	}
	return nil
}

func (a *app) printKubeconfig(ctx context.Context, name string, f kubeconfigFlags) error {
	if f.renew {
		return a.printCredential(ctx, name, f)
	}
	cluster, node, err := a.cluster(ctx, name)
	if err != nil {
		return err
	}
	var kubeconfig []byte
	switch {
	case f.merge:
		return a.mergeKubeconfig(ctx, node, f)
	case f.user != "":
		kubeconfig, err = a.personalKubeconfig(ctx, node, f)
	default:
		kubeconfig, err = a.adminKubeconfig(ctx, cluster)
	}
	if err != nil {
		return err
	}
	a.noteSimulated(cluster)
	return a.Print(string(kubeconfig))
}

func noKubeconfigYet(cluster *v1alpha1.Cluster) error {
	return fmt.Errorf("cluster %s has no kubeconfig yet. To see why: slipway why cluster %[1]s%s", cluster.Name, lifecycle.NamespaceFlag(cluster))
}

func (a *app) adminKubeconfig(ctx context.Context, cluster *v1alpha1.Cluster) ([]byte, error) {
	secret, err := secrets.Get(ctx, a.api, cluster, secrets.KubeconfigName(cluster))
	if err != nil {
		return nil, err
	}
	// A Secret of that name that Slipway did not make would lead to some other cluster.
	if secret == nil || !secrets.MadeFor(secret, cluster) {
		return nil, noKubeconfigYet(cluster)
	}
	// The Secret may be from an earlier release.
	kubeconfig, err := bootstrap.Qualify(secret.Data[secrets.ValueKey], cluster.Namespace)
	if err != nil {
		return nil, fmt.Errorf("secret %s: %w. Delete it, and Slipway makes another", secret.Name, err)
	}
	return kubeconfig, nil
}
