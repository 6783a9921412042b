//go:build !linux

package facts

import "golang.org/x/sys/unix"

// fragmentSize is the unit in which a file system counts its blocks.
func fragmentSize(s *unix.Statfs_t) uint64 { return unsigned(s.Bsize) }
