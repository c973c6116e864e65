package bootstrap

import (
	_ "embed"
	"fmt"
	"strings"
)

//go:embed logs.sh
var logSteps string

// The components whose logs LogScript prints.
var (
	NodeComponents = []string{"kubelet", "containerd"}
	StaticPods     = []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}
)

// AuditLog counts as a component of a control-plane machine.
const AuditLog = "audit"

// LogScript returns what has bash print the end of a component's log, on its host.
func LogScript(component string, lines int) string {
	return fmt.Sprintf("%s\ncomponent_log %s %d\n", logSteps, Quote(component), lines)
}

// marker starts each line that the script prints of its own progress.
const marker = "slipway-bootstrap: "

// FailureMarker starts the last line that a failed script prints.
const FailureMarker = marker + "failed"

// Running reports whether a machine's log ends in a script that is still at work.
func Running(log string) bool {
	at := strings.LastIndex(log, marker)
	return at >= 0 && !strings.HasPrefix(log[at:], marker+"done") && !strings.HasPrefix(log[at:], FailureMarker)
}

const (
	tailLines     = 12
	tailLineBytes = 300
)

// Failure reports whether a machine's log ends in a failed script, and returns the lines that led up to it.
func Failure(log string) (tail string, failed bool) {
	at := strings.LastIndex(log, marker)
	if at < 0 || !strings.HasPrefix(log[at:], FailureMarker) {
		return "", false
	}
	last, _, _ := strings.Cut(log[at:], "\n")
	lines := strings.FieldsFunc(Redact(log[:at]+last), func(r rune) bool { return r == '\n' || r == '\r' })
	lines = lines[max(0, len(lines)-tailLines):]
	for i, line := range lines {
		lines[i] = strings.ToValidUTF8(line[:min(len(line), tailLineBytes)], "")
	}
	return strings.Join(lines, "\n"), true
}
