package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// ErrShebang marks a script that fails because of its encoding or line ends. The system reports those
// only as "no such file" or "exec format error".
var ErrShebang = errors.New("save it as UTF-8 with LF line ends and no byte order mark, as dos2unix does")

// CheckShebang returns an ErrShebang if the file has a #! line that the system cannot read.
func CheckShebang(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return nil // running it reports the error
	}
	defer file.Close()
	head := make([]byte, 256) // all that Linux reads
	n, _ := io.ReadFull(file, head)
	line, _, _ := strings.Cut(string(head[:n]), "\n")
	switch {
	case !strings.HasPrefix(Decode(head[:n]), "#!"):
	case !strings.HasPrefix(line, "#!"):
		return fmt.Errorf("%s:1: a byte order mark hides the #! line: %w", path, ErrShebang)
	case strings.Contains(line, "\r"):
		return fmt.Errorf("%s:1: the #! line ends in a carriage return (CRLF): %w", path, ErrShebang)
	}
	return nil
}

// ExplainFailure adds to the error of running a program what CheckShebang finds.
func ExplainFailure(path string, err error) error {
	if err == nil || errors.Is(err, os.ErrPermission) { // it may be a pipe, which a read would wait on
		return err
	}
	if cause := CheckShebang(path); cause != nil {
		return fmt.Errorf("%w: %w", err, cause)
	}
	return err
}
