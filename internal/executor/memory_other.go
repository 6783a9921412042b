//go:build !linux

package executor

import "errors"

func copyToMemory(string) (runnable string, release func(), err error) {
	return "", nil, errors.ErrUnsupported
}
