package resume

import "os"

// bootID returns a text that changes when this machine starts, or "" if there is none.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
}
