// Package loader reads the operator's files: it finds them, decrypts them,
// and parses each one once.
package loader

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
)

// MaxSize bounds a file that is read into memory.
const MaxSize = 512 << 20

// Loader reads files. It is safe for concurrent use.
type Loader struct {
	// Warn, if set before the first use, is told of likely mistakes in YAML.
	Warn func(string)
	// DuplicateKeys says what to do about a repeated key in a mapping: "error", "ignore", or by default warn.
	DuplicateKeys string

	keys      *vault.Keyring
	secrets   *redact.Secrets
	cache     sync.Map // path to *cached
	decrypted sync.Map // a set of strings

	mu       sync.Mutex
	authored map[string]bool
	marked   map[*byte]int // the length of each string that is marked !unsafe, by its address
}

type cached struct {
	sync.Mutex
	info         fs.FileInfo // nil until the file has been parsed
	value        any
	wasEncrypted bool
}

// NewLoader returns a loader that decrypts with keys and tells secrets what it
// decrypted. Either may be nil.
func NewLoader(keys *vault.Keyring, secrets *redact.Secrets) *Loader {
	return &Loader{keys: keys, secrets: secrets, authored: map[string]bool{}, marked: map[*byte]int{}}
}

// Secrets returns the set to which the loader adds what it decrypts. It may be nil.
func (l *Loader) Secrets() *redact.Secrets { return l.secrets }

// Read returns a file's bytes, decrypted if it is vaulted.
func (l *Loader) Read(path string) ([]byte, error) {
	data, _, err := l.Open(path)
	return data, err
}

// Open is Read that also reports whether the file is vaulted.
func (l *Loader) Open(path string) (data []byte, wasEncrypted bool, err error) {
	data, err = readBounded(path)
	if err != nil || !vault.IsEncrypted(data) {
		return data, false, err
	}
	if data, err = l.keys.Decrypt(data); err != nil {
		return nil, true, fmt.Errorf("%s: %w", path, err)
	}
	return data, true, nil
}

func readBounded(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadAll(file, path)
}

// ReadAll reads up to MaxSize. A file that is known to be larger is refused unread.
func ReadAll(r io.Reader, name string) (data []byte, err error) {
	var size int64
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			size = info.Size()
		}
	}
	if size <= MaxSize {
		data, err = io.ReadAll(io.LimitReader(r, MaxSize+1))
	}
	if size > MaxSize || len(data) > MaxSize {
		return nil, fmt.Errorf("%s: the file is larger than %d MiB", name, MaxSize>>20)
	}
	return data, err
}

// Text is Read for text, whichever editor saved it: without a byte order mark,
// in UTF-8, and with \n at the ends of lines.
func (l *Loader) Text(path string) (string, error) {
	data, err := l.Read(path)
	return textfile.Decode(data), err
}

// Scan is Text for a caller that has its own parser. The caller passes each parsed value to found,
// which marks it as a secret if the file is vaulted.
func (l *Loader) Scan(path string) (text string, found func(v any), err error) {
	data, wasEncrypted, err := l.Open(path)
	if wasEncrypted {
		return textfile.Decode(data), l.secrets.AddVaulted, err
	}
	return textfile.Decode(data), func(any) {}, err
}

// Load returns what a JSON or YAML file holds. Callers share the result, and
// must not change it.
func (l *Loader) Load(path string) (any, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	slot, _ := l.cache.LoadOrStore(path, &cached{})
	entry := slot.(*cached)
	entry.Lock()
	defer entry.Unlock()
	if old := entry.info; old != nil && os.SameFile(old, info) && old.Size() == info.Size() && old.ModTime().Equal(info.ModTime()) {
		return entry.value, nil
	}
	data, wasEncrypted, err := l.Open(path)
	if err != nil {
		return nil, err
	}
	v, err := l.Parse(textfile.Decode(data), path)
	if err != nil {
		return nil, err
	}
	if wasEncrypted {
		l.secrets.AddVaulted(v)
	}
	entry.info = info
	entry.value = v
	entry.wasEncrypted = wasEncrypted
	return v, nil
}

