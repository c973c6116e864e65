package awslab

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"slipway.dev/slipway/test/wire"
)

// Dialect is AWS's [wire.Dialect]. It has no state, and suits a real account too.
type Dialect struct{}

// DryRun ends the name of a call that only rehearses its action.
const DryRun = "(DryRun)"

// Name returns a request's action as IAM names it, and whether it changes anything.
func (Dialect) Name(request *http.Request, body []byte) (action string, writes bool) {
	c := parseCall(request, body)
	if c.rehearses() {
		return c.String() + DryRun, false
	}
	return c.String(), c.writes()
}

// Refuse answers as the action's service would.
func (Dialect) Refuse(request *http.Request, action string, mishap wire.Mishap) *http.Response {
	service, _, _ := strings.Cut(action, ":")
	switch {
	case mishap == wire.Throttle:
		return throttled(service).response(request, service)
	case mishap == wire.Fail:
		return failed(service).response(request, service)
	case mishap == wire.Deny && action != "sts:GetCallerIdentity": // That needs no permission.
		return denied(service, strings.TrimSuffix(action, DryRun)).response(request, service)
	}
	return nil
}

var inUseCodes = []string{
	"DeleteConflict", "DependencyViolation", "InvalidGroup.InUse", "InvalidIPAddress.InUse",
	"InvalidNetworkInterface.InUse", "ResourceInUse", "VolumeInUse",
}

// InUse reports whether an answer says that something depends on the call's subject.
func (Dialect) InUse(action string, status int, body []byte) bool {
	if strings.HasPrefix(action, "eks:") { // EKS has one code for a dependent, a name that is taken, and a change under way.
		return strings.HasPrefix(action, "eks:Delete") && status == http.StatusConflict && !bytes.Contains(body, []byte("in progress"))
	}
	return slices.Contains(inUseCodes, faultIn(reply{status, body}).code)
}

func userARN(account string) string { return "arn:aws:iam::" + account + ":user/awslab" }

func denied(service, action string) *fault {
	message := fmt.Sprintf("User: %s is not authorized to perform: %s on resource: * because no identity-based policy allows the %[2]s action", userARN(accountID), action)
	switch service {
	case serviceEC2:
		return &fault{http.StatusForbidden, "UnauthorizedOperation", "You are not authorized to perform this operation. " + message +
			". Encoded authorization failure message: " + strings.Repeat("b3BhcXVlIHRvIHRoZSBjYWxsZXIu", 12)}
	case serviceEKS:
		return &fault{http.StatusForbidden, "AccessDeniedException", message}
	case serviceSecrets, serviceLogs, serviceQuotas, serviceTagging:
		return &fault{http.StatusBadRequest, "AccessDeniedException", message}
	}
	return &fault{http.StatusForbidden, "AccessDenied", message}
}

func throttled(service string) *fault {
	switch service {
	case serviceEC2:
		return &fault{http.StatusServiceUnavailable, "RequestLimitExceeded", "Request limit exceeded."}
	case serviceEKS:
		return &fault{http.StatusTooManyRequests, "TooManyRequestsException", "Too Many Requests"}
	case serviceSecrets, serviceLogs, serviceQuotas, serviceTagging:
		return &fault{http.StatusBadRequest, "ThrottlingException", "Rate exceeded"}
	}
	return &fault{http.StatusBadRequest, "Throttling", "Rate exceeded"}
}

func failed(service string) *fault {
	code := "InternalFailure"
	switch service {
	case serviceEC2:
		code = "InternalError"
	case serviceEKS:
		code = "ServerException"
	case serviceIAM:
		code = "ServiceFailure"
	case serviceSecrets, serviceLogs, serviceQuotas, serviceTagging:
		code = "InternalServiceError"
	}
	return &fault{http.StatusInternalServerError, code, "An internal error has occurred"}
}

func unknownKey(service string) *fault {
	const message = "The security token included in the request is invalid."
	switch service {
	case serviceEC2:
		return &fault{http.StatusUnauthorized, "AuthFailure", "AWS was not able to validate the provided access credentials"}
	case serviceEKS:
		return &fault{http.StatusForbidden, "UnrecognizedClientException", message}
	case serviceSecrets, serviceLogs, serviceQuotas, serviceTagging:
		return &fault{http.StatusBadRequest, "UnrecognizedClientException", message}
	}
	return &fault{http.StatusForbidden, "InvalidClientTokenId", message}
}
