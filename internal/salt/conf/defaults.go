package conf

import (
	"cmp"
	"path/filepath"

	"example.com/drover/internal/lang/value"
)

// WithDefaults returns a minion's settings with Salt's defaults for those that templates read.
// The paths are those that Salt would use, so that a state names the same files. dir is the folder of the settings.
func WithDefaults(settings *value.Dict, dir string) *value.Dict {
	dir = Beside(".", dir)
	root := cmp.Or(settings.Text("root_dir"), "/")
	all := value.DictOf(
		"root_dir", root, "config_dir", dir, "conf_file", filepath.Join(dir, "minion"),
		"cachedir", filepath.Join(root, "var/cache/salt/minion"), "extension_modules", filepath.Join(root, "var/cache/salt/minion/extmods"),
		"pki_dir", filepath.Join(root, "etc/salt/pki/minion"), "sock_dir", filepath.Join(root, "var/run/salt/minion"),
		"log_file", filepath.Join(root, "var/log/salt/minion"), "log_level", "warning",
		"__role", "minion", "master", "salt", "file_client", "remote", "saltenv", nil, "pillarenv", nil, "hash_type", "sha256",
		"renderer", "jinja|yaml", "test", false, "failhard", false, "state_auto_order", true,
		"state_top", "top.sls", "top_file_merging_strategy", "merge", "env_order", value.NewList(), "default_top", "base",
	)
	all.Update(settings)
	return all
}
