package conf

import (
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

// usualValues lists the values of a setting that ask for what Drover does anyway. An empty list stands
// for any value that is false or empty.
type usualValues []string

// fixedForHost are Salt's settings that decide a host's id, grains, functions or states, and that Drover lacks.
var fixedForHost = map[string]usualValues{
	"allow_undefined":         nil,
	"append_domain":           nil,
	"default_include":         {"minion.d/*.conf", "master.d/*.conf"},
	"disabled_requisites":     nil,
	"environment":             {"base", "None"},
	"grains_blacklist":        nil,
	"grains_deep_merge":       nil,
	"grains_dirs":             nil,
	"id_function":             nil,
	"lock_saltenv":            nil,
	"metadata_server_grains":  nil,
	"minion_id_lowercase":     nil,
	"minion_id_remove_domain": nil,
	"pillar_raise_on_missing": nil,
	"pillarenv_from_saltenv":  nil,
	"providers":               nil,
	"renderer_blacklist":      nil,
	"renderer_whitelist":      nil,
	"snapper_states":          nil,
	"use_yamlloader_old":      nil,
}

// fixedForFiles are like fixedForHost, but matter only where pillar is compiled and files are served.
var fixedForFiles = map[string]usualValues{
	"decrypt_pillar":                 nil,
	"ext_pillar":                     nil,
	"file_ignore_glob":               nil,
	"file_ignore_regex":              nil,
	"fileserver_backend":             {"['roots']"},
	"master_tops":                    nil,
	"pillar_includes_override_sls":   nil,
	"pillar_merge_lists":             nil,
	"pillar_opts":                    nil,
	"pillar_source_merging_strategy": {"smart", "recurse"},
}

// CheckMasterless refuses an agent's settings if one would change the pillar or the files that it reads itself.
func CheckMasterless(settings *value.Dict) error {
	for key, v := range settings.Fields() {
		if usual, found := fixedForFiles[key]; found && !usual.admits(v) {
			return settings.PositionOf(key).Errorf("%w", usual.refusal(key))
		}
	}
	return nil
}

func (u usualValues) admits(v any) bool {
	if u == nil {
		return !value.Truthy(v)
	}
	return slices.Contains(u, strings.ReplaceAll(value.Str(v), " ", ""))
}

func (u usualValues) refusal(key string) error {
	advice := "remove it"
	if u != nil {
		advice += ", or set it to " + u[0]
	}
	return fmt.Errorf("%s is not supported, and Drover would give another result than Salt: %s", key, advice)
}
