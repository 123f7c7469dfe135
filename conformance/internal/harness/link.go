package harness

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Link is a loopback network that delays its data, and counts it.
type Link struct {
	Delay        time.Duration
	Trips, Bytes atomic.Int64
}

// Traffic counts the answers that followed a request, and the bytes both ways.
func (l *Link) Traffic() (trips, bytes int64) {
	if l == nil {
		return 0, 0
	}
	return l.Trips.Load(), l.Bytes.Load()
}

// Relay carries one connection over the link. Pass it to Member.ProxiedBy.
func (l *Link) Relay(caller, server net.Conn) {
	var asked atomic.Bool
	var ways sync.WaitGroup
	ways.Go(func() { l.carry(server, caller, func() { asked.Store(true) }) })
	l.carry(caller, server, func() {
		if asked.Swap(false) {
			l.Trips.Add(1)
		}
	})
	ways.Wait()
}

// carry reads on while earlier data waits, so that a delay costs no bandwidth.
func (l *Link) carry(to, from net.Conn, note func()) {
	type packet struct {
		data []byte
		due  time.Time
	}
	packets := make(chan packet, 1024)
	go func() {
		defer close(packets)
		for buffer := make([]byte, 256<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			note()
			l.Bytes.Add(int64(n))
			packets <- packet{bytes.Clone(buffer[:n]), time.Now().Add(l.Delay)}
		}
	}()
	for p := range packets {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // The reader of the other way sees a failure.
	}
	to.Close()
}
