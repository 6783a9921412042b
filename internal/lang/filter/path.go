package filter

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pypath"
	"example.com/drover/internal/lang/value"
)

// These follow Python's os.path, which unlike path/filepath cleans nothing
// unless asked to.
func pathFilters() filters {
	return filters{
		"basename":   TextFunction(pypath.Basename),
		"dirname":    TextFunction(pypath.Dirname),
		"normpath":   TextFunction(pypath.Normpath),
		"splitext":   TextFunction(splitext),
		"path_join":  jinja.NewFilter("", pathJoin),
		"commonpath": onItems("", commonPath),
	}
}

func splitext(path string) value.Tuple {
	extension := filepath.Ext(strings.TrimLeft(pypath.Basename(path), "."))
	return value.Tuple{strings.TrimSuffix(path, extension), extension}
}

func pathJoin(_ *jinja.Call, input any) (any, error) {
	parts, isList := value.Items(input)
	if _, isText := input.(string); isText {
		parts = []any{input}
	} else if !isList {
		return nil, fmt.Errorf("path_join expects string or sequence, got %s instead", value.TypeName(input))
	}
	if len(parts) == 0 {
		return nil, errors.New("there is nothing to join")
	}
	joined := ""
	for _, part := range parts {
		name, err := AsText(part, "each part of a path")
		if err != nil {
			return nil, err
		}
		joined = pypath.Join(joined, name)
	}
	return joined, nil
}

func commonPath(_ *jinja.Call, paths []any) (any, error) {
	if len(paths) == 0 {
		return nil, errors.New("there are no paths to compare")
	}
	var common []string
	absolute := filepath.IsAbs(value.Str(paths[0]))
	for i, item := range paths {
		path, err := AsText(item, "each path")
		if err != nil {
			return nil, err
		}
		if filepath.IsAbs(path) != absolute {
			return nil, errors.New("Can't mix absolute and relative paths")
		}
		names := slices.DeleteFunc(strings.Split(path, "/"), func(name string) bool { return name == "" || name == "." })
		if i == 0 {
			common = names
		}
		shared := 0
		for shared < min(len(common), len(names)) && common[shared] == names[shared] {
			shared++
		}
		common = common[:shared]
	}
	if absolute {
		return "/" + strings.Join(common, "/"), nil
	}
	return strings.Join(common, "/"), nil
}
