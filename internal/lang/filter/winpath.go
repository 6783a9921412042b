package filter

import (
	"strings"

	"example.com/drover/internal/lang/value"
)

const windowsSeparators = `\/`

func windowsPathFilters() filters {
	return filters{
		"win_splitdrive": TextFunction(func(path string) value.Tuple {
			drive, rest := splitDrive(path)
			return value.Tuple{drive, rest}
		}),
		"win_basename": TextFunction(func(path string) string {
			_, rest := splitDrive(path)
			return rest[strings.LastIndexAny(rest, windowsSeparators)+1:]
		}),
		"win_dirname": TextFunction(windowsDirname),
	}
}

// splitDrive cuts path after C: or \\host\share.
func splitDrive(path string) (drive, rest string) {
	uniform := strings.ReplaceAll(path, "/", `\`)
	if !strings.HasPrefix(uniform, `\\`) {
		if len(path) > 1 && path[1] == ':' && uniform[0] != '\\' {
			return path[:2], path[2:]
		}
		return "", path
	}
	names := 4 // two empty ones, the host and the share
	if strings.HasPrefix(strings.ToUpper(uniform), `\\?\UNC\`) {
		names += 2
	}
	parts := strings.Split(uniform, `\`)
	end := len(strings.Join(parts[:min(names, len(parts))], `\`))
	return path[:end], path[end:]
}

func windowsDirname(path string) string {
	drive, rest := splitDrive(path)
	head := rest[:strings.LastIndexAny(rest, windowsSeparators)+1]
	if trimmed := strings.TrimRight(head, windowsSeparators); trimmed != "" {
		return drive + trimmed
	}
	return drive + head[:min(1, len(head))]
}
