package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/all"
)

// providerFlags choose a provider, and have the flags of all of them.
type providerFlags struct {
	name, secret string
	byProvider   map[string]provider.Flags
	// takers has the providers of each flag that not all of them take.
	takers map[string][]string
}

// addProviderFlags adds the flags that say where to act and as whom, and those for a new cluster if creating is true.
func (f *providerFlags) addProviderFlags(flags *pflag.FlagSet, byDefault string, creating bool) {
	flags.StringVar(&f.name, "provider", byDefault, all.Providers.Choices(true))
	flags.StringVar(&f.secret, "secret", "", "Secret with the cloud's credentials, in place of those of your environment")
	f.byProvider, f.takers = map[string]provider.Flags{}, map[string][]string{}
	for _, d := range all.Providers {
		if d.Secret != nil {
			f.takers["secret"] = append(f.takers["secret"], d.Name)
		}
		if !d.Managed {
			f.takers["control-planes"] = append(f.takers["control-planes"], d.Name)
		}
		access, create := pflag.NewFlagSet("", pflag.ContinueOnError), pflag.NewFlagSet("", pflag.ContinueOnError)
		f.byProvider[d.Name] = d.NewFlags()
		f.byProvider[d.Name].Add(access, create)
		create.AddFlagSet(access)
		create.VisitAll(func(flag *pflag.Flag) {
			f.takers[flag.Name] = append(f.takers[flag.Name], d.Name)
			if creating || access.Lookup(flag.Name) != nil {
				mergeFlag(flags, flag, d.Name)
			}
		})
	}
}

// mergeFlag adds a provider's flag. Several providers may have one of the same name, and each gets its value.
func mergeFlag(flags *pflag.FlagSet, flag *pflag.Flag, providerName string) {
	known, usage := flags.Lookup(flag.Name), ": "+flag.Usage
	if known == nil {
		flag.Usage = providerName + usage
		flags.AddFlag(flag)
		return
	}
	known.Value = sharedValue{known.Value, flag.Value}
	if others, same := strings.CutSuffix(known.Usage, usage); same {
		known.Usage = others + ", " + providerName + usage
	} else {
		known.Usage += "; " + providerName + usage
	}
}

type sharedValue struct {
	pflag.Value
	also pflag.Value
}

func (v sharedValue) Set(text string) error { return errors.Join(v.Value.Set(text), v.also.Set(text)) }

// checkProvider refuses a provider that does not exist, and a flag that the provider would ignore.
func (f *providerFlags) checkProvider(command *cobra.Command, _ []string) (err error) {
	if f.byProvider[f.name] == nil {
		return console.BadInputf("--provider: this Slipway has no provider %q: choose %s", f.name, all.Providers.Choices(false))
	}
	command.Flags().Visit(func(flag *pflag.Flag) {
		if takers := f.takers[flag.Name]; takers != nil && !slices.Contains(takers, f.name) {
			err = console.BadInputf("--%s is not for the provider %s: leave it out", flag.Name, f.name)
		}
	})
	return err
}

func (f providerFlags) descriptor() provider.Descriptor {
	chosen, _ := all.Providers.Find(f.name) // It has been checked.
	return chosen
}

// place fills in the provider's settings of a new cluster.
func (f providerFlags) place(ctx context.Context, cluster *v1alpha1.Cluster) (err error) {
	if f.descriptor().Managed {
		cluster.Spec.ControlPlane = nil
	}
	if cluster.Spec.Provider, err = f.byProvider[f.name].Settings(ctx, f.secret); err == nil {
		err = f.byProvider[f.name].Complete(cluster)
	}
	return console.BadInput(err)
}

// credentials returns those that a command calls a cloud with itself, and the settings that flags make.
func (a *app) credentials(ctx context.Context, f providerFlags) (settings v1alpha1.ClusterProvider, credentials provider.Credentials, err error) {
	if settings, err = f.byProvider[f.name].Settings(ctx, f.secret); err != nil {
		return settings, credentials, console.BadInput(err)
	}
	credentials.Access = settings.Access()
	if f.secret == "" {
		credentials.Secret, err = f.byProvider[f.name].Secret()
		return settings, credentials, console.BadInput(err)
	}
	if err := a.connect(ctx); err != nil {
		return settings, credentials, err
	}
	credentials.Secret = &corev1.Secret{}
	return settings, credentials, a.api.Get(ctx, client.ObjectKey{Namespace: a.namespace, Name: f.secret}, credentials.Secret)
}
