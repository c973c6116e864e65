package provider

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"slipway.dev/slipway/api/v1alpha1"
)

// Sessions keeps what is costly to set up for some credentials, such as a token. Its zero value is ready.
type Sessions[S interface{ Stale() bool }] struct {
	mutex sync.Mutex
	cache *lru.Cache
}

type sessionKey struct {
	v1alpha1.Access
	secret  types.UID
	version string
	// refused is the namespace of a session that may not use the controllers' own identity.
	refused string
}

// Get returns the session for some credentials, and opens one if there is none or it has gone stale.
func (s *Sessions[S]) Get(credentials Credentials, open func() S) S {
	const limit = 1024
	key := sessionKey{Access: credentials.Access}
	if credentials.NeedsSecret {
		key.refused = credentials.Namespace
	}
	if secret := credentials.Secret; secret != nil {
		key.secret, key.version = secret.UID, secret.ResourceVersion
		if secret.UID == "" { // It is not stored, so nothing tells it from another.
			return open()
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.cache == nil {
		s.cache = lru.New(limit)
	}
	cached, _ := s.cache.Get(key)
	session, ok := cached.(S)
	if !ok || session.Stale() {
		session = open()
		s.cache.Add(key, session)
	}
	return session
}

// Consoles spares a cloud the controllers' quick polling of a booting host's log. Its zero value is ready.
type Consoles struct {
	mutex sync.Mutex
	read  map[string]consoleRead
}

type consoleRead struct {
	at   time.Time
	text string
	err  error
}

// Read returns a host's log as it was at most a few seconds ago.
func (c *Consoles) Read(host string, read func() (string, error)) (string, error) {
	const lifetime = 3 * time.Second
	c.mutex.Lock()
	for other, last := range c.read {
		if time.Since(last.at) > lifetime {
			delete(c.read, other)
		}
	}
	last, known := c.read[host]
	c.mutex.Unlock()
	if known {
		return last.text, last.err
	}
	text, err := read()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.read == nil {
		c.read = map[string]consoleRead{}
	}
	c.read[host] = consoleRead{time.Now(), text, err}
	return text, err
}
