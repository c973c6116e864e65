package provider

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/validate"
	"slipway.dev/slipway/internal/versions"
	"slipway.dev/slipway/internal/workload"
)

// Descriptor is all that the rest of Slipway knows of a provider before it has a cluster. Only the first three fields are required.
type Descriptor struct {
	// Name is its key in spec.provider, and its value of --provider.
	Name string
	// New returns the provider, with no credentials. It is nil where the provider cannot run.
	New func(folders.Folders) Provider
	// NewFlags returns its flags, with no values yet.
	NewFlags func() Flags

	// Summary explains a name that does not explain itself, and Example is a command line that creates a cluster.
	Summary, Example string
	// AdoptExample is a command line that adopts one with no Cluster API, if it can.
	AdoptExample string
	// FlagOf has the flags to blame for the API's complaints about fields. The first that fits counts.
	FlagOf []FieldFlag
	// Secret is set if --secret may name its credentials.
	Secret *SecretForm
	// Environment is set if the controllers may find its credentials in their own variables.
	Environment *Environment
	// LogOut ends the sessions that this process has with the cloud, if that counts them.
	LogOut func()
	// Doctor checks what it needs, and changes nothing. Its error is for flags that give it nothing to check.
	Doctor func(context.Context, Examination) (Report, error)

	// Rules are its checks of a Cluster beyond the schema.
	Rules validate.Rules
	// InventoryFix says what to do when a cluster refuses Slipway's look at its Services and volumes.
	InventoryFix string
	// Drivers says how the cloud's drivers show in a cluster's volumes and Services.
	Drivers workload.Drivers
	// DefaultVersion is set if a new cluster may get another release than the table's default.
	DefaultVersion func(folders.Folders) v1alpha1.Version
	// Bare is true if it gives a cluster neither volumes nor load balancers.
	Bare bool
	// Busybox is an image of it that the provider's clusters can pull even with no network.
	Busybox string
	// Managed is true if the cloud runs the control plane.
	Managed bool
	// Simulated is true if no real machine runs.
	Simulated bool

	// Folder is set if its resources are on the machine that runs the controllers.
	// It returns where they are by default, given the state folder.
	Folder func(state string) string
	// Host is set if its nodes run there too.
	Host *Host
	// Command returns a command of its own.
	Command func(*console.Console) *cobra.Command
}

// VersionWarning says what is wrong with running a release on the provider today, or is empty.
func (d Descriptor) VersionWarning(release v1alpha1.Version, now time.Time) string {
	if d.Simulated {
		return ""
	}
	return versions.Warning(release, d.Name, now)
}

// Flags are a provider's own flags, and what the commands make of them. Every error is the user's to correct.
type Flags interface {
	// Add declares them. Those that say where to act and as whom go in access, which doctor and sweep take too.
	Add(access, create *pflag.FlagSet)
	// Settings returns what those in access say. Secret is the value of --secret.
	Settings(ctx context.Context, secret string) (v1alpha1.ClusterProvider, error)
	// Complete applies the others to a new cluster that has the Settings. If that needs a Secret and names none, it gets a name.
	Complete(*v1alpha1.Cluster) error
	// Secret returns the user's own credentials, if they have to be stored for the controllers, or else nil.
	Secret() (*corev1.Secret, error)
}

// NoFlags is the Flags of a provider that has none.
type NoFlags struct {
	// Chosen returns the settings that choose the provider.
	Chosen func() v1alpha1.ClusterProvider
}

// Add implements Flags.
func (NoFlags) Add(_, _ *pflag.FlagSet) {}

// Settings implements Flags.
func (f NoFlags) Settings(context.Context, string) (v1alpha1.ClusterProvider, error) {
	return f.Chosen(), nil
}

// Complete implements Flags.
func (NoFlags) Complete(*v1alpha1.Cluster) error { return nil }

// Secret implements Flags.
func (NoFlags) Secret() (*corev1.Secret, error) { return nil, nil }

// FieldFlag says that a flag sets the fields that have some text in their path.
type FieldFlag struct{ Field, Flag string }

// SecretForm has words for a provider's Secret: its keys, and what Flags.Secret makes it from.
type SecretForm struct{ Keys, Source string }

// Environment is the variables by which a cloud's SDK finds credentials.
type Environment struct {
	// Title is the cloud's name in a sentence, and Prefix starts the variables' names.
	Title, Prefix string
	// ProfileVariable chooses credentials that a cluster then keeps, whatever the other variables say.
	ProfileVariable string
	// Account returns the account of some credentials, as a ledger has it.
	Account func(context.Context, Credentials) (string, error)
}

// Host is what a provider needs of the machine that its nodes run on.
type Host struct {
	// RunHelperIfCalled becomes one of the provider's own processes, if this one was started for that.
	RunHelperIfCalled func()
	// Checks says whether the machine can run nodes.
	Checks func(folders.Folders) []Check
	// Room says which limit of the machine some more nodes would come near, or nil.
	Room func(in folders.Folders, more int) error
	// HasImage and BuildImage are for the node image of a release. From has folders of binaries, in place of a download.
	HasImage   func(folders.Folders, v1alpha1.Version) bool
	BuildImage func(ctx context.Context, in folders.Folders, version v1alpha1.Version, from []string, report Reporter) error
}

// Reporter is told how far a build has come. Total is zero for a step of unknown size.
type Reporter func(step string, done, total int64)

// SetMachines gives all machines of a new cluster the same settings.
func SetMachines(cluster *v1alpha1.Cluster, machines v1alpha1.MachineProvider) {
	for i := range cluster.Spec.Workers {
		cluster.Spec.Workers[i].Provider = &machines
	}
	if cluster.Spec.ControlPlane != nil {
		cluster.Spec.ControlPlane.Provider = &machines
	}
}
