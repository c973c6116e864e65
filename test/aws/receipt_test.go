//go:build linux

package aws_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"slipway.dev/slipway/internal/provider/resource"
	"slipway.dev/slipway/test/lab"
)

func TestAReceiptIsVerifiedUntilAResourceLandsLate(t *testing.T) {
	c := newCloud(t, plainEKS)
	api, _ := c.serveEKS()
	user := c.user()
	user.Run("create cluster shop --provider eks --version v1.34.3 --timeout 3m")
	ledger := user.Cluster("shop").Status.Ledger
	retained := c.addVolumes(api, ledger.ID("control-plane"))
	user.Run("delete cluster shop --yes --timeout 3m")

	receipt := strings.Join(strings.Fields(user.Run("receipt shop --verify")), " ")
	lab.AssertContains(t, receipt, "kept volume pvc-retained "+retained, "deleted volume pvc-scratch vol-", "nothing is left that should not be")
	for _, entry := range ledger.Entries {
		lab.AssertContains(t, receipt, entry.ID)
	}

	late := *lab.Must(c.ec2.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16"), TagSpecifications: tagged(types.ResourceTypeVpc,
		resource.OwnerTag, ledger.Owner, resource.ClusterTag, ledger.Owner, resource.KeyTag, "vpc")})).Vpc.VpcId
	output, err := user.Try("receipt shop --verify")
	if _, left, _ := strings.Cut(output, "LEFT"); err == nil || !strings.Contains(err.Error(), "exit status 1") || !strings.Contains(left, late) {
		t.Errorf("with a VPC that has landed late, it gives %v:\n%s", err, output)
	}
	lab.Must(c.ec2.DeleteVpc(ctx, &ec2.DeleteVpcInput{VpcId: &late}))

	c.deny("ec2:DescribeVpcs")
	if _, err := user.Try("receipt shop --verify"); err == nil || !strings.Contains(err.Error(), "not all could be looked for") {
		t.Errorf("with a listing denied, it gives %v", err)
	}
	c.deleteVolume(retained)
}
