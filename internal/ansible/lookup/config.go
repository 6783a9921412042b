package lookup

import (
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// pluginOption says where an option of one of Ansible's plugins gets its value.
type pluginOption struct {
	variables string // the first that is set wins
	setting   string // otherwise this does, if it has a value
	fallback  any
	convert   func(any) (any, error) // for a variable; nil leaves it as it is
}

// pluginOptions has the options that Drover acts on, by TYPE.PLUGIN.OPTION. Passwords are left out.
var pluginOptions = map[string]pluginOption{
	"connection.ssh.host":                 {variables: "ansible_ssh_host ansible_host inventory_hostname"},
	"connection.ssh.port":                 {"ansible_ssh_port ansible_port", "DEFAULT_REMOTE_PORT", nil, asInteger},
	"connection.ssh.remote_user":          {"ansible_ssh_user ansible_user", "DEFAULT_REMOTE_USER", nil, nil},
	"connection.ssh.private_key_file":     {"ansible_ssh_private_key_file ansible_private_key_file", "DEFAULT_PRIVATE_KEY_FILE", nil, nil},
	"connection.ssh.timeout":              {"ansible_ssh_timeout ansible_timeout", "DEFAULT_TIMEOUT", nil, asInteger},
	"connection.ssh.host_key_checking":    {"ansible_ssh_host_key_checking ansible_host_key_checking", "HOST_KEY_CHECKING", nil, asBoolean},
	"connection.ssh.reconnection_retries": {"ansible_ssh_retries", "reconnection_retries", nil, asInteger},
	"connection.ssh.use_tty":              {"ansible_ssh_use_tty", "use_tty", nil, asBoolean},
	"connection.ssh.ssh_executable":       {"ansible_ssh_executable", "ssh_executable", nil, nil},
	"connection.ssh.ssh_args":             {"ansible_ssh_args", "ssh_args", "-C -o ControlMaster=auto -o ControlPersist=60s", nil},
	"connection.ssh.ssh_common_args":      {"ansible_ssh_common_args", "ssh_common_args", "", nil},
	"connection.ssh.ssh_extra_args":       {"ansible_ssh_extra_args", "ssh_extra_args", "", nil},
	"shell.sh.remote_tmp":                 {"ansible_remote_tmp", "remote_tmp", nil, nil},
	"shell.sh.async_dir":                  {"ansible_async_dir", "async_dir", nil, nil},
	"become.sudo.become_user":             {"ansible_sudo_user ansible_become_user", "sudo.become_user", nil, nil},
	"become.sudo.become_exe":              {"ansible_sudo_exe ansible_become_exe", "sudo.become_exe", "sudo", nil},
	"become.sudo.become_flags":            {"ansible_sudo_flags ansible_become_flags", "sudo.become_flags", "-H -S -n", nil},
	"become.su.become_user":               {"ansible_su_user ansible_become_user", "su.become_user", nil, nil},
	"become.su.become_exe":                {"ansible_su_exe ansible_become_exe", "su.become_exe", "su", nil},
	"become.su.become_flags":              {"ansible_su_flags ansible_become_flags", "su.become_flags", "", nil},
}

func asInteger(v any) (any, error) { return value.ToInt(v) }

func asBoolean(v any) (any, error) { return value.ToBool(v) }

// configured is a setting's value, with where it came from in Ansible's words.
type configured struct {
	value  any
	origin string
}

func setting(c *call) ([]any, error) {
	o := c.options()
	kind := o.text("plugin_type", "")
	plugin := module.ShortName(o.text("plugin_name", ""))
	if (kind == "") != (plugin == "") {
		return nil, errors.New("Both plugin_type and plugin_name are needed, or neither")
	}
	onMissing := o.text("on_missing", "error")
	if !hasWord("error warn skip", onMissing) {
		return nil, fmt.Errorf("on_missing must be error, warn or skip, not %s", onMissing)
	}
	showOrigin, err := value.ToBool(o.any("show_origin", false))
	if err != nil {
		return nil, fmt.Errorf("show_origin: %w", err)
	}
	return c.eachText(func(name string) ([]any, error) {
		found, err := c.configuredAs(kind, plugin, name)
		switch {
		case err != nil:
			return nil, err
		case found != nil && showOrigin:
			return []any{value.NewList(found.value, found.origin)}, nil
		case found != nil:
			return []any{found.value}, nil
		case onMissing == "error":
			return nil, fmt.Errorf("Unable to find setting %s", name)
		case onMissing == "warn":
			c.Warn("Skipping, did not find setting " + name)
		}
		return nil, nil
	})
}

// configuredAs returns a setting, or a plugin's option if a plugin is named. It returns nil if there is no such setting.
func (c *call) configuredAs(kind, plugin, name string) (*configured, error) {
	if plugin == "" {
		return c.namedSetting(name), nil
	}
	option, known := pluginOptions[kind+"."+plugin+"."+name]
	if !known { // whatever on_missing says, since Ansible may well have a value for it
		return nil, fmt.Errorf("the option %s of the %s plugin %s cannot be looked up: read its variable instead", name, kind, plugin)
	}
	for variable := range strings.FieldsSeq(option.variables) {
		v, isSet, err := c.Scope.Variable(variable)
		if err == nil && v != nil && option.convert != nil {
			v, err = option.convert(v)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", variable, err)
		}
		if isSet && v != nil {
			return &configured{v, "var: " + variable}, nil
		}
	}
	if found := c.namedSetting(option.setting); found != nil && found.value != nil {
		return found, nil
	}
	return &configured{option.fallback, "default"}, nil
}

func (c *call) namedSetting(name string) *configured {
	if c.Setting == nil {
		return nil
	}
	v, found := c.Setting(name)
	if !found {
		return nil
	}
	origin := "default"
	if c.SettingOrigin != nil {
		origin = c.SettingOrigin(name)
	}
	return &configured{value.From(v), origin}
}
