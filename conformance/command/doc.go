// Package command tests the mediator command, which it builds and runs as a process.
package command
