package vars

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/statefile"
)

// cacheFormat versions a file of the fact cache: a JSON object of one host's
// facts, with this number under cacheFormatKey. Ansible's files, which lack it, are read too.
const (
	cacheFormat    = 1
	cacheFormatKey = "_drover_format"
)

// factCache keeps facts between runs. It does nothing unless it is configured.
type factCache struct{ *config.Config }

func (s *Store) cache() factCache { return factCache{s.Config} }

func (c factCache) enabled() bool {
	return c.FactCaching == "jsonfile" && c.FactCachingConnection != ""
}

func (c factCache) path(host string) string {
	return filepath.Join(c.FactCachingConnection, c.FactCachingPrefix+url.PathEscape(host))
}

func (c factCache) read(host string) (*value.Dict, error) {
	if !c.enabled() {
		return nil, nil
	}
	path := c.path(host)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && c.FactCachingTimeout > 0 && time.Since(info.ModTime()) > c.FactCachingTimeout {
		return nil, nil
	}
	facts := new(value.Dict)
	data, err := os.ReadFile(path)
	if err == nil {
		err = facts.UnmarshalJSON(data)
	}
	if format, ours := facts.Delete(cacheFormatKey); ours && format != int64(cacheFormat) {
		err = fmt.Errorf("it is in format %v, from a later release", format)
	}
	if err != nil {
		return nil, fmt.Errorf("the cached facts in %s are not used: %w", path, err)
	}
	return facts, nil
}

func (c factCache) write(host string, facts *value.Dict) error {
	if !c.enabled() {
		return nil
	}
	facts = facts.Clone()
	facts.Set(cacheFormatKey, int64(cacheFormat))
	data, err := value.JSONStyle{Multiline: true, Indent: "    ", KeySeparator: ": ", SortKeys: true}.Append(nil, facts)
	if err == nil {
		err = replaceFile(c.path(host), data)
	}
	if err != nil {
		return fmt.Errorf("the facts of %s were not cached: %w", host, err)
	}
	return nil
}

func replaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return statefile.Cache(path, bytes.NewReader(data))
}

func (c factCache) remove(host string) error {
	if !c.enabled() {
		return nil
	}
	if err := os.Remove(c.path(host)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
