// Package index tests join indexes: which queries they answer, how fresh they are, how
// they survive a restart, and that concurrent writers never make them give a wrong answer.
package index
