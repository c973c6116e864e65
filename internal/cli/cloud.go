package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/aws"
	"slipway.dev/slipway/internal/provider/openstack"
)

// cloudFlags say where in a cloud, and as whom. By default that is as for the cloud's own command line.
type cloudFlags struct {
	region, secret, role, cloud string
	hostFlags
}

func (f *cloudFlags) addCloudFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.region, "region", "", "the cloud's region; by default that of your AWS or OpenStack settings")
	flags.StringVar(&f.secret, "secret", "", "Secret with the cloud's credentials, in place of those of your environment")
	flags.StringVar(&f.role, "role-arn", "", "IAM role to assume")
	flags.StringVar(&f.cloud, "os-cloud", "", "entry of clouds.yaml (or OS_CLOUD)")
	f.addHostFlags(flags)
}

// providersOf has the flags that only some providers take.
var providersOf = map[string][]string{
	"region": {"aws", "eks", "openstack"}, "secret": {"aws", "eks", "openstack", "ssh"}, "role-arn": {"aws", "eks"}, "os-cloud": {"openstack"},
	"instance-type": {"aws", "eks"}, "image": {"aws", "openstack"}, "ssh-key": {"aws", "openstack", "ssh"}, "flavor": {"openstack"}, "external-network": {"openstack"},
	"isolated": {"local"}, "control-planes": {"aws", "openstack", "ssh", "local", "sim"},
	"hosts": {"ssh"}, "ssh-user": {"ssh"}, "jump-host": {"ssh"}, "virtual-ip": {"ssh"}, "endpoint": {"ssh"}, "shared-kernel": {"ssh"},
}

// checkFlagsApply refuses a provider that does not exist, and a flag that the provider would ignore.
func checkFlagsApply(flags *pflag.FlagSet, providerName string) (err error) {
	if !slices.Contains([]string{"aws", "eks", "openstack", "ssh", "local", "sim"}, providerName) {
		return badInputf("--provider: this Slipway has no provider %q: choose %s", providerName, providerNames)
	}
	flags.Visit(func(flag *pflag.Flag) {
		if takers := providersOf[flag.Name]; takers != nil && !slices.Contains(takers, providerName) {
			err = badInputf("--%s is not for the provider %s: leave it out", flag.Name, providerName)
		}
	})
	return err
}

func (f cloudFlags) awsAccount(ctx context.Context) (v1alpha1.AWSAccount, error) {
	account := v1alpha1.AWSAccount{Region: f.region, Credentials: v1alpha1.AWSCredentials{SecretName: f.secret, RoleARN: v1alpha1.IAMARN(f.role)}}
	// The cluster keeps its profile, whichever a later shell has. Keys in the environment come before a profile.
	if f.secret == "" && os.Getenv("AWS_ACCESS_KEY_ID") == "" {
		account.Credentials.Profile = os.Getenv("AWS_PROFILE")
	}
	usual, err := aws.DefaultRegion(ctx)
	if err != nil && f.secret == "" {
		return account, badInputf("your AWS configuration cannot be read: %w", err)
	}
	if account.Region = cmp.Or(account.Region, usual); account.Region == "" {
		return account, badInputf("say which AWS region, with --region or AWS_REGION")
	}
	return account, nil
}

// openStackProject names the Secret of --secret, or else one of a default name, which has a single cloud.
func (f cloudFlags) openStackProject(defaultSecret string) v1alpha1.OpenStackProject {
	if f.secret == "" {
		f.secret, f.cloud = defaultSecret, ""
	}
	return v1alpha1.OpenStackProject{Region: f.region, Credentials: v1alpha1.OpenStackCredentials{SecretName: f.secret, Cloud: f.cloud}}
}

// usersSecret returns a Secret with the user's SSH key, or the OpenStack credentials of their environment, or nil if --secret names one.
func (f cloudFlags) usersSecret(providerName, name string) (*corev1.Secret, error) {
	if f.secret != "" {
		return nil, nil
	}
	if providerName == "ssh" {
		return f.keySecret(name)
	}
	data, err := openstack.UsersCredentials(f.cloud)
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data}, badInput(err)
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

// credentials returns those that a command calls a cloud with itself, and the settings that flags make.
func (a *app) credentials(ctx context.Context, providerName string, f cloudFlags) (settings v1alpha1.ClusterProvider, credentials provider.Credentials, err error) {
	switch providerName {
	case "ssh":
		if settings.SSH, err = f.sshCluster(""); err == nil {
			credentials.Secret, err = f.usersSecret(providerName, "")
		}
	case "openstack":
		settings.OpenStack = &v1alpha1.OpenStackCluster{OpenStackProject: f.openStackProject("")}
		credentials.Secret, err = f.usersSecret(providerName, "")
	case "sim":
		settings.Sim = &v1alpha1.SimCluster{}
	default:
		settings.AWS = &v1alpha1.AWSCluster{}
		settings.AWS.AWSAccount, err = f.awsAccount(ctx)
	}
	if credentials.Access = settings.Access(); err != nil || f.secret == "" {
		return settings, credentials, err
	}
	if err := a.connect(ctx); err != nil {
		return settings, credentials, err
	}
	credentials.Secret = &corev1.Secret{}
	return settings, credentials, a.api.Get(ctx, client.ObjectKey{Namespace: a.namespace, Name: f.secret}, credentials.Secret)
}

// withFix adds a provider's advice to its error.
func withFix(err error) error {
	if _, classified := errors.AsType[*engine.Error](err); classified && engine.FixFor(err) != "" {
		return fmt.Errorf("%w: %s", err, engine.FixFor(err))
	}
	return err
}
