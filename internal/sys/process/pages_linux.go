package process

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// ReleasePages unmaps the pages of the program that starting has touched. Most
// are never needed again, and the rest come back from the page cache.
func ReleasePages() {
	mappings, _ := os.ReadFile("/proc/self/smaps") // without it, they stay
	var start, end uintptr
	var readOnlyFile bool
	for line := range strings.Lines(string(mappings)) {
		switch fields := strings.Fields(line); {
		case !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &start, &end)
			readOnlyFile = err == nil && len(fields) > 5 && strings.HasPrefix(fields[5], "/") && !strings.Contains(fields[1], "w")
		case readOnlyFile && fields[0] == "Anonymous:" && fields[1] != "0": // it was changed as it was loaded
			readOnlyFile = false
		case readOnlyFile && fields[0] == "Swap:" && fields[1] == "0":
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED) // on failure, they stay too
		}
	}
}
