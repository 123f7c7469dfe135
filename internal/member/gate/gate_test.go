package gate

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// fill takes the whole share of a server that allows 20.
func fill(t *testing.T) (*Door, []*Seat) {
	d := new(Gate).Door(Address{}, false, func() {})
	t.Cleanup(func() {
		d.Close()
		time.Sleep(2 * tick)
	})
	var seats []*Seat
	for range Share(20, 0) {
		s, err := d.Enter(t.Context(), time.Now())
		if err != nil {
			t.Fatal(err)
		}
		s.Opened(Capacity{Server: Usage{Limit: 20}})
		seats = append(seats, s)
	}
	return d, seats
}

func enter(ctx context.Context, d *Door) <-chan answer {
	got := make(chan answer, 1)
	go func() {
		s, err := d.Enter(ctx, time.Now())
		got <- answer{s, err}
	}()
	time.Sleep(time.Millisecond)
	return got
}

func TestSlowStatementsKeepToTheShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, seats := fill(t)
		for _, s := range seats {
			s.Beat()
		}
		first, second := enter(t.Context(), d), enter(t.Context(), d)
		time.Sleep(longPatience / 2)
		if len(first)+len(second) > 0 {
			t.Fatal("one got past the share")
		}
		if a := <-enter(Urgent(t.Context()), d); a.err != nil || len(first) > 0 {
			t.Errorf("upkeep did not go first: %v", a.err)
		}
		seats[0].Beat()
		if !seats[0].Wanted() || !seats[0].Pass("connection") || (<-first).seat.Conn != "connection" {
			t.Error("the first in line did not get the free connection")
		}
	})
}

func TestStatementThatHasBegunGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, seats := fill(t)
		enter(t.Context(), d)
		join, later := d.gate.Ticket(t.Context()), d.gate.Ticket(t.Context())
		firstRead, fresh := enter(join, d), enter(later, d)
		seats[0].Pass("for the head of the line")
		seats[1].Pass("first")
		secondRead := enter(join, d)
		seats[2].Pass("second")
		synctest.Wait()
		if len(firstRead) == 0 || len(secondRead) == 0 || len(fresh) > 0 {
			t.Error("a new statement overtook one that has a connection")
		}
	})
}

func TestFullServerFailsAWaitThatCannotEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, _ := fill(t)
		full, began := errors.New("too many connections"), time.Now()
		s, err := d.Enter(t.Context(), began)
		for err == nil && s.Refused(full) {
			s, err = d.Enter(t.Context(), began)
		}
		if waited := time.Since(began); !errors.Is(err, full) || waited < longPatience || waited > 2*longPatience {
			t.Errorf("after %s: %v", waited, err)
		}
	})
}

func TestFailedDialFailsThoseInLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, down := new(Gate).Door(Address{}, false, func() {}), errors.New("no route")
		dialling, _, waiting := <-enter(t.Context(), d), <-enter(t.Context(), d), enter(t.Context(), d)
		dialling.seat.Failed(down)
		if a := <-waiting; !errors.Is(a.err, down) {
			t.Errorf("got %v", a.err)
		}
		time.Sleep(2 * tick)
	})
}
