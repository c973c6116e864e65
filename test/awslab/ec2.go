package awslab

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// creation is what a client token made.
type creation struct {
	request string
	made    []*resource
}

func (t *tenant) ec2(c *call) (*node, error) {
	if err := checkEmpty(c); err != nil {
		return nil, err
	}
	k := kindWith(func(k *kind) bool { return c.action == k.describe || c.action == k.create || c.action == k.delete })
	switch {
	case k != nil && c.action == k.describe:
		return t.describe(c, k)
	case k != nil && c.action == k.create:
		return t.create(c, k)
	}
	if err := t.checkNamed(c); err != nil {
		return nil, err
	}
	if err := dryRun(c); err != nil {
		return nil, err
	}
	switch c.action {
	case "CreateTags", "DeleteTags":
		return t.changeTags(c)
	case "DescribeTags":
		return t.describeTags(c), nil
	case "DescribeInstanceTypeOfferings":
		return t.offerings(c)
	case "DescribeInstanceTopology": // Only instances for supercomputing have one.
		return result(c, element("instanceSet")), nil
	case "GetConsoleOutput":
		return t.console(c), nil
	case "TerminateInstances":
		return t.terminate(c), nil
	case "DeleteNatGateway":
		return t.deleteNATGateway(c)
	}
	if k != nil {
		return t.delete(c, k)
	}
	if err := t.checkChange(c); err != nil {
		return nil, err
	}
	answer, err := t.forward(c)
	if c.writes() { // Even a refusal, since Moto may have done half of the work.
		t.touch(c)
	}
	return answer, err
}

// checkEmpty refuses empty IDs and filters. They come from a caller that names something which it never made.
func checkEmpty(c *call) error {
	for _, key := range c.keys() {
		if strings.HasSuffix(field(key), "Id") && c.get(key) == "" {
			return refuse("InvalidParameterValue", "Value () for parameter %s is invalid. The ID may not be empty.", field(key))
		}
	}
	for _, f := range c.filters() {
		if f.name == "" || f.name == "tag:" || len(f.values) == 0 || slices.Contains(f.values, "") {
			return refuse("InvalidParameterValue", "The filter '%s' must have a name and values that are not empty", f.name)
		}
	}
	return nil
}

// checkNamed refuses a call that names a resource which is missing or not yet known.
func (t *tenant) checkNamed(c *call) error {
	for _, key := range c.keys() {
		// A template's content is checked only when it is launched.
		if !strings.HasSuffix(field(key), "Id") || strings.HasPrefix(key, "LaunchTemplateData.") {
			continue
		}
		id := c.get(key)
		k := kindWith(func(k *kind) bool { return k.idParam == field(key) || k == groups && field(key) == "SecurityGroupId" })
		if k == nil {
			k = kindOf(id)
		}
		if k != nil && !t.held(k)[id].visible() {
			if k == natGateways && c.action != k.delete {
				return refuse("InvalidNatGatewayID.NotFound", "The natGateway ID '%s' does not exist", id)
			}
			return k.notFound(id)
		}
	}
	return nil
}

func dryRun(c *call) error {
	if c.rehearses() {
		return &fault{http.StatusPreconditionFailed, "DryRunOperation", "Request would have succeeded, but DryRun flag is set."}
	}
	return nil
}

