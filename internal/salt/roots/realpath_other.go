//go:build !linux

package roots

import "os"

// realPath returns where an open file's name leads now.
func realPath(file *os.File) (string, error) { return resolve(file.Name()) }
