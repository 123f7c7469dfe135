package member

// Finding is something amiss.
type Finding struct {
	Text string
	// Mend holds statements that put it right.
	Mend []string
	// Advice marks one that stops nothing, and ForCapture one that stops only
	// join indexes and history.
	Advice, ForCapture bool
	// Note marks what is good to know, though nothing is amiss.
	Note bool
}
