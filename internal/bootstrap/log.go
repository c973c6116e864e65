package bootstrap

import "strings"

// FailureMarker starts the last line that a failed script prints.
const FailureMarker = "slipway-bootstrap: failed"

const (
	tailLines     = 12
	tailLineBytes = 300
)

// Failure reports whether a machine's log ends in a failed script, and returns the lines that led up to it.
func Failure(log string) (tail string, failed bool) {
	at := strings.LastIndex(log, "slipway-bootstrap: ")
	if at < 0 || !strings.HasPrefix(log[at:], FailureMarker) {
		return "", false
	}
	marker, _, _ := strings.Cut(log[at:], "\n")
	lines := strings.FieldsFunc(Redact(log[:at]+marker), func(r rune) bool { return r == '\n' || r == '\r' })
	lines = lines[max(0, len(lines)-tailLines):]
	for i, line := range lines {
		lines[i] = strings.ToValidUTF8(line[:min(len(line), tailLineBytes)], "")
	}
	return strings.Join(lines, "\n"), true
}
