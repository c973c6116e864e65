package machine

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// expired reports whether the present step has used up a timeout, and if so notes what is given up.
func (d *departure) expired(timeoutSeconds int32, what string) bool {
	return d.outlasted(d.machine.Status.Deletion.Since.Time, timeoutSeconds, what)
}

// skips is expired for a machine whose user wants no drain.
func (d *departure) skips(what string) bool {
	if d.machine.Annotations[v1alpha1.SkipDrainAnnotation] != "true" {
		return false
	}
	d.givenUp = fmt.Sprintf("As asked, the delete does not wait for %s.", what)
	return true
}

func (d *departure) outlasted(since time.Time, timeoutSeconds int32, what string) bool {
	timeout := seconds(&timeoutSeconds)
	if timeout == 0 || d.Clock.Since(since) < timeout {
		return false
	}
	d.givenUp = fmt.Sprintf("After %s, the delete no longer waits for %s.", timeout, what)
	return true
}

// reportTimeout says what a step has given up before the delete goes on. The condition is
// for a command that watches, and the cluster's event for whoever looks once the machine is gone.
func (d *departure) reportTimeout(ctx context.Context) error {
	if d.givenUp == "" {
		return nil
	}
	const reason = v1alpha1.TimedOutCondition
	news, message := d.givenUp, d.givenUp
	d.givenUp = ""
	if earlier := meta.FindStatusCondition(d.machine.Status.Conditions, v1alpha1.TimedOutCondition); earlier != nil {
		if strings.Contains(earlier.Message, news) {
			return nil
		}
		message = earlier.Message + " " + news
	}
	d.RecordMember(ctx, v1alpha1.OverrideAction, news)
	d.SetCondition(d.machine, v1alpha1.TimedOutCondition, metav1.ConditionTrue, reason, message)
	if err := d.Save(ctx); err != nil {
		return err
	}
	d.Warn(d.machine, reason, "%s", news)
	if d.cluster != nil {
		d.Warn(d.cluster, reason, "Machine %s: %s", d.machine.Name, news)
	}
	return nil
}
