package aws

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

const (
	oidcType = "oidc-provider"
	oidcKey  = "oidc-provider"
	audience = "sts.amazonaws.com"
)

func oidcKind() kind {
	return kind{
		Name:     oidcType,
		Requires: actions("iam", "CreateOpenIDConnectProvider TagOpenIDConnectProvider GetOpenIDConnectProvider ListOpenIDConnectProviders DeleteOpenIDConnectProvider"),
		List:     (*session).oidcProviders,
		Remove: func(s *session, ctx context.Context, _ engine.Ref, arn string) error {
			_, err := s.iam.DeleteOpenIDConnectProvider(ctx, &iam.DeleteOpenIDConnectProviderInput{OpenIDConnectProviderArn: &arn})
			return err
		},
	}
}

// oidcProviders has to read each of the account's until it knows the ARN, since a provider has no name.
func (s *session) oidcProviders(ctx context.Context, q query) (items []item, _ error) {
	arns := []string{q.Ref.ID}
	if q.Ref.ID == "" {
		listed, err := s.iam.ListOpenIDConnectProviders(ctx, nil)
		if err != nil {
			return nil, err
		}
		arns = resource.Map(listed.OpenIDConnectProviderList, func(entry types.OpenIDConnectProviderListEntry) string { return text(entry.Arn) })
	}
	for _, arn := range arns {
		answer, err := s.iam.GetOpenIDConnectProvider(ctx, &iam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: &arn})
		if err == nil {
			tagged := iamTags(answer.Tags)
			items = append(items, item{Found: engine.Found{ID: arn}, Name: tagged["Name"], Tags: tagged, Created: aws.ToTime(answer.CreateDate)})
		} else if !isNotFound(err) {
			return nil, err
		}
	}
	return items, nil
}

func (p *plan) addOIDCProvider() {
	p.add(engine.Resource{
		Type: oidcType, Key: oidcKey, Name: p.cloudName, DependsOn: []string{provider.ControlPlaneKey}, Removable: true,
		Create: func(ctx context.Context, ref engine.Ref, l *ledger) (engine.Found, error) {
			made, err := p.iam.CreateOpenIDConnectProvider(ctx, &iam.CreateOpenIDConnectProviderInput{
				Url: new(l.Output(provider.ControlPlaneKey, issuerOutput)), ClientIDList: []string{audience}, Tags: p.iamTags(ref),
			})
			if err != nil {
				return engine.Found{}, err
			}
			return engine.Found{ID: text(made.OpenIDConnectProviderArn)}, nil
		},
	})
}

func (s *session) oidcARN(issuer string) string {
	return "arn:" + s.partition() + ":iam::" + s.caller.Load().account + ":oidc-provider/" + strings.TrimPrefix(issuer, "https://")
}

// trustServiceAccount trusts NAMESPACE/NAME, by way of the cluster's OIDC provider, whoever has made that.
func (p *plan) trustServiceAccount(serviceAccount string) func(*ledger) policy {
	return func(l *ledger) policy {
		issuer := strings.TrimPrefix(l.Output(provider.ControlPlaneKey, issuerOutput), "https://")
		return allow(statement{
			Principal: map[string]string{"Federated": p.oidcARN(issuer)},
			Action:    []string{"sts:AssumeRoleWithWebIdentity"},
			Condition: map[string]map[string]string{"StringEquals": {
				issuer + ":aud": audience, issuer + ":sub": "system:serviceaccount:" + strings.Replace(serviceAccount, "/", ":", 1),
			}},
		})
	}
}
