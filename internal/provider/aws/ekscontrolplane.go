package aws

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	controlPlaneType = "eks-cluster"

	caOutput      = "ca"
	issuerOutput  = "issuer"
	versionOutput = "version"
)

func controlPlaneKind() kind {
	return kind{
		Name: controlPlaneType, Needs: []string{subnetType, roleType, logGroupType},
		Requires: append(actions("eks", "CreateCluster TagResource DescribeCluster ListClusters UpdateClusterVersion UpdateClusterConfig ListUpdates DescribeUpdate DeleteCluster"),
			"iam:CreateServiceLinkedRole", "eks:AssociateEncryptionConfig"),
		List: resource.Listing((*session).controlPlanes, controlPlaneItem),
		Remove: func(s *session, ctx context.Context, _ engine.Ref, name string) error {
			_, err := s.eks.DeleteCluster(ctx, &eks.DeleteClusterInput{Name: &name})
			return err
		},
	}
}

func (s *session) controlPlanes(ctx context.Context, q query) (clusters []*types.Cluster, err error) {
	names := []string{nameIn(q)}
	if nameIn(q) == "" {
		names, err = collect(ctx, eks.NewListClustersPaginator(s.eks, nil), func(page *eks.ListClustersOutput) []string { return page.Clusters })
		names = slices.DeleteFunc(names, func(name string) bool { return excludes(q, name) })
	}
	for _, name := range names {
		answer, err := s.eks.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &name})
		if err == nil {
			clusters = append(clusters, answer.Cluster)
		} else if !isNotFound(err) {
			return nil, err
		}
	}
	return clusters, err
}

func controlPlaneItem(cluster *types.Cluster) item {
	it := item{Name: text(cluster.Name), Handle: text(cluster.Arn), Tags: cluster.Tags, Created: aws.ToTime(cluster.CreatedAt)}
	it.ID, it.Outputs = it.Name, map[string]string{versionOutput: text(cluster.Version)}
	if cluster.CertificateAuthority != nil && cluster.Status != types.ClusterStatusCreating {
		it.Outputs[provider.AddressOutput], it.Outputs[caOutput] = text(cluster.Endpoint), text(cluster.CertificateAuthority.Data)
	}
	if cluster.Identity != nil && cluster.Identity.Oidc != nil {
		it.Outputs[issuerOutput] = text(cluster.Identity.Oidc.Issuer)
	}
	switch cluster.Status {
	case types.ClusterStatusActive:
	case types.ClusterStatusDeleting:
		it.Status, it.Detail = engine.Deleting, "EKS is deleting it"
	case types.ClusterStatusFailed:
		it.Status, it.Detail = engine.Broken, "EKS could not set it up"
	case types.ClusterStatusUpdating:
		it.Status, it.Detail = engine.Starting, updating
	default:
		it.Status, it.Detail = engine.Starting, "EKS is setting it up, which takes about ten minutes"
	}
	return it
}

