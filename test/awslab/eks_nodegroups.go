package awslab

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
)

// nodegroup is read from the request that creates it, and is its own description. It launches no instances.
type nodegroup struct {
	eksObject
	Name          string            `json:"nodegroupName"`
	ARN           string            `json:"nodegroupArn"`
	Cluster       string            `json:"clusterName"`
	Version       string            `json:"version"`
	Release       string            `json:"releaseVersion"`
	Role          string            `json:"nodeRole"`
	Subnets       []string          `json:"subnets"`
	InstanceTypes []string          `json:"instanceTypes,omitempty"`
	ImageType     string            `json:"amiType"`
	CapacityType  string            `json:"capacityType"`
	DiskSize      int               `json:"diskSize,omitempty"`
	Scaling       scaling           `json:"scalingConfig"`
	Labels        map[string]string `json:"labels"`
	Taints        []taint           `json:"taints,omitempty"`
	Template      *templateRef      `json:"launchTemplate,omitempty"`
	RemoteAccess  json.RawMessage   `json:"remoteAccess,omitempty"`
	UpdateConfig  json.RawMessage   `json:"updateConfig,omitempty"`
	Health        struct {
		Issues []issue `json:"issues"`
	} `json:"health"`
}

type scaling struct {
	Min     int `json:"minSize"`
	Max     int `json:"maxSize"`
	Desired int `json:"desiredSize"`
}

type taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

type templateRef struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Version string `json:"version"`
}

type issue struct {
	Code      string   `json:"code"`
	Message   string   `json:"message"`
	Resources []string `json:"resourceIds"`
}

func (s scaling) check() error {
	if s.Min < 0 || s.Max < 1 || s.Desired < s.Min || s.Desired > s.Max {
		return invalid("Desired capacity %d must be between the minimum %d and the maximum %d, which must be at least 1", s.Desired, s.Min, s.Max)
	}
	return nil
}

func (t *tenant) serveNodegroups(c *call, owner *cluster) ([]byte, error) {
	switch c.action {
	case "CreateNodegroup":
		return t.createNodegroup(c, owner)
	case "ListNodegroups":
		return listNames(t, c, "nodegroups", owner.nodegroups)
	}
	group := owner.nodegroups[c.path[1]]
	switch {
	case group == nil:
		return nil, absent("No node group found for name: %s.", c.path[1])
	case c.action == "UpdateNodegroupConfig":
		return t.updateNodegroupConfig(c, owner, group)
	case c.action == "UpdateNodegroupVersion":
		return t.updateNodegroupVersion(c, owner, group)
	case c.action == "DeleteNodegroup" && group.Status != statusDeleting:
		group.Health.Issues = nil
		t.pass(&group.eksObject, statusDeleting, func() { t.endNodegroup(owner, group) })
	}
	return wrap("nodegroup", group)
}

func (t *tenant) createNodegroup(c *call, owner *cluster) ([]byte, error) {
	group := &nodegroup{Version: owner.Version, ImageType: "AL2023_x86_64_STANDARD", CapacityType: "ON_DEMAND", Scaling: scaling{1, 2, 2}, Labels: map[string]string{}}
	if err := cmp.Or(c.decode(group), owner.checkReady(), group.Scaling.check(), t.resolveTemplate(group.Template)); err != nil {
		return nil, err
	}
	switch {
	case !eksName.MatchString(group.Name) || len(group.Name) > 63:
		return nil, invalid("The node group name '%s' must have at most 63 characters and match %s", group.Name, eksName)
	case owner.nodegroups[group.Name] != nil:
		return nil, conflict("NodeGroup already exists with name %s and cluster name %s", group.Name, owner.Name)
	case group.Version != owner.Version:
		return nil, invalid("Nodegroup Kubernetes version should be equal to Cluster Kubernetes version %s", owner.Version)
	case !t.iamKnows("Role", path.Base(group.Role)):
		return nil, invalid("The role with name %s cannot be found. (Service: AmazonIdentityManagement; Status Code: 404; Error Code: NoSuchEntity)", path.Base(group.Role))
	case len(group.Subnets) == 0 || slices.ContainsFunc(group.Subnets, func(id string) bool { return t.described(subnets, id).get("vpcId") != owner.VPC.ID }):
		return nil, invalid("Subnets %v must exist, and belong to the cluster's VPC", group.Subnets)
	case group.Template != nil && (group.DiskSize != 0 || group.RemoteAccess != nil):
		return nil, invalid("Disk size and remote access must be specified within the launch template.")
	}
	if err := t.checkNodes(c, group); err != nil {
		return nil, err
	}
	group.Cluster, group.ARN = owner.Name, t.eksARN("nodegroup", owner.Name, group.Name, randomHex())
	group.Release = cmp.Or(group.Release, release(group.Version))
	owner.nodegroups[group.Name] = group
	if owner.Access.Mode != modeConfigMap && owner.entries[group.Role] == nil {
		t.admit(owner, &accessEntry{Principal: group.Role, Type: "EC2_LINUX", Groups: []string{"system:nodes"}, Username: "system:node:{{EC2PrivateDNSName}}"})
	}
	t.begin(&group.eksObject)
	return wrap("nodegroup", group)
}

