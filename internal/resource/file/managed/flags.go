package managed

import (
	"fmt"
	"os"
	"strings"

	"example.com/drover/internal/resource"
	"golang.org/x/sys/unix"
)

// flag is one of the inode flags of Linux. Only some have a name in results.
type flag struct {
	letter rune
	bit    uint32
	name   string
}

// knownFlags are in the order that lsattr prints them.
var knownFlags = [...]flag{
	{'s', 0x1, "zero"}, {'u', 0x2, "undelete"}, {'S', 0x8, "synchronous"}, {'D', 0x10000, "synchronousdirectory"},
	{'i', 0x10, "immutable"}, {'a', 0x20, "append"}, {'d', 0x40, "nodump"}, {'A', 0x80, "noatime"},
	{'c', 0x4, "compressed"}, {'E', 0x800, "encrypted"}, {'j', 0x4000, "journaled"}, {'I', 0x1000, "indexed"},
	{'t', 0x8000, "notail"}, {'T', 0x20000, "blockroot"}, {'e', 0x80000, "extents"}, {'C', 0x800000, "nocow"},
	{'x', 0x2000000, ""}, {'F', 0x40000000, ""}, {'N', 0x10000000, "inline"}, {'P', 0x20000000, ""},
	{'V', 0x100000, ""}, {'m', 0x400, ""},
}

// fileSystemFlags describe how a file is stored, so "=" leaves them alone.
const fileSystemFlags = "EIeNV"

// Flags is what lsattr says of a file.
type Flags struct {
	Version *string
	Names   []string
	Letters string
}

// ReadFlags returns the flags of the file at path. A link or special file has
// none, nor has a file on a file system without them.
func ReadFlags(path string) Flags {
	file, err := openForFlags(place{unix.AT_FDCWD, path, path})
	if err != nil {
		return Flags{}
	}
	defer file.Close()
	bits, err := getFlags(file)
	if err != nil {
		return Flags{}
	}
	flags := Flags{Version: generation(file), Letters: spellFlags(bits)}
	for _, f := range knownFlags {
		if bits&f.bit != 0 && f.name != "" {
			flags.Names = append(flags.Names, f.name)
		}
	}
	return flags
}

func openForFlags(p place) (*os.File, error) {
	if status := p.peek(); !status.IsRegular() && !status.IsFolder() {
		return nil, unix.EOPNOTSUPP
	}
	return p.open(unix.O_RDONLY, 0)
}

func spellFlags(bits uint32) string {
	var letters []rune
	for _, f := range knownFlags {
		if bits&f.bit != 0 {
			letters = append(letters, f.letter)
		}
	}
	return string(letters)
}

func flagBits(letters string) (bits uint32) {
	for _, f := range knownFlags {
		if strings.ContainsRune(letters, f.letter) {
			bits |= f.bit
		}
	}
	return bits
}

// wantedFlags applies an argument such as "+i" to the flags that a file has now.
func wantedFlags(argument string, now uint32) (uint32, error) {
	letters := strings.TrimLeft(argument, "+-=")
	for _, letter := range letters {
		if flagBits(string(letter)) == 0 {
			return 0, fmt.Errorf("attributes=%s: chattr has no flag %q", argument, letter)
		}
	}
	switch {
	case strings.HasPrefix(argument, "+"):
		return now | flagBits(letters), nil
	case strings.HasPrefix(argument, "-"):
		return now &^ flagBits(letters), nil
	}
	return now&^flagBits(spellFlags(^flagBits(fileSystemFlags))) | flagBits(letters), nil
}

func (s *Settings) applyFlags(path string, follow bool, changes *resource.Changes) error {
	if s.Flags == nil || Peek(path, follow).IsLink() {
		return nil
	}
	now := flagBits(ReadFlags(RealPath(path)).Letters)
	want, err := wantedFlags(*s.Flags, now)
	if err != nil || want == now {
		return err
	}
	change := resource.Change{Subject: path, Property: FlagsProperty, Old: spellFlags(now), New: spellFlags(want)}
	err = changes.Apply(s.host, change, func() error {
		return at(path, follow, func(p place) error { return p.changeFlags(now ^ want) })
	})
	if err != nil {
		return fmt.Errorf("chattr failed: %w", Failure("set the flags of", path, err))
	}
	return nil
}

// changeFlags flips some bits, and keeps any that knownFlags lacks.
func (p place) changeFlags(flipped uint32) error {
	file, err := openForFlags(p)
	if err != nil {
		return err
	}
	defer file.Close()
	bits, err := getFlags(file)
	if err != nil {
		return err
	}
	return setFlags(file, bits^flipped)
}
