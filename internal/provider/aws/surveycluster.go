package aws

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// machineRecord is what Slipway reads of an AWSMachine.
type machineRecord struct {
	Metadata struct{ Name string }
	Spec     struct {
		ProviderID, InstanceID string
		CloudInit              struct {
			SecretPrefix, SecureSecretsBackend string
			SecretCount                        int
		}
	}
}

// Survey implements provider.Adopter. The spec names all that the cluster relies on as if it were borrowed, and the ledger says what is its own.
func (a selfManaged) Survey(ctx context.Context, found *provider.Survey) error {
	if found.Record == nil {
		return engine.Errorf(v1alpha1.Invalid, "only Cluster API's objects say which instances are a cluster's").WithFix("use --from-cluster-api, or for EKS --provider eks.")
	}
	s, err := a.newSurvey(found)
	if err != nil {
		return err
	}
	spec := found.Cluster.Spec.Provider.AWS
	addSubnets := func(ctx context.Context) error { return s.addSubnets(ctx, &spec.Network) }
	if err := s.run(ctx, s.addVPC, s.addInstances, s.addBootSecrets, addSubnets, s.addRouting, s.addGroups, s.addBalancers, s.addTypesWithNoDriver); err != nil {
		return err
	}
	id := func(key, what string) v1alpha1.EC2ID {
		entry := s.Resources.Entry(key)
		if entry == nil {
			s.Obstaclef("its %s was not found", what)
			return ""
		}
		return v1alpha1.EC2ID(entry.ID)
	}
	spec.SecurityGroups = v1alpha1.AWSSecurityGroups{Nodes: id(nodesGroupKey, "nodes' security group"), ControlPlane: id(controlPlaneGroupKey, "control plane's security group")}
	spec.SecurityGroups.LoadBalancer = id(balancerGroupKey, "balancer's security group")
	id(balancerKey, "API's load balancer")
	spec.Bastion, spec.LoadBalancer.AllowedCIDRs = nil, nil
	if spec.LoadBalancer.Scheme = "Public"; s.record.Status.NetworkStatus.APIServerELB.Scheme == "internal" || spec.Network.PublicSubnets == nil {
		spec.LoadBalancer.Scheme = "Internal"
	}
	s.Differences = append(s.Differences,
		"With no ami.id in its template, it runs Canonical's Ubuntu 24.04.",
		"Its disks are encrypted, it requires IMDSv2, and it has no public address.")
	return nil
}

// addInstances takes each that its AWSMachine records. One that was made just before a crash is known by its tags and its VPC.
func (s *survey) addInstances(ctx context.Context) error {
	var instances []types.Instance
	var listErr error
	if s.vpc != "" {
		instances, listErr = s.instances(ctx, &ec2.DescribeInstancesInput{Filters: []types.Filter{s.inVPC()}})
		instances = slices.DeleteFunc(instances, func(instance types.Instance) bool { return instanceItem(instance).Ended })
	}
	for _, host := range s.Hosts {
		record := machineRecordOf(host)
		id := record.Spec.InstanceID
		if providerID := cmp.Or(record.Spec.ProviderID, host.ProviderID); providerID != "" {
			id = path.Base(providerID)
		}
		if listErr != nil {
			if err := s.unlisted(instanceType, listErr, &host.Resources, map[string]string{id: provider.HostKey}); err != nil {
				return err
			}
		}
		for _, instance := range instances {
			it := instanceItem(instance)
			if it.ID == id || id == "" && s.isOwn(it, false) && it.Tags[clusterAPIMachineTag] == s.Namespace+"/"+host.Name {
				s.addHost(host, instance)
			}
		}
	}
	for _, it := range resource.Map(instances, instanceItem) {
		isBastion := it.Tags[clusterAPIRoleTag] == "bastion" && s.isOwn(it, it.ID == s.record.Status.Bastion.ID && !s.shared)
		s.take(instanceType, "", it, isBastion)
	}
	return nil
}

func machineRecordOf(host *provider.RunningHost) (record machineRecord) {
	_ = json.Unmarshal(host.Record, &record) // A Machine may have none.
	return record
}

func (s *survey) addHost(host *provider.RunningHost, instance types.Instance) {
	it := instanceItem(instance)
	key := provider.HostKey
	if host.Resources.Entry(key) != nil { // It is a twin.
		key = ""
	}
	it.Adopt(s.Survey, &host.Resources, instanceType, key)
	if host.FailureDomain, s.inUse = it.Outputs[zoneOutput], appendNew(s.inUse, text(instance.SubnetId)); it.Status != engine.Ready {
		host.Trouble = it.Detail
	}
	if s.Cluster.Spec.Provider.AWS != nil {
		s.borrowProfile(host, instance)
	}
}

// borrowProfile gives the next machines of a host's role the instance profile that it has.
func (s *survey) borrowProfile(host *provider.RunningHost, instance types.Instance) {
	profiles := &s.Cluster.Spec.Provider.AWS.InstanceProfiles
	profile, machines := &profiles.Workers, workers
	if host.ControlPlane {
		profile, machines = &profiles.ControlPlane, controlPlanes
	}
	if has := instance.IamInstanceProfile; has != nil && *profile == "" {
		*profile = v1alpha1.IAMName(path.Base(text(has.Arn)))
		s.Resources.Borrow(v1alpha1.LedgerEntry{Key: profileKey(machines), Type: profileType, ID: string(*profile)})
		s.Notef("For new machines, Slipway needs iam:PassRole on the role of instance profile %s. The policy that doctor prints lacks that.", *profile)
	}
}

