package awslab

import (
	"cmp"
	"path"
	"strings"
)

// podIdentity is read from the request that creates it, and is its own description.
type podIdentity struct {
	eksObject
	ID        string `json:"associationId"`
	Namespace string `json:"namespace"`
	Account   string `json:"serviceAccount"`
	Role      string `json:"roleArn"`
}

func (t *tenant) servePodIdentities(c *call, owner *cluster) ([]byte, error) {
	switch c.action {
	case "CreatePodIdentityAssociation":
		return t.createPodIdentity(c, owner)
	case "ListPodIdentityAssociations":
		summaries := []podIdentity{}
		for _, each := range owner.identities {
			if cmp.Or(c.get("namespace"), each.Namespace) == each.Namespace && cmp.Or(c.get("serviceAccount"), each.Account) == each.Account {
				summaries = append(summaries, podIdentity{ID: each.ID, Namespace: each.Namespace, Account: each.Account})
			}
		}
		return wrap("associations", summaries)
	}
	identity := owner.identities[c.path[1]]
	switch {
	case identity == nil:
		return nil, absent("Association not found: %s", c.path[1])
	case c.action == "DeletePodIdentityAssociation":
		delete(owner.identities, identity.ID)
	case c.action == "UpdatePodIdentityAssociation":
		if err := c.decode(identity); err != nil {
			return nil, err
		}
	}
	return wrap("association", identity)
}

func (t *tenant) createPodIdentity(c *call, owner *cluster) ([]byte, error) {
	identity := &podIdentity{ID: "a-" + randomHex()}
	if err := cmp.Or(c.decode(identity), owner.checkReady()); err != nil {
		return nil, err
	}
	role, _ := t.ask(serviceIAM, "GetRole", "RoleName", path.Base(identity.Role)) // One that is missing trusts nobody.
	if trust := role.get("GetRoleResult/Role/AssumeRolePolicyDocument"); !strings.Contains(trust, "pods.eks.amazonaws.com") || !strings.Contains(trust, "TagSession") {
		return nil, invalid("Trust policy of the role provided is invalid.")
	}
	for _, other := range owner.identities {
		if other.Namespace == identity.Namespace && other.Account == identity.Account {
			return nil, conflict("Association already exists: %s", other.ID)
		}
	}
	owner.identities[identity.ID] = identity
	return wrap("association", identity)
}
