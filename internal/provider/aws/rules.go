package aws

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/internal/provider/resource"
)

// rule lets traffic in from a range or from a group.
type rule struct {
	protocol string
	from, to int32
	source   string
}

// ruleMark is the description of Slipway's rules. Others, such as the cloud controller's, are left as they are.
const ruleMark = "slipway"

func tcpFrom(port int32, sources ...string) []rule {
	return resource.Map(sources, func(source string) rule { return rule{"tcp", port, port, source} })
}

func (r rule) permission() types.IpPermission {
	const allPorts = -1
	permission := types.IpPermission{IpProtocol: &r.protocol, FromPort: new(cmp.Or(r.from, allPorts)), ToPort: new(cmp.Or(r.to, allPorts))}
	if strings.HasPrefix(r.source, "sg-") {
		permission.UserIdGroupPairs = []types.UserIdGroupPair{{GroupId: &r.source, Description: new(ruleMark)}}
	} else {
		permission.IpRanges = []types.IpRange{{CidrIp: &r.source, Description: new(ruleMark)}}
	}
	return permission
}

// rulesIn returns each rule, and whether it is Slipway's.
func rulesIn(permissions []types.IpPermission) map[rule]bool {
	rules := map[rule]bool{}
	for _, permission := range permissions {
		r := rule{protocol: text(permission.IpProtocol)}
		if slices.Contains([]string{"tcp", "udp", "icmp"}, r.protocol) { // No other has ports.
			r.from, r.to = aws.ToInt32(permission.FromPort), aws.ToInt32(permission.ToPort)
		}
		for _, source := range permission.IpRanges {
			r.source = text(source.CidrIp)
			rules[r] = text(source.Description) == ruleMark
		}
		for _, source := range permission.UserIdGroupPairs {
			r.source = text(source.GroupId)
			rules[r] = text(source.Description) == ruleMark
		}
	}
	return rules
}

// syncRules opens before it closes, so that a change of ranges drops no traffic that both allow.
func (s *session) syncRules(ctx context.Context, group types.SecurityGroup, wanted []rule) error {
	present := rulesIn(group.IpPermissions)
	var missing, extra []rule
	for _, r := range wanted {
		if _, there := present[r]; !there && !slices.Contains(missing, r) {
			missing = append(missing, r)
		}
	}
	for r, ours := range present {
		if ours && !slices.Contains(wanted, r) {
			extra = append(extra, r)
		}
	}
	if missing != nil {
		_, err := s.ec2.AuthorizeSecurityGroupIngress(ctx, &ec2.AuthorizeSecurityGroupIngressInput{GroupId: group.GroupId, IpPermissions: resource.Map(missing, rule.permission)})
		if codeOf(err) == "InvalidPermission.Duplicate" {
			return errNotVisible
		} else if err != nil {
			return err
		}
	}
	if extra == nil {
		return nil
	}
	_, err := s.ec2.RevokeSecurityGroupIngress(ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: group.GroupId, IpPermissions: resource.Map(extra, rule.permission)})
	return err
}

// rulesNaming returns the parts of some permissions that name a group.
func rulesNaming(permissions []types.IpPermission, id string) (naming []types.IpPermission) {
	for _, permission := range permissions {
		for _, pair := range permission.UserIdGroupPairs {
			if text(pair.GroupId) == id {
				naming = append(naming, types.IpPermission{
					IpProtocol: permission.IpProtocol, FromPort: permission.FromPort, ToPort: permission.ToPort,
					UserIdGroupPairs: []types.UserIdGroupPair{{GroupId: &id, Description: pair.Description}},
				})
			}
		}
	}
	return naming
}

func hasWord(words, word string) bool { return slices.Contains(strings.Fields(words), word) }
