// Package conns keeps the member connections that one session holds.
//
// Most statements run on a member's pool and hold nothing afterwards. A session holds a
// connection for three reasons:
//
//   - It carries a Branch of the open transaction.
//   - It is pinned: a statement has left state on it, such as a setting, a temporary table
//     or a lock. It is discarded when the session ends, so that the state reaches nobody else.
//   - It made the session's last write, about which LAST_INSERT_ID() may yet ask.
//
// A Link is what the session knows about a connection that it holds. A pool is bounded if
// it has a limit on its connections; package queue hears of those that are held from one.
package conns
