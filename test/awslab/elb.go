package awslab

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// repeat is a creation that ELB answers again if it is asked for the same thing.
type repeat struct {
	settings string
	answer   *node
	// ids name the resource and its balancer. It goes with either.
	ids []string
}

var (
	elbName = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9-]{0,30}[a-zA-Z0-9])?$`)
	// Moto puts "app" in the ARNs of network balancers too.
	motoARN    = regexp.MustCompile(`^(arn:.*:(?:loadbalancer|listener|listener-rule))/app/([^/]+)(/.*)$`)
	networkARN = regexp.MustCompile(`^(arn:.*:(?:loadbalancer|listener|listener-rule))/net/`)
)

func (c *call) classic() bool { return c.get("Version") == "2012-06-01" }

func (t *tenant) elb(c *call) (*node, error) {
	for _, key := range c.keys() {
		name := strings.TrimSuffix(field(key), "s")
		if c.get(key) == "" && !strings.HasSuffix(key, "s") && (strings.HasSuffix(name, "Arn") || strings.HasSuffix(name, "Name") || strings.HasSuffix(name, "Id")) {
			return nil, refuse("ValidationError", "The value of %s cannot be empty", field(key))
		}
		c.params.Set(key, networkARN.ReplaceAllString(c.get(key), "$1/app/"))
	}
	if c.action == "DescribeTags" && len(c.members("ResourceArns.member"))+len(c.members("LoadBalancerNames.member")) > 20 {
		return nil, refuse("ValidationError", "Cannot specify more than 20 resources")
	}
	answer, err := t.serveELB(c)
	if err != nil {
		return nil, err
	}
	t.correct(answer)
	return answer, nil
}

func (t *tenant) serveELB(c *call) (*node, error) {
	switch c.action {
	case "CreateLoadBalancer":
		return t.createBalancer(c)
	case "DeleteLoadBalancer":
		return t.deleteBalancer(c)
	case "SetSecurityGroups", "ApplySecurityGroupsToLoadBalancer", "SetSubnets", "AttachLoadBalancerToSubnets", "DetachLoadBalancerFromSubnets":
		return t.moveBalancer(c)
	case "CreateTargetGroup":
		if err := checkELBName(c.get("Name")); err != nil {
			return nil, err
		}
		if vpc := c.get("VpcId"); vpc != "" && t.lookup(vpcs, vpc) == nil {
			return nil, refuse("ValidationError", "The VPC ID '%s' is not found", vpc)
		}
		return t.createOnce(c, c.get("Name"), "DuplicateTargetGroupName")
	case "CreateListener":
		return t.createOnce(c, c.get("LoadBalancerArn")+":"+c.get("Port"), "DuplicateListener")
	case "DeleteTargetGroup", "DeleteListener":
		return t.deleteOnce(c, c.get("TargetGroupArn")+c.get("ListenerArn"))
	case "DeregisterTargets":
		answer, err := t.forward(c)
		if refusal, ok := errors.AsType[*fault](err); ok && refusal.code == "InvalidTarget" { // AWS lets an absent target pass.
			return result(c), nil
		}
		return answer, err
	case "DescribeTargetGroups":
		answer, err := t.forward(c)
		// AWS lists none for a balancer that has none.
		if refusal, ok := errors.AsType[*fault](err); ok && refusal.code == "TargetGroupNotFound" && c.get("LoadBalancerArn") != "" {
			return result(c), nil
		}
		return answer, err
	case "DescribeTags", "AddTags", "RemoveTags":
		if err := t.checkTagged(c); err != nil {
			return nil, err
		}
	case "RegisterTargets":
		for _, member := range c.members("Targets.member") {
			id := c.get(member + ".Id")
			if r := t.lookup(instances, id); kindOf(id) == instances && (r == nil || r.instanceState("state").get("name") != "running") {
				return nil, refuse("InvalidTarget", "The following targets are not in a running state and cannot be registered: '%s'", id)
			}
			if key := c.get("TargetGroupArn") + id; t.targets[key].IsZero() {
				t.targets[key] = time.Now().Add(t.behaviour.TargetDelay)
			}
		}
	case "DescribeTargetHealth":
		return t.targetHealth(c)
	case "RegisterInstancesWithLoadBalancer":
		for _, member := range c.members("Instances.member") {
			if r := t.lookup(instances, c.get(member+".InstanceId")); r == nil || !r.live() {
				return nil, refuse("InvalidInstance", "The instance %s is not valid", c.get(member+".InstanceId"))
			}
		}
	}
	return t.forward(c)
}

// targetHealth takes its time, and asks the instances. In Moto a target is healthy at once.
func (t *tenant) targetHealth(c *call) (*node, error) {
	answer, err := t.forward(c)
	for _, target := range answer.all("DescribeTargetHealthResult/TargetHealthDescriptions/member") {
		switch id := target.get("Target/Id"); {
		case target.get("TargetHealth/State") != "healthy":
		case time.Now().Before(t.targets[c.get("TargetGroupArn")+id]):
			target.put(element("TargetHealth", leaf("State", "initial"), leaf("Reason", "Elb.RegistrationInProgress")))
		case t.hooks.Listens != nil && !t.hooks.Listens(id):
			target.put(element("TargetHealth", leaf("State", "unhealthy"), leaf("Reason", "Target.FailedHealthChecks")))
		}
	}
	return answer, err
}

// checkTagged refuses the ARN of something that has gone. Moto keeps its tags for ever.
func (t *tenant) checkTagged(c *call) error {
	made := slices.Collect(maps.Values(t.repeats))
	for _, arn := range c.list("ResourceArns.member") {
		if slices.ContainsFunc(made, func(r repeat) bool { return slices.Contains(r.ids, arn) }) {
			continue
		}
		for _, noun := range []string{"LoadBalancer", "TargetGroup", "Listener"} {
			if strings.Contains(arn, ":"+strings.ToLower(noun)+"/") {
				return refuse(noun+"NotFound", "'%s' was not found", arn)
			}
		}
	}
	return nil
}

func checkELBName(name string) error {
	switch {
	case len(name) > 32:
		return refuse("ValidationError", "The name '%s' cannot be longer than '32' characters", name)
	case !elbName.MatchString(name) || strings.HasPrefix(name, "internal-"):
		return refuse("ValidationError", "The name '%s' can only contain alphanumeric characters and hyphens, and cannot begin or end with a hyphen or begin with 'internal-'", name)
	}
	return nil
}

// createOnce refuses a name that is taken, unless the settings are the same. As in AWS,
// the tags are not compared, so a repeat may return what another caller made.
func (t *tenant) createOnce(c *call, name, duplicate string) (*node, error) {
	untagged := call{params: maps.Clone(c.params)}
	untagged.drop("Tags.")
	key, settings := c.get("Version")+c.action+name, untagged.encode()
	if earlier, ok := t.repeats[key]; ok {
		if earlier.settings != settings {
			return nil, refuse(duplicate, "'%s' already exists, but with different settings", name)
		}
		return earlier.answer, nil
	}
	answer, err := t.forward(c)
	if err != nil {
		return nil, err
	}
	noun := strings.TrimPrefix(c.action, "Create")
	ids := answer.texts(c.action + "Result/" + noun + "s/member/" + noun + "Arn")
	if owner := c.balancerKey(); owner != "" {
		ids = append(ids, owner)
	}
	t.repeats[key] = repeat{settings, answer, ids}
	return answer, nil
}

// deleteOnce deletes something that createOnce made, and frees its name.
func (t *tenant) deleteOnce(c *call, id string) (*node, error) {
	answer, err := t.forward(c)
	if err == nil {
		maps.DeleteFunc(t.repeats, func(_ string, made repeat) bool { return slices.Contains(made.ids, id) })
	}
	return answer, err
}

// correct puts the layer's addresses, states and ARNs into an answer of Moto's.
func (t *tenant) correct(answer *node) {
	answer.walk(func(n *node) {
		if parts := motoARN.FindStringSubmatch(n.text); parts != nil && t.networks[parts[2]] {
			n.text = parts[1] + "/net/" + parts[2] + parts[3]
		}
		if n.find("DNSName") == nil {
			return
		}
		arn := networkARN.ReplaceAllString(n.get("LoadBalancerArn"), "$1/app/")
		b := t.balancers[cmp.Or(arn, n.get("LoadBalancerName"))]
		if b == nil {
			return
		}
		n.put(leaf("DNSName", b.address))
		n.remove("CanonicalHostedZoneName")
		if arn != "" {
			n.put(element("State", leaf("Code", b.state)))
		} else if n.get("HealthCheck/Target") == "" { // A classic balancer has one from the start.
			n.put(element("HealthCheck", leaf("Target", "TCP:80"), leaf("Interval", "30"), leaf("Timeout", "5"), leaf("UnhealthyThreshold", "2"), leaf("HealthyThreshold", "10")))
		}
	})
	for _, group := range answer.all("DescribeTargetGroupsResult/TargetGroups/member/LoadBalancerArns") {
		group.children = slices.DeleteFunc(group.children, func(n *node) bool {
			return t.balancers[networkARN.ReplaceAllString(n.text, "$1/app/")] == nil
		})
	}
}
