package snapshots

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/digest"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/snapdef"
	"github.com/mediator/mediator/internal/value"
)

// The records of the store. Those in JSON have the types of this file and
// of columns.go, whose fields are part of the store's format.
const (
	headRecord      = "head"      // a head
	snapshotRecords = "snapshot/" // + id: a manifest
	chunkRecords    = "chunk/"    // + writer/number/column: a vector, and with "s" its summary
	writerRecords   = "writer/"   // + writer: when it last wrote
	scheduleRecords = "schedule/" // + series id: a schedule
	claimRecords    = "claim/"    // + series id: who is taking its scheduled snapshot
	trackRecords    = "track/"    // + series id: a trackState
	tickRecords     = "tick/"     // + series id/number/epoch/time/previous: its changes
)

// head is the record that changes with every snapshot that comes or goes.
type head struct {
	LastID  int64 `json:"last_id"`
	Version int64 `json:"version"`
}

// These are the origins of snapshots that are not refreshes.
const (
	created   = "create"
	scheduled = "schedule"
)

// manifest describes a snapshot. Times are in microseconds since 1970.
type manifest struct {
	ID      int64         `json:"id"`
	Series  series        `json:"series"`
	TakenAt int64         `json:"taken_at"`
	Origin  string        `json:"origin"`
	Weight  float64       `json:"weight"`
	History *place        `json:"history,omitempty"`
	Tables  []storedTable `json:"tables"`
	provenance
}

// series is what was asked to be copied: some tables of a member, or all.
type series struct {
	Member string      `json:"member"`
	Tables []tableName `json:"tables,omitempty"`
}

type tableName struct {
	Schema  string `json:"schema"`
	Name    string `json:"name"`
	Visible bool   `json:"visible"`
}

// place is a state in a track's history.
type place struct {
	Track string `json:"track"`
	// Epoch is the first tick of an unbroken run of changes.
	Epoch int64 `json:"epoch"`
	Tick  int64 `json:"tick"`
}

type storedTable struct {
	tableName
	Columns []storedColumn `json:"columns"`
	Key     []int          `json:"key"`
	Indexes []storedIndex  `json:"indexes"`
	Chunks  []chunk        `json:"chunks"`
	// Typed, and the fields after it, came with version 2.
	Typed       bool          `json:"typed,omitempty"`
	Letters     value.Letters `json:"letters,omitempty"`
	Collation   string        `json:"collation,omitempty"`
	Partial     bool          `json:"partial,omitempty"`
	Unversioned bool          `json:"unversioned,omitempty"`
}

// storedIndex is one of the member's indexes. Each chunk has a summary of its
// first column.
type storedIndex struct {
	Columns []int `json:"columns"`
	Unique  bool  `json:"unique,omitempty"`
}

// chunk is some rows of a table. It never changes, so snapshots share it.
type chunk struct {
	ID    string `json:"id"`
	Rows  int    `json:"rows"`
	Bytes int    `json:"bytes"`
}

type schedule struct {
	Series  series        `json:"series"`
	Every   time.Duration `json:"every_ns"`
	Keep    int           `json:"keep"`
	Weight  float64       `json:"weight"`
	History bool          `json:"history"`
}

// trackState is where a history stands.
type trackState struct {
	Series       series           `json:"series"`
	Fingerprints []string         `json:"fingerprints"`
	Position     capture.Position `json:"position"`
	Epoch        int64            `json:"epoch"`
	Tick         int64            `json:"tick"`
	// Seen is when a poll last found the member as of Tick.
	Seen int64 `json:"seen"`
}

// encode cannot fail on the types of this file.
func encode[T any](record T) []byte {
	b, _ := json.Marshal(record)
	return b
}

func decode[T any](name string, record []byte) (out T, err error) {
	if record == nil {
		return out, nil
	}
	if err := json.Unmarshal(record, &out); err != nil {
		return out, fmt.Errorf("the stored record %s is damaged: %w", name, err)
	}
	return out, nil
}

func newSeries(m string, tables []schema.TableName) series {
	s := series{Member: m}
	for _, t := range tables {
		s.Tables = append(s.Tables, tableName(t))
	}
	slices.SortFunc(s.Tables, func(a, b tableName) int {
		return slices.Compare([]string{a.Schema, a.Name}, []string{b.Schema, b.Name})
	})
	s.Tables = slices.CompactFunc(s.Tables, func(a, b tableName) bool { return a.is(schema.TableName(b)) })
	return s
}

func (n tableName) is(t schema.TableName) bool { return n.Schema == t.Schema && n.Name == t.Name }

func (s series) id() string {
	parts := []string{strings.ToLower(s.Member)}
	for _, t := range s.Tables {
		parts = append(parts, t.Schema, t.Name)
	}
	return digest.Of(parts...)
}

func (s series) names() (names []schema.TableName) {
	for _, t := range s.Tables {
		names = append(names, schema.TableName(t))
	}
	return names
}

func storedTableOf(t *schema.Table) storedTable {
	out := storedTable{
		tableName: tableName(t.TableName), Key: t.Key, Typed: true,
		Letters: t.Letters, Collation: t.Collation, Partial: t.Partial, Unversioned: t.Unversioned,
	}
	for _, c := range t.Columns {
		out.Columns = append(out.Columns, storedColumnOf(c))
	}
	for _, ix := range t.Indexes {
		out.Indexes = append(out.Indexes, storedIndex(ix))
	}
	return out
}

// describe returns the table as it was when it was copied.
func (t *storedTable) describe(home string) *schema.Table {
	out := &schema.Table{
		TableName: schema.TableName(t.tableName), Member: home, Key: t.Key,
		Letters: t.Letters, Collation: t.Collation, Partial: t.Partial, Unversioned: t.Unversioned,
	}
	for _, c := range t.Chunks {
		out.Rows += float64(c.Rows)
	}
	for _, c := range t.Columns {
		out.Columns = append(out.Columns, c.describe(home))
	}
	for _, ix := range t.Indexes {
		out.Indexes = append(out.Indexes, schema.Index(ix))
	}
	return out
}

// summarized reports whether the chunks have summaries of a column.
func (t *storedTable) summarized(column int) bool {
	return slices.ContainsFunc(t.Indexes, func(ix storedIndex) bool { return ix.Columns[0] == column })
}

func (m *manifest) table(name schema.TableName) *storedTable {
	for i := range m.Tables {
		if m.Tables[i].is(name) {
			return &m.Tables[i]
		}
	}
	return nil
}

func (m *manifest) holds(names []schema.TableName) bool {
	return !slices.ContainsFunc(names, func(n schema.TableName) bool { return m.table(n) == nil })
}

func (m *manifest) record() string { return fmt.Sprintf("%s%019d", snapshotRecords, m.ID) }

func (m *manifest) time() time.Time { return time.UnixMicro(m.TakenAt).UTC() }

func (m *manifest) info() snapdef.Info {
	info := snapdef.Info{ID: m.ID, Member: m.Series.Member, TakenAt: m.time(), Origin: m.Origin, Weight: m.Weight, History: m.History != nil}
	for _, t := range m.Tables {
		info.Tables = append(info.Tables, schema.TableName(t.tableName))
		for _, c := range t.Chunks {
			info.Rows, info.Bytes = info.Rows+int64(c.Rows), info.Bytes+int64(c.Bytes)
		}
	}
	return info
}
