package lifecycle

import (
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

const (
	// Resync is how often the cloud and the cluster are observed when all is well.
	Resync = 10 * time.Second
	// PollInterval is how often something is observed that is about to happen, and sends no event.
	PollInterval = time.Second
)

// Wait is why a reconcile ended before its work was done. A step returns it as an
// error, so that the steps after it are not taken.
type Wait struct {
	v1alpha1.Wait
	// After is when to reconcile again, if no event comes first.
	After time.Duration
	brief bool
}

func (w *Wait) Error() string { return w.Message }

// Waitf returns a wait that needs nothing from the user.
func Waitf(reason, format string, args ...any) *Wait {
	return &Wait{Wait: v1alpha1.Wait{Reason: reason, Message: fmt.Sprintf(format, args...)}, After: Resync}
}

// WithFix says what the user can do.
func (w *Wait) WithFix(format string, args ...any) *Wait {
	w.Fix = fmt.Sprintf(format, args...)
	return w
}

// Briefly keeps the wait from replacing a status that is current. A start of the controllers thus makes nothing less ready.
func (w *Wait) Briefly() *Wait {
	w.brief = true
	return w
}

// Poll says when to reconcile again.
func (w *Wait) Poll(after time.Duration) *Wait {
	w.After = after
	return w
}

// Listing joins the first few of some names.
func Listing(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Refusal returns the fields and reasons of an error of validation, without the API server's framing.
func Refusal(err error) string {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || refusal.ErrStatus.Details == nil || refusal.ErrStatus.Details.Causes == nil {
		return err.Error()
	}
	var reasons []string
	for _, cause := range refusal.ErrStatus.Details.Causes {
		reasons = append(reasons, cause.Field+": "+strings.TrimSpace(cause.Message[strings.LastIndex(cause.Message, ": ")+1:]))
	}
	return strings.Join(reasons, "; ")
}

// Now returns the time as the API stores it.
func (e *Env) Now() metav1.Time { return metav1.NewTime(e.Clock.Now().Truncate(time.Second)) }

// SetCondition sets a condition of obj in memory.
func (e *Env) SetCondition(obj v1alpha1.Object, conditionType string, status metav1.ConditionStatus, reason, message string) {
	const maxMessage = 4096
	meta.SetStatusCondition(&obj.GetProgress().Conditions, metav1.Condition{
		Type: conditionType, Status: status, Reason: reason, Message: strings.ToValidUTF8(message[:min(len(message), maxMessage)], ""),
		ObservedGeneration: obj.GetGeneration(), LastTransitionTime: e.Now(),
	})
}

// Announce records a warning, and adds it as a line to a condition, from which a waiting command prints it.
func (e *Env) Announce(obj v1alpha1.Object, conditionType, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	e.Warn(obj, conditionType, "%s", message)
	if last := meta.FindStatusCondition(obj.GetProgress().Conditions, conditionType); last != nil && e.Clock.Since(last.LastTransitionTime.Time) < time.Minute {
		message = last.Message + "\n" + message
	} else {
		meta.RemoveStatusCondition(&obj.GetProgress().Conditions, conditionType)
	}
	e.SetCondition(obj, conditionType, metav1.ConditionTrue, conditionType, message)
}

// Advise keeps a condition true, with a line for each warning, for as long as there are any. Each change is an event too.
func (e *Env) Advise(obj v1alpha1.Object, conditionType string, warnings ...string) {
	conditions, message := &obj.GetProgress().Conditions, strings.Join(warnings, "\n")
	if message == "" {
		meta.RemoveStatusCondition(conditions, conditionType)
		return
	}
	if last := meta.FindStatusCondition(*conditions, conditionType); last == nil || !strings.HasPrefix(message, last.Message) {
		e.Warn(obj, conditionType, "%s", message)
	}
	e.SetCondition(obj, conditionType, metav1.ConditionTrue, conditionType, message)
}

// Report sets a condition to true, or to false for the reason of a wait.
func (e *Env) Report(obj v1alpha1.Object, conditionType string, wait *Wait) {
	if wait == nil {
		e.SetCondition(obj, conditionType, metav1.ConditionTrue, "Ready", "")
	} else {
		e.SetCondition(obj, conditionType, metav1.ConditionFalse, wait.Reason, wait.Message)
	}
}

// NamespaceFlag returns what a command needs to reach obj's namespace.
func NamespaceFlag(obj client.Object) string {
	if obj.GetNamespace() == "default" || obj.GetNamespace() == "" {
		return ""
	}
	return " -n " + obj.GetNamespace()
}
