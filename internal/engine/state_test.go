package engine

import (
	"errors"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
)

func TestNoEventLetsABorrowedResourceBeDeleted(t *testing.T) {
	for event := range transitions {
		en := entry{State: v1alpha1.Borrowed}
		if event.Apply(&en); en.State != v1alpha1.Borrowed {
			t.Errorf("event %d makes it %s", event, en.State)
		}
	}
}

func TestOnlyProofOrTheUserEndsTheDutyToDelete(t *testing.T) {
	for event := range transitions {
		for _, state := range mayExist {
			en := entry{State: state}
			event.Apply(&en)
			excused := event == ConfirmedGone || event == AbandonedByUser || event == CreateRefused && state == v1alpha1.Intended
			if en.State.MayExist() == excused {
				t.Errorf("event %d takes %s to %s", event, state, en.State)
			}
		}
	}
}

func TestAnErrorOfNoListedClassProvesNothing(t *testing.T) {
	for _, err := range []error{errors.New("timeout"), Errorf(v1alpha1.Unknown, "500"), Errorf("", "no class"), Errorf("Later", "a new class")} {
		if IsRefusal(err) {
			t.Errorf("%q passes for a refusal", err)
		}
	}
}
