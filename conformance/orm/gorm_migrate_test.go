package orm

import (
	"context"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"
	"gorm.io/gorm/schema"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

type (
	Shelf struct {
		ID    uint
		Label string `gorm:"size:20;uniqueIndex"`
		Books []Book
	}
	Book struct {
		ID, ShelfID uint
		Title       string `gorm:"size:10;index;default:untitled"`
	}
	// laterBook is Book with a wider column, and a new one.
	laterBook struct {
		ID, ShelfID uint
		Title       string  `gorm:"size:50;index;default:untitled"`
		Price       float64 `gorm:"type:decimal(8,2);index"`
	}
)

// prefixedNames puts a prefix before each table's name, as TableName methods can.
type prefixedNames struct {
	schema.NamingStrategy
	shelves, books string
}

func (n prefixedNames) TableName(model string) string {
	if model == "Shelf" {
		return n.shelves + "shelves"
	}
	return n.books + "books"
}

// ddlLog gathers the DDL that GORM sends, and its statements that fail. GORM
// ignores the errors of most catalog queries.
type ddlLog struct {
	logger.Interface
	lines []string
}

func (l *ddlLog) Trace(_ context.Context, _ time.Time, statement func() (string, int64), err error) {
	if text, _ := statement(); err != nil || !strings.HasPrefix(strings.TrimSpace(text), "SELECT") {
		l.lines = append(l.lines, text)
	}
}

func TestAutoMigrate(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, options, prefix, member string
		atHome                        bool
	}{
		{name: "default member", atHome: true},
		{name: "chosen default", options: "mediator.default=away"},
		{name: "listed tables", options: "away.tables=shelves,books"},
		{name: "qualified names", prefix: "away."},
		{name: "WithMember", member: "away"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
				f, log := fixture.NewSiblings(t, k, c.options), &ddlLog{Interface: logger.Discard}
				owner := f.Away
				if c.atHome {
					owner = f.Home
				}
				db := openGORM(t, f.Mediator, k, gorm.Config{Logger: log, NamingStrategy: prefixedNames{shelves: c.prefix, books: c.prefix}})
				migrating := db.WithContext(harness.Client{Member: c.member}.Context(t.Context()))
				migrate := func(models ...any) {
					t.Helper()
					harness.Check(t, migrating.AutoMigrate(models...))
					log.lines = nil
					harness.Check(t, migrating.AutoMigrate(models...))
					if log.lines != nil {
						t.Errorf("a second run sent %q", log.lines)
					}
				}
				const join = "SELECT b.* FROM books b JOIN away.parent p ON p.id = b.id"

				migrate(&Shelf{}, &Book{})
				done(t, db.Create(&Shelf{Label: "top", Books: []Book{{Title: "Emma"}}}))
				f.Live().Expect(t, join, "1|1|Emma")
				harness.ExpectError(t, "no shelf", db.Create(&Book{ShelfID: 9}).Error, "foreign key")

				migrate(&laterBook{})
				done(t, db.Model(&laterBook{ID: 1}).Updates(laterBook{Title: "Sense and Sensibility", Price: 1.5}))
				f.Live().Expect(t, join, "1|1|Sense and Sensibility|1.50")
				owner.Direct().Expect(t, "SELECT title FROM books", "Sense and Sensibility")

				m := migrating.Migrator()
				harness.Check(t, m.DropIndex(&laterBook{}, "Price"))
				harness.ExpectPrinted(t, []bool{m.HasIndex(&laterBook{}, "Title"), m.HasIndex(&laterBook{}, "Price")}, "[true false]")
				harness.Check(t, m.DropColumn(&laterBook{}, "Price"))
				f.Live().Expect(t, join, "1|1|Sense and Sensibility")
				harness.Check(t, m.DropTable(&Shelf{}, &Book{}))
				f.Expect(t, "SELECT name FROM mediator.tables", "parent")
			})
		})
	}
}

func TestAutoMigrateAcrossMembers(t *testing.T) {
	t.Parallel()
	names := prefixedNames{shelves: "home.", books: "away."}
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewSiblings(t, k, "")
		err := openGORM(t, f.Mediator, k, gorm.Config{NamingStrategy: names}).AutoMigrate(&Shelf{}, &Book{})
		harness.ExpectError(t, "AutoMigrate", err, "foreign key cannot span members", "DisableForeignKeyConstraintWhenMigrating")
		db := openGORM(t, f.Mediator, k, gorm.Config{NamingStrategy: names, DisableForeignKeyConstraintWhenMigrating: true})
		harness.Check(t, db.AutoMigrate(&Shelf{}, &Book{}))
		f.Expect(t, "SELECT member, name FROM mediator.tables", "home|shelves", "away|books", "away|parent")

		type Shelf struct {
			ID    uint
			Books []Book `gorm:"constraint:-"`
		}
		harness.Check(t, openGORM(t, f.Mediator, k, gorm.Config{NamingStrategy: names}).AutoMigrate(&Shelf{}, &Book{}))
	})
}

func TestAutoMigrateOfAnotherDialect(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		other := k.OtherServer()
		m := harness.Open(t, "mediator.dialect="+k.Name, harness.NewMember(t, "home", k), harness.NewMember(t, "away", other))
		db := openGORM(t, m, k, gorm.Config{NamingStrategy: prefixedNames{books: "away."}})
		harness.ExpectError(t, "AutoMigrate", db.AutoMigrate(&Book{}), "member away speaks "+other.Name, "WithMember")

		// The way out: the member's own dialector, over the same sql.DB.
		own := openGORM(t, m, other, gorm.Config{})
		for range 2 {
			harness.Check(t, own.WithContext(driver.WithMember(t.Context(), "away")).AutoMigrate(&Book{}))
		}
		m.Expect(t, "SELECT count(title) FROM away.books", "0")

		// A bare name must not become a second table in the default member.
		harness.ExpectError(t, "AutoMigrate", openGORM(t, m, k, gorm.Config{}).AutoMigrate(&Book{}), "member away speaks "+other.Name)
		m.Expect(t, "SELECT member, name FROM mediator.tables", "away|books")
	})
}

func TestAutoMigrateWhenTheDefaultMemberIsOfAnotherDialect(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		home, away := harness.NewMember(t, "home", k.OtherServer()), harness.NewMember(t, "away", k)
		m := harness.Open(t, "mediator.dialect="+k.Name+"; away.tables=shelves,books", home, away)
		db := openGORM(t, m, k, gorm.Config{NamingStrategy: prefixedNames{}})
		harness.Check(t, db.AutoMigrate(&Shelf{}, &Book{}))
		harness.Check(t, db.AutoMigrate(&Shelf{}, &Book{}))
		harness.Check(t, db.AutoMigrate(&laterBook{}))
		done(t, db.Omit("ShelfID").Create(&laterBook{Price: 2}))
		away.Direct().Expect(t, "SELECT title, price FROM books", "untitled|2.00")
	})
}
