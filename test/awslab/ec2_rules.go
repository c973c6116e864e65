package awslab

import (
	"regexp"
	"slices"
	"strings"
)

// checkUnused refuses to delete what something else depends on. Instances, NAT gateways,
// balancers and EKS clusters all hold their subnets and groups through their interfaces.
func (t *tenant) checkUnused(r *resource) error {
	var used bool
	switch r.kind {
	case vpcs:
		foreign := func(other *resource) bool { return !slices.Contains(r.parts, other) }
		used = len(t.where(subnets, "vpcId", r.id)) > 0 || t.hasGateway(r.id) ||
			slices.ContainsFunc(t.where(groups, "vpcId", r.id), foreign) || slices.ContainsFunc(t.where(routeTables, "vpcId", r.id), foreign) || t.hasExtras(r.id)
	case subnets:
		used = len(t.where(interfaces, "subnetId", r.id)) > 0
	case internetGateways, routeTables:
		used = r.doc.find("attachmentSet/item") != nil || r.doc.find("associationSet/item") != nil
	case groups:
		if r.doc.get("groupName") == "default" {
			return refuse("CannotDelete", "the specified group: %q name: \"default\" cannot be deleted by a user", r.id)
		}
		if t.groupInUse(r) {
			return refuse("DependencyViolation", "resource %s has a dependent object", r.id)
		}
	case addresses:
		if t.associated(r) {
			return refuse("InvalidIPAddress.InUse", "Address %s is in use.", r.doc.get("publicIp"))
		}
	case interfaces:
		if r.managed || r.doc.get("attachment/instanceId") != "" {
			return refuse("InvalidNetworkInterface.InUse", "Network interface '%s' is currently in use.", r.id)
		}
	case volumes:
		if instance := r.doc.get("attachmentSet/item/instanceId"); instance != "" {
			return refuse("VolumeInUse", "Volume %s is currently attached to %s", r.id, instance)
		}
	}
	if used {
		return refuse("DependencyViolation", "The %s '%s' has dependencies and cannot be deleted.", r.kind.created, r.id)
	}
	return nil
}

// hasExtras reports whether a VPC has an endpoint or a network ACL, which the mirror does not hold.
func (t *tenant) hasExtras(vpc string) bool {
	inVPC := []string{"Filter.1.Name", "vpc-id", "Filter.1.Value.1", vpc}
	return t.must("DescribeNetworkAcls", inVPC...).has("networkAclSet/item/default", "false") ||
		t.must("DescribeVpcEndpoints", inVPC...).has("vpcEndpointSet/item/state", "available")
}

func (t *tenant) groupInUse(group *resource) bool {
	users := slices.Concat(t.where(interfaces, usedGroups, group.id), t.where(instances, usedGroups, group.id),
		t.where(groups, ingressGroups, group.id), t.where(groups, egressGroups, group.id))
	return slices.ContainsFunc(users, func(user *resource) bool { return user != group })
}

func (t *tenant) hasGateway(vpc string) bool {
	return len(t.where(internetGateways, "attachmentSet/item/vpcId", vpc)) > 0
}

func (t *tenant) associated(address *resource) bool {
	return address.doc.get("associationId") != "" || t.phantomHolding(address) != nil
}

func (t *tenant) mapsPublicAddresses(vpc string) bool {
	return slices.ContainsFunc(t.where(interfaces, "vpcId", vpc), func(r *resource) bool {
		return r.public || r.doc.get("association/publicIp") != "" || len(t.where(addresses, "networkInterfaceId", r.id)) > 0
	})
}

