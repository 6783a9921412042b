package managed

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"example.com/drover/internal/sys/draft"
)

// Umask returns the permissions that new files lack.
func Umask() uint32 {
	if mask, isOwn := threadUmask(); isOwn {
		return mask
	}
	return umask()
}

// WithUmask calls do under another umask, which other goroutines do not see. The programs that do starts inherit it.
func WithUmask(mask uint32, do func()) error {
	if mask == Umask() {
		do()
		return nil
	}
	return onOwnThread(mask, do)
}

// umask is worked out without umask(2), which would change it for other calls.
var umask = sync.OnceValue(func() uint32 {
	status, _ := os.ReadFile("/proc/self/status")
	var mask uint32
	if _, rest, found := strings.Cut(string(status), "\nUmask:"); found {
		if _, err := fmt.Sscanf(rest, "%o", &mask); err == nil {
			return mask
		}
	}
	probe := filepath.Join(os.TempDir(), draft.Name())
	if err := os.Mkdir(probe, 0o777); err == nil {
		defer os.Remove(probe)
		if made := Peek(probe, false); made != nil {
			return ^made.Mode & 0o777
		}
	}
	return 0o022
})
