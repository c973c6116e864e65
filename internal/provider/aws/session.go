package aws

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
	"slipway.dev/slipway/internal/provider/resource"
)

// session is AWS in one region, as one principal.
type session struct {
	access v1alpha1.Access
	config aws.Config
	// broken is why no call can be made.
	broken error

	ec2     *ec2.Client
	eks     *eks.Client
	elb     *elb.Client
	elbv2   *elbv2.Client
	iam     *iam.Client
	logs    *cloudwatchlogs.Client
	quotas  *servicequotas.Client
	secrets *secretsmanager.Client
	sts     *sts.Client

	caller   atomic.Pointer[caller]
	stale    atomic.Bool
	consoles provider.Consoles
	listings resource.Listings
}

type caller struct{ accessKey, account, arn string }

const secretKeys = "the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY" //nolint:gosec // These are names.

func newSession(given provider.Credentials, transport http.RoundTripper) *session {
	s := &session{access: given.Access}
	s.config, s.broken = s.load(given)
	if transport != nil {
		s.config.HTTPClient = &http.Client{Transport: transport}
	} else if s.config.HTTPClient == nil {
		s.config.HTTPClient = awshttp.NewBuildableClient()
	}
	s.config.HTTPClient = ownBody{s.config.HTTPClient}
	// The engine retries. A retry inside the SDK could hide a call that landed behind a later refusal.
	s.config.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	s.config.RetryMaxAttempts, s.config.Logger = 0, logging.Nop{}
	if given.Role != "" {
		s.config.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(s.config), given.Role, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName, o.ExternalID = "slipway", optional(given.ExternalID)
		}))
	}
	s.ec2, s.eks, s.elb, s.elbv2 = ec2.NewFromConfig(s.config), eks.NewFromConfig(s.config), elb.NewFromConfig(s.config), elbv2.NewFromConfig(s.config)
	s.iam, s.secrets, s.sts = iam.NewFromConfig(s.config), secretsmanager.NewFromConfig(s.config), sts.NewFromConfig(s.config)
	s.logs, s.quotas = cloudwatchlogs.NewFromConfig(s.config), servicequotas.NewFromConfig(s.config)
	return s
}

func (s *session) load(given provider.Credentials) (aws.Config, error) {
	if err := given.CheckSecret(secretKeys); err != nil {
		return aws.Config{}, err
	}
	if given.Region == "" {
		return aws.Config{}, engine.Errorf(v1alpha1.Invalid, "it has no cluster, and no region and subnet of its own").WithFix("set spec.provider.aws.standalone.")
	}
	options := []func(*config.LoadOptions) error{config.WithRegion(given.Region), config.WithSharedConfigProfile(given.Profile)}
	if given.Secret != nil {
		// The second names are those of Cluster API. A file that was echoed into a Secret ends in a newline.
		value := func(key, other string) string {
			return strings.TrimSpace(cmp.Or(string(given.Secret.Data[key]), string(given.Secret.Data[other])))
		}
		keys := credentials.NewStaticCredentialsProvider(value("AWS_ACCESS_KEY_ID", "AccessKeyID"), value("AWS_SECRET_ACCESS_KEY", "SecretAccessKey"), value("AWS_SESSION_TOKEN", "SessionToken"))
		if !keys.Value.HasKeys() {
			return aws.Config{}, s.invalidf("Secret %s lacks %s", given.SecretName, secretKeys)
		}
		options = append(options, config.WithCredentialsProvider(keys))
	}
	loaded, err := config.LoadDefaultConfig(context.Background(), options...)
	if err != nil {
		return aws.Config{}, s.invalidf("the AWS configuration cannot be read: %v", err)
	}
	return loaded, nil
}

// Stale is true once the credentials have failed, so that the files that they came from are read again.
func (s *session) Stale() bool { return s.stale.Load() }

func (s *session) invalidf(format string, args ...any) error {
	s.stale.Store(true)
	err := engine.Errorf(v1alpha1.CredentialsInvalid, format, args...)
	if s.access.SecretName != "" {
		return err.WithFix("put valid credentials in Secret %s.", s.access.SecretName)
	}
	if s.access.Profile != "" {
		return err.WithFix("renew the AWS profile %s where the controllers run, or correct credentials.profile in the spec.", s.access.Profile)
	}
	return err.WithFix("renew the AWS credentials where the controllers run, or name a Secret in credentials.secretName.\n" +
		"The embedded plane reads AWS_* variables when it starts: after changing them, run slipway plane stop.")
}

// identify returns the account of the credentials. It asks again whenever they are renewed.
func (s *session) identify(ctx context.Context) (string, error) {
	if s.broken != nil {
		return "", s.broken
	}
	keys, err := s.config.Credentials.Retrieve(ctx)
	if _, fromProcess := errors.AsType[*processcreds.ProviderError](err); fromProcess {
		return "", s.invalidf("the credential_process of the AWS profile failed") // Its error may quote what it printed.
	}
	if call, ok := errors.AsType[*smithy.OperationError](err); ok && call.ServiceID == sts.ServiceID {
		return "", s.explain(call)
	}
	if call, ok := errors.AsType[*smithy.OperationError](err); ok && call.ServiceID == "ec2imds" {
		return "", s.invalidf("no AWS credentials were found in the environment, the configuration files or instance metadata")
	}
	if err != nil {
		return "", s.invalidf("the AWS credentials cannot be used: %v", err)
	}
	known := s.caller.Load()
	if known == nil || known.accessKey != keys.AccessKeyID {
		identity, err := s.sts.GetCallerIdentity(ctx, nil)
		if err != nil {
			return "", s.explain(err)
		}
		known = &caller{keys.AccessKeyID, text(identity.Account), text(identity.Arn)}
		s.caller.Store(known)
	}
	return "account " + known.account, nil
}

// partition is the second word of an ARN.
func (s *session) partition() string {
	switch region := s.access.Region; {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	}
	return "aws"
}
