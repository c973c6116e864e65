//go:build linux

package local_test

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/test/lab"
)

// load is a client that does one thing after another, each until it succeeds.
type load struct {
	name  string
	end   context.CancelFunc
	ended chan struct{}

	mutex               sync.Mutex
	successes           int
	waitingSince        time.Time
	longest, longestLap time.Duration
}

func startLoad(t *testing.T, name string, try func(ctx context.Context, number int) error) *load {
	ctx, cancel := context.WithCancel(t.Context())
	l := &load{name: name, end: cancel, ended: make(chan struct{}), waitingSince: time.Now()}
	go func() {
		defer close(l.ended)
		for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			attempt, cancel := context.WithTimeout(ctx, 2*time.Second)
			err := try(attempt, l.successes)
			cancel()
			l.mutex.Lock()
			l.longestLap = max(l.longestLap, time.Since(l.waitingSince))
			if l.longest = max(l.longest, l.longestLap); err == nil {
				l.successes, l.waitingSince = l.successes+1, time.Now()
			}
			l.mutex.Unlock()
		}
	}()
	return l
}

// lap returns the longest wait since the last lap, in seconds.
func (l *load) lap() float64 {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	defer func() { l.longestLap = 0 }()
	return l.longestLap.Seconds()
}

func (l *load) stop(t *testing.T, allowed time.Duration) {
	l.end()
	<-l.ended
	if l.longest > allowed || l.successes == 0 {
		t.Errorf("the %s succeeded %d times, and once waited %s; at most %s is allowed", l.name, l.successes, l.longest, allowed)
	}
}

func writeName(number int) string { return fmt.Sprint("write-", number) }

func startWriter(t *testing.T, user *lab.User, cluster string) *load {
	configMaps := connect(t, user, cluster).CoreV1().ConfigMaps(metav1.NamespaceDefault)
	return startLoad(t, "writer", func(ctx context.Context, number int) error {
		_, err := configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: writeName(number)}}, metav1.CreateOptions{})
		return client.IgnoreAlreadyExists(err)
	})
}

// assertStored is for a writer that has stopped.
func (l *load) assertStored(t *testing.T, in workload) {
	stored := strings.Fields(in.kubectl("get configmaps -o name"))
	for i := range l.successes {
		if !slices.Contains(stored, "configmap/"+writeName(i)) {
			t.Errorf("the acknowledged %s is lost", writeName(i))
		}
	}
	t.Logf("%d writes", l.successes)
}

// startVisitor asks for the web page at every address that a node may have, as a balancer in front of them would.
func startVisitor(t *testing.T, someNode string) *load {
	const addresses = 8
	first := netip.MustParseAddr(someNode).As4()
	first[3] = 10
	browser := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return startLoad(t, "visitor", func(ctx context.Context, _ int) (err error) {
		results := make(chan error, addresses)
		for i, address := 0, netip.AddrFrom4(first); i < addresses; i, address = i+1, address.Next() {
			go func() { results <- visit(ctx, browser, "http://"+address.String()+":30080") }()
		}
		for range addresses {
			if err = <-results; err == nil {
				break
			}
		}
		return err
	})
}

func visit(ctx context.Context, browser *http.Client, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := browser.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", url, response.Status)
	}
	return nil
}
