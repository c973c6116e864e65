package aws

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/provider"
)

// quota is one of those that a new account has little of.
type quota struct{ service, code, what string }

var (
	vpcQuota     = quota{"vpc", "L-F678F1CE", "VPCs"}
	addressQuota = quota{"ec2", "L-0263D0A3", "elastic IPs"}
	coreQuota    = quota{"ec2", "L-1216C47A", "processors of standard on-demand instances"}
)

// standardFamily matches the instance types that coreQuota is for.
var standardFamily = regexp.MustCompile(`^([acdhimrtz]|i[ms])[0-9]`)

func (s *session) checkQuotas(ctx context.Context, network v1alpha1.AWSNetwork, demands []demand) (checks []provider.Check) {
	if network.VPC == "" {
		checks = append(checks, s.checkQuota(ctx, vpcQuota, func() (int, int, error) {
			own, err := collect(ctx, ec2.NewDescribeVpcsPaginator(s.ec2, &ec2.DescribeVpcsInput{Filters: []types.Filter{filter("owner-id", s.caller.Load().account)}}),
				func(page *ec2.DescribeVpcsOutput) []types.Vpc { return page.Vpcs })
			return 1, len(own), err
		}), s.checkQuota(ctx, addressQuota, func() (int, int, error) { return s.addressesFor(ctx, network) }))
	}
	cores := s.checkQuota(ctx, coreQuota, func() (int, int, error) {
		needed, err := s.coresFor(ctx, demands)
		return needed, 0, err
	})
	cores.Advice = true // A cluster whose last workers wait for quota runs meanwhile.
	return append(checks, cores)
}

func (s *session) checkQuota(ctx context.Context, q quota, count func() (needed, used int, _ error)) provider.Check {
	answer, err := s.quotas.GetServiceQuota(ctx, &servicequotas.GetServiceQuotaInput{ServiceCode: &q.service, QuotaCode: &q.code})
	var needed, used int
	if err == nil {
		needed, used, err = count()
	}
	if err != nil || answer.Quota == nil {
		return provider.Skipped("quota", fmt.Errorf("%s: %w", q.what, cmp.Or(s.explain(err), error(errNotVisible))))
	}
	limit := int(aws.ToFloat64(answer.Quota.Value))
	check := provider.Check{Name: "quota", Found: fmt.Sprintf("%s: the cluster needs %d, and the limit is %d", q.what, needed, limit)}
	if needed > 0 && used+needed > limit {
		check.Err = fmt.Errorf("the quota of %s in %s is %d, and with this cluster there would be %d: free some, or ask for more with aws service-quotas request-service-quota-increase --service-code %s --quota-code %s",
			q.what, s.access.Region, limit, used+needed, q.service, q.code)
	}
	return check
}

// addressesFor returns how many elastic IPs a new network takes, and how many count against the quota now.
func (s *session) addressesFor(ctx context.Context, network v1alpha1.AWSNetwork) (needed, used int, _ error) {
	needed = 1
	if network.NATGateways == "PerZone" {
		needed = len(networkOf(network).private)
	}
	answer, err := s.ec2.DescribeAddresses(ctx, nil)
	if err != nil {
		return 0, 0, err
	}
	for _, address := range answer.Addresses {
		if address.ServiceManaged == "" && cmp.Or(text(address.PublicIpv4Pool), "amazon") == "amazon" {
			used++
		}
	}
	return max(needed-len(network.NATAddresses), 0), used, nil
}

func (s *session) coresFor(ctx context.Context, demands []demand) (cores int, _ error) {
	for _, d := range demands {
		if d.spot || !standardFamily.MatchString(string(d.sizes[0])) {
			continue
		}
		answer, err := s.ec2.DescribeInstanceTypes(ctx, &ec2.DescribeInstanceTypesInput{InstanceTypes: []types.InstanceType{types.InstanceType(d.sizes[0])}})
		if err != nil {
			return 0, err
		}
		for _, described := range answer.InstanceTypes {
			cores += int(d.Count * aws.ToInt32(cmp.Or(described.VCpuInfo, &types.VCpuInfo{}).DefaultVCpus))
		}
	}
	return cores, nil
}
