package sqlite

import "github.com/mediator/mediator/internal/member"

// Settings implements member.SettingLister.
func (dialect) Settings() member.Settings { return settings }

var settings = member.Settings{Format: "(%s)", List: []member.Setting{
	// It lets a connection see what others in its shared cache have not committed.
	{Name: "read_uncommitted", Ask: "SELECT * FROM pragma_read_uncommitted", Safe: member.OneOf("0"), Remedy: "PRAGMA read_uncommitted = 0"},
}}
