//go:build !linux

package resume

import (
	"encoding/hex"
	"runtime"
	"syscall"
)

// bootID returns a text that changes when this machine starts, or "" if there is none.
func bootID() string {
	name := "kern.boottime"
	if runtime.GOOS == "darwin" { // there the boot time moves when the clock is set
		name = "kern.bootsessionuuid"
	}
	id, _ := syscall.Sysctl(name)
	return hex.EncodeToString([]byte(id))
}
