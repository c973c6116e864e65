package awslab

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"slipway.dev/slipway/test/wire"
)

// identifiers are what the account makes up, and so has others of in each replay.
var identifiers = regexp.MustCompile(`arn:aws:elasticloadbalancing:[^<"\s]+|\b(vpc|subnet|igw|nat|eipalloc|eipassoc|rtb|rtbassoc|sg|i|eni|vol)-[0-9a-f]{8,17}\b|<publicIp>[0-9.]+|<DNSName>[^<]+`)

// Recorder is an endpoint of the account that notes the writes which succeed: a service, a form, and the identifiers in the answer, on one line.
type Recorder struct {
	URL   string
	mutex sync.Mutex
	lines []string
	next  http.RoundTripper
}

// Record returns a new endpoint. Its calls pass the Tap.
func (a *Account) Record(t testing.TB) *Recorder {
	r := &Recorder{next: wire.Transport{Tap: a.Tap, Dialect: Dialect{}, Next: a.strict}}
	server := httptest.NewServer(proxy{r})
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// RoundTrip implements http.RoundTripper.
func (r *Recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	r.mutex.Lock()
	defer r.mutex.Unlock()
	response, err := r.next.RoundTrip(request)
	if c := parseCall(request, body); err == nil && response.StatusCode == http.StatusOK && c.writes() {
		answer, _ := io.ReadAll(response.Body) // It is in memory.
		response.Body = io.NopCloser(bytes.NewReader(answer))
		c.params.Del("UserData") // It has the cluster's keys.
		c.params.Del("ClientToken")
		r.lines = append(r.lines, strings.Join(append([]string{c.service, c.params.Encode()}, identifiersIn(answer)...), " ")+"\n")
	}
	return response, err
}

func identifiersIn(answer []byte) (found []string) {
	for _, match := range identifiers.FindAllString(string(answer), -1) {
		if match = match[strings.Index(match, ">")+1:]; !slices.Contains(found, match) {
			found = append(found, match)
		}
	}
	return found
}

func (r *Recorder) String() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return strings.Join(r.lines, "")
}

// Replay makes recorded calls again, past the Tap and with some text replaced. It returns the same replacements, and those of each identifier.
func (a *Account) Replay(recording string, replace ...string) (*strings.Replacer, error) {
	for line := range strings.Lines(recording) {
		words := strings.Fields(line)
		form, err := url.ParseQuery(words[1])
		if err != nil {
			return nil, err
		}
		replacer := strings.NewReplacer(replace...)
		for key := range form {
			form.Set(key, replacer.Replace(form.Get(key)))
		}
		c := &call{key: dummyKey, region: a.Region, service: words[0], action: form.Get("Action"), params: form}
		answer, err := a.strict.serve(c)
		if err != nil {
			return nil, fmt.Errorf("replaying %s: %w", c, err)
		}
		made := identifiersIn(answer)
		if len(made) != len(words[2:]) {
			return nil, fmt.Errorf("replaying %s: it gives %v, and gave %v", c, made, words[2:])
		}
		for i, recorded := range words[2:] {
			replace = append([]string{recorded, made[i]}, replace...) // An ARN has a name in it, which may be replaced too.
		}
	}
	return strings.NewReplacer(replace...), nil
}
