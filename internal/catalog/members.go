package catalog

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
)

// OwnSchema qualifies the mediator's own tables, so no member may have this name.
const OwnSchema = "mediator"

// IsOwn reports whether name is in the schema of the mediator's own tables.
func IsOwn(name syntax.Name) bool {
	return len(name) == 2 && strings.EqualFold(name[0].Text, OwnSchema)
}

// Members lists the configured members, and says which one a bare table name prefers.
type Members struct {
	All     []*member.Member
	Default *member.Member
	// Explicit is set when the user chose Default.
	Explicit bool
	// Listed maps bare table names, in lower case, to their members.
	Listed map[string]*member.Member
}

// Member returns the member that id names, or nil.
func (ms *Members) Member(id syntax.Ident) *member.Member {
	for _, m := range ms.All {
		if strings.EqualFold(m.Name, id.Text) {
			return m
		}
	}
	return nil
}

// Named returns the member with this name, or an error if there is none.
func (ms *Members) Named(name string) (*member.Member, error) {
	if m := ms.Member(syntax.Ident{Text: name}); m != nil {
		return m, nil
	}
	return nil, fmt.Errorf("there is no member %q", name)
}

// SourceOf returns the member that err comes from, or nil if it names none.
func (ms *Members) SourceOf(err error) *member.Member {
	named, ok := errors.AsType[*member.Error](err)
	if !ok {
		return nil
	}
	return ms.Member(syntax.Ident{Text: named.Member})
}

func names(members []*member.Member) string {
	list := make([]string, len(members))
	for i, m := range members {
		list[i] = m.Name
		if why := m.Absence(); why != "" {
			list[i] += " (" + why + ")"
		}
	}
	return strings.Join(list, ", ")
}
