// Package yamljson keeps text whole where JSON is read by a YAML parser. JSON lets
// some characters stand as they are that such a parser refuses, or takes for a line break.
package yamljson

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"

	"k8s.io/apimachinery/pkg/types"
)

var fragile = regexp.MustCompile(`[\x{7f}-\x{9f}\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}]`)

// Escape returns JSON of the same meaning, whose strings YAML reads as JSON does.
func Escape(json []byte) []byte {
	return fragile.ReplaceAllFunc(json, func(character []byte) []byte { return fmt.Appendf(nil, `\u%04x`, bytes.Runes(character)[0]) })
}

// Transport escapes the JSON of each server-side apply, which an API server reads as YAML.
func Transport(next http.RoundTripper) http.RoundTripper { return transport{next} }

type transport struct{ next http.RoundTripper }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body == nil || request.Header.Get("Content-Type") != string(types.ApplyYAMLPatchType) {
		return t.next.RoundTrip(request)
	}
	defer request.Body.Close()
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	body, escaped := Escape(body), request.Clone(request.Context())
	escaped.Body, escaped.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	escaped.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	return t.next.RoundTrip(escaped)
}

// WrappedRoundTripper lets client-go reach the connections underneath.
func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }
