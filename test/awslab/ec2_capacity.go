package awslab

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// checkCapacity holds the refusals that come from the account and the zone, and not from the request.
func (t *tenant) checkCapacity(c *call) error {
	size := c.get("InstanceType")
	zone := t.described(subnets, cmp.Or(c.get("SubnetId"), c.get("NetworkInterface.1.SubnetId"))).get("availabilityZone")
	switch {
	case t.behaviour.FreePlan && !strings.HasSuffix(size, ".micro"):
		return refuse("InvalidParameterCombination", "The specified instance type is not eligible for Free Tier.")
	case zone == "" || c.rehearses():
	case t.behaviour.ZonesWithout[zone] == size && size != "":
		return refuse("Unsupported", "Your requested instance type (%s) is not supported in your requested Availability Zone (%s).", size, zone)
	case slices.Contains(t.behaviour.FullZones, zone):
		return &fault{http.StatusInternalServerError, "InsufficientInstanceCapacity",
			fmt.Sprintf("We currently do not have sufficient %s capacity in the Availability Zone you requested (%s).", size, zone)}
	}
	return nil
}

func (t *tenant) checkTagsInMetadata(c *call, tags map[string]string) error {
	if !t.behaviour.TagsInMetadata || c.get("MetadataOptions.InstanceMetadataTags") == "disabled" {
		return nil
	}
	for key := range tags {
		if strings.ContainsAny(key, "/ ") {
			return refuse("InvalidParameterValue", "'%s' is not a valid tag key for an instance that has its tags in its metadata.", key)
		}
	}
	return nil
}

// offerings has every zone offer the types that Moto knows, but for Behaviour.ZonesWithout. Moto's own table is of one account's zones.
func (t *tenant) offerings(c *call) (*node, error) {
	filters := c.filters()
	if c.get("LocationType") != "availability-zone" || len(filters) != 1 || filters[0].name != "instance-type" {
		return nil, t.moto.lacks("these parameters of " + c.String())
	}
	set := element("instanceTypeOfferingSet")
	for _, size := range filters[0].values {
		known, _ := t.ask(serviceEC2, "DescribeInstanceTypes", "InstanceType.1", size) // One that it does not know is offered nowhere.
		for _, zone := range t.must("DescribeAvailabilityZones").texts("availabilityZoneInfo/item/zoneName") {
			if known.find("instanceTypeSet/item") != nil && t.behaviour.ZonesWithout[zone] != size {
				set.children = append(set.children, element("item", leaf("instanceType", size), leaf("locationType", "availability-zone"), leaf("location", zone)))
			}
		}
	}
	return result(c, set), nil
}
