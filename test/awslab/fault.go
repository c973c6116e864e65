package awslab

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

const requestID = "00000000-0000-4000-8000-000000000000"

// fault is a refusal by AWS.
type fault struct {
	status        int
	code, message string
}

func (f *fault) Error() string { return f.code + ": " + f.message }

// refuse returns the usual kind of fault, a bad request.
func refuse(code, format string, args ...any) error {
	return &fault{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

// jsonFault is a fault's body in the JSON protocols.
type jsonFault struct {
	Type    string `json:"__type,omitempty"`
	Message string `json:"message"`
}

// faultIn reads a refusal in any protocol. Its code is empty if the reply is none.
func faultIn(r reply) *fault {
	if r.status == http.StatusOK {
		return &fault{status: r.status}
	}
	if body := (jsonFault{}); json.Unmarshal(r.body, &body) == nil {
		return &fault{r.status, body.Type[strings.LastIndex(body.Type, "#")+1:], body.Message}
	}
	document, _ := parseXML(r.body) // Without a document there is no code.
	detail := cmp.Or(document.find("Error"), document.find("Errors/Error"))
	return &fault{r.status, detail.get("Code"), detail.get("Message")}
}

// response words a fault in a service's protocol.
func (f *fault) response(request *http.Request, service string) *http.Response {
	code, message := leaf("Code", f.code), leaf("Message", f.message)
	var body []byte
	switch service {
	case serviceEC2:
		body = element("Response", element("Errors", element("Error", code, message)), leaf("RequestID", requestID)).bytes()
	case serviceEKS:
		body, _ = json.Marshal(jsonFault{Message: f.message}) // Strings always marshal.
	case serviceSecrets, serviceLogs, serviceQuotas, serviceTagging:
		body, _ = json.Marshal(jsonFault{f.code, f.message})
	default:
		blame := leaf("Type", "Sender")
		if f.status >= http.StatusInternalServerError {
			blame.text = "Receiver"
		}
		body = element("ErrorResponse", element("Error", blame, code, message), leaf("RequestId", requestID)).bytes()
	}
	response := respond(request, service, f.status, body)
	if service == serviceEKS {
		response.Header.Set("X-Amzn-Errortype", f.code)
	}
	return response
}

func respond(request *http.Request, service string, status int, body []byte) *http.Response {
	contentType := "text/xml"
	switch service {
	case serviceEKS:
		contentType = "application/json"
	case serviceSecrets, serviceLogs, serviceQuotas, serviceTagging:
		contentType = "application/x-amz-json-1.1"
	}
	return &http.Response{
		Status:     fmt.Sprintf("%d %s", status, http.StatusText(status)),
		StatusCode: status,
		Proto:      "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header:        http.Header{"Content-Type": {contentType}, "Content-Length": {strconv.Itoa(len(body))}, "X-Amzn-Requestid": {requestID}},
		Body:          io.NopCloser(bytes.NewReader(body)),
		ContentLength: int64(len(body)),
		Request:       request,
	}
}
