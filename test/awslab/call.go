package awslab

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The services, as IAM names them.
const (
	serviceEC2     = "ec2"
	serviceEKS     = "eks"
	serviceELB     = "elasticloadbalancing"
	serviceIAM     = "iam"
	serviceSecrets = "secretsmanager"
	serviceSTS     = "sts"
	serviceLogs    = "logs"
	serviceQuotas  = "servicequotas"
	// Only Cluster API calls this one.
	serviceTagging = "tagging"
)

var apiVersions = map[string]string{serviceEC2: "2016-11-15", serviceIAM: "2010-05-08"}

// jsonTargets has the services that speak AWS's JSON protocol, with what starts their X-Amz-Target.
var jsonTargets = map[string]string{
	serviceSecrets: "secretsmanager", serviceLogs: "Logs_20140328", serviceQuotas: "ServiceQuotasV20190624", serviceTagging: "ResourceGroupsTaggingAPI_20170126",
}

var credentialScope = regexp.MustCompile(`Credential=([^/]*)/[^/]*/([^/]*)/([^/]*)/`)

// call is a request, taken apart.
type call struct {
	key, region, service, action string
	// params is the form of a query protocol, or the query string of EKS.
	params url.Values
	// body and path are for the services that speak JSON.
	body []byte
	path []string
}

func parseCall(request *http.Request, body []byte) *call {
	c := &call{service: "unknown", params: request.URL.Query(), body: body}
	if scope := credentialScope.FindStringSubmatch(request.Header.Get("Authorization")); scope != nil {
		c.key, c.region, c.service = scope[1], scope[2], scope[3]
	}
	switch c.service {
	case serviceEKS:
		c.action, c.path = routeEKS(request.Method, request.URL.EscapedPath())
	case serviceSecrets, serviceLogs, serviceQuotas, serviceTagging:
		_, c.action, _ = strings.Cut(request.Header.Get("X-Amz-Target"), ".")
	default:
		form, _ := url.ParseQuery(string(body)) // What cannot be read is missing, and refused as such.
		maps.Copy(c.params, form)
		c.action = c.get("Action")
		if c.key == "" && strings.HasPrefix(c.action, "AssumeRoleWith") { // These are not signed.
			c.region, c.service = region, serviceSTS
		}
	}
	return c
}

func (c *call) String() string { return c.service + ":" + c.action }

func (c *call) rehearses() bool { return c.get("DryRun") == "true" }

func (c *call) writes() bool {
	return c.service != serviceSTS && !c.rehearses() && !hasAnyPrefix(c.action, "Describe", "List", "Get", "Simulate")
}

func (c *call) encode() string {
	if jsonTargets[c.service] != "" {
		return string(c.body)
	}
	return c.params.Encode()
}

func (c *call) get(key string) string { return c.params.Get(key) }

// setDefault sets a parameter that the caller left out.
func (c *call) setDefault(key, value string) {
	if !c.params.Has(key) {
		c.params.Set(key, value)
	}
}

// members returns the keys of a numbered list's members: PREFIX.1, PREFIX.2 and so on.
func (c *call) members(prefix string) (keys []string) {
	for {
		key := prefix + "." + strconv.Itoa(len(keys)+1)
		if !c.params.Has(key) && !c.hasUnder(key+".") {
			return keys
		}
		keys = append(keys, key)
	}
}

func (c *call) hasUnder(prefix string) bool {
	for key := range c.params {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}

// list returns the values of a numbered list.
func (c *call) list(prefix string) (values []string) {
	for _, key := range c.members(prefix) {
		values = append(values, c.get(key))
	}
	return values
}

// drop removes the parameters that start with a prefix.
func (c *call) drop(prefix string) {
	maps.DeleteFunc(c.params, func(key string, _ []string) bool { return strings.HasPrefix(key, prefix) })
}

// keys returns the parameters' names in order, so that the same call is always refused in the same way.
func (c *call) keys() []string { return slices.Sorted(maps.Keys(c.params)) }

// field returns a key's last name: SubnetId for NetworkInterface.1.SubnetId, and Subnets for Subnets.member.2.
func field(key string) string {
	key = strings.TrimSuffix(strings.TrimRight(key, ".0123456789"), ".member")
	return key[strings.LastIndex(key, ".")+1:]
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
