//go:build linux

package aws_test

import (
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"slipway.dev/slipway/test/lab"
)

func TestAnImportedTemplateIsCreatedAndDeleted(t *testing.T) {
	lab.Sample(t, 3)
	for _, template := range lab.Templates("aws", "eks") {
		t.Run(filepath.Base(template), func(t *testing.T) {
			c := newCloud(t, plainAWS)
			c.Restrict("") // Only the import shows which provider it is.
			lab.Must(c.ec2.CreateKeyPair(ctx, &ec2.CreateKeyPairInput{KeyName: new("imported")}))
			defer func() { lab.Must(c.ec2.DeleteKeyPair(ctx, &ec2.DeleteKeyPairInput{KeyName: new("imported")})) }()
			before, user := c.List(t), c.user()
			manifests := user.Import(template,
				"AWS_REGION="+c.config.Region, "AWS_SSH_KEY_NAME=imported", "AWS_CONTROL_PLANE_MACHINE_TYPE=t3.large", "AWS_NODE_MACHINE_TYPE=t3.large")
			user.Run("apply -f %s --wait=false", manifests)

			made, built := "instance", firstMachineWaits
			if user.Cluster("shop").Spec.Provider.Managed() {
				made, built = "eks-nodegroup", "It waits for nothing"
			}
			if user.Await("why cluster shop", built); c.count(made, before...) == 0 {
				t.Errorf("there is no %s in: %v", made, c.List(t))
			}
			t.Log(user.Run("describe cluster shop"))
			user.Run("delete -f %s --yes --timeout 2m", manifests)
		})
	}
}
