package capture

import (
	"context"
	"errors"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// Admin is what operators ask of a member's capture. Only Remove changes anything.
type Admin interface {
	// Holdings describes what is installed.
	Holdings(ctx context.Context) (Holdings, error)
	// Examine looks for anything that keeps the member from being read or its tables from being
	// captured. It also looks for capture that nothing uses.
	Examine(ctx context.Context, tables []*schema.Table) ([]member.Finding, error)
	// Preview returns a script of what capturing the tables would install.
	Preview(ctx context.Context, tables []*schema.Table) (string, error)
	// Remove takes all of capture out of the member. Without force, it fails while any lease has
	// not run out.
	Remove(ctx context.Context, force bool) error
}

// Holdings is what capture has installed in a member.
type Holdings struct {
	Installed bool
	// Tables and Holders are counted from the leases that have not run out.
	Tables, Holders, Triggers int
	LogRows                   int64
}

// ErrLeased is wrapped by the refusal to remove capture that is in use.
var ErrLeased = errors.New("capture is leased")
