package config

// refusal is an unsupported setting that could change a result. Ignoring it would be unsafe, so it is an error.
type refusal struct {
	other
	accepted string // values that, like the default, ask for what Drover does anyway
	instead  string
}

var refused = [...]refusal{
	{other{"ALLOW_EMBEDDED_TEMPLATES", "defaults.allow_embedded_templates", "ANSIBLE_ALLOW_EMBEDDED_TEMPLATES", "bool", "true"}, "", "{{ }} inside a condition is always evaluated"},
	{other{"COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH", "defaults.collections_on_ansible_version_mismatch", "ANSIBLE_COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH", "", "warning"}, "ignore", "requires_ansible is not checked"},
	{other{"DEFAULT_MODULE_ARGS", "defaults.module_args", "ANSIBLE_MODULE_ARGS", "", ""}, "", "give the arguments with -a"},
	{other{"DEFAULT_SELINUX_SPECIAL_FS", "selinux.special_context_filesystems", "ANSIBLE_SELINUX_SPECIAL_FS", "list", "fuse,nfs,vboxsf,ramfs,9p,vfat"}, "fuse,nfs,vboxsf,ramfs,9p,vfat", "set the context in the task"},
	{other{"DEFAULT_SU", "defaults.su", "ANSIBLE_SU", "bool", "false"}, "", "set become and become_method"},
	{other{"ENABLE_TASK_DEBUGGER", "defaults.enable_task_debugger", "ANSIBLE_ENABLE_TASK_DEBUGGER", "bool", "false"}, "", "use --step or --resume"},
	{other{"MODULE_IGNORE_EXTS", "defaults.module_ignore_exts", "ANSIBLE_MODULE_IGNORE_EXTS", "list", ".pyc,.pyo,.swp,.bak,~,.rpm,.md,.txt,.rst,.yaml,.yml,.ini"}, "", "move files that are no modules out of the library"},
	{other{"PLUGIN_FILTERS_CFG", "defaults.plugin_filters_cfg", "", "path", ""}, "", "remove the rejected modules from the playbooks"},
	{other{"RUN_VARS_PLUGINS", "defaults.run_vars_plugins", "ANSIBLE_RUN_VARS_PLUGINS", "", "demand"}, "", "group_vars and host_vars are read when a task needs them"},
	{other{"SSH_AGENT", "connection.ssh_agent", "ANSIBLE_SSH_AGENT", "", "none"}, "", "start ssh-agent yourself, and set SSH_AUTH_SOCK"},
	{other{"VARIABLE_PLUGINS_ENABLED", "defaults.vars_plugins_enabled", "ANSIBLE_VARS_ENABLED", "list", "host_group_vars"}, "", "put the variables in group_vars or an inventory script"},
	{other{"VARIABLE_PRECEDENCE", "defaults.precedence", "ANSIBLE_PRECEDENCE", "list", "all_inventory,groups_inventory,all_plugins_inventory,all_plugins_play,groups_plugins_inventory,groups_plugins_play"}, "", "move the variables to where the usual order lets them win"},
	{other{"VAULT_ENCRYPT_SALT", "defaults.vault_encrypt_salt", "ANSIBLE_VAULT_ENCRYPT_SALT", "", ""}, "", "every encryption gets a fresh salt"},
	{other{"", "sudo_become_plugin.chdir", "ANSIBLE_SUDO_CHDIR", "", ""}, "", "use the chdir option of the task"},
	{other{"", "paramiko_connection.remote_port", "ANSIBLE_REMOTE_PARAMIKO_PORT", "int", "22"}, "", "set remote_port under [defaults]"},
	{other{"", "paramiko_connection.private_key_file", "ANSIBLE_PARAMIKO_PRIVATE_KEY_FILE", "", ""}, "", "set private_key_file under [defaults]"},
	{other{"", "paramiko_connection.proxy_command", "ANSIBLE_PARAMIKO_PROXY_COMMAND", "", ""}, "", "set ProxyCommand in ssh_common_args"},
	{other{"", "paramiko_connection.remote_user", "ANSIBLE_PARAMIKO_REMOTE_USER", "", ""}, "", "set remote_user under [defaults]"},
	{other{"", "ssh_connection.pkcs11_provider", "ANSIBLE_PKCS11_PROVIDER", "", ""}, "", "set PKCS11Provider in ssh_config"},
	{other{"", "", "ANSIBLE_PRIVATE_KEY", "", ""}, "", "use private_key_file or ssh-agent"},
	{other{"", "", "ANSIBLE_PRIVATE_KEY_PASSPHRASE", "", ""}, "", "add the key to ssh-agent"},
	{other{"", "inventory_plugins.use_extra_vars", "ANSIBLE_INVENTORY_USE_EXTRA_VARS", "bool", "false"}, "", "put those variables in an earlier inventory source"},
	{other{"", "inventory_plugin_yaml.yaml_valid_extensions", "ANSIBLE_INVENTORY_PLUGIN_EXTS", "list", ".yaml,.yml,.json"}, ".yml,.yaml,.json", "set yaml_valid_extensions under [defaults]"},
	{other{"", "url_lookup.ciphers", "ANSIBLE_LOOKUP_URL_CIPHERS", "list", ""}, "", "the url lookup chooses its own ciphers"},
	{other{"", "url_lookup.use_gssapi", "ANSIBLE_LOOKUP_URL_USE_GSSAPI", "bool", "false"}, "", "the url lookup has no Kerberos"},
	{other{"", "vars_host_group_vars.stage", "ANSIBLE_VARS_PLUGIN_STAGE", "", ""}, "task,all", "group_vars and host_vars are read when a task needs them"},
}
