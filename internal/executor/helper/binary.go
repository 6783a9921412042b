package helper

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

// Native is this machine's platform.
const Native = runtime.GOOS + "-" + runtime.GOARCH

// cachePrefix begins the name of a helper in a host's cache; its hash follows.
const cachePrefix = "helper-"

// fullSuffix ends the name of a drover-agent that is cached beside a drover-helper, so that neither evicts the other.
const fullSuffix = "-full"

// Binary is a helper on this machine. It is read, hashed and compressed at most
// once, however many hosts need it.
type Binary struct {
	Path string
	// Name returns the name that it has in a host's cache.
	Name func() (string, error)

	// running, if set, is the /proc path of the running program. Root can copy it from there, and
	// nobody can replace it.
	running string

	plain, compressed func() ([]byte, error)
}

// NewBinary returns the helper at path. gzip may be nil.
func NewBinary(path string, gzip func([]byte) ([]byte, error)) *Binary {
	b := &Binary{
		Path:  path,
		Name:  sync.OnceValues(func() (string, error) { return cacheName(path) }),
		plain: sync.OnceValues(func() ([]byte, error) { return os.ReadFile(path) }),
	}
	if gzip != nil {
		b.compressed = sync.OnceValues(func() ([]byte, error) {
			content, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			return gzip(content)
		})
	}
	return b
}

// MarkFull says that b is sent to hosts that also get a slimmer helper. It must be called before b is used.
func (b *Binary) MarkFull() {
	plain := b.Name
	b.Name = func() (string, error) {
		name, err := plain()
		return name + fullSuffix, err
	}
}

// Self returns the running program, which must be able to act as the helper.
func Self() (*Binary, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	self := NewBinary(path, nil)
	if name := filepath.Base(path); strings.HasPrefix(name, cachePrefix) {
		if runtime.GOOS == "linux" {
			self = NewBinary("/proc/self/exe", nil) // still there if a newer version prunes this one
			if pid, err := os.Readlink("/proc/self"); err == nil {
				self.running = "/proc/" + pid + "/exe"
			}
		}
		self.Name = func() (string, error) { return name, nil } // Install has checked it
	}
	return self, nil
}

func (b *Binary) content(mayCompress bool) (content []byte, form string, err error) {
	if mayCompress && b.compressed != nil {
		content, err = b.compressed()
		return content, "gzip", err
	}
	content, err = b.plain()
	return content, "plain", err
}

func cacheName(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("cannot read the helper: %w", err)
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return "", fmt.Errorf("cannot read the helper: %w", err)
	}
	return cachePrefix + hex.EncodeToString(sum.Sum(nil)[:16]), nil
}
