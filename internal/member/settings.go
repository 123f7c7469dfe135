package member

// Departures are the settings of a connection whose values are not safe.
type Departures []struct{}