// addBootSecrets takes what brings a host its user data, which Cluster API deletes once the host has joined.
func (s *survey) addBootSecrets(ctx context.Context) error {
	for _, host := range s.Hosts {
		stored := machineRecordOf(host).Spec.CloudInit
		if stored.SecureSecretsBackend == "ssm-parameter-store" && stored.SecretPrefix != "" {
			host.Resources.Keep("ssm-parameters", stored.SecretPrefix, "", "Slipway does not delete this type: delete those under this path by hand")
			continue
		}
		for i := range stored.SecretCount {
			name := fmt.Sprintf("%s-%d", stored.SecretPrefix, i)
			it, err := s.lookUp(ctx, secretType, name, "")
			if it != nil {
				it.Adopt(s.Survey, &host.Resources, secretType, "")
			} else if err != nil {
				if err := s.unlisted(secretType, err, &host.Resources, map[string]string{name: ""}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// addBalancers takes the API's, and those of its role that Cluster API has made in the cluster's own VPC and not recorded.
func (s *survey) addBalancers(ctx context.Context) error {
	status := s.record.Status.NetworkStatus
	if s.vpc == "" {
		return nil
	}
	look := &search{session: s.session, Findings: provider.Findings{Ledger: &ledger{}}, vpc: s.vpc}
	classic, classicErr := look.classicInVPC(ctx)
	modern, modernErr := look.modernInVPC(ctx)
	groups, described, groupsErr := look.targetGroupsInVPC(ctx)
	if err := cmp.Or(classicErr, modernErr, groupsErr); err != nil {
		return s.unlistedBalancers(err)
	}
	var api balancer
	for _, b := range slices.Concat(classic, modern) {
		isAPI := b.ID == cmp.Or(status.APIServerELB.ARN, status.APIServerELB.Name)
		// A classic one is named for the cluster alone, so a namesake has the same.
		recorded := (isAPI || b.ID == status.SecondaryAPIServerELB.ARN) && (!s.shared || b.resourceType == loadBalancerType)
		key := ""
		if isAPI {
			api, key = b, balancerKey
		}
		s.take(b.resourceType, key, b.item, s.isOwn(b.item, recorded))
	}
	if status.SecondaryAPIServerELB.ARN != "" {
		s.Lose("secondary-balancer", "Slipway puts new control-plane machines only behind the first balancer")
	}
	apiGroup, err := s.apiTargetGroup(ctx, api)
	if err != nil {
		return err
	}
	for _, group := range groups {
		i := slices.IndexFunc(described, func(other elbv2types.TargetGroup) bool { return text(other.TargetGroupArn) == group.ID })
		onOwn := slices.ContainsFunc(described[i].LoadBalancerArns, func(arn string) bool {
			return slices.ContainsFunc(s.Resources, func(entry v1alpha1.LedgerEntry) bool { return entry.ID == arn && entry.Adopted })
		})
		key := ""
		if group.ID == apiGroup {
			key = targetGroupKey
		}
		s.take(targetGroupType, key, group.item, s.isOwn(group.item, onOwn))
	}
	return nil
}

func (s *survey) unlistedBalancers(err error) error {
	api, resourceType, recorded := s.record.Status.NetworkStatus.APIServerELB, loadBalancerType, map[string]string{}
	if api.ARN == "" && api.Name != "" {
		resourceType = classicBalancerType
	}
	// One that the spec names may be the user's own, which only its tags would tell.
	if s.record.Spec.ControlPlaneLoadBalancer.Name == "" && !s.shared {
		recorded[cmp.Or(api.ARN, api.Name)] = balancerKey
	}
	if err := s.unlisted(resourceType, err, &s.Resources, recorded); err != nil || s.Resources.Entry(balancerKey) == nil {
		return err
	}
	for _, listener := range api.ELBListeners {
		s.Resources.Own(v1alpha1.LedgerEntry{Type: targetGroupType, ID: listener.TargetGroup.Name})
	}
	return nil
}

// apiTargetGroup returns the one that a balancer sends the endpoint's port to, or "" for a classic balancer.
func (s *survey) apiTargetGroup(ctx context.Context, api balancer) (arn string, _ error) {
	if api.resourceType != loadBalancerType {
		return "", nil
	}
	listeners, err := s.listeners(ctx, api.ID)
	for _, listener := range listeners {
		if aws.ToInt32(listener.Port) != s.Endpoint.Port {
			s.Lose("listeners", "Slipway puts new control-plane machines only behind the API's port, and its balancer listens on %d too", aws.ToInt32(listener.Port))
		} else if len(listener.DefaultActions) > 0 {
			arn = text(listener.DefaultActions[0].TargetGroupArn)
		}
	}
	if err == nil && arn == "" {
		s.Obstaclef("its load balancer has no target group for port %d", s.Endpoint.Port)
	}
	return arn, err
}
