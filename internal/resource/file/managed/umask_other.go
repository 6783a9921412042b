//go:build !linux

package managed

import "errors"

func threadUmask() (uint32, bool) { return 0, false }

func onOwnThread(uint32, func()) error {
	return errors.New("only Linux lets one thread have a umask of its own")
}
