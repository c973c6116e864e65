//go:build linux

package lan

import (
	"net/netip"
	"slices"
	"testing"
)

func TestEveryHostHasAPodRangeOfItsOwn(t *testing.T) {
	for bits := 8; bits <= 20; bits++ { // All that the schema admits.
		pods := netip.PrefixFrom(netip.MustParseAddr("10.0.0.0"), bits)
		var earlier []netip.Prefix
		for _, host := range allSubnets()[0].Hosts() {
			own := PodRange(pods, host)
			if !pods.Contains(own.Addr()) || own != own.Masked() || own.Bits() > 26 || slices.ContainsFunc(earlier, own.Overlaps) {
				t.Fatalf("in %s, host %s gets %s", pods, host, own)
			}
			earlier = append(earlier, own)
		}
	}
}

func TestSubnetsAvoidTheClustersOwnRanges(t *testing.T) {
	pods := netip.MustParsePrefix("10.0.0.0/8")
	free, err := FreeSubnets([]netip.Prefix{pods})
	if err != nil || slices.ContainsFunc(free, func(subnet Subnet) bool { return subnet.Overlaps(pods) }) {
		t.Errorf("some of %v overlap %s, or: %v", free, pods, err)
	}
}
