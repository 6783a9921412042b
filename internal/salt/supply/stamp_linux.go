package supply

import (
	"io/fs"
	"syscall"
)

func stampOf(info fs.FileInfo) stamp {
	status := info.Sys().(*syscall.Stat_t)
	return stamp{inode: status.Ino, size: info.Size(), changed: status.Ctim.Nano()}
}
