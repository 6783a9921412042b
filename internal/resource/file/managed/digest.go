package managed

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"hash"
)

// NewDigest returns the hash that has one of Python's names.
func NewDigest(name string) (hash.Hash, error) {
	create := map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	}[name]
	if create == nil {
		return nil, fmt.Errorf("Invalid hash type: %s. Use md5, sha1, sha224, sha256, sha384 or sha512", name)
	}
	return create(), nil
}
