package vspherelab

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"

	"slipway.dev/slipway/test/wire"
)

// dialect names each call by its SOAP method.
type dialect struct{}

var methodName = regexp.MustCompile(`<Body[^>]*><(\w+)`)

func (dialect) Name(request *http.Request, body []byte) (action string, writes bool) {
	method := methodName.FindSubmatch(body)
	if method == nil {
		return "http:" + request.Method, false
	}
	name := string(method[1])
	return "vim:" + name, strings.HasSuffix(name, "_Task") || name == "CnsDeleteVolume"
}

const faultEnvelope = `<?xml version="1.0" encoding="UTF-8"?>
<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><soapenv:Body><soapenv:Fault>
<faultcode>ServerFaultCode</faultcode><faultstring>%[1]s</faultstring><detail><%[1]sFault xmlns="urn:vim25" xsi:type="%[1]s">%[2]s</%[1]sFault></detail>
</soapenv:Fault></soapenv:Body></soapenv:Envelope>`

func (dialect) Refuse(_ *http.Request, action string, mishap wire.Mishap) *http.Response {
	answer := httptest.NewRecorder()
	switch {
	case mishap == wire.Throttle: // That is the proxy in front of vCenter.
		answer.WriteHeader(http.StatusServiceUnavailable)
	case mishap == wire.Deny && strings.HasPrefix(action, "http:"): // The list of API versions is open to all.
		return nil
	case mishap == wire.Deny:
		answer.WriteHeader(http.StatusInternalServerError)
		fmt.Fprintf(answer, faultEnvelope, "NoPermission", "<privilegeId>"+action+"</privilegeId>")
	default:
		answer.WriteHeader(http.StatusInternalServerError)
		fmt.Fprintf(answer, faultEnvelope, "SystemError", "<reason>the database is busy</reason>")
	}
	return answer.Result()
}

func (dialect) InUse(_ string, _ int, body []byte) bool {
	return bytes.Contains(body, []byte(`"ResourceInUse"`))
}
