package capture

// Overflow is the failure of a reading that met more changes of one Want than
// fit in memory, or are worth reading.
type Overflow struct {
	Want  int
	Cause error
	// Weights estimates the bytes of each of the table's columns in a change.
	Weights []int
}

// weightOf adds up the weights of some columns, or of all if columns is nil.
func (o *Overflow) weightOf(columns []int) (bytes int) {
	for c, weight := range o.Weights {
		if PlaceOf(columns, c) >= 0 {
			bytes += weight
		}
	}
	return bytes
}

func (o *Overflow) Error() string { return o.Cause.Error() }

func (o *Overflow) Unwrap() error { return o.Cause }
