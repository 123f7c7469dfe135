package orm

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

// The models have bare table names, as those of an unchanged application do.
type (
	Customer struct {
		ID          uint
		Name, Email string
		Active      bool
		Avatar      []byte
		CreatedAt   time.Time
		DeletedAt   gorm.DeletedAt
		Orders      []Order
		Tags        []Tag `gorm:"many2many:customer_tags"`
	}
	Tag struct {
		ID   uint
		Name string
	}
	Order struct {
		ID, CustomerID uint
		Total          float64
		Customer       *Customer
	}
)

func (c Customer) String() string { return fmt.Sprint(c.Name, c.Orders, c.Tags) }

func (o Order) String() string {
	if o.Customer != nil {
		return fmt.Sprint(o.Total, " of ", o.Customer.Name)
	}
	return fmt.Sprint(o.Total)
}

func TestGORM(t *testing.T) {
	t.Parallel()
	forShops(t, func(t *testing.T, s fixture.Spread) {
		db := openGORM(t, s.Mediator, s.Dialect, gorm.Config{})
		t.Run("reads", func(t *testing.T) { gormReads(t, db) })
		t.Run("prepared reads", func(t *testing.T) { gormReads(t, db.Session(&gorm.Session{PrepareStmt: true})) })
		t.Run("errors", func(t *testing.T) { gormErrors(t, db) })
		t.Run("CRUD", func(t *testing.T) { gormCRUD(t, s, db) })
		t.Run("upserts", func(t *testing.T) { gormUpserts(t, s, db) })
		t.Run("transactions", func(t *testing.T) { gormTransactions(t, s, db) })
		t.Run("associations", func(t *testing.T) { gormAssociations(t, s, db) })
		t.Run("index", func(t *testing.T) { gormIndex(t, db) })
	})
}

func gormReads(t *testing.T, db *gorm.DB) {
	var orders []Order
	done(t, db.Joins("Customer").Order("orders.id").Find(&orders))
	harness.ExpectPrinted(t, orders, "[5.5 of Ann 20 of Ann 7.25 of Bob 1]")
	done(t, db.InnerJoins("Customer", db.Where(&Customer{Active: true})).Order("total DESC").Find(&orders))
	harness.ExpectPrinted(t, orders, "[20 of Ann 5.5 of Ann]")
	done(t, db.Preload("Customer").Where("total > ?", 6).Order("id").Find(&orders))
	harness.ExpectPrinted(t, orders, "[20 of Ann 7.25 of Bob]")

	var customers []Customer
	byID := func(db *gorm.DB) *gorm.DB { return db.Order("id") }
	done(t, db.Preload("Orders", byID).Preload("Tags", byID).Order("id").Find(&customers))
	harness.ExpectPrinted(t, customers, "[Ann[5.5 20] [{1 red} {2 blue}] Bob[7.25] [{2 blue}] Cy[] []]")
	large := db.Model(&Order{}).Select("customer_id").Where("total > (?)", db.Model(&Order{}).Select("AVG(total)"))
	done(t, db.Where("id IN (?)", large).Find(&customers))
	harness.ExpectPrinted(t, customers, "[Ann[] []]")

	var count int64
	joined := db.Model(&Order{}).InnerJoins("Customer").Session(&gorm.Session{})
	done(t, joined.Count(&count))
	harness.ExpectPrinted(t, count, "3")
	done(t, joined.Distinct("customer_id").Count(&count))
	harness.ExpectPrinted(t, count, "2")
	for page, want := range []string{"[5.5 of Ann 7.25 of Bob]", "[20 of Ann]", "[]"} {
		done(t, joined.Order("total").Limit(2).Offset(2*page).Find(&orders))
		harness.ExpectPrinted(t, orders, want)
	}
	var batches []string
	done(t, joined.FindInBatches(&orders, 2, func(*gorm.DB, int) error {
		batches = append(batches, fmt.Sprint(orders))
		return nil
	}))
	harness.ExpectPrinted(t, batches, "[[5.5 of Ann 20 of Ann] [7.25 of Bob]]")

	var names []string
	done(t, joined.Distinct().Order("name").Pluck("name", &names))
	harness.ExpectPrinted(t, names, "[Ann Bob]")
	var tags []Tag
	harness.Check(t, db.Model(&Customer{ID: 2}).Association("Tags").Find(&tags))
	harness.ExpectPrinted(t, fmt.Sprint(tags, db.Model(&Customer{ID: 1}).Association("Orders").Count()), "[{2 blue}] 2")
	done(t, db.Joins("Customer").Preload("Customer.Tags").Find(&orders, 3))
	harness.ExpectPrinted(t, orders[0].Customer, "Bob[] [{2 blue}]")

	var spent []struct {
		Name  string
		Total float64
	}
	done(t, db.Model(&Customer{}).Select("name, sum(total) AS total").Joins("JOIN orders ON customer_id = customers.id").
		Group("name").Having("count(*) > ?", 0).Order("total DESC").Scan(&spent))
	harness.ExpectPrinted(t, spent, "[{Ann 25.5} {Bob 7.25}]")
	var rows []map[string]any
	done(t, db.Table("orders").Select("orders.id, name, total").Joins("JOIN customers c ON c.id = customer_id").Where("orders.id = 3").Find(&rows))
	harness.ExpectPrinted(t, rows, "[map[id:3 name:Bob total:7.25]]")
}

