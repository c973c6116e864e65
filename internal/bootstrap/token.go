package bootstrap

import (
	"crypto/rand"
	"regexp"
	"strings"
	"time"
)

// TokenLifetime is how long a join token lasts unless it is extended.
const TokenLifetime = 15 * time.Minute

// TokenID returns the public half of a machine's token. It follows from the
// machine's ID, so the token can be revoked with no Secret to read.
func TokenID(machineID string) string { return machineID[:6] }

// NewToken makes a machine's join token.
func NewToken(machineID string) string {
	return TokenID(machineID) + "." + strings.ToLower(rand.Text()[:16])
}

var tokenPattern = regexp.MustCompile(`\b([a-z0-9]{6})\.[a-z0-9]{16}\b`)

// Redact hides the secret half of every join token in a log.
func Redact(log string) string { return tokenPattern.ReplaceAllString(log, "$1.[redacted]") }
