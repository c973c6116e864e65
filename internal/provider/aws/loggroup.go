package aws

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

const (
	logGroupType    = "log-group"
	logGroupKey     = "log-group"
	logGroupRoot    = "/aws/eks/"
	retentionOutput = "retentionDays"

	defaultRetentionDays = 90
)

func logGroupKind() kind {
	return kind{
		Name:     logGroupType,
		Requires: actions("logs", "CreateLogGroup TagResource DescribeLogGroups ListTagsForResource PutRetentionPolicy DeleteLogGroup"),
		List:     (*session).logGroups,
		Remove: func(s *session, ctx context.Context, _ engine.Ref, name string) error {
			_, err := s.logs.DeleteLogGroup(ctx, &cloudwatchlogs.DeleteLogGroupInput{LogGroupName: &name})
			return err
		},
	}
}

func (s *session) logGroups(ctx context.Context, q query) (items []item, _ error) {
	groups, err := collect(ctx, cloudwatchlogs.NewDescribeLogGroupsPaginator(s.logs, &cloudwatchlogs.DescribeLogGroupsInput{LogGroupNamePrefix: new(cmp.Or(nameIn(q), logGroupRoot))}),
		func(page *cloudwatchlogs.DescribeLogGroupsOutput) []types.LogGroup { return page.LogGroups })
	for _, group := range groups {
		name := text(group.LogGroupName)
		if excludes(q, path.Dir(name)) {
			continue
		}
		answer, err := s.logs.ListTagsForResource(ctx, &cloudwatchlogs.ListTagsForResourceInput{ResourceArn: new(strings.TrimSuffix(text(group.Arn), ":*"))})
		if err == nil {
			found := engine.Found{ID: name, Outputs: map[string]string{retentionOutput: fmt.Sprint(aws.ToInt32(group.RetentionInDays))}}
			items = append(items, item{Found: found, Name: name, Tags: answer.Tags, Created: time.UnixMilli(aws.ToInt64(group.CreationTime))})
		} else if !isNotFound(err) {
			return nil, err
		}
	}
	return items, err
}

// addLogGroup makes the group that EKS would otherwise make untagged, and leave behind.
func (p *plan) addLogGroup(logs *v1alpha1.EKSLogs) {
	days := cmp.Or(logs.RetentionDays, defaultRetentionDays)
	p.add(engine.Resource{
		Type: logGroupType, Key: logGroupKey, Name: logGroupRoot + p.cloudName + "/cluster",
		Create: func(ctx context.Context, ref engine.Ref, _ *ledger) (engine.Found, error) {
			_, err := p.logs.CreateLogGroup(ctx, &cloudwatchlogs.CreateLogGroupInput{LogGroupName: &ref.Name, Tags: p.tags(ref)})
			if codeOf(err) == "ResourceAlreadyExistsException" {
				err = engine.Errorf(v1alpha1.Invalid, "it exists, and Slipway did not make it").WithFix("delete it. Or remove logs, and add that again with keep: true.")
			}
			return engine.Found{ID: ref.Name}, err
		},
		Update: func(ctx context.Context, found engine.Found, _ *ledger) (_ engine.Found, err error) {
			if number(found.Outputs[retentionOutput]) != days {
				_, err = p.logs.PutRetentionPolicy(ctx, &cloudwatchlogs.PutRetentionPolicyInput{LogGroupName: &found.ID, RetentionInDays: &days})
			}
			return found, err
		},
	})
}
