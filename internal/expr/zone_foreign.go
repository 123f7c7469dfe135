package expr

import "github.com/mediator/mediator/internal/value"

// isForeignInstant knows a choice among MySQL's timestamps, which has no name, by its zero dates.
func isForeignInstant(t value.Type) bool {
	return t.Kind == value.TimestampTZ && t.Home != "" && t.Name != "timestamp" && !t.Quirks.Has(value.ZeroDates)
}
