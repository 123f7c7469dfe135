// Package bench holds the benchmarks, which "make bench" runs. Most compare the plans
// with hand-written Go and with other products, and check each answer that they time.
package bench
