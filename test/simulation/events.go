package simulation

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"
)

// Events keeps the events that the controllers record.
type Events struct {
	// The controllers only use Eventf.
	record.EventRecorder

	// Warnings has the reason and message of each warning.
	Warnings []string
}

// Eventf implements record.EventRecorder.
func (e *Events) Eventf(_ runtime.Object, eventType, reason, format string, args ...any) {
	if eventType == corev1.EventTypeWarning {
		e.Warnings = append(e.Warnings, reason+": "+fmt.Sprintf(format, args...))
	}
}
