package aws

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"slipway.dev/slipway/internal/provider/resource"
)

// policy is an IAM policy document.
type policy struct {
	Version   string
	Statement []statement
}

type statement struct {
	Effect    string
	Principal map[string]string            `json:",omitempty"`
	Action    []string                     `json:",omitempty"`
	Resource  []string                     `json:",omitempty"`
	Condition map[string]map[string]string `json:",omitempty"`
}

func allow(statements ...statement) policy {
	for i := range statements {
		statements[i].Effect = "Allow"
	}
	return policy{Version: "2012-10-17", Statement: statements}
}

func (p policy) String() string {
	document, _ := json.Marshal(p) // It has only strings.
	return string(document)
}

func (p policy) is(document string) bool {
	var other policy
	return json.Unmarshal([]byte(document), &other) == nil && reflect.DeepEqual(p, other)
}

func trustService(service string) func(*ledger) policy {
	return func(*ledger) policy {
		return allow(statement{Principal: map[string]string{"Service": service + ".amazonaws.com"}, Action: []string{"sts:AssumeRole"}})
	}
}

func actions(service, names string) []string {
	return resource.Map(strings.Fields(names), func(name string) string { return service + ":" + name })
}

var everything = []string{"*"}

// readOwnSecrets lets machines fetch what is kept out of their user data.
func (p *plan) readOwnSecrets(machines string) statement {
	arn := "arn:" + p.partition() + ":secretsmanager:" + p.access.Region + ":*:secret:" + p.secretFolder(machines) + "*"
	return statement{Action: []string{"secretsmanager:GetSecretValue"}, Resource: []string{arn}}
}

func (p *plan) workerPolicy() policy { return allow(p.readOwnSecrets(workers)) }

// controlPlanePolicy is for the cloud controller and the volume driver. The condition on deletes guards against a mistake, and not against
// whoever has the role, which can add the tag.
func (p *plan) controlPlanePolicy() policy {
	ownOnly := map[string]map[string]string{"StringEquals": {"aws:ResourceTag/" + cloudTagPrefix + p.cloudName: "owned"}}
	return allow(
		p.readOwnSecrets(controlPlanes),
		statement{Resource: everything, Action: slices.Concat(
			actions("ec2", `Describe* CreateSecurityGroup CreateVolume CreateTags AttachVolume DetachVolume ModifyVolume
				AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress`),
			actions("elasticloadbalancing", `Describe* AddTags CreateLoadBalancer CreateTargetGroup CreateListener ModifyListener DeleteListener
				ModifyTargetGroup ModifyTargetGroupAttributes RegisterTargets DeregisterTargets CreateLoadBalancerListeners DeleteLoadBalancerListeners
				CreateLoadBalancerPolicy SetLoadBalancerPoliciesOfListener SetLoadBalancerPoliciesForBackendServer ConfigureHealthCheck
				ModifyLoadBalancerAttributes AttachLoadBalancerToSubnets DetachLoadBalancerFromSubnets ApplySecurityGroupsToLoadBalancer
				SetSecurityGroups RegisterInstancesWithLoadBalancer DeregisterInstancesFromLoadBalancer`),
			actions("kms", "DescribeKey"))},
		statement{
			Resource: everything, Action: actions("kms", "CreateGrant Decrypt GenerateDataKeyWithoutPlaintext ReEncrypt*"),
			Condition: map[string]map[string]string{"StringLike": {"kms:ViaService": "ec2.*"}},
		},
		statement{Resource: everything, Condition: ownOnly, Action: slices.Concat(
			actions("ec2", "DeleteSecurityGroup DeleteVolume"), actions("elasticloadbalancing", "DeleteLoadBalancer DeleteTargetGroup"))},
	)
}

// typesOf has the types of resource that each provider declares, or finds in a search.
var typesOf = map[string][]string{
	"aws": {
		vpcType, subnetType, internetGatewayType, addressType, natGatewayType, routeTableType, securityGroupType,
		roleType, attachmentType, profileType, targetGroupType, loadBalancerType, targetType, instanceType, secretType,
	},
	"eks": {
		vpcType, subnetType, internetGatewayType, addressType, natGatewayType, routeTableType,
		roleType, attachmentType, controlPlaneType, nodeGroupType, addonType, accessEntryType, oidcType, launchTemplateType, podIdentityType, logGroupType,
	},
}

// adoptedTypesOf has the types that each provider makes none of, and an adopted cluster may come with.
var adoptedTypesOf = map[string][]string{"aws": {classicBalancerType}, "eks": {securityGroupType, instanceType}}

// laterTypes are not in the policy that the first release printed. A user who still has that can have made none.
var laterTypes = []string{launchTemplateType, logGroupType}

// Actions returns the IAM actions that the provider aws or eks needs, from what its types of resource declare.
func Actions(providerName string) []string {
	needed := slices.Concat(searchActions, blockerActions[providerName], preflightActions, adoptionActions[providerName])
	for _, k := range kinds() {
		if slices.Contains(typesOf[providerName], k.Name) {
			needed = append(needed, k.Requires...)
		}
	}
	slices.Sort(needed)
	return slices.Compact(needed)
}

// Policy returns the least IAM policy for the provider aws or eks. It may change only the roles, profiles and secrets that Slipway names.
func Policy(providerName string) string {
	anything := statement{Resource: everything}
	identities := statement{Resource: []string{"arn:*:iam::*:role/" + iamPrefix + "*", "arn:*:iam::*:instance-profile/" + iamPrefix + "*", "arn:*:iam::*:oidc-provider/oidc.eks.*"}}
	secrets := statement{Resource: []string{"arn:*:secretsmanager:*:*:secret:" + secretRoot + "*", "arn:*:secretsmanager:*:*:secret:" + clusterAPISecretRoot + "*"}}
	linked := statement{Resource: []string{"arn:*:iam::*:role/aws-service-role/*"}}
	logs := statement{Resource: []string{"arn:*:logs:*:*:log-group:" + logGroupRoot + "*"}}
	// Karpenter names a profile for its cluster, whose name ends in an ID.
	karpenters := statement{Resource: []string{"arn:*:iam::*:instance-profile/*-??????????_*"}, Action: actions("iam", "DeleteInstanceProfile RemoveRoleFromInstanceProfile")}
	launched := statement{Resource: everything, Condition: map[string]map[string]string{"StringLike": {"aws:ResourceTag/" + nodePoolTag: "*"}}}
	adopted := statement{Resource: everything, Condition: map[string]map[string]string{"StringLike": {"aws:ResourceTag/" + resource.AdoptedTag: "*"}}}
	for _, action := range Actions(providerName) {
		in := &anything
		switch service, name, _ := strings.Cut(action, ":"); {
		case name == "TerminateInstances" && !slices.Contains(typesOf[providerName], instanceType):
			in, adopted.Action = &launched, []string{action}
		case service == "logs" && name != "DescribeLogGroups":
			in = &logs
		case strings.HasPrefix(name, "List") || strings.HasPrefix(name, "Get"):
		case name == "CreateServiceLinkedRole":
			in = &linked
		case service == "iam":
			in = &identities
		case service == "secretsmanager":
			in = &secrets
		}
		in.Action = append(in.Action, action)
	}
	statements := slices.DeleteFunc([]statement{anything, identities, linked, secrets, logs, karpenters, launched, adopted}, func(s statement) bool { return s.Action == nil })
	document, _ := json.MarshalIndent(allow(statements...), "", "  ") // It has only strings.
	return string(document) + "\n"
}
