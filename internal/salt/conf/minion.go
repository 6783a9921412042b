package conf

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/sys/statefile"
)

// ReadMinion returns the settings in a folder that is laid out as /etc/salt is. A key in
// minion.d/*.conf overrides the same key in the file minion. The files grains and minion_id supply
// what no setting gives. Any of these files may be missing.
func ReadMinion(dir string) (settings *value.Dict, from string, err error) {
	from = filepath.Join(dir, "minion")
	if settings, err = readIfThere(from); err != nil {
		return nil, from, err
	}
	included, err := readFolder(filepath.Join(dir, "minion.d"))
	if err != nil {
		return nil, from, err
	}
	for key, v := range included.Fields() {
		settings.SetAt(key, v, included.PositionOf(key))
	}
	grains, err := readIfThere(filepath.Join(dir, "grains"))
	if err != nil {
		return nil, from, err
	}
	// Grains that are no dict stay, for Decode to refuse.
	if static, isDict := settings.Get("grains").(*value.Dict); grains.Len() > 0 && (isDict || settings.Get("grains") == nil) {
		grains.Update(static)
		settings.Set("grains", grains)
	}
	id, err := os.ReadFile(filepath.Join(dir, "minion_id"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, from, err
	}
	if settings.Get("id") == nil && len(id) > 0 {
		settings.Set("id", strings.TrimSpace(textfile.Decode(id)))
	}
	return settings, from, nil
}

var asSaltDoes = yaml.Dialect{Scalar: yaml.SaltScalar}.Parse

func readIfThere(path string) (*value.Dict, error) {
	settings, _, err := read(path, "", asSaltDoes)
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	if settings == nil {
		settings = value.NewDict(0)
	}
	return settings, err
}

// readFolder merges its files in the order of their names.
func readFolder(dir string) (*value.Dict, error) {
	all := value.NewDict(0)
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return all, nil
	}
	if err := errors.Join(err, statefile.CheckOwn(dir)); err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || filepath.Ext(entry.Name()) != ".conf" {
			continue
		}
		settings, _, err := read(filepath.Join(dir, entry.Name()), "", asSaltDoes)
		if err != nil {
			return nil, err
		}
		for key, v := range settings.Fields() {
			all.SetAt(key, joined(all.Get(key), v), settings.PositionOf(key))
		}
	}
	return all, nil
}

// joined merges dicts at every depth, and adds to a list the items that it lacks.
func joined(earlier, later any) any {
	switch earlier := earlier.(type) {
	case *value.Dict:
		if later, ok := later.(*value.Dict); ok {
			both := earlier.Clone()
			for key, v := range later.All() {
				old, _ := both.Lookup(key)
				both.Set(key, joined(old, v))
			}
			return both
		}
	case *value.List:
		if _, ok := later.(*value.List); ok {
			return nested.OverDefault(earlier, later)
		}
	}
	return later
}
