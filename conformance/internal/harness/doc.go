// Package harness holds what the conformance suites share: throwaway members, a
// mediator over them, and checks of its answers. Most tests look like this:
//
//	func TestJoin(t *testing.T) {
//		t.Parallel()
//		a := harness.NewMember(t, "a", harness.Postgres, "CREATE TABLE x (id integer)", "INSERT INTO x VALUES (1)")
//		b := harness.NewMember(t, "b", harness.MySQL, "CREATE TABLE y (id integer)", "INSERT INTO y VALUES (1)")
//		harness.Open(t, "", a, b).Expect(t, "SELECT id FROM a.x JOIN b.y USING (id)", "1")
//	}
//
// A [Member] is one database, and its [Kind] is PostgreSQL, MySQL or SQLite. A
// [Mediator] is the driver under test, opened over some members. A [Client] sends
// statements to either, and reads each [Answer] as text. An oracle is one server
// that holds every table, and so knows the right answer.
//
// Whatever a function here opens or starts ends with the test. Functions that take
// a testing.T report their own failures. Those that return an error may be called
// from any goroutine.
//
// Suites run side by side on one PostgreSQL and one MySQL server. A test that
// changes a server's settings, or that other tests would disturb, starts a private
// one, as with [StartMySQL].
//
// A test with many cases that cost much runs a [Sample] of them.
package harness
