package tree

import (
	"os"

	"golang.org/x/sys/unix"
)

func makeNode(parent *os.Root, name string, mode uint32, device uint64) error {
	folder, err := parent.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	return os.NewSyscallError("mknod", unix.Mknodat(int(folder.Fd()), name, mode, int(device)))
}
