package local

// Check is one thing that the provider needs of this machine.
type Check struct {
	Name, Found string
	// Err says what is wrong, and how to mend it.
	Err error
	// Advice is true if a small cluster works even with the error.
	Advice bool
}

// Reporter is told how far a build has come. Total is zero for a step of unknown size.
type Reporter func(step string, done, total int64)
