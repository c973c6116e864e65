package awslab

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// eksRoutes maps a method and path to an action. The first match decides.
var eksRoutes = [][2]string{
	{"POST/clusters", "CreateCluster"},
	{"GET/clusters", "ListClusters"},
	{"GET/clusters/*", "DescribeCluster"},
	{"DELETE/clusters/*", "DeleteCluster"},
	{"POST/clusters/*/updates", "UpdateClusterVersion"},
	{"POST/clusters/*/update-config", "UpdateClusterConfig"},
	{"GET/clusters/*/updates", "ListUpdates"},
	{"GET/clusters/*/updates/*", "DescribeUpdate"},
	{"POST/clusters/*/node-groups", "CreateNodegroup"},
	{"GET/clusters/*/node-groups", "ListNodegroups"},
	{"GET/clusters/*/node-groups/*", "DescribeNodegroup"},
	{"DELETE/clusters/*/node-groups/*", "DeleteNodegroup"},
	{"POST/clusters/*/node-groups/*/update-config", "UpdateNodegroupConfig"},
	{"POST/clusters/*/node-groups/*/update-version", "UpdateNodegroupVersion"},
	{"POST/clusters/*/addons", "CreateAddon"},
	{"GET/clusters/*/addons", "ListAddons"},
	{"GET/clusters/*/addons/*", "DescribeAddon"},
	{"DELETE/clusters/*/addons/*", "DeleteAddon"},
	{"POST/clusters/*/addons/*/update", "UpdateAddon"},
	{"GET/addons/supported-versions", "DescribeAddonVersions"},
	{"POST/clusters/*/access-entries", "CreateAccessEntry"},
	{"GET/clusters/*/access-entries", "ListAccessEntries"},
	{"GET/clusters/*/access-entries/*", "DescribeAccessEntry"},
	{"POST/clusters/*/access-entries/*", "UpdateAccessEntry"},
	{"DELETE/clusters/*/access-entries/*", "DeleteAccessEntry"},
	{"POST/clusters/*/access-entries/*/access-policies", "AssociateAccessPolicy"},
	{"GET/clusters/*/access-entries/*/access-policies", "ListAssociatedAccessPolicies"},
	{"DELETE/clusters/*/access-entries/*/access-policies/*", "DisassociateAccessPolicy"},
	{"GET/clusters/*/fargate-profiles", "ListFargateProfiles"},
	{"POST/clusters/*/encryption-config/associate", "AssociateEncryptionConfig"},
	{"POST/clusters/*/pod-identity-associations", "CreatePodIdentityAssociation"},
	{"GET/clusters/*/pod-identity-associations", "ListPodIdentityAssociations"},
	{"GET/clusters/*/pod-identity-associations/*", "DescribePodIdentityAssociation"},
	{"POST/clusters/*/pod-identity-associations/*", "UpdatePodIdentityAssociation"},
	{"DELETE/clusters/*/pod-identity-associations/*", "DeletePodIdentityAssociation"},
	{"GET/cluster-versions", "DescribeClusterVersions"},
	{"POST/tags/*", "TagResource"},
	{"DELETE/tags/*", "UntagResource"},
	{"GET/tags/*", "ListTagsForResource"},
}

// routeEKS returns a request's action, and the names that are in its path.
func routeEKS(method, escapedPath string) (action string, names []string) {
	for _, route := range eksRoutes {
		if matched, _ := path.Match(route[0], method+escapedPath); !matched { // The patterns are sound.
			continue
		}
		segments := strings.Split(escapedPath, "/")
		for i, pattern := range strings.Split(route[0], "/") {
			if pattern == "*" {
				name, _ := url.PathUnescape(segments[i]) // It was escaped by net/url.
				names = append(names, name)
			}
		}
		return route[1], names
	}
	return method + strings.ReplaceAll(escapedPath, "/", "_"), nil
}

// The statuses that clusters, node groups and add-ons share.
const (
	statusCreating = "CREATING"
	statusActive   = "ACTIVE"
	statusUpdating = "UPDATING"
	statusDeleting = "DELETING"
)

// eksObject is what everything in EKS has.
type eksObject struct {
	Status    string            `json:"status,omitempty"`
	CreatedAt int64             `json:"createdAt"`
	Tags      map[string]string `json:"tags"`
}

// begin starts a new object's life, with the tags that it was asked to have.
func (t *tenant) begin(o *eksObject) {
	o.CreatedAt = time.Now().Unix()
	t.pass(o, statusCreating, func() {})
}

