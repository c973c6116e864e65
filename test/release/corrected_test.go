//go:build linux

package release_test

// correction changes one passage of one of the release's transcripts.
type correction struct {
	transcript string
	// was must be in the transcript exactly once.
	was, now string
	// reason says why the release's result was wrong.
	reason string
}

// corrections lists the results of the release that were wrong. Any other change
// that a transcript notices breaks users' scripts, and is to be undone, not listed.
var corrections = []correction{{
	transcript: "bad-input.txtar", was: "openstack, ssh", now: "openstack, vsphere, ssh",
	reason: "the message lists every provider, and there is one more",
}}