func gormErrors(t *testing.T, db *gorm.DB) {
	for what, c := range map[string]struct{ got, want error }{
		"duplicate key":    {db.Create(&Order{ID: 1}).Error, gorm.ErrDuplicatedKey},
		"duplicate e-mail": {db.Create(&Customer{Email: "ann@example.com"}).Error, gorm.ErrDuplicatedKey},
		"duplicate update": {db.Model(&Customer{ID: 2}).Update("email", "ann@example.com").Error, gorm.ErrDuplicatedKey},
		"no parent":        {db.Table("customer_tags").Create(map[string]any{"customer_id": 1, "tag_id": 9}).Error, gorm.ErrForeignKeyViolated},
		"has children":     {db.Delete(&Tag{ID: 1}).Error, gorm.ErrForeignKeyViolated},
		"no row":           {db.Joins("Customer").First(&Order{}, 99).Error, gorm.ErrRecordNotFound},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", what, c.got, c.want)
		}
	}
}

func gormCRUD(t *testing.T, s fixture.Spread, db *gorm.DB) {
	made := Customer{Name: awkwardName, Email: "di@example.com", Active: true, Avatar: awkwardBytes, CreatedAt: awkwardTime}
	done(t, db.Create(&made))
	var read Customer
	done(t, db.First(&read, made.ID))
	if read.Name != made.Name || !read.Active || string(read.Avatar) != string(made.Avatar) || !read.CreatedAt.Equal(made.CreatedAt) {
		t.Errorf("read %#v, want %#v", read, made)
	}
	orders := []Order{{CustomerID: made.ID, Total: 1.25}, {CustomerID: made.ID, Total: 2.5}}
	done(t, db.Create(&orders))
	s.Member("shop").Direct().Expect(t, "SELECT id, total FROM orders WHERE id > 4", fmt.Sprint(orders[0].ID, "|1.25"), fmt.Sprint(orders[1].ID, "|2.50"))

	read.Name, read.Active = "Di", false
	harness.ExpectPrinted(t, done(t, db.Save(&read)), "1")
	done(t, db.Save(&read))
	harness.ExpectPrinted(t, done(t, db.Model(&Order{}).Where("customer_id = ?", made.ID).Update("total", gorm.Expr("total * ?", 2))), "2")
	harness.ExpectPrinted(t, done(t, db.Delete(&orders[0])), "1")
	s.Expect(t, "SELECT name, total FROM customers c JOIN orders ON customer_id = c.id WHERE c.id > 3 AND NOT active", "Di|5.00")

	harness.ExpectPrinted(t, done(t, db.Delete(&read)), "1")
	var orphan Order
	done(t, db.Joins("Customer").First(&orphan, orders[1].ID))
	harness.ExpectPrinted(t, orphan, "5")
	harness.ExpectPrinted(t, done(t, db.Unscoped().Delete(&read)), "1")
	done(t, db.Where(Customer{Email: "ed@example.com"}).Attrs(Customer{Name: "Ed"}).FirstOrCreate(&Customer{}))
	s.Member("crm").Direct().Expect(t, "SELECT name FROM customers WHERE id > 3", "Ed")
}

func gormUpserts(t *testing.T, s fixture.Spread, db *gorm.DB) {
	rename := clause.OnConflict{Columns: []clause.Column{{Name: "email"}}, DoUpdates: clause.AssignmentColumns([]string{"name"})}
	ann := Customer{Name: "Anne", Email: "ann@example.com"}
	done(t, db.Clauses(rename).Create(&ann))
	harness.ExpectPrinted(t, ann.ID, "1")
	done(t, db.Clauses(rename).Create(&[]Customer{{Name: "Bo", Email: "bob@example.com"}, {Name: "Di", Email: "di@example.com"}}))
	done(t, db.Clauses(clause.OnConflict{DoNothing: true}).Create(&Customer{Name: "Never", Email: "cy@example.com"}))
	s.Member("crm").Direct().Expect(t, "SELECT name FROM customers ORDER BY id", "Anne", "Bo", "Cy", "Ed", "Di")

	done(t, db.Save(&[]Order{{ID: 4, CustomerID: 8, Total: 6}, {ID: 7, CustomerID: 8, Total: 8}}))
	s.Member("shop").Direct().Expect(t, "SELECT id, total FROM orders WHERE customer_id = 8", "4|6.00", "7|8.00")
}

