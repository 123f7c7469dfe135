package member

// Finding is a problem that a review of a member has found, as the doctor command shows it.
type Finding struct {
	Text string
	// Mend holds statements that put it right.
	Mend []string
	// Advice marks a finding that stops nothing. ForCapture marks one that stops only join indexes
	// and history.
	Advice, ForCapture bool
	// Note marks a fact that is good to know, though it is no problem.
	Note bool
}