func (t *tenant) create(c *call, k *kind) (*node, error) {
	token, request := c.get("ClientToken"), c.encode()
	if earlier, ok := t.tokens[c.action+token]; ok {
		if earlier.request != request {
			return nil, refuse("IdempotentParameterMismatch", "Arguments on this idempotent request are inconsistent with arguments used in previous request(s).")
		}
		if earlier.made != nil {
			return t.created(c, earlier.made), nil
		}
	}
	tags, err := c.takeTagSpecifications(k)
	if err != nil {
		return nil, err
	}
	if err := t.checkCreate(c, k); err != nil {
		if token != "" && k == instances && !c.rehearses() { // Even a launch that fails binds its token.
			t.tokens[c.action+token] = creation{request: request}
		}
		return nil, err
	}
	if k == instances {
		if err := t.checkTagsInMetadata(c, tags[instances]); err != nil {
			return nil, err
		}
	}
	answer, err := t.forward(c)
	if err != nil {
		return nil, err
	}

	var made []*resource
	for _, doc := range answer.all(k.created) {
		made = append(made, t.hold(k, doc.get(k.idField), doc))
	}
	if k.created == "" {
		made = append(made, t.hold(k, answer.get(k.idField), nil))
	}
	for _, r := range made {
		t.equip(c, r)
		for _, each := range append([]*resource{r}, r.parts...) {
			maps.Copy(each.tags, tags[each.kind])
			if each == r || k != vpcs { // A VPC's own group and table do not count towards a quota.
				each.known = time.Now().Add(t.behaviour.Lag)
			}
		}
	}
	if token != "" {
		t.tokens[c.action+token] = creation{request, made}
	}
	if k.created == "" {
		return answer.put(tagSet(made[0].tags)), nil
	}
	return t.created(c, made), nil
}

func (t *tenant) checkCreate(c *call, k *kind) error {
	if len(c.get("ClientToken")) > 64 && k != launchTemplates {
		return refuse("InvalidParameterValue", "The client token may have at most 64 characters")
	}
	if err := t.checkNamed(c); err != nil {
		return err
	}
	count := 0
	for _, r := range t.held(k) {
		if r.live() && !r.known.IsZero() {
			count++
		}
	}
	if err := t.overQuota(k.quota, count); err != nil {
		return err
	}
	if k == instances {
		return cmp.Or(t.checkLaunch(c), t.checkCapacity(c), dryRun(c))
	}
	if err := dryRun(c); err != nil {
		return err
	}
	switch k {
	case natGateways:
		return t.checkNATGateway(c)
	case groups:
		return checkGroupText(c)
	case launchTemplates:
		return checkUserData(c.get("LaunchTemplateData.UserData"))
	}
	return nil
}

// equip takes in what came with a new resource, and starts its life.
func (t *tenant) equip(c *call, r *resource) {
	switch r.kind {
	case vpcs:
		for _, k := range []*kind{groups, routeTables} {
			r.parts = append(r.parts, t.discover(k, "Filter.1.Name", "vpc-id", "Filter.1.Value.1", r.id)...)
		}
	case instances:
		t.equipInstance(c, r)
	case natGateways:
		t.equipNATGateway(c, r)
	}
}

// created answers a call that made some resources, with their present state.
func (t *tenant) created(c *call, made []*resource) *node {
	t.refresh(made...)
	switch k := made[0].kind; {
	case k == instances:
		return result(c, t.reservation(made...)...)
	case k.created == "":
		return result(c, t.view(made[0]).children...)
	default:
		return result(c, t.view(made[0]).as(k.created), leaf("clientToken", c.get("ClientToken")))
	}
}

// delete serves the deletes that take no time.
func (t *tenant) delete(c *call, k *kind) (*node, error) {
	r := t.lookup(k, c.get(k.idParam))
	if by := nameParams[k]; r == nil {
		matching := t.where(k, by.path, c.get(by.param))
		if len(matching) == 0 || !matching[0].visible() {
			if c.get(by.param) == "" {
				return nil, refuse("MissingParameter", "The request must contain the parameter %s", k.idParam)
			}
			return nil, refuse(by.missing, "The %s '%s' does not exist", k.name, c.get(by.param))
		}
		r = matching[0]
	}
	if err := t.checkUnused(r); err != nil {
		return nil, err
	}
	if k == subnets {
		t.disassociateSubnet(r)
	}
	answer, err := t.forward(c)
	if err != nil {
		return nil, err
	}
	for _, each := range append([]*resource{r}, r.parts...) {
		t.forget(each)
	}
	return answer, nil
}
