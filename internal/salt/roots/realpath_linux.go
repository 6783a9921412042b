package roots

import (
	"os"
	"strconv"
)

// realPath returns where an open file is.
func realPath(file *os.File) (string, error) {
	return os.Readlink("/proc/self/fd/" + strconv.Itoa(int(file.Fd())))
}
