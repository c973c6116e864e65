package awslab

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
)

// accessOf returns all that a call has to be allowed: its own action, and those that AWS's authorization reference lists as dependent.
func (t *tenant) accessOf(c *call) []access {
	own := access{action: c.String(), resource: "*"}
	var implied []access
	also := func(action, resource string) { implied = append(implied, access{action: action, resource: resource}) }
	pass := func(role string) {
		if role != "" {
			also("iam:PassRole", t.iamARN("role", path.Base(role)))
		}
	}
	// These fields are of the services that speak JSON.
	var body struct {
		Name, SecretID, LogGroupName, ResourceArn string
		RoleArn, NodeRole, ServiceAccountRoleArn  string
		Tags, LaunchTemplate, EncryptionConfig    json.RawMessage
	}
	_ = json.Unmarshal(c.body, &body) // A form has none of them.
	switch c.service {
	case serviceEC2:
		// The EBS driver may delete a volume twice, and relies on being told that it is gone.
		if c.action == "DeleteVolume" && t.lookup(volumes, c.get("VolumeId")) == nil {
			return nil
		}
		own.tags = func() map[string]string { return t.tagsOfSubject(c) }
		if c.hasUnder("TagSpecification.") {
			also("ec2:CreateTags", "*")
		}
		if profile := c.get("IamInstanceProfile.Name"); profile != "" {
			pass(t.roleIn(profile))
		}
	case serviceELB:
		own.tags = func() map[string]string { return t.tagsOfBalancer(c) }
		if c.hasUnder("Tags.") {
			also("elasticloadbalancing:AddTags", "*")
		}
	case serviceIAM:
		noun := "Role"
		switch {
		case c.params.Has("InstanceProfileName"):
			noun, own.resource = "InstanceProfile", t.iamARN("instance-profile", c.get("InstanceProfileName"))
		case c.params.Has("RoleName"):
			own.resource = t.iamARN("role", c.get("RoleName"))
		case c.params.Has("Url") || c.params.Has("OpenIDConnectProviderArn"):
			// The issuers here are loopback addresses, and stand for those of EKS.
			noun, own.resource = "OpenIDConnectProvider", t.iamARN("oidc-provider", "oidc.eks."+t.region+".amazonaws.com/id/"+path.Base(c.get("Url")+c.get("OpenIDConnectProviderArn")))
		}
		if c.hasUnder("Tags.") {
			also("iam:Tag"+noun, own.resource)
		}
		if c.action == "AddRoleToInstanceProfile" {
			pass(c.get("RoleName"))
		}
	case serviceSecrets:
		if name := body.Name + body.SecretID; name != "" {
			own.resource = fmt.Sprintf("arn:aws:secretsmanager:%s:%s:secret:%s-AbCdEf", t.region, t.account, name)
		}
	case serviceLogs:
		if own.resource = cmp.Or(body.ResourceArn, own.resource); body.LogGroupName != "" {
			own.resource = fmt.Sprintf("arn:aws:logs:%s:%s:log-group:%s:log-stream:", t.region, t.account, body.LogGroupName)
		}
	case serviceEKS:
		pass(body.RoleArn + body.NodeRole + body.ServiceAccountRoleArn)
		if body.LaunchTemplate != nil {
			also("ec2:DescribeLaunchTemplateVersions", "*")
			also("ec2:RunInstances", "*")
		}
		if body.EncryptionConfig != nil {
			also("kms:DescribeKey", "*")
			also("kms:CreateGrant", "*")
		}
	}
	if body.Tags != nil {
		also(c.service+":TagResource", own.resource)
	}
	return append([]access{own}, implied...)
}

func (t *tenant) iamARN(resourceType, name string) string {
	return "arn:aws:iam::" + t.account + ":" + resourceType + "/" + name
}

// tagsOfSubject returns the tags of the first EC2 resource that a call names.
func (t *tenant) tagsOfSubject(c *call) map[string]string {
	for _, key := range c.keys() {
		if k := kindOf(c.get(key)); k != nil && t.held(k)[c.get(key)] != nil {
			return t.held(k)[c.get(key)].tags
		}
	}
	return nil
}

func (t *tenant) tagsOfBalancer(c *call) map[string]string {
	asked := &call{region: t.region, service: serviceELB, action: "DescribeTags", params: url.Values{"Action": {"DescribeTags"}, "Version": {c.get("Version")}}}
	if c.classic() {
		asked.params.Set("LoadBalancerNames.member.1", c.get("LoadBalancerName"))
	} else {
		asked.params.Set("ResourceArns.member.1", c.get("LoadBalancerArn")+c.get("TargetGroupArn"))
	}
	answer, _ := t.elb(asked) // What is gone has no tags.
	tags := map[string]string{}
	for _, tag := range answer.all("DescribeTagsResult/TagDescriptions/member/Tags/member") {
		tags[tag.get("Key")] = tag.get("Value")
	}
	return tags
}
