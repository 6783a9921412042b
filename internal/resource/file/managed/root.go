package managed

import (
	"os"

	"golang.org/x/sys/unix"
)

// OpenRoot opens a folder for changes that must stay inside it. It is reached
// under the same rule for links as any other path that is written.
func OpenRoot(path string) (root *os.Root, err error) {
	err = at(path, true, func(p place) error {
		if root, err = os.OpenRoot(p.path); err != nil {
			return err
		}
		folder, err := root.Open(".")
		if err == nil {
			defer folder.Close()
			var raw unix.Stat_t
			err = unix.Fstat(int(folder.Fd()), &raw)
			if err == nil && !statusOf(&raw).SameFile(p.peek()) {
				err = unix.ESTALE
			}
		}
		if err != nil {
			root.Close()
		}
		return err
	})
	return root, Failure("open", path, err)
}

// Owners returns the user and group that the settings ask for; -1 is neither.
func (s *Settings) Owners() (uid, gid int, err error) {
	uid, err = s.uid()
	if err != nil {
		return 0, 0, err
	}
	gid, err = s.gid()
	return uid, gid, err
}
