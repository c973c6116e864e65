package awslab

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"
)

// policy is an IAM policy document. Only what allows is read, with the two operators that compare strings.
type policy struct{ Statement []statement }

type statement struct {
	Effect           string
	Action, Resource oneOrMore
	Condition        map[string]map[string]oneOrMore
}

// oneOrMore is a list that IAM also takes as a lone string.
type oneOrMore []string

func (o *oneOrMore) UnmarshalJSON(text []byte) error {
	if !bytes.HasPrefix(text, []byte("[")) {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]string)(o))
}

func (o oneOrMore) match(text string) bool {
	return slices.ContainsFunc(o, func(pattern string) bool { return matches(pattern, text) })
}

// access is one thing that a call needs to be allowed.
type access struct {
	action, resource string
	// tags returns the resource's, which are looked up only for a condition.
	tags func() map[string]string
}

func (p *policy) allows(needed access) bool {
	return slices.ContainsFunc(p.Statement, func(s statement) bool {
		return s.Effect == "Allow" && s.Action.match(needed.action) && s.Resource.match(needed.resource) && s.holds(needed)
	})
}

// holds is false for a condition on anything but the resource's tags, as it is in AWS for a key that a request lacks.
func (s statement) holds(needed access) bool {
	for operator, conditions := range s.Condition {
		for key, wanted := range conditions {
			tag, onTag := strings.CutPrefix(key, "aws:ResourceTag/")
			if !onTag || needed.tags == nil {
				return false
			}
			value, has := needed.tags()[tag]
			holds := operator == "StringEquals" && slices.Contains(wanted, value) || operator == "StringLike" && wanted.match(value)
			if !has || !holds {
				return false
			}
		}
	}
	return true
}

// Restrict gives the key of Env a policy, in place of all rights. With "", it has them all again.
func (a *Account) Restrict(document string) {
	a.strict.mutex.Lock()
	defer a.strict.mutex.Unlock()
	a.strict.userPolicy = nil
	if err := json.Unmarshal([]byte(cmp.Or(document, "null")), &a.strict.userPolicy); err != nil {
		a.strict.moto.test.Errorf("reading a policy: %v", err)
	}
}

// Denials returns what the policies of the user and of instances have refused since it was last asked.
func (a *Account) Denials() (denials []string) {
	a.strict.mutex.Lock()
	defer a.strict.mutex.Unlock()
	denials, a.strict.denials = slices.Compact(slices.Sorted(slices.Values(a.strict.denials))), nil
	return denials
}

func (t *tenant) authorize(c *call) error {
	var granted *policy
	if instance, isInstance := strings.CutPrefix(c.key, InstanceKeyPrefix); isInstance {
		granted = t.policyOfInstance(instance)
	} else if c.key == userKey {
		granted = t.userPolicy
	}
	if granted == nil || c.service == serviceSTS { // Who may assume a role is up to that role.
		return nil
	}
	for _, needed := range t.accessOf(c) {
		if !granted.allows(needed) {
			t.denials = append(t.denials, needed.action+" on "+needed.resource)
			return denied(c.service, needed.action)
		}
	}
	return nil
}

// policyOfInstance puts together the policies of an instance's role, as they are now.
func (t *tenant) policyOfInstance(id string) *policy {
	all := &policy{}
	role := t.roleIn(path.Base(t.described(instances, id).get("iamInstanceProfile/arn")))
	if role == "" {
		return all
	}
	read := func(action string, params ...string) *node {
		answer, _ := t.ask(serviceIAM, action, params...) // What cannot be read allows nothing.
		return answer.find(action + "Result")
	}
	var documents []string
	for _, name := range read("ListRolePolicies", "RoleName", role).texts("PolicyNames/member") {
		documents = append(documents, read("GetRolePolicy", "RoleName", role, "PolicyName", name).get("PolicyDocument"))
	}
	for _, arn := range read("ListAttachedRolePolicies", "RoleName", role).texts("AttachedPolicies/member/PolicyArn") {
		version := read("GetPolicy", "PolicyArn", arn).get("Policy/DefaultVersionId")
		documents = append(documents, read("GetPolicyVersion", "PolicyArn", arn, "VersionId", version).get("PolicyVersion/Document"))
	}
	for _, document := range documents {
		var one policy
		text, _ := url.PathUnescape(document) // If that fails, so does the next.
		if err := json.Unmarshal([]byte(text), &one); err != nil {
			t.moto.test.Errorf("reading a policy of role %s: %v", role, err)
		}
		all.Statement = append(all.Statement, one.Statement...)
	}
	return all
}

func (t *tenant) roleIn(profile string) string {
	answer, _ := t.ask(serviceIAM, "GetInstanceProfile", "InstanceProfileName", profile) // One that is missing has no role.
	return answer.get("GetInstanceProfileResult/InstanceProfile/Roles/member/RoleName")
}
