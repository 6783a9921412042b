//go:build !linux

package managed

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const (
	searchOnly        = unix.O_RDONLY
	canSyncFileSystem = false
)

var errNoFlags = errors.New("the attributes option works only on Linux")

func openWithoutLinks(string) (int, error) { return -1, errors.ErrUnsupported }

func syncFileSystem(string) error { return errors.ErrUnsupported }

func syncFileSystemOf(*os.File) error { return errors.ErrUnsupported }

func getFlags(*os.File) (uint32, error) { return 0, errNoFlags }

func setFlags(*os.File, uint32) error { return errNoFlags }

func generation(*os.File) *string { return nil }

func copyExtendedAttributes(place, int) {}
