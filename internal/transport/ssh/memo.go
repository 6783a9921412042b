package ssh

import (
	"fmt"
	"sync"

	"golang.org/x/sys/unix"
)

// memo works each value out once, however many hosts ask at the same time.
type memo[T any] struct{ values sync.Map }

func (m *memo[T]) get(key string, load func() T) T {
	once, ok := m.values.Load(key)
	if !ok {
		once, _ = m.values.LoadOrStore(key, sync.OnceValue(load))
	}
	return once.(func() T)()
}

// read is get for what is made from a file. It loads again once the file has changed,
// since a play may write a key or a Host block for the hosts of the next.
func (m *memo[T]) read(path string, load func(path string) T) T {
	return m.get(path+"\x00"+fileVersion(path), func() T { return load(path) })
}

func (m *memo[T]) each(visit func(T)) {
	for _, once := range m.values.Range {
		visit(once.(func() T)())
	}
}

// fileVersion returns a text that changes when the file does.
func fileVersion(path string) string {
	var status unix.Stat_t
	if err := unix.Stat(path, &status); err != nil {
		return err.Error()
	}
	if status.Mode&unix.S_IFMT == unix.S_IFIFO { // it can be read only once
		return "pipe"
	}
	return fmt.Sprint(status.Ino, status.Size, status.Ctim.Nano())
}
