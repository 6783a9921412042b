//go:build !linux

package tree

import (
	"errors"
	"os"
)

func makeNode(*os.Root, string, uint32, uint64) error {
	return errors.New("it is a device or a pipe, which Drover unpacks only on Linux: exclude it")
}
