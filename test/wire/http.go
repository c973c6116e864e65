package wire

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"time"
)

// Dialect is how one cloud words its requests and its refusals.
type Dialect interface {
	// Name returns a request's action, which has no slash, and whether it changes anything.
	Name(request *http.Request, body []byte) (action string, writes bool)
	// Refuse answers in the cloud's place, for Deny, Throttle or Fail. It
	// returns nil for an action that the cloud never refuses in that way.
	Refuse(request *http.Request, action string, mishap Mishap) *http.Response
	// InUse reports whether an answer says that something depends on the call's subject.
	InUse(action string, status int, body []byte) bool
}

// Transport puts a tap in the way of a cloud's HTTP requests.
type Transport struct {
	*Tap
	Dialect Dialect
	Next    http.RoundTripper
}

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	// A call that has gone out lands, whatever becomes of its caller. The limit is for a bed that hangs.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(request.Context()), 2*time.Minute)
	defer cancel()
	request = request.Clone(ctx)
	sent, err := reread(&request.Body)
	if err != nil {
		return nil, err
	}
	action, writes := t.Dialect.Name(request, sent)
	send := func() bool {
		var received []byte
		if response, err = t.Next.RoundTrip(request); err == nil { //nolint:bodyclose // reread closes it.
			received, err = reread(&response.Body)
		}
		return err == nil && t.Dialect.InUse(action, response.StatusCode, received)
	}
	switch mishap := t.Pass(action, writes, send); {
	case mishap == "":
	case mishap.Lands():
		return nil, io.ErrUnexpectedEOF
	default:
		if response = t.Dialect.Refuse(request, action, mishap); response == nil {
			send()
		}
	}
	return response, err
}

// reread returns a body's content, and leaves the body unread.
func reread(body *io.ReadCloser) ([]byte, error) {
	if *body == nil || *body == http.NoBody {
		return nil, nil
	}
	defer (*body).Close()
	content, err := io.ReadAll(*body)
	*body = io.NopCloser(bytes.NewReader(content))
	return content, err
}