// WasVaulted reports whether Load had to decrypt the file at path.
func (l *Loader) WasVaulted(path string) bool {
	slot, found := l.cache.Load(path)
	if !found {
		return false
	}
	entry := slot.(*cached)
	entry.Lock()
	defer entry.Unlock()
	return entry.wasEncrypted
}

// Parse is Load for text that the operator gave some other way; source names it
// in errors.
func (l *Loader) Parse(text, source string) (any, error) {
	// JSON goes first: YAML 1.1 would read 1e3 as text and refuse tabs.
	v, err := value.ParseAuthoredJSON(text, source)
	if err != nil {
		jsonErr, isSyntax := errors.AsType[*value.JSONError](err)
		v, err = l.parseYAML(text, source)
		if err != nil && isSyntax && strings.HasSuffix(source, ".json") {
			err = value.Position{File: source, Line: jsonErr.Line}.Errorf("invalid JSON: %s", jsonErr.Reason)
		}
	}
	if err != nil {
		return nil, err
	}
	l.Vouch(v)
	return v, nil
}

func (l *Loader) parseYAML(text, source string) (any, error) {
	var duplicates []error
	observer := yaml.Observer{Warn: l.Warn, Unsafe: l.markUnsafe}
	switch l.DuplicateKeys {
	case "error":
		observer.Duplicate = func(at value.Position, key any) {
			duplicates = append(duplicates, at.Errorf("found duplicate mapping key %s: keep one of them", value.Repr(key)))
		}
	case "ignore":
		observer.Duplicate = func(value.Position, any) {}
	}
	v, err := yaml.ParseObserved(text, source, observer)
	if err != nil {
		return nil, err
	}
	return v, errors.Join(duplicates...)
}

// LoadVars is Load for a file of variables, which may be empty.
func (l *Loader) LoadVars(path string) (*value.Dict, error) {
	v, err := l.Load(path)
	if err != nil {
		return nil, err
	}
	switch v := v.(type) {
	case nil:
		return value.NewDict(0), nil
	case *value.Dict:
		return v, nil
	}
	return nil, fmt.Errorf(`%s: variables must be stored as a dictionary, not a %s: write each as "name: value"`, path, value.TypeName(v))
}

// LoadVarsList is LoadVars for a file that may also hold a list of dictionaries, as those of vars_files may.
func (l *Loader) LoadVarsList(path string) ([]*value.Dict, error) {
	v, err := l.Load(path)
	if err != nil {
		return nil, err
	}
	items, isList := value.Items(v)
	if !isList {
		variables, err := l.LoadVars(path)
		return []*value.Dict{variables}, err
	}
	sets := make([]*value.Dict, len(items))
	for i, item := range items {
		variables, isDict := item.(*value.Dict)
		if !isDict {
			const format = `%s: variables must be stored as a dictionary, and item %d of the list is a %s: write each as "name: value"`
			return nil, fmt.Errorf(format, path, i+1, value.TypeName(item))
		}
		sets[i] = variables
	}
	return sets, nil
}

// Decrypt returns the text of a !vault value, which is a secret from then on.
func (l *Loader) Decrypt(e *value.Encrypted) (string, error) {
	plaintext, err := l.keys.Decrypt([]byte(e.Envelope))
	if err != nil {
		return "", e.At.Errorf("%w", err)
	}
	l.NoteDecrypted(string(plaintext))
	return string(plaintext), nil
}

// NoteDecrypted records that text came out of a vault.
func (l *Loader) NoteDecrypted(text string) {
	l.secrets.Add(text)
	l.decrypted.Store(text, true)
}

// WasDecrypted reports whether exactly this text came out of a vault.
func (l *Loader) WasDecrypted(text string) bool {
	_, found := l.decrypted.Load(text)
	return found
}
