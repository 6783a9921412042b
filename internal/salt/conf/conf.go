// Package conf reads the configuration file of a server or an agent, which is
// YAML with Salt's keys.
package conf

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/module"
	"example.com/drover/internal/salt/roots"
	"example.com/drover/internal/sys/statefile"
)

// maxSize bounds a configuration file.
const maxSize = 8 << 20

// Read returns the settings in a file. Without a path, it reads config.yml in
// dir, if there is one.
func Read(path, dir string) (settings *value.Dict, from string, err error) {
	return read(path, dir, yaml.ParseSettings)
}

func read(path, dir string, parse func(text, file string) (any, error)) (settings *value.Dict, from string, err error) {
	from = path
	if path == "" {
		from = filepath.Join(dir, "config.yml")
	}
	info, err := os.Stat(from)
	switch {
	case errors.Is(err, os.ErrNotExist) && path == "":
		return value.NewDict(0), from, nil
	case err != nil:
		return nil, from, err
	case info.Size() > maxSize || !info.Mode().IsRegular():
		return nil, from, fmt.Errorf("%s must be a file of at most %d MiB", from, maxSize>>20)
	}
	if path == "" {
		err = statefile.CheckOwn(dir)
	}
	content, readErr := os.ReadFile(from)
	if err := errors.Join(err, readErr, statefile.CheckOwn(from)); err != nil {
		return nil, from, err
	}
	parsed, err := parse(textfile.Decode(content), from)
	if err != nil {
		return nil, from, err
	}
	settings, ok := literal(parsed).(*value.Dict)
	if !ok && parsed != nil {
		return nil, from, fmt.Errorf("%s must hold `key: value` lines, and holds a %s", from, value.TypeName(parsed))
	}
	return settings, from, nil
}

// literal turns templates back into text, and keeps every position.
func literal(v any) any {
	switch v := v.(type) {
	case value.Deferred:
		return v.Source()
	case *value.List:
		list := value.NewList()
		for _, item := range v.Items {
			list.Append(literal(item))
		}
		return list
	case *value.Dict:
		dict := value.NewDict(v.Len())
		for key, item := range v.All() {
			dict.SetAt(key, literal(item), v.PositionOf(value.Str(key)))
		}
		return dict
	}
	return v
}

// Rules say how to treat the keys of a file that the target struct has no field for.
type Rules struct {
	// Refused are Salt's keys that would change what is done, each with what to do instead.
	Refused map[string]string
	// Tuning are more keys that only tune Salt itself.
	Tuning []string
	// Open admits any other key, as data for config.get.
	Open bool
}

// tuning are the beginnings of Salt's keys that only tune Salt itself.
var tuning = []string{
	"acceptance_wait_time", "auth_", "cachedir", "color", "con_cache", "event_publisher", "gather_job_timeout", "hash_type", "ipc_",
	"key_logfile", "keysize", "log_", "loop_interval", "max_open_files", "minion_data_cache", "multiprocessing", "output", "ping_",
	"pidfile", "pki_dir", "presence_events", "pub_hwm", "random_reauth", "recon_", "ret_port", "root_dir", "show_", "sock_", "state_",
	"tcp_", "transport", "user", "verify_env", "worker_threads", "zmq_",
}

// Decode fills a T, whose fields are tagged as a module's arguments are.
func Decode[T any](settings *value.Dict, rules Rules, log *slog.Logger) (*T, error) {
	schema := module.Describe[T](module.Spec{Name: "configuration"})
	known := value.NewDict(settings.Len())
	for key, v := range settings.Fields() {
		at := settings.PositionOf(key)
		usual, changesResults := fixedForHost[key]
		if !changesResults && !rules.Open {
			usual, changesResults = fixedForFiles[key]
		}
		switch instead, refused := rules.Refused[key]; {
		case schema.Param(key) != nil:
			if err := schema.Decode(value.DictOf(key, v), new(T), nil); err != nil {
				return nil, at.Errorf("%w", err)
			}
			known.Set(key, v)
		case refused && value.Truthy(v):
			return nil, at.Errorf("%s is not supported: %s", key, instead)
		case refused:
		case changesResults && !usual.admits(v):
			return nil, at.Errorf("%w", usual.refusal(key))
		case changesResults:
		case slices.Contains(rules.Tuning, key), slices.ContainsFunc(tuning, func(prefix string) bool { return strings.HasPrefix(key, prefix) }):
			log.Warn("this setting has no effect in Drover", "key", key, "at", at.String())
		case !rules.Open:
			return nil, at.Errorf("%s is not a setting: docs/reference/config-yml.md lists them", key)
		}
	}
	if err := checkJinja(known); err != nil {
		return nil, err
	}
	decoded := new(T)
	return decoded, schema.Decode(known, decoded, nil)
}

// Roots reads file_roots or pillar_roots. A relative folder is one beside the file, and a glob stands for its matches.
func Roots(settings *value.Dict, key, file string) (roots.Roots, error) {
	all := roots.Roots{}
	for env, listed := range settings.Dict(key).Fields() {
		dirs := value.AsList(listed)
		for _, dir := range dirs {
			path, isText := dir.(string)
			if !isText {
				return nil, settings.PositionOf(key).Errorf("%s: %s must list folders, and has a %s", key, env, value.TypeName(dir))
			}
			matches, _ := filepath.Glob(Beside(file, path)) // what is no pattern is a name
			if len(matches) == 0 {
				matches = []string{Beside(file, path)}
			}
			all[env] = append(all[env], matches...)
		}
	}
	return all, nil
}

// Beside returns path as an absolute path. A relative one starts from the folder of the file that names it.
func Beside(file, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// Level reads Salt's log_level.
func Level(name string) slog.Level {
	switch name {
	case "all", "garbage", "trace", "debug":
		return slog.LevelDebug
	case "warning":
		return slog.LevelWarn
	case "error", "critical", "quiet":
		return slog.LevelError
	}
	return slog.LevelInfo
}
