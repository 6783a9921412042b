package managed

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/sys/passwd"
)

// maxLinks bounds the links in one path, as the kernel does.
const maxLinks = 40

// ErrUntrustedLink is root's refusal to write through a link that another user
// owns under their own home. That user could point it at any file on the host.
var ErrUntrustedLink = errors.New("root does not write through it: give the path that it leads to, or run the task as that user")

// place is a name in a folder that is held open, so that no link can be slipped
// into the path between the check and the change.
type place struct {
	folder int
	name   string
	path   string // for messages, and to find the place again
}

// at calls do with the place of path or, with follow, of what it leads to.
// Nothing need be there yet.
func at(path string, follow bool, do func(place) error) error {
	p, err := locate(path, follow)
	if err != nil {
		return err
	}
	defer unix.Close(p.folder)
	return do(p)
}

func locate(path string, follow bool) (place, error) {
	if path == "" {
		return place{}, Failure("use", "an empty path", unix.ENOENT)
	}
	if folder, name := filepath.Split(path); !follow && name != "" {
		if fd, err := openWithoutLinks(cmp.Or(folder, ".")); err == nil {
			return place{fd, name, path}, nil
		}
	}
	if !filepath.IsAbs(path) {
		here, err := unix.Getwd()
		if err != nil {
			return place{}, Failure("find", path, err)
		}
		path = here + "/" + path
	}
	w := &walker{folder: -1}
	p, err := w.walk(path, follow || strings.HasSuffix(path, "/"))
	if err != nil {
		_ = unix.Close(w.folder)
	}
	return p, Failure("reach", path, err)
}

// walker resolves a path one name at a time, and checks the owner of each link on the way.
type walker struct {
	folder int
	path   string
}

func (w *walker) walk(rest string, followLast bool) (place, error) {
	for links := 0; links <= maxLinks; {
		if strings.HasPrefix(rest, "/") {
			if err := w.enter("/", "/", 0); err != nil {
				return place{}, err
			}
		}
		name, after, _ := strings.Cut(strings.TrimLeft(rest, "/"), "/")
		rest = strings.TrimLeft(after, "/")
		p := place{w.folder, cmp.Or(name, "."), filepath.Join(w.path, name)}
		var err error
		switch status := p.peek(); {
		case rest == "" && (!followLast || !status.IsLink()):
			return p, nil
		case !status.IsLink():
			err = w.enter(p.name, p.path, unix.O_NOFOLLOW)
		case rest != "" && strings.HasPrefix(p.path, "/proc/"): // only the kernel knows where these lead
			err = w.enter(p.name, p.path, 0)
		default:
			var target string
			target, err = p.trustedTarget(status)
			rest, links = target+"/"+rest, links+1
		}
		if err != nil {
			return place{}, err
		}
	}
	return place{}, unix.ELOOP
}

func (w *walker) enter(name, path string, flags int) error {
	fd, err := unix.Openat(w.folder, name, searchOnly|unix.O_DIRECTORY|unix.O_CLOEXEC|flags, 0)
	if err != nil {
		return err
	}
	_ = unix.Close(w.folder)
	w.folder, w.path = fd, path
	return nil
}

// trustedTarget returns where the link at p leads, if it may be written through.
func (p place) trustedTarget(link *Status) (string, error) {
	if os.Geteuid() == 0 && link.UID != 0 {
		owner := passwd.UserByID(link.UID)
		if owner != nil && owner.Home != "" && strings.HasPrefix(p.path+"/", strings.TrimSuffix(RealPath(owner.Home), "/")+"/") {
			return "", fmt.Errorf("%s is a link that %s owns under their home, and %w", p.path, owner.Name, ErrUntrustedLink)
		}
	}
	buffer := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(p.folder, p.name, buffer)
	if err != nil {
		return "", err
	}
	if again := p.peek(); !link.SameFile(again) || !again.Changed.Equal(link.Changed) {
		return "", fmt.Errorf("the link %s was replaced while it was being read: try again", p.path)
	}
	return string(buffer[:n]), nil
}

// RealPath is Python's os.path.realpath: it resolves the links in a path that
// need not exist. It is for reading and reporting; to change what a link leads
// to, pass the link's own path with follow.
func RealPath(path string) string {
	if !filepath.IsAbs(path) {
		here, _ := unix.Getwd()
		path = here + "/" + path
	}
	resolved := "/"
	for links := 0; path != ""; {
		var name string
		name, path, _ = strings.Cut(path, "/")
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		path, links = target+"/"+path, links+1
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved
}

func (p place) peek() *Status {
	var raw unix.Stat_t
	if unix.Fstatat(p.folder, p.name, &raw, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return nil
	}
	return statusOf(&raw)
}

// sibling returns the place of another name in the same folder.
func (p place) sibling(name string) place {
	folder, _ := filepath.Split(p.path)
	return place{p.folder, name, folder + name}
}

// open never follows a link, and never waits for the other end of a pipe.
func (p place) open(flags int, mode uint32) (*os.File, error) {
	fd, err := unix.Openat(p.folder, p.name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, mode)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), p.path), nil
}

func (p place) setAccess(now *Status, want access) error {
	chowned := want.uid != now.UID || want.gid != now.GID
	if chowned {
		if err := unix.Fchownat(p.folder, p.name, want.uid, want.gid, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return fmt.Errorf("chown failed: %w", Failure("change the owner of", p.path, err))
		}
	}
	if want.mode != now.Mode || chowned && want.mode&0o6000 != 0 {
		if err := p.chmod(now, want.mode); err != nil {
			return fmt.Errorf("chmod failed: %w", Failure("change the mode of", p.path, err))
		}
	}
	return nil
}

func (p place) chmod(now *Status, mode uint32) error {
	err := unix.Fchmodat(p.folder, p.name, mode, unix.AT_SYMLINK_NOFOLLOW)
	if !errors.Is(err, unix.EOPNOTSUPP) && !errors.Is(err, unix.EPERM) {
		return err
	}
	// Linux before 6.6 lacks that call, and some container profiles forbid it.
	if now.IsRegular() || now.IsFolder() {
		file, err := p.open(unix.O_RDONLY, 0)
		if err == nil {
			defer file.Close()
			return unix.Fchmod(int(file.Fd()), mode)
		}
	}
	if !now.SameFile(p.peek()) {
		return unix.ESTALE
	}
	return unix.Fchmodat(p.folder, p.name, mode, 0)
}
