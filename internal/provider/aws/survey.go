package aws

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// The tags of Cluster API's AWS provider. The first and a cluster's name have "owned", and another namespace or management cluster may have that name too.
const (
	clusterAPIOwnerPrefix = "sigs.k8s.io/cluster-api-provider-aws/cluster/"
	clusterAPIRoleTag     = "sigs.k8s.io/cluster-api-provider-aws/role"
	// clusterAPIMachineTag has NAMESPACE/NAME of an instance's Machine.
	clusterAPIMachineTag = "MachineName"
)

// clusterRecord is what Slipway reads of an AWSCluster or an AWSManagedControlPlane.
type clusterRecord struct {
	Spec struct {
		EKSClusterName, RoleName string
		Network                  struct {
			VPC struct {
				ID, InternetGatewayID, CarrierGatewayID string
				Tags                                    tags
				IPv6                                    *struct{ EgressOnlyInternetGatewayID string }
			}
			Subnets                []subnetRecord
			SecurityGroupOverrides map[string]string
		}
		ControlPlaneLoadBalancer struct{ Name string }
		S3Bucket                 struct{ Name string }
	}
	Status struct {
		NetworkStatus struct {
			SecurityGroups                      map[string]struct{ ID string }
			APIServerELB, SecondaryAPIServerELB balancerRecord
			NatGatewaysIPs                      []string
		}
		Bastion struct{ ID string }
	}
}

type subnetRecord struct {
	ID, ResourceID, RouteTableID, NatGatewayID string
	IsPublic                                   bool
	ZoneType                                   string
	Tags                                       tags
}

type balancerRecord struct {
	ARN, Name, Scheme string
	ELBListeners      []struct {
		Port        int32
		TargetGroup struct{ Name string }
	}
}

// survey is one look at a cluster that another tool made.
type survey struct {
	*session
	*provider.Survey
	record clusterRecord
	// owner is the key of the tag by which Cluster API marks what it made.
	owner string
	// vpc is empty if there is none. ownVPC is true if it was made for this cluster, and has no other.
	vpc    string
	ownVPC bool
	// shared is true if another cluster of the same name is there.
	shared bool
	// inUse has the IDs of the subnets that the cluster's machines are in.
	inUse []string
}

func (a account) newSurvey(found *provider.Survey) (*survey, error) {
	s := &survey{session: a.session, Survey: found, owner: clusterAPIOwnerPrefix + found.Name}
	found.Needs = resource.NeedsOf(kinds())
	found.Needs[engine.SearchType] = []string{vpcType, subnetType, internetGatewayType, securityGroupType, roleType}
	found.Needs[controlPlaneType] = append(found.Needs[controlPlaneType], engine.SearchType, securityGroupType)
	found.Needs[oidcType] = []string{controlPlaneType}
	if found.Record == nil {
		return s, nil
	}
	if err := json.Unmarshal(found.Record, &s.record); err != nil {
		return nil, fmt.Errorf("reading what Cluster API has recorded: %w", err)
	}
	return s, nil
}

func (s *survey) run(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := patiently(ctx, func() error { return s.explain(step(ctx)) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) isTagged(t tags) bool { return t[s.owner] == "owned" }

// isOwn takes Cluster API's tag for proof where its objects record the resource too, or that is in the cluster's own VPC.
func (s *survey) isOwn(it item, recorded bool) bool {
	return it.ID != "" && s.isTagged(it.Tags) && (recorded || s.ownVPC)
}

// take owns a resource, or else borrows it if it has a key, which says that the cluster relies on it.
func (s *survey) take(resourceType, key string, it item, own bool) {
	if own {
		it.Adopt(s.Survey, &s.Resources, resourceType, key)
	} else if key != "" {
		s.Resources.Borrow(v1alpha1.LedgerEntry{Key: key, Type: resourceType, Name: it.Name, ID: it.ID, Outputs: it.Outputs})
	}
}

// unlisted deals with the error of a listing. If that is denied, what Cluster API has recorded as its own is taken on its word.
func (s *survey) unlisted(resourceType string, err error, into *provider.Holdings, recorded map[string]string) error {
	if err = s.explain(err); !s.Ending || engine.ClassOf(err) != v1alpha1.Denied {
		return err
	}
	for id, key := range recorded {
		if id != "" {
			into.Own(v1alpha1.LedgerEntry{Key: key, Type: resourceType, ID: id})
		}
	}
	return s.Resources.SkipIfDenied(resourceType, err)
}

// addTypesWithNoDriver tells of what Cluster API makes on request, and Slipway cannot delete.
func (s *survey) addTypesWithNoDriver(context.Context) error {
	const why = "Slipway does not delete this type: delete it by hand"
	vpc := s.record.Spec.Network.VPC
	if name := s.record.Spec.S3Bucket.Name; name != "" {
		s.Resources.Keep("s3-bucket", name, name, why+", with the gateway endpoint that holds the VPC back")
	}
	if vpc.CarrierGatewayID != "" && s.ownVPC {
		s.Resources.Keep("carrier-gateway", vpc.CarrierGatewayID, vpc.CarrierGatewayID, why)
	}
	if vpc.IPv6 != nil {
		s.Lose("ipv6", "Slipway's machines are IPv4 only")
		if id := vpc.IPv6.EgressOnlyInternetGatewayID; id != "" && s.ownVPC {
			s.Resources.Keep("egress-only-gateway", id, id, why)
		}
	}
	return nil
}

func ec2IDs(ids []string) []v1alpha1.EC2ID {
	const most = 6
	return resource.Map(ids[:min(len(ids), most)], func(id string) v1alpha1.EC2ID { return v1alpha1.EC2ID(id) })
}

func appendNew(ids []string, id string) []string {
	if id == "" || slices.Contains(ids, id) {
		return ids
	}
	return append(ids, id)
}
