package registry

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dialects"
	"github.com/mediator/mediator/internal/store"
)

var postgresURL = regexp.MustCompile(`^(?i)postgres(ql)?://`)

// CheckLocation checks the option mediator.store, and connects to nothing.
func CheckLocation(location string) error {
	switch {
	case location == "":
		return nil
	case postgresURL.MatchString(location):
		server, err := storeServer(location)
		if err != nil {
			return err
		}
		return server.Close()
	case strings.Contains(location, "://"):
		return errors.New("the store is the path of a file, or a postgres:// URL")
	}
	_, err := store.Driver()
	return err
}

// storeServer opens the store's server like a member, so that its connections end with their contexts.
func storeServer(url string) (store.Server, error) {
	const connections = 8
	// The store is no member, so its errors must not pass for a member's.
	unnamed := func(err error) error {
		if named, ok := errors.AsType[*member.Error](err); ok {
			return named.Err
		}
		return err
	}
	m, err := dialects.Open(member.Spec{Name: "store", DSN: url, MaxConns: connections})
	if err != nil {
		return store.Server{}, fmt.Errorf("the store: %w", unnamed(err))
	}
	return store.Server{DB: m.DB, Explain: func(err error) error { return unnamed(m.Wrap(err)) }, Close: m.Close}, nil
}

// openStore returns nil if there is no store, and none is to be made.
func openStore(ctx context.Context, location string, settings capture.Settings) (s *store.Store, err error) {
	if postgresURL.MatchString(location) {
		s, err = openSharedStore(ctx, location, settings)
	} else if location != "" {
		s, err = openFileStore(ctx, location, settings)
	}
	if errors.Is(err, store.ErrNone) {
		return nil, nil
	}
	return s, err
}

func openFileStore(ctx context.Context, path string, settings capture.Settings) (*store.Store, error) {
	// A process that only reads must not migrate the store under an earlier release that is running.
	if settings.Idle {
		return store.Read(ctx, path)
	}
	return store.Open(ctx, path)
}

func openSharedStore(ctx context.Context, url string, settings capture.Settings) (*store.Store, error) {
	server, err := storeServer(url)
	if err != nil {
		return nil, err
	}
	if settings.Idle {
		return store.ReadShared(ctx, server)
	}
	return store.OpenShared(ctx, server)
}

// Reclaim gives the store's free space back. It follows a statement that drops something,
// since the process may end right after that. A failure costs only space.
func (r *Registry) Reclaim(ctx context.Context) {
	if r.store == nil {
		return
	}
	if err := r.store.Reclaim(ctx); err != nil && ctx.Err() == nil {
		r.warnOfSpace(err)
	}
}

func (r *Registry) warnOfSpace(err error) {
	r.config.Hub.Log.Warn("the store has not given its free space back", "error", err)
}
