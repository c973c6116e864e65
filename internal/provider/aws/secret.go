package aws

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/resource"
)

// secretType is a part of what a machine gets besides its user data.
const (
	secretType      = "secret"
	secretKeyPrefix = "secret"
	secretRoot      = "slipway/"
	// clusterAPISecretRoot is all that the roles of an adopted cluster's machines may read.
	clusterAPISecretRoot = "aws.cluster.x-k8s.io/" //nolint:gosec // It is a name.
)

// secretFolder is what the role of one kind of machine may read.
func (p *plan) secretFolder(machines string) string {
	folder := secretRoot + p.owner + "/" + machines + "/"
	if p.adopted {
		return clusterAPISecretRoot + folder
	}
	return folder
}

func secretName(prefix string, part int) string { return fmt.Sprintf("%s-%d", prefix, part+1) }

func secretKind() kind {
	return kind{
		Name:     secretType,
		Requires: actions("secretsmanager", "CreateSecret TagResource DescribeSecret ListSecrets DeleteSecret"),
		List:     (*session).listSecrets,
		Remove: func(s *session, ctx context.Context, _ engine.Ref, name string) error {
			_, err := s.secrets.DeleteSecret(ctx, &secretsmanager.DeleteSecretInput{SecretId: &name, ForceDeleteWithoutRecovery: new(true)})
			return err
		},
	}
}

func (s *session) listSecrets(ctx context.Context, q query) ([]item, error) {
	var entries []types.SecretListEntry
	var err error
	if name := nameIn(q); name == "" {
		input := &secretsmanager.ListSecretsInput{IncludePlannedDeletion: new(true), Filters: []types.Filter{{Key: types.FilterNameStringTypeName, Values: []string{secretRoot, clusterAPISecretRoot}}}}
		entries, err = collect(ctx, secretsmanager.NewListSecretsPaginator(s.secrets, input), func(page *secretsmanager.ListSecretsOutput) []types.SecretListEntry { return page.SecretList })
	} else if secret, describeErr := s.secrets.DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: &name}); describeErr != nil {
		err = ignoreNotFound(describeErr)
	} else {
		entries = []types.SecretListEntry{{Name: secret.Name, Tags: secret.Tags, CreatedDate: secret.CreatedDate, DeletedDate: secret.DeletedDate}}
	}
	return resource.Map(entries, func(secret types.SecretListEntry) item {
		it := item{Found: engine.Found{ID: text(secret.Name)}, Name: text(secret.Name), Created: aws.ToTime(secret.CreatedDate)}
		it.Tags = tagsFrom(secret.Tags, func(tag types.Tag) (*string, *string) { return tag.Key, tag.Value })
		// One that somebody else deleted would stay for its recovery window, so it still needs the forced delete.
		if secret.DeletedDate != nil && q.Ref.Deleted {
			it.Status = engine.Deleting
		}
		return it
	}), err
}

// addSecret declares a secret. Its content is known only until the host has been made.
func (p *plan) addSecret(key, name string, content []byte) {
	p.add(engine.Resource{
		Type: secretType, Key: key, Name: name, Removable: true,
		Create: func(ctx context.Context, ref engine.Ref, _ *ledger) (engine.Found, error) {
			_, err := p.secrets.CreateSecret(ctx, &secretsmanager.CreateSecretInput{
				Name: &name, SecretBinary: content, Description: new("Read once by machine " + p.name + ", and then deleted."),
				Tags: tagsAs(p.tags(ref), func(key, value *string) types.Tag { return types.Tag{Key: key, Value: value} }),
			})
			return engine.Found{ID: name}, err
		},
		Irreplaceable: content == nil,
	})
}
