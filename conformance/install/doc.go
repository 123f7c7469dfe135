// Package install follows the README's steps from outside the checkout, and checks what
// requiring our module does to a user's. "make test-install" runs it.
package install