// checkChange holds the rules of the writes that neither create nor delete a resource.
func (t *tenant) checkChange(c *call) error {
	switch c.action {
	case "AttachInternetGateway":
		if t.hasGateway(c.get("VpcId")) && t.described(internetGateways, c.get("InternetGatewayId")).find("attachmentSet/item") == nil {
			return refuse("InvalidParameterValue", "Network %s already has an internet gateway attached", c.get("VpcId"))
		}
	case "DetachInternetGateway":
		vpc := c.get("VpcId")
		if t.described(internetGateways, c.get("InternetGatewayId")).has("attachmentSet/item/vpcId", vpc) && t.mapsPublicAddresses(vpc) {
			return refuse("DependencyViolation", "Network %s has some mapped public address(es). Please unmap those public address(es) before detaching the gateway.", vpc)
		}
	case "CreateRoute", "ReplaceRoute":
		return t.checkRoute(c)
	case "AssociateRouteTable":
		for _, table := range t.where(routeTables, "associationSet/item/subnetId", c.get("SubnetId")) {
			if c.get("SubnetId") != "" && table.id != c.get("RouteTableId") {
				return refuse("Resource.AlreadyAssociated", "the specified association for route table %s conflicts with an existing association", c.get("RouteTableId"))
			}
		}
	case "DisassociateAddress":
		for _, address := range t.every(addresses) {
			item := t.view(address)
			if holder := t.held(interfaces)[item.get("networkInterfaceId")]; holder != nil && holder.managed && item.has("associationId", c.get("AssociationId")) {
				return refuse("AuthFailure", "You do not have permission to access the specified resource.")
			}
		}
	case "DetachNetworkInterface":
		for _, r := range t.where(interfaces, "attachment/attachmentId", c.get("AttachmentId")) {
			if r.managed || r.doc.get("attachment/deviceIndex") == "0" {
				return refuse("OperationNotPermitted", "You are not allowed to detach the network interface %s.", r.id)
			}
		}
	case "ModifyNetworkInterfaceAttribute":
		if r := t.lookup(interfaces, c.get("NetworkInterfaceId")); r != nil && r.managed {
			return refuse("AuthFailure", "You do not have permission to access the specified resource.")
		}
	case "AuthorizeSecurityGroupIngress", "AuthorizeSecurityGroupEgress", "RevokeSecurityGroupIngress", "RevokeSecurityGroupEgress":
		for _, rule := range c.members("IpPermissions") {
			if !slices.Contains([]string{"tcp", "udp", "icmp", "-1"}, c.get(rule+".IpProtocol")) { // Moto wants ports of protocols that have none.
				c.setDefault(rule+".FromPort", "-1")
				c.setDefault(rule+".ToPort", "-1")
			}
		}
		return checkGroupText(c)
	case "CreateLaunchTemplateVersion":
		return checkUserData(c.get("LaunchTemplateData.UserData"))
	}
	return nil
}

func (t *tenant) checkRoute(c *call) error {
	table, gateway := c.get("RouteTableId"), c.get("GatewayId")
	vpc := t.described(routeTables, table).get("vpcId")
	if kindOf(gateway) == internetGateways && !t.described(internetGateways, gateway).has("attachmentSet/item/vpcId", vpc) {
		return refuse("InvalidParameterValue", "route table %s and network gateway %s belong to different networks", table, gateway)
	}
	if nat := t.lookup(natGateways, c.get("NatGatewayId")); nat != nil && !nat.live() {
		return refuse("InvalidNatGatewayID.NotFound", "The natGateway ID '%s' does not exist", nat.id)
	}
	return nil
}

var groupText = regexp.MustCompile(`^[a-zA-Z0-9. _\-:/()#,@\[\]+=&;{}!$*]{0,255}$`)

// checkGroupText holds the names and descriptions of groups and rules to their alphabet, which has no apostrophe.
func checkGroupText(c *call) error {
	for _, key := range c.keys() {
		if name := field(key); (name == "GroupName" || strings.HasSuffix(name, "Description")) && !groupText.MatchString(c.get(key)) {
			return refuse("InvalidParameterValue", "Invalid %s. Valid values are strings less than 256 characters from the following set: a-zA-Z0-9. _-:/()#,@[]+=&;{}!$*", name)
		}
	}
	if strings.HasPrefix(c.get("GroupName"), "sg-") {
		return refuse("InvalidParameterValue", "Group names may not be in the format sg-*.")
	}
	return nil
}

// disassociateSubnet ends the association that AWS ends when a subnet is deleted.
func (t *tenant) disassociateSubnet(subnet *resource) {
	for _, table := range t.where(routeTables, "associationSet/item/subnetId", subnet.id) {
		for _, association := range table.doc.all("associationSet/item") {
			if association.get("subnetId") == subnet.id {
				t.must("DisassociateRouteTable", "AssociationId", association.get("routeTableAssociationId"))
			}
		}
		table.stale = true
	}
}