// checkNodes holds the rules for a group's image and instance types. A template with an image makes it a custom group.
func (t *tenant) checkNodes(c *call, group *nodegroup) error {
	for _, subnet := range group.Subnets {
		if zone := t.described(subnets, subnet).get("availabilityZone"); slices.Equal(group.InstanceTypes, []string{t.behaviour.ZonesWithout[zone]}) {
			return invalid("The instance type %s is not supported in %s.", group.InstanceTypes[0], zone)
		}
	}
	if group.Template == nil {
		return nil
	}
	versions := t.must("DescribeLaunchTemplateVersions", "LaunchTemplateId", group.Template.ID)
	if versions.get("launchTemplateVersionSet/item/launchTemplateData/imageId") == "" {
		return nil
	}
	var asked nodegroup
	if err := c.decode(&asked); err != nil || asked.ImageType+asked.Version+asked.Release != "" {
		return cmp.Or(err, invalid("You cannot specify the AMI type, version or release version when the launch template has an image ID."))
	}
	group.ImageType = "CUSTOM"
	return nil
}

func release(version string) string { return version + ".0-20260101" }

// resolveTemplate checks a reference to a launch template, and fills in what it leaves out.
func (t *tenant) resolveTemplate(ref *templateRef) error {
	if ref == nil {
		return nil
	}
	if (ref.ID == "") == (ref.Name == "") {
		return invalid("Either provide launch template ID or launch template name in the request.")
	}
	for _, r := range t.every(launchTemplates) {
		if name := r.doc.get("launchTemplateName"); r.visible() && (r.id == ref.ID || name == ref.Name) {
			ref.ID, ref.Name = r.id, name
			switch ref.Version {
			case "", "$Default":
				ref.Version = r.doc.get("defaultVersionNumber")
			case "$Latest":
				ref.Version = r.doc.get("latestVersionNumber")
			}
			return nil
		}
	}
	return invalid("Launch template could not be found: %s", ref.ID+ref.Name)
}

func (t *tenant) updateNodegroupConfig(c *call, owner *cluster, group *nodegroup) ([]byte, error) {
	request := struct {
		ScalingConfig scaling
		UpdateConfig  json.RawMessage
		Labels        struct {
			AddOrUpdateLabels map[string]string
			RemoveLabels      []string
		}
		Taints struct{ AddOrUpdateTaints, RemoveTaints []taint }
	}{ScalingConfig: group.Scaling, UpdateConfig: slices.Clone(group.UpdateConfig)}
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	if err := request.ScalingConfig.check(); err != nil {
		return nil, err
	}
	return t.startUpdate(owner, &group.eksObject, update{Type: "ConfigUpdate", part: group.Name}, func() {
		group.Scaling, group.UpdateConfig = request.ScalingConfig, request.UpdateConfig
		maps.Copy(group.Labels, request.Labels.AddOrUpdateLabels)
		for _, key := range request.Labels.RemoveLabels {
			delete(group.Labels, key)
		}
		for _, changed := range slices.Concat(request.Taints.AddOrUpdateTaints, request.Taints.RemoveTaints) {
			group.Taints = slices.DeleteFunc(group.Taints, func(old taint) bool { return old.Key == changed.Key && old.Effect == changed.Effect })
		}
		group.Taints = append(group.Taints, request.Taints.AddOrUpdateTaints...)
	})
}

func (t *tenant) updateNodegroupVersion(c *call, owner *cluster, group *nodegroup) ([]byte, error) {
	request := struct {
		Version, ReleaseVersion string
		LaunchTemplate          *templateRef
	}{Version: owner.Version}
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	if err := t.resolveTemplate(request.LaunchTemplate); err != nil {
		return nil, err
	}
	switch {
	case group.ImageType == "CUSTOM" && request.LaunchTemplate == nil:
		return nil, invalid("A node group with a custom AMI is updated by another version of its launch template.")
	case request.Version != owner.Version && request.Version != group.Version:
		return nil, invalid("Nodegroup Kubernetes version should be equal to Cluster Kubernetes version %s or NodeGroup Kubernetes version %s", owner.Version, group.Version)
	case request.LaunchTemplate != nil && (group.Template == nil || group.Template.ID != request.LaunchTemplate.ID):
		return nil, invalid("A node group can only be updated to another version of the launch template that it was created with")
	}
	return t.startUpdate(owner, &group.eksObject, update{Type: "VersionUpdate", part: group.Name}, func() {
		group.Version, group.Release = request.Version, cmp.Or(request.ReleaseVersion, release(request.Version))
		group.Template = cmp.Or(request.LaunchTemplate, group.Template)
	})
}

// endNodegroup finishes a delete, unless the pod network has left an interface in the cluster's group.
func (t *tenant) endNodegroup(owner *cluster, group *nodegroup) {
	for _, nic := range t.where(interfaces, usedGroups, owner.VPC.ClusterGroup) {
		if !nic.managed && nic.doc.get("attachment/instanceId") == "" {
			group.Status = "DELETE_FAILED"
			group.Health.Issues = []issue{{"Ec2SecurityGroupDeletionFailure", "DependencyViolation - resource has a dependent object", []string{owner.VPC.ClusterGroup}}}
			return
		}
	}
	delete(owner.nodegroups, group.Name)
	if !slices.ContainsFunc(slices.Collect(maps.Values(owner.nodegroups)), func(other *nodegroup) bool { return other.Role == group.Role }) {
		delete(owner.entries, group.Role)
	}
}
