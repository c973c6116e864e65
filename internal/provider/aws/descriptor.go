package aws

import (
	"context"
	"fmt"
	"path"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/folders"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/validate"
	"slipway.dev/slipway/internal/workload"
)

// Describe returns the descriptor of the provider aws.
func Describe() provider.Descriptor {
	d := describe("aws")
	d.New = func(folders.Folders) provider.Provider { return selfManaged{newAccount(d.Name, nil)} }
	d.Example = "slipway create cluster shop --provider aws --region eu-west-1 --control-planes 3"
	d.Rules.Cluster = func(cluster *v1alpha1.Cluster) []validate.Finding {
		return append(checkNetwork(cluster, cluster.Spec.Provider.AWS.Network), checkIAM(cluster)...)
	}
	return d
}

// DescribeEKS returns the descriptor of the provider eks.
func DescribeEKS() provider.Descriptor {
	d := describe("eks")
	d.New = func(folders.Folders) provider.Provider { return managed{newAccount(d.Name, nil)} }
	d.AdoptExample = "slipway adopt shop --provider eks --region eu-west-1"
	d.Managed, d.Rules.Machines = true, checkNodeGroup
	d.Rules.Cluster = func(cluster *v1alpha1.Cluster) []validate.Finding {
		return slices.Concat(checkNetwork(cluster, cluster.Spec.Provider.EKS.Network), checkIAM(cluster), checkAddons(cluster), checkEKS(cluster.Spec.Provider.EKS))
	}
	d.InventoryFix = "use the credentials that created the cluster, or list the present ones in provider.eks.accessEntries with the policy AmazonEKSClusterAdminPolicy"
	return d
}

// Descriptor implements provider.Provider.
func (selfManaged) Descriptor() provider.Descriptor { return Describe() }

// Descriptor implements provider.Provider.
func (managed) Descriptor() provider.Descriptor { return DescribeEKS() }

func describe(name string) provider.Descriptor {
	return provider.Descriptor{
		Name:     name,
		NewFlags: func() provider.Flags { return &flags{managed: name == "eks"} },
		FlagOf: []provider.FieldFlag{
			{Field: ".region", Flag: "--region"}, {Field: ".roleARN", Flag: "--role-arn"}, {Field: ".instanceType", Flag: "--instance-type"},
			{Field: ".image", Flag: "--image"}, {Field: ".sshKey", Flag: "--ssh-key"},
		},
		Secret: &provider.SecretForm{Keys: secretKeys},
		Environment: &provider.Environment{
			Title: "AWS", Prefix: "AWS_", ProfileVariable: "AWS_PROFILE",
			Account: func(ctx context.Context, credentials provider.Credentials) (string, error) {
				return newSession(credentials, nil).identify(ctx)
			},
		},
		Doctor: func(ctx context.Context, given provider.Examination) (provider.Report, error) {
			// The policy is printed whether or not the credentials work: it may be what they lack.
			return provider.Report{Checks: examine(ctx, name, given), Caption: "This is the least IAM policy for the provider " + name + ":", Document: Policy(name)}, nil
		},
		Drivers: workload.Drivers{VolumeID: volumeID},
	}
}

// examine signs in, and lists each type of resource that a provider makes.
func examine(ctx context.Context, providerName string, given provider.Examination) []provider.Check {
	cluster, credentials, err := given.Credentials()
	if apierrors.IsNotFound(err) {
		return []provider.Check{{Name: "credentials", Err: fmt.Errorf("%w: apply that Secret, or correct --secret", err)}}
	} else if err == nil && !regionName.MatchString(credentials.Region) {
		err = fmt.Errorf("%q is not an AWS region, such as eu-west-1", credentials.Region)
	}
	checks := []provider.Check{{Name: "region", Found: credentials.Region, Err: err}}
	if err != nil {
		return checks
	}
	s := newSession(credentials, nil)
	if _, err := s.identify(ctx); err != nil {
		return append(checks, provider.Check{Name: "credentials", Err: provider.WithFix(err)})
	}
	checks = append(checks, provider.Check{Name: "credentials", Found: s.caller.Load().arn})
	told := map[string]bool{}
	for _, k := range kinds() {
		if k.Contained || !slices.Contains(typesOf[providerName], k.Name) {
			continue
		}
		if _, err := s.listAll(ctx, k, query{}); err != nil && !told[err.Error()] {
			checks, told[err.Error()] = append(checks, provider.Check{Name: "permissions", Err: err, Advice: slices.Contains(laterTypes, k.Name)}), true
		}
	}
	if len(told) == 0 {
		checks = append(checks, provider.Check{Name: "permissions", Found: "every type of resource can be listed; no change was tried"})
	}
	return append(checks, provider.Preflight(ctx, selfManaged{account{session: s}}, cluster)...)
}

func volumeID(source *corev1.PersistentVolumeSource) string {
	switch {
	case source.CSI != nil && source.CSI.Driver == "ebs.csi.aws.com":
		return source.CSI.VolumeHandle
	case source.AWSElasticBlockStore != nil:
		return path.Base(source.AWSElasticBlockStore.VolumeID) // It may be aws://ZONE/ID.
	}
	return ""
}