func gormTransactions(t *testing.T, s fixture.Spread, db *gorm.DB) {
	undo := errors.New("undo")
	harness.Check(t, db.Transaction(func(tx *gorm.DB) error {
		// The savepoint comes before any member is known.
		harness.ExpectError(t, "inner", tx.Transaction(func(tx *gorm.DB) error {
			done(t, tx.Create(&Order{CustomerID: 3, Total: 1}))
			return undo
		}), "^undo$")
		harness.ExpectError(t, "inner", tx.Transaction(func(tx *gorm.DB) error { return tx.Create(&Order{ID: 1}).Error }), "duplicated key")
		harness.Check(t, tx.Transaction(func(tx *gorm.DB) error { return tx.Create(&Order{CustomerID: 3, Total: 2}).Error }))
		var orders []Order
		done(t, tx.Joins("Customer").Where("customer_id = ?", 3).Find(&orders))
		harness.ExpectPrinted(t, orders, "[2 of Cy]")
		var locked Order
		done(t, tx.Clauses(clause.Locking{Strength: "UPDATE"}).First(&locked, 3))
		return tx.Model(&locked).Update("customer_id", 3).Error
	}))
	harness.ExpectError(t, "outer", db.Transaction(func(tx *gorm.DB) error {
		harness.Check(t, tx.Transaction(func(tx *gorm.DB) error { return tx.Delete(&Order{ID: 3}).Error }))
		return undo
	}), "^undo$")
	s.Member("shop").Direct().Expect(t, "SELECT total FROM orders WHERE customer_id = 3", "2.00", "7.25")
}

func gormAssociations(t *testing.T, s fixture.Spread, db *gorm.DB) {
	var ann Customer
	done(t, db.Preload("Orders").First(&ann, 1))
	harness.ExpectError(t, "saving with orders", db.Model(&ann).Update("name", "Annie").Error, `Omit\(clause.Associations\)`, "multiwrite")
	s.Expect(t, "SELECT name FROM customers WHERE id = 1", "Anne")
	harness.ExpectPrinted(t, done(t, db.Model(&ann).Omit(clause.Associations).Update("name", "Annie")), "1")

	db = openGORM(t, s.Reopen(t, "mediator.multiwrite=besteffort").Mediator, s.Dialect, gorm.Config{})
	flo := Customer{Name: "Flo", Email: "flo@example.com", Orders: []Order{{Total: 3}, {Total: 4}}, Tags: []Tag{{ID: 1, Name: "red"}}}
	done(t, db.Create(&flo))
	harness.Check(t, db.Model(&flo).Association("Tags").Append(&Tag{Name: "green"}))
	harness.Check(t, db.Model(&flo).Association("Orders").Delete(&flo.Orders[0]))
	s.Expect(t, `SELECT total, t.name FROM customers c JOIN orders o ON o.customer_id = c.id
		JOIN customer_tags ct ON ct.customer_id = c.id JOIN tags t ON t.id = tag_id WHERE c.name = 'Flo'`, "4.00|red", "4.00|green")
	harness.Check(t, db.Model(&flo).Association("Tags").Replace(&Tag{ID: 2, Name: "blue"}))
	s.Expect(t, "SELECT tag_id FROM customer_tags WHERE customer_id > 3", "2")
	done(t, db.Select(clause.Associations).Delete(&flo))
	s.Expect(t, "SELECT customer_id FROM customer_tags WHERE customer_id > 3 UNION SELECT id FROM orders WHERE total = 4")
}

func gormIndex(t *testing.T, db *gorm.DB) {
	done(t, db.Exec("CREATE JOIN INDEX buyers ON orders o JOIN customers c ON c.id = o.customer_id"))
	done(t, db.Create(&Order{CustomerID: 3, Total: 99}))
	var report driver.Report
	var orders []Order
	ctx := driver.WithReport(driver.WithOptions(t.Context(), "plan = index"), &report)
	done(t, db.WithContext(ctx).InnerJoins("Customer").Where("total > ?", 50).Find(&orders))
	harness.ExpectPrinted(t, fmt.Sprint(report.Plan, orders), "index[99 of Cy]")
}
