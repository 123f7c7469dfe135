package expr

import "github.com/mediator/mediator/internal/value"

// onZeroDate computes a call of which the argument zero is one of MySQL's zero dates.
func onZeroDate(fn function, c *call, zero value.Value) (value.Value, error) {
	return value.Value{}, unsupportedf("computing with the date %s is not supported", zero.ZeroDateString())
}
