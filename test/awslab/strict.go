package awslab

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
)

// strict adds what AWS does and Moto does not. It takes one call at a time, since Moto is not thread safe.
type strict struct {
	hooks    *Account
	consoles sync.Map // From an instance's ID to a func() []byte.

	mutex     sync.Mutex
	moto      *moto
	behaviour Behaviour
	tenants   map[[2]string]*tenant // By account and region.
	callers   map[string]caller     // By access key.
	addresses int
	// userPolicy, if set, holds for userKey. Denials has all that a policy has refused.
	userPolicy *policy
	denials    []string
}

// caller is who an access key belongs to.
type caller struct{ account, arn string }

func newStrict(hooks *Account, m *moto) *strict {
	return &strict{
		hooks:   hooks,
		moto:    m,
		tenants: map[[2]string]*tenant{},
		callers: map[string]caller{OtherAccountKey: {OtherAccountID, userARN(OtherAccountID)}},
		// Accounts that run side by side should not hand out the same addresses.
		addresses: rand.IntN(1 << 22),
	}
}

// RoundTrip implements http.RoundTripper.
func (s *strict) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		if body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	c := parseCall(request, body)
	answer, err := s.serve(c)
	if refusal, ok := errors.AsType[*fault](err); ok {
		return refusal.response(request, c.service), nil
	} else if err != nil {
		return nil, err
	}
	return respond(request, c.service, http.StatusOK, answer), nil
}

func (s *strict) serve(c *call) ([]byte, error) {
	if c.key == InvalidKey {
		return nil, unknownKey(c.service)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	t := s.tenant(s.caller(c).account, c.region)
	t.catchUp()
	if err := t.authorize(c); err != nil {
		return nil, err
	}
	switch c.service {
	case serviceEC2:
		return t.paged(c, t.ec2)
	case serviceELB:
		return t.paged(c, t.elb)
	case serviceIAM:
		return t.paged(c, t.iam)
	case serviceSTS:
		return t.paged(c, t.sts)
	case serviceEKS:
		return t.eks(c)
	case serviceSecrets:
		return t.secrets(c)
	case serviceLogs, serviceTagging:
		return t.moto.send(t.account, c)
	case serviceQuotas:
		return t.serviceQuota(c)
	}
	return nil, s.moto.lacks(c.String())
}

func (s *strict) caller(c *call) caller {
	if known, ok := s.callers[c.key]; ok {
		return known
	}
	return caller{accountID, userARN(accountID)}
}

// loopback returns an address that has not been given out. It stands for a public name, which a client would look up.
func (s *strict) loopback() string {
	s.addresses++
	return fmt.Sprintf("127.%d.%d.%d", 100+s.addresses/254/256%100, s.addresses/254%256, 1+s.addresses%254)
}

func (t *tenant) sts(c *call) (*node, error) {
	if c.action == "GetCallerIdentity" {
		return result(c, leaf("Account", t.account), leaf("Arn", t.caller(c).arn), leaf("UserId", "AIDAAWSLAB")), nil
	}
	answer, err := t.forward(c)
	if granted := answer.find(c.action + "Result"); granted.find("AssumedRoleUser") != nil {
		if role := strings.Split(c.get("RoleArn"), ":"); len(role) > 4 {
			t.callers[granted.get("Credentials/AccessKeyId")] = caller{role[4], granted.get("AssumedRoleUser/Arn")}
		}
	}
	return answer, err
}

// result builds an answer in the protocol of the call's service.
func result(c *call, content ...*node) *node {
	if c.service == serviceEC2 {
		return element(c.action+"Response", append(content, leaf("requestId", requestID))...)
	}
	return element(c.action+"Response", element(c.action+"Result", content...), element("ResponseMetadata", leaf("RequestId", requestID)))
}