func (p *plan) addControlPlane(cluster *v1alpha1.Cluster, n network) {
	spec := cluster.Spec.Provider.EKS
	endpoint, version := spec.Endpoint, minorOf(cluster.Spec.Version)
	dependsOn := append([]string{clusterRoleKey, provider.SearchKey}, n.private...)
	if spec.Logs != nil && !spec.Logs.Keep { // It outlives the control plane, which would make it again.
		p.addLogGroup(spec.Logs)
		dependsOn = append(dependsOn, logGroupKey)
	}
	reach := types.VpcConfigRequest{EndpointPrivateAccess: new(true), EndpointPublicAccess: new(!endpoint.Private), PublicAccessCidrs: resource.Strings(endpoint.AllowedCIDRs)}
	if !endpoint.Private && endpoint.AllowedCIDRs == nil {
		reach.PublicAccessCidrs = []string{anywhere}
	}
	p.add(engine.Resource{
		Type: controlPlaneType, Key: provider.ControlPlaneKey, Name: p.cloudName, Irreplaceable: true,
		DependsOn: dependsOn,
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			place := reach
			place.SubnetIds = ids(l, n.private)
			made, err := p.eks.CreateCluster(ctx, &eks.CreateClusterInput{
				Name: &ref.Name, Version: &version, RoleArn: new(l.Output(clusterRoleKey, arnOutput)), ResourcesVpcConfig: &place,
				KubernetesNetworkConfig:    &types.KubernetesNetworkConfigRequest{ServiceIpv4Cidr: &cluster.Spec.ClusterNetwork.Services.CIDRBlocks[0]},
				AccessConfig:               &types.CreateAccessConfigRequest{AuthenticationMode: types.AuthenticationModeApi, BootstrapClusterCreatorAdminPermissions: new(true)},
				BootstrapSelfManagedAddons: new(false), Logging: loggingOf(spec.Logs), EncryptionConfig: encryptionBy(spec.KMSKey), Tags: p.tags(ref),
			})
			if err != nil {
				return engine.Found{}, nameTaken(whileRoleIsNew(err, l, clusterRoleKey))
			}
			return controlPlaneItem(made.Cluster).Found, nil
		},
		Update: func(ctx context.Context, found engine.Found, _ *ledger) (engine.Found, error) {
			if found.Status != engine.Ready {
				return found, nil
			}
			// EKS upgrades a cluster by itself when its version runs out of support, and never goes back.
			if running := v1alpha1.Version("v" + found.Outputs[versionOutput]); running.Minor() < cluster.Spec.Version.Minor() {
				return p.upgrade(ctx, found, nil, func() error {
					_, err := p.eks.UpdateClusterVersion(ctx, &eks.UpdateClusterVersionInput{Name: &found.ID, Version: &version})
					return err
				})
			}
			present, err := one(p.controlPlanes(ctx, query{ID: found.ID}))
			if err == nil && p.adopted && !endpoint.Private { // Turning it on changes the way of the nodes' traffic.
				reach.EndpointPrivateAccess = &present.ResourcesVpcConfig.EndpointPrivateAccess
			}
			switch { // EKS takes one kind of change at a time.
			case err != nil:
				return found, err
			case !sameReach(present.ResourcesVpcConfig, reach):
				_, err = p.eks.UpdateClusterConfig(ctx, &eks.UpdateClusterConfigInput{Name: &found.ID, ResourcesVpcConfig: &reach})
			case spec.Logs != nil && !sameSet(enabledLogs(present.Logging), spec.Logs.Types):
				_, err = p.eks.UpdateClusterConfig(ctx, &eks.UpdateClusterConfigInput{Name: &found.ID, Logging: loggingOf(spec.Logs)})
			case spec.KMSKey != "" && len(present.EncryptionConfig) == 0:
				_, err = p.eks.AssociateEncryptionConfig(ctx, &eks.AssociateEncryptionConfigInput{ClusterName: &found.ID, EncryptionConfig: encryptionBy(spec.KMSKey)})
			default:
				return found, nil
			}
			return afterUpdate(found, err)
		},
	})
}

func encryptionBy(key string) []types.EncryptionConfig {
	if key == "" {
		return nil
	}
	return []types.EncryptionConfig{{Provider: &types.Provider{KeyArn: &key}, Resources: []string{"secrets"}}}
}

// loggingOf names every type of log, since EKS leaves alone those that a request does not name.
func loggingOf(logs *v1alpha1.EKSLogs) *types.Logging {
	if logs == nil {
		return nil
	}
	setups := []types.LogSetup{{Enabled: new(true)}, {Enabled: new(false)}}
	for _, logType := range types.LogType("").Values() {
		setup := &setups[1]
		if slices.Contains(logs.Types, string(logType)) {
			setup = &setups[0]
		}
		setup.Types = append(setup.Types, logType)
	}
	return &types.Logging{ClusterLogging: slices.DeleteFunc(setups, func(setup types.LogSetup) bool { return setup.Types == nil })}
}

func enabledLogs(logging *types.Logging) (enabled []string) {
	for _, setup := range cmp.Or(logging, &types.Logging{}).ClusterLogging {
		if aws.ToBool(setup.Enabled) {
			enabled = append(enabled, resource.Strings(setup.Types)...)
		}
	}
	return enabled
}

// nameTaken leaves the outcome of a create open if its name is in use, since an earlier try may have taken it.
func nameTaken(err error) error {
	if codeOf(err) == "ResourceInUseException" {
		return engine.Errorf(v1alpha1.Unknown, "EKS has one of that name, or is busy: %s", messageOf(err))
	}
	return err
}

func sameReach(present *types.VpcConfigResponse, wanted types.VpcConfigRequest) bool {
	public := *wanted.EndpointPublicAccess
	return present.EndpointPrivateAccess == *wanted.EndpointPrivateAccess && present.EndpointPublicAccess == public && (!public || sameSet(present.PublicAccessCidrs, wanted.PublicAccessCidrs))
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
