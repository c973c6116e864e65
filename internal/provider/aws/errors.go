package aws

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/engine"
)

// servicePrefix is each service's name in an IAM action, by the SDK's name for it.
var servicePrefix = map[string]string{
	"EC2": "ec2", "EKS": "eks", "IAM": "iam", "STS": "sts", "Secrets Manager": "secretsmanager", "CloudWatch Logs": "logs", "Service Quotas": "servicequotas",
	"Elastic Load Balancing": "elasticloadbalancing", "Elastic Load Balancing v2": "elasticloadbalancing",
}

var (
	deniedCodes = []string{"UnauthorizedOperation", "AccessDenied", "AccessDeniedException", "OptInRequired", "OperationNotPermitted", "PendingVerification", "Blocked"}
	keyCodes    = []string{
		"AuthFailure", "InvalidClientTokenId", "UnrecognizedClientException", "SignatureDoesNotMatch", "InvalidSignatureException",
		"ExpiredToken", "ExpiredTokenException", "RequestExpired", "IncompleteSignature", "MissingAuthenticationToken",
	}
	inUseCodes = []string{"DependencyViolation", "DeleteConflict", "IncorrectState", "IncorrectInstanceState", "ConcurrentModification"}
	zonalCodes = []string{"InsufficientInstanceCapacity", "InsufficientFreeAddressesInSubnet", "InsufficientVolumeCapacity"}
	// doubtfulCodes say that an earlier call may have made the resource.
	doubtfulCodes = []string{
		"IdempotentParameterMismatch", "EntityAlreadyExists", "ResourceExistsException", "InvalidGroup.Duplicate",
		"DuplicateLoadBalancerName", "DuplicateTargetGroupName", "InvalidSubnet.Conflict", "RequestTimeout", "RequestTimeoutException",
	}

	// namedAction finds the action that was lacking, which may be one that the call implies, such as iam:PassRole.
	namedAction = regexp.MustCompile(`not authorized to perform:? ([a-z0-9-]+:[A-Za-z]+)`)
	// usersNames are what only the user can have got wrong.
	usersNames = regexp.MustCompile(`^Invalid(KeyPair|AMIID)[.]`)
)

func codeOf(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return answer.ErrorCode()
	}
	return ""
}

func isNotFound(err error) bool {
	code := codeOf(err)
	return strings.Contains(code, "NotFound") || code == "NoSuchEntity"
}

func ignoreNotFound(err error) error {
	if isNotFound(err) {
		return nil
	}
	return err
}

// explain gives an error of the SDK its class, and words that name the action.
func (s *session) explain(err error) error {
	call, isCall := errors.AsType[*smithy.OperationError](err)
	if _, explained := errors.AsType[*engine.Error](err); explained || !isCall {
		return err
	}
	action := cmp.Or(servicePrefix[call.ServiceID], call.ServiceID) + ":" + call.OperationName
	answer, answered := errors.AsType[smithy.APIError](err)
	if !answered {
		cause := call.Err
		for errors.Unwrap(cause) != nil {
			cause = errors.Unwrap(cause)
		}
		return fmt.Errorf("%s got no answer: %w", action, cause)
	}
	var status int
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		status = response.HTTPStatusCode()
	}
	code, message := answer.ErrorCode(), answer.ErrorMessage()
	switch class := classOf(code, status); {
	case class == v1alpha1.CredentialsInvalid: // The message may quote the signed request.
		return s.invalidf("AWS does not accept the credentials (%s)", code)
	case class == v1alpha1.Denied:
		return s.denial(action, code, message)
	case class == v1alpha1.NotFound && !usersNames.MatchString(code),
		code == "InvalidParameterException" && strings.Contains(message, "AmazonEC2") && strings.Contains(message, ".NotFound"): // EKS passes EC2's error on.
		return engine.Errorf(v1alpha1.Pending, "%s does not see what it needs yet: %s", action, message)
	case code == "InvalidParameterException" && strings.Contains(message, "role/"+iamPrefix):
		return engine.Errorf(v1alpha1.Pending, "%s cannot use its new role yet: %s", action, message)
	case slices.Contains(zonalCodes, code) || code == "Unsupported" && strings.Contains(message, "Availability Zone"):
		refusal := engine.Errorf(class, "AWS refused %s: %s", action, message).
			WithFix("wait, or choose another instance type. Other zones are tried by themselves, unless you have set failureDomain.")
		refusal.Zonal = true
		return refusal
	case class == v1alpha1.Unknown:
		return fmt.Errorf("%s failed: %s: %s", action, code, message)
	default:
		return engine.Errorf(class, "AWS refused %s: %s: %s", action, code, message)
	}
}

func classOf(code string, status int) v1alpha1.ProblemClass {
	_, throttled := retry.DefaultThrottleErrorCodes[code]
	switch {
	case slices.Contains(keyCodes, code):
		return v1alpha1.CredentialsInvalid
	case slices.Contains(deniedCodes, code):
		return v1alpha1.Denied
	case throttled && code != "LimitExceededException" || status == http.StatusTooManyRequests:
		return v1alpha1.Throttled
	case strings.HasPrefix(code, "Insufficient") || strings.Contains(code, "LimitExceeded") || strings.HasPrefix(code, "TooMany") || strings.HasSuffix(code, "CountExceeded"):
		return v1alpha1.Quota
	case status >= http.StatusInternalServerError || status < http.StatusBadRequest || slices.Contains(doubtfulCodes, code):
		return v1alpha1.Unknown
	case strings.Contains(code, "NotFound") || code == "NoSuchEntity":
		return v1alpha1.NotFound
	case strings.Contains(code, "InUse") || slices.Contains(inUseCodes, code):
		return v1alpha1.InUse
	case status == http.StatusForbidden:
		return v1alpha1.Denied
	}
	return v1alpha1.Invalid
}

func (s *session) denial(action, code, message string) error {
	if !strings.Contains(code, "Denied") && code != "UnauthorizedOperation" {
		return engine.Errorf(v1alpha1.Denied, "AWS refused %s: %s: %s", action, code, message).WithFix("lift that restriction.")
	}
	if named := namedAction.FindStringSubmatch(message); named != nil {
		action = named[1]
	}
	who := "the credentials"
	if known := s.caller.Load(); known != nil {
		who = known.arn[strings.LastIndex(known.arn, ":")+1:]
	}
	fix := "grant that action. For all that is needed: slipway doctor --provider aws, or eks."
	if strings.Contains(message, "service control policy") {
		fix = "a service control policy of the organization forbids that action; have it allowed."
	}
	return engine.Errorf(v1alpha1.Denied, "AWS denied %s to %s", action, who).WithFix("%s", fix)
}

func messageOf(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return answer.ErrorMessage()
	}
	return err.Error()
}
