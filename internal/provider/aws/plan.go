package aws

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

type ledger = v1alpha1.Ledger

// plan collects the resources of one cluster or machine.
type plan struct {
	*session
	resource.Plan
	// name starts the resources' names, and cloudName is the cluster's, if there is one.
	name, cloudName string
	owner           string
	adopted         bool
	roles           v1alpha1.AWSIAM
	userTags        map[string]v1alpha1.AWSTagValue
}

func (s *session) planFor(cluster *v1alpha1.Cluster, site *v1alpha1.AWSSite) *plan {
	return &plan{
		session: s, name: cluster.Name, cloudName: provider.CloudName(cluster), owner: cluster.Status.Ledger.Owner,
		adopted: cluster.Status.Ledger.Adoption != nil, roles: site.IAM, userTags: site.Tags,
	}
}

func (p *plan) add(declared engine.Resource) *engine.Resource {
	return p.Add(declared, func(_ string, err error) error { return p.explain(err) })
}

// borrow declares a resource of the user's own.
func (p *plan) borrow(resourceType, key, id string) {
	p.add(engine.Resource{Type: resourceType, Key: key, Name: id, Borrow: id})
}

func (p *plan) tags(ref engine.Ref) tags {
	t := tags{resource.OwnerTag: ref.Owner, resource.KeyTag: ref.Key, "Name": ref.Name}
	if ref.Cluster != "" {
		t[resource.ClusterTag] = ref.Cluster
	}
	for key, value := range p.userTags {
		t[key] = string(value)
	}
	return t
}

// sharedTags are for what the cluster's own controllers have to find.
func (p *plan) sharedTags(ref engine.Ref) tags {
	if p.cloudName == "" {
		return p.tags(ref)
	}
	return p.tags(ref).with(cloudTagPrefix+p.cloudName, "owned")
}

// unique returns a name for a service that allows each only once.
func (p *plan) unique(role string, limit int) string {
	suffix := "-" + role + "-" + provider.ShortID(p.owner)
	return strings.TrimRight(p.name[:min(len(p.name), limit-len(suffix))], "-") + suffix
}

// clientToken is the same for every try to make a resource, so that AWS makes it only once.
func clientToken(ref engine.Ref, after ...string) *string {
	return new(digest(32, ref.Owner, ref.Key, strings.Join(after, "")))
}

// digest returns some hexadecimal digits that stand for values.
func digest(length int, values ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(values, "\x00"))))[:length]
}

// createAnew is for a resource that is made again when it is lost. Its token may
// stand for one that is long gone, and then that one's ID goes into the next token.
func createAnew(ref engine.Ref, create func(token *string) (id string, gone bool, err error)) error {
	const limit = 20
	var predecessors []string
	for range limit {
		id, gone, err := create(clientToken(ref, predecessors...))
		if err != nil || !gone {
			return err
		}
		predecessors = append(predecessors, id)
	}
	return engine.Errorf(v1alpha1.Invalid, "it has been made and lost %d times", limit).WithFix("find out what deletes it.")
}

func ids(l *ledger, keys []string) []string { return resource.Map(keys, l.ID) }
