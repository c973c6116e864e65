package awslab

import (
	"bytes"
	"context"
	_ "embed" // For the images.
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

//go:embed images.json
var images []byte

// moto is a client of moto_server. A call costs it milliseconds, so reads are remembered until the next write.
type moto struct {
	test      testing.TB
	url       string
	transport *http.Transport
	reads     map[shelf]map[string]reply
}

// shelf is a set of remembered reads that are forgotten together.
type shelf struct{ account, topic string }

type reply struct {
	status int
	body   []byte
}

func startMoto(t testing.TB) *moto {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatalf("starting Moto: %v", err)
		}
	}
	if _, err := exec.LookPath("moto_server"); err != nil {
		const reason = "moto_server is not on the PATH; hack/test.sh installs it"
		if os.Getenv("CI") != "" {
			t.Fatal(reason)
		}
		t.Skip(reason)
	}
	dir := t.TempDir()
	check(os.WriteFile(filepath.Join(dir, "images.json"), images, 0o600))
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(err)
	address := listener.Addr().(*net.TCPAddr)
	check(listener.Close())

	output := &tail{}
	command := exec.CommandContext(context.Background(), "moto_server", "-H", "127.0.0.1", "-p", strconv.Itoa(address.Port))
	command.Dir, command.Stdout, command.Stderr, command.SysProcAttr = dir, output, output, diesWithTests()
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + dir,
		"AWS_EC2_METADATA_DISABLED=true",
		"MOTO_AMIS_PATH=" + filepath.Join(dir, "images.json"),
		"MOTO_IAM_LOAD_MANAGED_POLICIES=true",
		"MOTO_DISABLE_GLOBAL_CORS=true",
	}
	check(command.Start())
	ended := make(chan struct{})
	go func() {
		_ = command.Wait() // Its output says more.
		close(ended)
	}()
	m := &moto{test: t, url: "http://" + address.String(), transport: &http.Transport{}, reads: map[shelf]map[string]reply{}}
	t.Cleanup(func() {
		m.transport.CloseIdleConnections()
		_ = command.Process.Kill() // It may have ended.
		<-ended
		if t.Failed() && bytes.Contains(output.text, []byte("Traceback")) {
			t.Logf("Moto's last errors:\n%s", output.text)
		}
	})

	for deadline := time.After(2 * time.Minute); ; {
		if connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", address.String()); err == nil {
			check(connection.Close())
			return m
		}
		select {
		case <-ended:
			t.Fatalf("Moto ended:\n%s", output.text)
		case <-deadline:
			t.Fatal("Moto does not listen")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// tail keeps the end of Moto's output, without its line for each request.
type tail struct{ text []byte }

func (t *tail) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		if !bytes.Contains(line, []byte("POST / HTTP/1.1")) {
			t.text = append(t.text, line...)
		}
	}
	t.text = t.text[max(0, len(t.text)-3000):]
	return len(text), nil
}

// send returns Moto's answer to a call, or its refusal as a *fault.
func (m *moto) send(account string, c *call) ([]byte, error) {
	body, place := c.encode(), shelf{account, c.service}
	if c.service == serviceEC2 && isCatalogue(c.action) {
		place.topic = "catalogue"
	}
	key := c.region + " " + c.action + " " + body
	answer, known := m.reads[place][key]
	if !known {
		var err error
		if answer, err = m.post(account, c, body); err != nil {
			m.test.Errorf("Moto did not answer %s: %v", c, err)
			return nil, err
		}
	}
	refusal := faultIn(answer)
	if answer.status >= http.StatusInternalServerError || answer.status != http.StatusOK && refusal.code == "" {
		return nil, m.lacks(fmt.Sprintf("%s (Moto answered %d: %.200s)", c, answer.status, answer.body))
	}
	switch {
	case c.writes():
		delete(m.reads, place)
	case c.service == serviceSTS:
	case m.reads[place] == nil:
		m.reads[place] = map[string]reply{key: answer}
	default:
		m.reads[place][key] = answer
	}
	if answer.status != http.StatusOK {
		return nil, refusal
	}
	return answer.body, nil
}

// isCatalogue reports whether an EC2 action is about things that other actions leave alone.
func isCatalogue(action string) bool {
	return containsAny(action, "Image", "InstanceType", "AvailabilityZones", "Regions", "KeyPair")
}

func (m *moto) post(account string, c *call, body string) (reply, error) {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, m.url, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	// Moto tells the service and region from the signature's scope.
	request.Header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/20260101/%s/%s/aws4_request, SignedHeaders=host, Signature=0", dummyKey, c.region, c.service))
	request.Header.Set("X-Moto-Account-Id", account)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if target := jsonTargets[c.service]; target != "" {
		request.Header.Set("Content-Type", "application/x-amz-json-1.1")
		request.Header.Set("X-Amz-Target", target+"."+c.action)
	}
	response, err := m.transport.RoundTrip(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, content}, err
}

// lacks fails the test, so that a gap in the test bed is never taken for an answer of AWS's.
func (m *moto) lacks(what string) error {
	m.test.Errorf("awslab does not implement %s", what)
	return &fault{http.StatusNotImplemented, "NotImplemented", "awslab does not implement " + what}
}
