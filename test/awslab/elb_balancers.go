package awslab

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// balancer is what the layer adds to a load balancer of Moto's.
type balancer struct {
	footing
	address, state string
	interfaces     []*resource
}

func (c *call) balancerKey() string {
	return cmp.Or(c.get("LoadBalancerArn"), c.get("LoadBalancerName"))
}

// footing returns the subnets, groups and elastic IPs that a call names.
func (c *call) footing() footing {
	f := footing{subnets: c.list("Subnets.member"), groups: c.list("SecurityGroups.member"), allocations: map[string]string{}}
	for _, member := range c.members("SubnetMappings.member") {
		subnet := c.get(member + ".SubnetId")
		f.subnets, f.allocations[subnet] = append(f.subnets, subnet), c.get(member+".AllocationId")
	}
	return f
}

func (t *tenant) checkFooting(f footing) error {
	zones := map[string]bool{}
	for _, id := range f.subnets {
		subnet := t.described(subnets, id)
		switch zone := subnet.get("availabilityZone"); {
		case subnet == nil:
			return refuse("SubnetNotFound", "The subnet ID '%s' is not valid", id)
		case zones[zone]:
			return refuse("InvalidConfigurationRequest", "A load balancer cannot be attached to multiple subnets in the same Availability Zone")
		case f.public && !t.hasGateway(subnet.get("vpcId")):
			return refuse("InvalidSubnet", "VPC %s has no internet gateway", subnet.get("vpcId"))
		case f.allocations[id] != "" && t.lookup(addresses, f.allocations[id]) == nil:
			return refuse("AllocationIdNotFound", "The allocation ID '%s' does not exist", f.allocations[id])
		default:
			zones[zone] = true
		}
	}
	for _, id := range f.groups {
		if t.lookup(groups, id) == nil {
			return refuse("InvalidSecurityGroup", "Security group '%s' does not exist", id)
		}
	}
	return nil
}

func (t *tenant) createBalancer(c *call) (*node, error) {
	name, network := cmp.Or(c.get("Name"), c.get("LoadBalancerName")), c.get("Type") == "network"
	c.setDefault("Scheme", "internet-facing")
	f := c.footing()
	f.public = c.get("Scheme") == "internet-facing"
	if err := cmp.Or(checkELBName(name), t.checkFooting(f), t.overQuota("TooManyLoadBalancers", len(t.balancers))); err != nil {
		return nil, err
	}
	if len(f.subnets) == 0 {
		return nil, refuse("ValidationError", "At least one subnet must be specified")
	}
	if len(f.groups) == 0 && !network { // Moto would make a group, and leave it behind.
		for _, group := range t.where(groups, "vpcId", t.described(subnets, f.subnets[0]).get("vpcId")) {
			if group.doc.get("groupName") == "default" {
				f.groups = []string{group.id}
				c.params.Del("SecurityGroups")
				c.params.Set("SecurityGroups.member.1", group.id)
			}
		}
	}
	answer, err := t.createOnce(c, name, "DuplicateLoadBalancerName")
	if err != nil {
		return nil, err
	}

	key := name
	f.description, f.interfaceType = "ELB "+name, "interface"
	if !c.classic() {
		key = networkARN.ReplaceAllString(answer.get("CreateLoadBalancerResult/LoadBalancers/member/LoadBalancerArn"), "$1/app/")
		t.networks[name] = network
		f.description = "ELB app/" + name + "/" + path.Base(key)
		if network {
			f.description, f.interfaceType = "ELB net/"+name+"/"+path.Base(key), "network_load_balancer"
		}
	}
	if t.balancers[key] == nil {
		b := &balancer{footing: f, address: t.balancerAddress(name), state: "provisioning", interfaces: t.plant(f)}
		if strings.Contains(c.encode(), "kubernetes.io%2Fservice-name") { // A Service's status takes no address as a host name.
			b.address = name + ".elb.invalid"
		}
		t.balancers[key] = b
		t.later(func() { b.state = "active" })
	}
	if c.classic() {
		return result(c, leaf("DNSName", t.balancers[key].address)), nil
	}
	return answer, nil
}

func (t *tenant) balancerAddress(name string) string {
	if t.hooks.BalancerAddress == nil {
		return t.loopback()
	}
	return cmp.Or(t.hooks.BalancerAddress(name), t.loopback())
}

func (t *tenant) deleteBalancer(c *call) (*node, error) {
	answer, err := t.deleteOnce(c, c.balancerKey())
	if b := t.balancers[c.balancerKey()]; err == nil && b != nil {
		delete(t.balancers, c.balancerKey())
		t.later(func() { t.uproot(b.interfaces) })
	}
	return answer, err
}

// moveBalancer serves the calls that change a balancer's subnets or groups.
func (t *tenant) moveBalancer(c *call) (*node, error) {
	named, b := c.footing(), t.balancers[c.balancerKey()]
	if err := t.checkFooting(named); err != nil {
		return nil, err
	}
	if b != nil && c.action == "SetSecurityGroups" && len(b.groups) == 0 {
		return nil, refuse("InvalidConfigurationRequest", "You cannot set security groups on a Network Load Balancer which was created without any security groups.")
	}
	answer, err := t.forward(c)
	if err != nil || b == nil {
		return answer, err
	}
	others := slices.DeleteFunc(slices.Clone(b.subnets), func(id string) bool { return slices.Contains(named.subnets, id) })
	switch c.action {
	case "SetSubnets":
		b.subnets, b.allocations = named.subnets, named.allocations
	case "AttachLoadBalancerToSubnets":
		b.subnets = slices.Concat(others, named.subnets)
	case "DetachLoadBalancerFromSubnets":
		b.subnets = others
	default:
		b.groups = named.groups
	}
	t.uproot(b.interfaces)
	b.interfaces = t.plant(b.footing)
	return answer, nil
}