// pass keeps an object in a status for a transition. Unless it is deleted meanwhile, it then becomes active.
func (t *tenant) pass(o *eksObject, status string, done func()) {
	o.Status = status
	t.later(func() {
		if o.Status == status {
			o.Status = statusActive
			done()
		}
	})
}

func (t *tenant) eks(c *call) ([]byte, error) {
	var request struct {
		Token string `json:"clientRequestToken"`
	}
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	key := c.action + strings.Join(c.path, "/") + request.Token
	if answer, ok := t.eksTokens[key]; ok {
		return answer, nil
	}
	answer, err := t.serveEKS(c)
	if err == nil && request.Token != "" {
		t.eksTokens[key] = answer
	}
	return answer, err
}

func (t *tenant) serveEKS(c *call) ([]byte, error) {
	switch c.action {
	case "CreateCluster":
		return t.createCluster(c)
	case "ListClusters":
		return listNames(t, c, "clusters", t.clusters)
	case "DescribeAddonVersions":
		return describeAddonVersions(c)
	case "DescribeClusterVersions":
		return describeClusterVersions(c)
	case "TagResource", "UntagResource", "ListTagsForResource":
		return t.eksTags(c)
	}
	if len(c.path) == 0 {
		return nil, t.moto.lacks(c.String())
	}
	if slices.Contains(c.path, "") {
		return nil, invalid("A name in the request is empty")
	}
	owner := t.clusters[c.path[0]]
	switch {
	case owner == nil:
		return nil, absent("No cluster found for name: %s.", c.path[0])
	case strings.Contains(c.action, "Nodegroup"):
		return t.serveNodegroups(c, owner)
	case strings.Contains(c.action, "Addon"):
		return t.serveAddons(c, owner)
	case strings.Contains(c.action, "PodIdentity"):
		return t.servePodIdentities(c, owner)
	case strings.Contains(c.action, "Access"):
		return t.serveAccess(c, owner)
	}
	return t.serveCluster(c, owner)
}

func (t *tenant) eksTags(c *call) ([]byte, error) {
	objects := map[string]*eksObject{}
	for _, owner := range t.clusters {
		objects[owner.ARN] = &owner.eksObject
		for _, group := range owner.nodegroups {
			objects[group.ARN] = &group.eksObject
		}
		for _, extra := range owner.addons {
			objects[extra.ARN] = &extra.eksObject
		}
		for _, entry := range owner.entries {
			objects[entry.ARN] = &entry.eksObject
		}
	}
	o, request := objects[c.path[0]], eksObject{Tags: map[string]string{}}
	if o == nil {
		return nil, &fault{http.StatusNotFound, "NotFoundException", "No resource found for " + c.path[0]}
	}
	maps.Copy(request.Tags, o.Tags)
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	o.Tags = request.Tags
	for _, key := range c.params["tagKeys"] {
		delete(o.Tags, key)
	}
	return wrap("tags", o.Tags)
}

func (t *tenant) eksARN(parts ...string) string {
	return fmt.Sprintf("arn:aws:eks:%s:%s:%s", t.region, t.account, strings.Join(parts, "/"))
}

func (c *call) decode(request any) error {
	if len(c.body) == 0 {
		return nil
	}
	if err := json.Unmarshal(c.body, request); err != nil {
		return invalid("%v", err)
	}
	return nil
}

// wrap returns an answer that has one field.
func wrap[T any](name string, value T) ([]byte, error) {
	return json.Marshal(map[string]T{name: value})
}

// listNames answers with a page of a collection's keys.
func listNames[T any](t *tenant, c *call, name string, collection map[string]T) ([]byte, error) {
	size, _ := strconv.Atoi(c.get("maxResults")) // Zero is no limit.
	names, next := page(slices.Sorted(maps.Keys(collection)), strings.Clone, c.get("nextToken"), t.pageSize(size))
	answer := map[string]any{name: append([]string{}, names...)}
	if next != "" {
		answer["nextToken"] = next
	}
	return json.Marshal(answer)
}

func invalid(format string, args ...any) error {
	return refuse("InvalidParameterException", format, args...)
}

func absent(format string, args ...any) error {
	return &fault{http.StatusNotFound, "ResourceNotFoundException", fmt.Sprintf(format, args...)}
}

func conflict(format string, args ...any) error {
	return &fault{http.StatusConflict, "ResourceInUseException", fmt.Sprintf(format, args...)}
}
