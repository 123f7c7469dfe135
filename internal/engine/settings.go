package engine

import (
	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/member"
)

// heededSettings is what a session's own connections said of their settings. It
// holds for one version of its private catalog, which each SET changes.
type heededSettings struct {
	catalog *catalog.Catalog
	version int64
	members map[*member.Member]member.Departures
}
