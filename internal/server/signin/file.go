package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/sys/statefile"
)

const (
	maxPasswordFile = 16 << 20
	hashCost        = 12
	// bcrypt reads no more of a password than this.
	bcryptLength = 72
	// settleTime is how long the file must be left alone before it is believed. htpasswd and some editors empty it
	// and then fill it, which must not pass for the removal of every account.
	settleTime = 100 * time.Millisecond
)

// passwordFile has lines of NAME:HASH, as `htpasswd -B` writes them. It is read again whenever it has changed.
type passwordFile struct {
	path string
	log  *slog.Logger

	mu sync.Mutex
	// hashes, by name, are those of the file that read describes. decoy is one of them.
	hashes map[string]string
	// stamps has the Stamp of each. It is never changed, only replaced.
	stamps map[string]string
	decoy  string
	read   os.FileInfo
	// complaint is the last error that was logged.
	complaint string
	peers     PeerStamps
	// disputes has the servers that disagree on each user, as last logged.
	disputes map[string]string
}

type fileSettings struct {
	Path string `arg:"filename,required"`
	Type string `arg:"filetype" choices:"htpasswd"`
}

func newPasswordFile(settings Settings) (Backend, error) {
	f := new(fileSettings)
	if settings.Own.Has("hashtype") || settings.Own.Text("filetype") == "text" {
		return nil, errors.New("only bcrypt hashes are supported: keep ^filename alone, and fill that file with `drover server passwd` or `htpasswd -B`")
	}
	settings.Own.Update(settings.Dotted)
	if err := module.Describe[fileSettings](module.Spec{Name: "the password file"}).Decode(settings.Own, f, nil); err != nil {
		return nil, err
	}
	path := conf.Beside(settings.File, f.Path)
	_, err := readEntries(path)
	return &passwordFile{path: path, log: settings.Log, disputes: map[string]string{}}, err
}

// entry is one line. name is empty for a comment.
type entry struct{ text, name, hash string }

func readEntries(path string) (entries []entry, err error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if info.Size() > maxPasswordFile || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s must be a file of at most %d MiB", path, maxPasswordFile>>20)
	}
	content, err := os.ReadFile(path)
	if err = errors.Join(err, statefile.CheckOwn(path)); err != nil {
		return nil, err
	}
	for line := range strings.Lines(textfile.Decode(content)) {
		e := entry{text: strings.TrimSpace(line)}
		if e.text != "" && e.text[0] != '#' {
			name, rest, _ := strings.Cut(e.text, ":")
			hash, _, _ := strings.Cut(rest, ":")
			e.name, e.hash = strings.TrimSpace(name), strings.TrimSpace(hash)
			if !utf8.ValidString(e.name) {
				return nil, fmt.Errorf("%s:%d: the name is not UTF-8, so nobody could sign in by it: save the file as UTF-8", path, len(entries)+1)
			}
			if _, err := bcrypt.Cost([]byte(e.hash)); err != nil || e.name == "" {
				const format = "%s:%d is not NAME:HASH with a bcrypt hash: remove it, and use `drover server passwd` or `htpasswd -B`"
				return nil, fmt.Errorf(format, path, len(entries)+1)
			}
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func isUnchanged(before, now os.FileInfo) bool {
	return before != nil && now != nil && os.SameFile(before, now) &&
		before.ModTime().Equal(now.ModTime()) && before.Size() == now.Size() && before.Mode() == now.Mode()
}

// reload needs f.mu.
func (f *passwordFile) reload() error {
	const attempts = 20
	for range attempts {
		before, _ := os.Stat(f.path) // readEntries says why not
		if isUnchanged(f.read, before) {
			return nil
		}
		if before != nil && time.Since(before.ModTime()).Abs() < settleTime {
			time.Sleep(settleTime)
		}
		entries, err := readEntries(f.path)
		if after, _ := os.Stat(f.path); (before != nil || after != nil) && !isUnchanged(before, after) {
			continue
		}
		if err != nil {
			return err
		}
		f.read, f.hashes, f.stamps, f.decoy = before, map[string]string{}, map[string]string{}, ""
		for _, e := range entries {
			if e.name != "" && f.hashes[e.name] == "" {
				f.hashes[e.name], f.stamps[e.name] = e.hash, trust.Digest(e.hash)
				f.decoy = cmp.Or(f.decoy, e.hash)
			}
		}
		return nil
	}
	return fmt.Errorf("%s keeps changing", f.path)
}

// hashOf returns another user's hash, and false, for a name that has none.
func (f *passwordFile) hashOf(name string) (hash string, known bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.reload(); err != nil {
		if err.Error() != f.complaint {
			f.log.Error("the users of the password file are refused until it is mended", "reason", err)
		}
		f.complaint = err.Error()
		return "", false, err
	}
	f.complaint = ""
	return cmp.Or(f.hashes[name], f.decoy), f.hashes[name] != "", nil
}

func (f *passwordFile) Verify(_ context.Context, name, password string) (*Entry, error) {
	hash, known, err := f.hashOf(name)
	if err != nil {
		return nil, err
	}
	// Another's hash is tried all the same, so that the time does not tell who has an account.
	if bcrypt.CompareHashAndPassword([]byte(hash), []byte(password[:min(len(password), bcryptLength)])) != nil || !known {
		return nil, ErrDenied
	}
	return f.entryOf(name, trust.Digest(hash))
}

func (f *passwordFile) Lookup(_ context.Context, name string) (*Entry, error) {
	hash, known, err := f.hashOf(name)
	if err != nil {
		return nil, err
	}
	if !known {
		return nil, ErrDenied
	}
	return f.entryOf(name, trust.Digest(hash))
}

// FileStamps returns the Stamp of each account of the password file, by name, in a map that must not be changed.
// isKnown is false if there is no such file, or it cannot be read just now.
func (g *Gate) FileStamps() (stamps map[string]string, isKnown bool) {
	for _, from := range g.sources {
		if file, isFile := from.Backend.(*passwordFile); isFile {
			file.mu.Lock()
			err := file.reload()
			stamps = file.stamps
			file.mu.Unlock()
			return stamps, err == nil
		}
	}
	return nil, false
}
