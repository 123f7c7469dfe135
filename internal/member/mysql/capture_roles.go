package mysql

import (
	"runtime"
	"sync"
	"weak"
)

// roles holds the role of each installer, for as long as that lives.
var roles sync.Map

func (in *installer) role() *role {
	key := weak.Make(in)
	r, known := roles.LoadOrStore(key, new(role))
	if !known {
		runtime.AddCleanup(in, roles.Delete, any(key))
	}
	return r.(*role)
}
