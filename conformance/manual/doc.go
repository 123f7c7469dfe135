// Package manual checks the README and the pages under docs. It compiles or runs every
// example, follows every link, and tries the privileges and scripts that the pages give.
// The tests of Trino are here too, since they run its page's example on the same cluster.
package manual
