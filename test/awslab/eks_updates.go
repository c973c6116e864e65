package awslab

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"time"
)

const defaultVersion = "1.34"

var kubernetesVersions = []string{"1.30", "1.31", "1.32", "1.33", "1.34", "1.35", "1.36", "1.37"}

// update is a change to a cluster, or to one of its node groups or add-ons.
type update struct {
	ID        string `json:"id"`
	Type      string `json:"type"`
	Status    string `json:"status"`
	CreatedAt int64  `json:"createdAt"`

	// part is the node group's or add-on's name, if it is about one.
	part string
}

func (c *cluster) updatesOf(part string) map[string]*update {
	found := maps.Clone(c.updates)
	maps.DeleteFunc(found, func(_ string, u *update) bool { return u.part != part })
	return found
}

// startUpdate begins a change, which shows only when it has ended. An object takes one at a time.
func (t *tenant) startUpdate(owner *cluster, o *eksObject, u update, apply func()) ([]byte, error) {
	if o.Status != statusActive {
		return nil, conflict("Cannot start a %s while the status is %s: another operation is in progress", u.Type, o.Status)
	}
	u.ID, u.Status, u.CreatedAt = randomHex(), "InProgress", time.Now().Unix()
	owner.updates[u.ID] = &u
	t.pass(o, statusUpdating, apply)
	t.later(func() { u.Status = "Successful" })
	return wrap("update", u)
}

func (t *tenant) updateClusterVersion(c *call, owner *cluster) ([]byte, error) {
	var request struct{ Version string }
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	switch {
	case request.Version == owner.Version:
		return nil, invalid("Cluster is already at the desired version %s", owner.Version)
	case slices.Index(kubernetesVersions, request.Version) != slices.Index(kubernetesVersions, owner.Version)+1:
		return nil, invalid("Unsupported Kubernetes minor version update from %s to %s", owner.Version, request.Version)
	}
	return t.startUpdate(owner, &owner.eksObject, update{Type: "VersionUpdate"}, func() { owner.Version = request.Version })
}

func (t *tenant) updateClusterConfig(c *call, owner *cluster) ([]byte, error) {
	// The request has the description's shape, so it is read over a copy of that.
	var next cluster
	described, err := json.Marshal(owner)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(described, &next); err != nil {
		return nil, err
	}
	if err := c.decode(&next); err != nil {
		return nil, err
	}
	var changes []string
	for name, same := range map[string]bool{
		"EndpointAccessUpdate": reflect.DeepEqual(next.VPC, owner.VPC),
		"AccessConfigUpdate":   next.Access == owner.Access,
		"LoggingUpdate":        slices.Equal(next.Logging, owner.Logging),
		"UpgradePolicyUpdate":  slices.Equal(next.UpgradePolicy, owner.UpgradePolicy),
	} {
		if !same {
			changes = append(changes, name)
		}
	}
	switch {
	case len(changes) == 0:
		return nil, invalid("Cluster is already at the desired configuration")
	case len(changes) > 1:
		return nil, invalid("Only one type of update can be allowed.")
	case slices.Index(accessModes, next.Access.Mode) < slices.Index(accessModes, owner.Access.Mode):
		return nil, invalid("Unsupported authentication mode update from %s to %s", owner.Access.Mode, next.Access.Mode)
	}
	return t.startUpdate(owner, &owner.eksObject, update{Type: changes[0]}, func() {
		owner.VPC, owner.Access, owner.Logging, owner.UpgradePolicy = next.VPC, next.Access, next.Logging, next.UpgradePolicy
		t.startLogging(owner)
	})
}

func describeClusterVersions(c *call) ([]byte, error) {
	type description struct {
		Version string `json:"clusterVersion"`
		Default bool   `json:"defaultVersion"`
		Status  string `json:"versionStatus"`
	}
	var found []description
	for _, version := range kubernetesVersions {
		if asked := c.params["clusterVersions"]; (asked == nil || slices.Contains(asked, version)) && (c.get("defaultOnly") != "true" || version == defaultVersion) {
			found = append(found, description{version, version == defaultVersion, "STANDARD_SUPPORT"})
		}
	}
	return wrap("clusterVersions", found)
}
