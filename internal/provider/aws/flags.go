package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
)

// flags default to what the aws command would use.
type flags struct {
	managed                     bool
	region, role                string
	instanceType, image, sshKey string
}

func (f *flags) Add(access, create *pflag.FlagSet) {
	access.StringVar(&f.region, "region", "", "region (default that of your AWS settings)")
	access.StringVar(&f.role, "role-arn", "", "IAM role to assume")
	create.StringVar(&f.instanceType, "instance-type", "", "EC2 instance type (default "+defaultInstanceType+")")
	if !f.managed {
		create.StringVar(&f.image, "image", "", "AMI ID (default Ubuntu 24.04)")
		create.StringVar(&f.sshKey, "ssh-key", "", "name of a key pair")
	}
}

func (f *flags) Settings(ctx context.Context, secret string) (v1alpha1.ClusterProvider, error) {
	account := v1alpha1.AWSAccount{Credentials: v1alpha1.AWSCredentials{SecretName: secret, RoleARN: v1alpha1.IAMARN(f.role)}}
	// The cluster keeps its profile, whichever a later shell has. Keys in the environment come before a profile.
	if secret == "" && os.Getenv("AWS_ACCESS_KEY_ID") == "" {
		account.Credentials.Profile = os.Getenv("AWS_PROFILE")
	}
	usual, err := config.LoadDefaultConfig(ctx)
	if err != nil && secret == "" {
		return v1alpha1.ClusterProvider{}, fmt.Errorf("your AWS configuration cannot be read: %w", err)
	}
	account.Region = cmp.Or(f.region, usual.Region)
	site := v1alpha1.AWSSite{AWSAccount: account}
	switch {
	case account.Region == "":
		return v1alpha1.ClusterProvider{}, errors.New("say which AWS region, with --region or AWS_REGION")
	case f.managed:
		return v1alpha1.ClusterProvider{EKS: &v1alpha1.EKSCluster{AWSSite: site}}, nil
	}
	return v1alpha1.ClusterProvider{AWS: &v1alpha1.AWSCluster{AWSSite: site}}, nil
}

func (f *flags) Complete(cluster *v1alpha1.Cluster) error {
	size := v1alpha1.AWSInstanceType(f.instanceType)
	switch {
	case f.instanceType == "" && f.image == "" && f.sshKey == "":
	case f.managed:
		provider.SetMachines(cluster, v1alpha1.MachineProvider{EKS: &v1alpha1.EKSNodes{InstanceType: size}})
	default:
		provider.SetMachines(cluster, v1alpha1.MachineProvider{AWS: &v1alpha1.AWSMachine{InstanceType: size, Image: v1alpha1.AWSImage{ID: v1alpha1.EC2ID(f.image)}, SSHKey: f.sshKey}})
	}
	return nil
}

// Secret is nil, since the controllers find the user's credentials as the SDK does.
func (*flags) Secret() (*corev1.Secret, error) { return nil, nil }
