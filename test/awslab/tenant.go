package awslab

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"time"
)

// tenant is one region of one account.
type tenant struct {
	*strict
	account, region string

	timers    []timer
	mirror    map[*kind]map[string]*resource
	tokens    map[string]creation  // EC2's, by action and client token.
	lagging   map[string]time.Time // When IAM's new entities become known, by noun and name.
	balancers map[string]*balancer // By a classic balancer's name, or another's ARN.
	networks  map[string]bool      // Whether the last v2 balancer of each name was a network one.
	repeats   map[string]repeat    // ELB's creations, by action and name.
	clusters  map[string]*cluster
	targets   map[string]time.Time // When each becomes more than initial, by group and instance.
	eksTokens map[string][]byte    // Answers, by action and client token.
}

type timer struct {
	due time.Time
	run func()
}

func (s *strict) tenant(account, region string) *tenant {
	key := [2]string{account, region}
	if s.tenants[key] == nil {
		s.tenants[key] = &tenant{
			strict: s, account: account, region: region,
			mirror:    map[*kind]map[string]*resource{},
			tokens:    map[string]creation{},
			lagging:   map[string]time.Time{},
			balancers: map[string]*balancer{},
			networks:  map[string]bool{},
			repeats:   map[string]repeat{},
			clusters:  map[string]*cluster{},
			targets:   map[string]time.Time{},
			eksTokens: map[string][]byte{},
		}
	}
	return s.tenants[key]
}

// later ends a transition: just before the first call that comes after its time.
func (t *tenant) later(run func()) {
	t.timers = append(t.timers, timer{time.Now().Add(t.behaviour.Transition), run})
}

func (t *tenant) catchUp() {
	for {
		now := time.Now()
		i := slices.IndexFunc(t.timers, func(next timer) bool { return !next.due.After(now) })
		if i < 0 {
			return
		}
		run := t.timers[i].run
		t.timers = slices.Delete(t.timers, i, i+1)
		run()
	}
}

// forward sends a call of a query protocol to Moto.
func (t *tenant) forward(c *call) (*node, error) {
	body, err := t.moto.send(t.account, c)
	if err != nil {
		return nil, err
	}
	return parseXML(body)
}

// ask makes a call of the layer's own to Moto. The parameters are pairs of a name and a value.
func (t *tenant) ask(service, action string, params ...string) (*node, error) {
	c := &call{region: t.region, service: service, action: action, params: url.Values{"Action": {action}, "Version": {apiVersions[service]}}}
	for pair := range slices.Chunk(params, 2) {
		c.params.Set(pair[0], pair[1])
	}
	return t.forward(c)
}

// must is ask for an EC2 call that only a bug in this package would make fail.
func (t *tenant) must(action string, params ...string) *node {
	answer, err := t.ask(serviceEC2, action, params...)
	if err != nil {
		t.moto.test.Errorf("awslab's own %s %v: %v", action, params, err)
	}
	return answer
}

// overQuota refuses to add a resource to as many as the quota allows.
func (t *tenant) overQuota(code string, count int) error {
	if limit, ok := t.behaviour.Quota[code]; ok && count >= limit {
		return refuse(code, "The maximum number of resources of this type (%d) has been reached.", limit)
	}
	return nil
}

// serviceQuota reports the limits of Behaviour.Quota as Service Quotas does, which counts the default VPC too.
func (t *tenant) serviceQuota(c *call) ([]byte, error) {
	var request struct{ QuotaCode string }
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	const plenty = 1000
	refusal := map[string]string{"L-F678F1CE": "VpcLimitExceeded", "L-0263D0A3": "AddressLimitExceeded", "L-1216C47A": "VcpuLimitExceeded"}[request.QuotaCode]
	limit, limited := t.behaviour.Quota[refusal]
	switch {
	case c.action != "GetServiceQuota" || refusal == "":
		return nil, t.moto.lacks(c.String() + " " + request.QuotaCode)
	case !limited:
		limit = plenty
	case refusal == vpcs.quota:
		limit++
	}
	return wrap("Quota", struct{ Value int }{limit})
}

func randomHex() string { return fmt.Sprintf("%016x", rand.Uint64()) }
