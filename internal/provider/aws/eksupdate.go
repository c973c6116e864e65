package aws

import (
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

const updating = "EKS is updating it"

// afterUpdate returns what a resource is after a call to update it. EKS does one at a time, and may show it late.
func afterUpdate(found engine.Found, err error) (engine.Found, error) {
	if err != nil && codeOf(err) != "ResourceInUseException" {
		return found, err
	}
	found.Status, found.Detail = engine.Starting, updating
	return found, nil
}

// upgradePause is the least time from the start of an upgrade that fails to that of the next, since each one cycles nodes.
const upgradePause = time.Hour

// upgrade starts one of the cluster or a node group, unless the last is under way or has just failed. Only that update says why.
func (p *plan) upgrade(ctx context.Context, found engine.Found, nodeGroup *string, start func() error) (engine.Found, error) {
	ids, err := collect(ctx, eks.NewListUpdatesPaginator(p.eks, &eks.ListUpdatesInput{Name: &p.cloudName, NodegroupName: nodeGroup}),
		func(page *eks.ListUpdatesOutput) []string { return page.UpdateIds })
	if err != nil {
		return found, err
	}
	var last types.Update
	for _, id := range ids {
		answer, err := p.eks.DescribeUpdate(ctx, &eks.DescribeUpdateInput{Name: &p.cloudName, NodegroupName: nodeGroup, UpdateId: &id})
		if err != nil {
			return found, err
		}
		if update := answer.Update; update.Type == types.UpdateTypeVersionUpdate && !aws.ToTime(update.CreatedAt).Before(aws.ToTime(last.CreatedAt)) {
			last = *update
		}
	}
	switch again := aws.ToTime(last.CreatedAt).Add(upgradePause); {
	case last.Status == types.UpdateStatusInProgress:
		return afterUpdate(found, nil)
	case last.Status == types.UpdateStatusFailed && time.Now().Before(again):
		reasons := resource.Map(last.Errors, func(detail types.ErrorDetail) string { return text(detail.ErrorMessage) })
		return found, engine.Errorf(v1alpha1.Invalid, "its upgrade failed: %s", strings.Join(reasons, "; ")).
			WithFix("mend that. It is tried again at %s.", again.UTC().Format(time.RFC3339))
	}
	return afterUpdate(found, start())
}
