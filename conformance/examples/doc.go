// Package examples holds the code that the manual shows. The conformance tests
// run it, and compare the pages with it.
package examples
