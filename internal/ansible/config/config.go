// Package config owns the settings that come from ansible.cfg and the
// environment.
package config

import "time"

// Config holds the settings that work; harmless.go and refused.go list the rest. Its tags drive loading, Get and the reference:
//
//	name     Ansible's name for the setting, as the config lookup knows it
//	ini, env where it is read from; a later place wins, and any variable beats the file
//	kind     path, pathspec (split at colons), pathlist (at commas) or plugin
//	default  as it would be written; {{HOME}} is the Home setting
//	choices  the values allowed
type Config struct {
	// File is the ansible.cfg that was read, if any.
	File string

	// Where things are.
	Home              string   `name:"ANSIBLE_HOME" ini:"defaults.home" env:"ANSIBLE_HOME" kind:"path" default:"~/.ansible" doc:"Folder under which roles, collections and plugins are installed."`
	Inventory         []string `name:"DEFAULT_HOST_LIST" ini:"defaults.inventory" env:"ANSIBLE_INVENTORY" kind:"pathlist" default:"/etc/ansible/hosts" doc:"Inventory sources used when no -i is given."`
	Library           []string `name:"DEFAULT_MODULE_PATH" ini:"defaults.library" env:"ANSIBLE_LIBRARY" kind:"pathspec" default:"{{HOME}}/plugins/modules:/usr/share/ansible/plugins/modules" doc:"Folders that hold your own modules."`
	ModuleUtils       []string `name:"DEFAULT_MODULE_UTILS_PATH" ini:"defaults.module_utils" env:"ANSIBLE_MODULE_UTILS" kind:"pathspec" default:"{{HOME}}/plugins/module_utils:/usr/share/ansible/plugins/module_utils" doc:"Folders that hold code shared by your Python modules."`
	RolesPath         []string `name:"DEFAULT_ROLES_PATH" ini:"defaults.roles_path" env:"ANSIBLE_ROLES_PATH" kind:"pathspec" default:"{{HOME}}/roles:/usr/share/ansible/roles:/etc/ansible/roles" doc:"Folders searched for roles."`
	CollectionsPath   []string `name:"COLLECTIONS_PATHS" ini:"defaults.collections_paths,defaults.collections_path" env:"ANSIBLE_COLLECTIONS_PATHS,ANSIBLE_COLLECTIONS_PATH" kind:"pathspec" default:"{{HOME}}/collections:/usr/share/ansible/collections" doc:"Folders searched for collections."`
	PlaybookDir       string   `name:"PLAYBOOK_DIR" ini:"defaults.playbook_dir" env:"ANSIBLE_PLAYBOOK_DIR" kind:"path" doc:"Folder that stands in for a playbook's in commands that have none."`
	FilterPlugins     []string `name:"DEFAULT_FILTER_PLUGIN_PATH" ini:"defaults.filter_plugins" env:"ANSIBLE_FILTER_PLUGINS" kind:"pathspec" default:"{{HOME}}/plugins/filter:/usr/share/ansible/plugins/filter" doc:"Folders that hold your own filter plugins."`
	LookupPlugins     []string `name:"DEFAULT_LOOKUP_PLUGIN_PATH" ini:"defaults.lookup_plugins" env:"ANSIBLE_LOOKUP_PLUGINS" kind:"pathspec" default:"{{HOME}}/plugins/lookup:/usr/share/ansible/plugins/lookup" doc:"Folders that hold your own lookup plugins."`
	TestPlugins       []string `name:"DEFAULT_TEST_PLUGIN_PATH" ini:"defaults.test_plugins" env:"ANSIBLE_TEST_PLUGINS" kind:"pathspec" default:"{{HOME}}/plugins/test:/usr/share/ansible/plugins/test" doc:"Folders that hold your own test plugins."`
	InventoryPlugins  []string `name:"DEFAULT_INVENTORY_PLUGIN_PATH" ini:"defaults.inventory_plugins" env:"ANSIBLE_INVENTORY_PLUGINS" kind:"pathspec" default:"{{HOME}}/plugins/inventory:/usr/share/ansible/plugins/inventory" doc:"Folders that hold your own inventory plugins."`
	ActionPlugins     []string `name:"DEFAULT_ACTION_PLUGIN_PATH" ini:"defaults.action_plugins" env:"ANSIBLE_ACTION_PLUGINS" kind:"pathspec" default:"{{HOME}}/plugins/action:/usr/share/ansible/plugins/action" doc:"Folders searched for action plugins, which Drover does not run."`
	CallbackPlugins   []string `name:"DEFAULT_CALLBACK_PLUGIN_PATH" ini:"defaults.callback_plugins" env:"ANSIBLE_CALLBACK_PLUGINS" kind:"pathspec" default:"{{HOME}}/plugins/callback:/usr/share/ansible/plugins/callback" doc:"Folders searched for callback plugins, which Drover does not run."`
	ConnectionPlugins []string `name:"DEFAULT_CONNECTION_PLUGIN_PATH" ini:"defaults.connection_plugins" env:"ANSIBLE_CONNECTION_PLUGINS" kind:"pathspec" default:"{{HOME}}/plugins/connection:/usr/share/ansible/plugins/connection" doc:"Folders searched for connection plugins, which Drover does not run."`
	VarsPlugins       []string `name:"DEFAULT_VARS_PLUGIN_PATH" ini:"defaults.vars_plugins" env:"ANSIBLE_VARS_PLUGINS" kind:"pathspec" default:"{{HOME}}/plugins/vars:/usr/share/ansible/plugins/vars" doc:"Folders searched for vars plugins, which Drover does not run."`
	BecomePlugins     []string `name:"BECOME_PLUGIN_PATH" ini:"defaults.become_plugins" env:"ANSIBLE_BECOME_PLUGINS" kind:"pathspec" default:"{{HOME}}/plugins/become:/usr/share/ansible/plugins/become" doc:"Folders searched for become plugins, which Drover does not run."`
	StrategyPlugins   []string `name:"DEFAULT_STRATEGY_PLUGIN_PATH" ini:"defaults.strategy_plugins" env:"ANSIBLE_STRATEGY_PLUGINS" kind:"pathspec" default:"{{HOME}}/plugins/strategy:/usr/share/ansible/plugins/strategy" doc:"Folders searched for strategy plugins, which Drover does not run."`
	CachePlugins      []string `name:"DEFAULT_CACHE_PLUGIN_PATH" ini:"defaults.cache_plugins" env:"ANSIBLE_CACHE_PLUGINS" kind:"pathspec" default:"{{HOME}}/plugins/cache:/usr/share/ansible/plugins/cache" doc:"Folders searched for cache plugins, which Drover does not run."`

	// Python.
	InterpreterPython      string `name:"INTERPRETER_PYTHON" ini:"defaults.interpreter_python" env:"ANSIBLE_PYTHON_INTERPRETER" default:"auto" doc:"Python for modules on hosts that set no ansible_python_interpreter."`
	NoTargetSyslog         bool   `name:"DEFAULT_NO_TARGET_SYSLOG" ini:"defaults.no_target_syslog" env:"ANSIBLE_NO_TARGET_SYSLOG" doc:"Keep Python modules from writing their arguments to the host's log."`
	SyslogFacility         string `name:"DEFAULT_SYSLOG_FACILITY" ini:"defaults.syslog_facility" env:"ANSIBLE_SYSLOG_FACILITY" default:"LOG_USER" doc:"Facility under which they do."`
	CollectionsScanSysPath bool   `name:"COLLECTIONS_SCAN_SYS_PATH" ini:"defaults.collections_scan_sys_path" env:"ANSIBLE_COLLECTIONS_SCAN_SYS_PATH" default:"true" doc:"Look for collections among Python's packages too."`

	// Connections.
	Forks                  int           `name:"DEFAULT_FORKS" ini:"defaults.forks" env:"ANSIBLE_FORKS" default:"100" doc:"Hosts worked on at once."`
	Timeout                time.Duration `name:"DEFAULT_TIMEOUT" ini:"defaults.timeout,ssh_connection.timeout" env:"ANSIBLE_TIMEOUT,ANSIBLE_SSH_TIMEOUT" default:"10" doc:"Seconds allowed for connecting."`
	Transport              string        `name:"DEFAULT_TRANSPORT" ini:"defaults.transport" env:"ANSIBLE_TRANSPORT" kind:"plugin" default:"ssh" choices:"ssh,local,drover" doc:"Connection for hosts that name none."`
	RemoteUser             string        `name:"DEFAULT_REMOTE_USER" ini:"defaults.remote_user" env:"ANSIBLE_REMOTE_USER" doc:"User to log in as."`
	RemotePort             int           `name:"DEFAULT_REMOTE_PORT" ini:"defaults.remote_port" env:"ANSIBLE_REMOTE_PORT" doc:"SSH port, if not the one in ssh_config or 22."`
	PrivateKeyFile         string        `name:"DEFAULT_PRIVATE_KEY_FILE" ini:"defaults.private_key_file" env:"ANSIBLE_PRIVATE_KEY_FILE" kind:"path" doc:"Key to log in with."`
	AskPass                bool          `name:"DEFAULT_ASK_PASS" ini:"defaults.ask_pass" env:"ANSIBLE_ASK_PASS" doc:"Prompt for the login password."`
	ConnectionPasswordFile string        `name:"CONNECTION_PASSWORD_FILE" ini:"defaults.connection_password_file" env:"ANSIBLE_CONNECTION_PASSWORD_FILE" kind:"path" doc:"File or program that gives the login password."`
	HostKeyChecking        bool          `name:"HOST_KEY_CHECKING" ini:"defaults.host_key_checking,ssh_connection.host_key_checking" env:"ANSIBLE_HOST_KEY_CHECKING,ANSIBLE_SSH_HOST_KEY_CHECKING" default:"true" doc:"Check host keys against known_hosts."`
	SSHArgs                string        `name:"ssh_args" ini:"ssh_connection.ssh_args" env:"ANSIBLE_SSH_ARGS" doc:"SSH options that come before all others."`
	SSHCommonArgs          string        `name:"ssh_common_args" ini:"ssh_connection.ssh_common_args" env:"ANSIBLE_SSH_COMMON_ARGS" doc:"More SSH options, such as a ProxyJump."`
	SSHExtraArgs           string        `name:"ssh_extra_args" ini:"ssh_connection.ssh_extra_args" env:"ANSIBLE_SSH_EXTRA_ARGS" doc:"SSH options that come last."`
	SSHExecutable          string        `name:"ssh_executable" ini:"ssh_connection.ssh_executable" env:"ANSIBLE_SSH_EXECUTABLE" default:"ssh" doc:"Program to run when the system's SSH client is used."`
	SSHRetries             int           `name:"reconnection_retries" ini:"connection.retries,ssh_connection.retries" env:"ANSIBLE_SSH_RETRIES" doc:"Further attempts after a failure to connect."`
	UseTTY                 bool          `name:"use_tty" ini:"ssh_connection.usetty" env:"ANSIBLE_SSH_USETTY" default:"true" doc:"Give raw and script a terminal."`
	RemoteTmp              string        `name:"remote_tmp" ini:"defaults.remote_tmp" env:"ANSIBLE_REMOTE_TEMP,ANSIBLE_REMOTE_TMP" default:"~/.ansible/tmp" doc:"Folder on hosts for temporary files."`
	AsyncDir               string        `name:"async_dir" ini:"defaults.async_dir" env:"ANSIBLE_ASYNC_DIR" default:"~/.ansible_async" doc:"Folder on hosts for the results of background jobs."`
	Executable             string        `name:"DEFAULT_EXECUTABLE" ini:"defaults.executable" env:"ANSIBLE_EXECUTABLE" default:"/bin/sh" doc:"Shell on hosts."`

	// Becoming another user.
	Become             bool   `name:"DEFAULT_BECOME" ini:"privilege_escalation.become" env:"ANSIBLE_BECOME" doc:"Run tasks as another user."`
	BecomeMethod       string `name:"DEFAULT_BECOME_METHOD" ini:"privilege_escalation.become_method" env:"ANSIBLE_BECOME_METHOD" kind:"plugin" default:"sudo" choices:"sudo,su,doas" doc:"How to become that user."`
	BecomeUser         string `name:"DEFAULT_BECOME_USER" ini:"privilege_escalation.become_user" env:"ANSIBLE_BECOME_USER" default:"root" doc:"User to become."`
	BecomeExe          string `name:"DEFAULT_BECOME_EXE" ini:"privilege_escalation.become_exe" env:"ANSIBLE_BECOME_EXE" doc:"Program to run in place of the method's own."`
	BecomeFlags        string `name:"DEFAULT_BECOME_FLAGS" ini:"privilege_escalation.become_flags" env:"ANSIBLE_BECOME_FLAGS" doc:"Options for that program, in place of the method's own."`
	BecomeAskPass      bool   `name:"DEFAULT_BECOME_ASK_PASS" ini:"privilege_escalation.become_ask_pass" env:"ANSIBLE_BECOME_ASK_PASS" doc:"Prompt for the become password."`
	BecomeSameUser     bool   `name:"BECOME_ALLOW_SAME_USER" ini:"privilege_escalation.become_allow_same_user" env:"ANSIBLE_BECOME_ALLOW_SAME_USER" doc:"Become a user even when logged in as that user."`
	BecomePasswordFile string `name:"BECOME_PASSWORD_FILE" ini:"defaults.become_password_file" env:"ANSIBLE_BECOME_PASSWORD_FILE" kind:"path" doc:"File or program that gives the become password."`

	// One become method. Read these through BecomeFor.
	SudoUser     string `name:"sudo.become_user" ini:"privilege_escalation.become_user,sudo_become_plugin.user" env:"ANSIBLE_BECOME_USER,ANSIBLE_SUDO_USER" default:"root" doc:"User to become with sudo."`
	SudoExe      string `name:"sudo.become_exe" ini:"privilege_escalation.become_exe,sudo_become_plugin.executable" env:"ANSIBLE_BECOME_EXE,ANSIBLE_SUDO_EXE" doc:"Program to run in place of sudo."`
	SudoFlags    string `name:"sudo.become_flags" ini:"privilege_escalation.become_flags,sudo_become_plugin.flags" env:"ANSIBLE_BECOME_FLAGS,ANSIBLE_SUDO_FLAGS" doc:"Options for sudo."`
	SudoPassword string `ini:"sudo_become_plugin.password" env:"ANSIBLE_BECOME_PASS,ANSIBLE_SUDO_PASS" doc:"The password for sudo."`
	SuUser       string `name:"su.become_user" ini:"privilege_escalation.become_user,su_become_plugin.user" env:"ANSIBLE_BECOME_USER,ANSIBLE_SU_USER" default:"root" doc:"User to become with su."`
	SuExe        string `name:"su.become_exe" ini:"privilege_escalation.become_exe,su_become_plugin.executable" env:"ANSIBLE_BECOME_EXE,ANSIBLE_SU_EXE" doc:"Program to run in place of su."`
	SuFlags      string `name:"su.become_flags" ini:"privilege_escalation.become_flags,su_become_plugin.flags" env:"ANSIBLE_BECOME_FLAGS,ANSIBLE_SU_FLAGS" doc:"Options for su."`
	SuPassword   string `ini:"su_become_plugin.password" env:"ANSIBLE_BECOME_PASS,ANSIBLE_SU_PASS" doc:"The password for su."`
	DoasUser     string `ini:"privilege_escalation.become_user,doas_become_plugin.user" env:"ANSIBLE_BECOME_USER,ANSIBLE_DOAS_USER" default:"root" doc:"User to become with doas."`
	DoasExe      string `ini:"privilege_escalation.become_exe,doas_become_plugin.executable" env:"ANSIBLE_BECOME_EXE,ANSIBLE_DOAS_EXE" doc:"Program to run in place of doas."`
	DoasFlags    string `ini:"privilege_escalation.become_flags,doas_become_plugin.flags" env:"ANSIBLE_BECOME_FLAGS,ANSIBLE_DOAS_FLAGS" doc:"Options for doas."`
	DoasPassword string `ini:"doas_become_plugin.password" env:"ANSIBLE_BECOME_PASS,ANSIBLE_DOAS_PASS" doc:"The password for doas."`

	// Tasks and plays.
	ModuleName            string        `name:"DEFAULT_MODULE_NAME" ini:"defaults.module_name" default:"command" doc:"Module run when no -m is given."`
	TaskTimeout           time.Duration `name:"TASK_TIMEOUT" ini:"defaults.task_timeout" env:"ANSIBLE_TASK_TIMEOUT" doc:"Seconds allowed for a task; 0 is no limit."`
	PollInterval          time.Duration `name:"DEFAULT_POLL_INTERVAL" ini:"defaults.poll_interval" env:"ANSIBLE_POLL_INTERVAL" default:"15" doc:"Seconds between looks at a background job."`
	Strategy              string        `name:"DEFAULT_STRATEGY" ini:"defaults.strategy" env:"ANSIBLE_STRATEGY" kind:"plugin" default:"linear" choices:"linear,free,host_pinned" doc:"Strategy for plays that name none."`
	ForceHandlers         bool          `name:"DEFAULT_FORCE_HANDLERS" ini:"defaults.force_handlers" env:"ANSIBLE_FORCE_HANDLERS" doc:"Run notified handlers on hosts that failed."`
	AnyErrorsFatal        bool          `name:"ANY_ERRORS_FATAL" ini:"defaults.any_errors_fatal" env:"ANSIBLE_ANY_ERRORS_FATAL" doc:"Stop every host when one fails."`
	ErrorOnMissingHandler bool          `name:"ERROR_ON_MISSING_HANDLER" ini:"defaults.error_on_missing_handler" env:"ANSIBLE_ERROR_ON_MISSING_HANDLER" default:"true" doc:"Fail, not warn, when a notified handler does not exist."`
	PrivateRoleVars       bool          `name:"DEFAULT_PRIVATE_ROLE_VARS" ini:"defaults.private_role_vars" env:"ANSIBLE_PRIVATE_ROLE_VARS" doc:"Keep a role's variables from the rest of the play."`
	HashBehaviour         string        `name:"DEFAULT_HASH_BEHAVIOUR" ini:"defaults.hash_behaviour" env:"ANSIBLE_HASH_BEHAVIOUR" default:"replace" choices:"replace,merge" doc:"What a dict does to one of lower precedence."`
	PlaybookVarsRoot      string        `name:"PLAYBOOK_VARS_ROOT" ini:"defaults.playbook_vars_root" env:"ANSIBLE_PLAYBOOK_VARS_ROOT" default:"top" choices:"top,bottom,all" doc:"Whether group_vars and host_vars also count in the task's own role or folder (bottom), or in each that leads to it (all)."`
	DuplicateKeys         string        `name:"DUPLICATE_YAML_DICT_KEY" ini:"defaults.duplicate_dict_key" env:"ANSIBLE_DUPLICATE_YAML_DICT_KEY" default:"warn" choices:"warn,error,ignore" doc:"What a key that a YAML mapping has twice causes."`
	BrokenConditionals    bool          `name:"ALLOW_BROKEN_CONDITIONALS" ini:"defaults.allow_broken_conditionals" env:"ANSIBLE_ALLOW_BROKEN_CONDITIONALS" doc:"If set to false, a condition that gives no boolean is an error, not a warning."`
	AnsibleManaged        string        `name:"DEFAULT_MANAGED_STR" ini:"defaults.ansible_managed" default:"Ansible managed" doc:"Text of ansible_managed in templates."`
	Jinja2Extensions      []string      `name:"DEFAULT_JINJA2_EXTENSIONS" ini:"defaults.jinja2_extensions" env:"ANSIBLE_JINJA2_EXTENSIONS" doc:"jinja2.ext.do and jinja2.ext.loopcontrols add the tags do, break and continue."`
	NoLog                 bool          `name:"DEFAULT_NO_LOG" ini:"defaults.no_log" env:"ANSIBLE_NO_LOG" doc:"Hide the arguments and results of every task."`
	TagsRun               []string      `name:"TAGS_RUN" ini:"tags.run" env:"ANSIBLE_RUN_TAGS" doc:"Tags to run when no --tags is given."`
	TagsSkip              []string      `name:"TAGS_SKIP" ini:"tags.skip" env:"ANSIBLE_SKIP_TAGS" doc:"Tags to skip."`
	RetryFilesEnabled     bool          `name:"RETRY_FILES_ENABLED" ini:"defaults.retry_files_enabled" env:"ANSIBLE_RETRY_FILES_ENABLED" doc:"Write the names of failed hosts to PLAYBOOK.retry."`
	RetryFilesSavePath    string        `name:"RETRY_FILES_SAVE_PATH" ini:"defaults.retry_files_save_path" env:"ANSIBLE_RETRY_FILES_SAVE_PATH" kind:"path" doc:"Folder for retry files, if not the playbook's."`

	// Facts.
	Gathering             string        `name:"DEFAULT_GATHERING" ini:"defaults.gathering" env:"ANSIBLE_GATHERING" default:"implicit" choices:"implicit,explicit,smart" doc:"Gather facts for every play, on request, or once per host."`
	FactsModules          []string      `name:"FACTS_MODULES" ini:"defaults.facts_modules" env:"ANSIBLE_FACTS_MODULES" default:"smart" doc:"Modules that gather facts, in order; smart is setup. The variable ansible_facts_modules overrides it."`
	InjectFactsAsVars     bool          `name:"INJECT_FACTS_AS_VARS" ini:"defaults.inject_facts_as_vars" env:"ANSIBLE_INJECT_FACT_VARS" default:"true" doc:"Offer each fact as ansible_NAME too."`
	FactCaching           string        `name:"CACHE_PLUGIN" ini:"defaults.fact_caching" env:"ANSIBLE_CACHE_PLUGIN" kind:"plugin" default:"memory" choices:"memory,jsonfile" doc:"Where facts are kept."`
	FactCachingConnection string        `name:"CACHE_PLUGIN_CONNECTION" ini:"defaults.fact_caching_connection" env:"ANSIBLE_CACHE_PLUGIN_CONNECTION" kind:"path" doc:"Folder of the jsonfile cache."`
	FactCachingPrefix     string        `name:"CACHE_PLUGIN_PREFIX" ini:"defaults.fact_caching_prefix" env:"ANSIBLE_CACHE_PLUGIN_PREFIX" doc:"Start of each cache file's name."`
	FactCachingTimeout    time.Duration `name:"CACHE_PLUGIN_TIMEOUT" ini:"defaults.fact_caching_timeout" env:"ANSIBLE_CACHE_PLUGIN_TIMEOUT" default:"86400" doc:"Seconds for which cached facts count; 0 is for ever."`

	// Vault.
	VaultPasswordFile    string   `name:"DEFAULT_VAULT_PASSWORD_FILE" ini:"defaults.vault_password_file" env:"ANSIBLE_VAULT_PASSWORD_FILE" kind:"path" doc:"File or program that gives the vault password."`
	VaultIdentityList    []string `name:"DEFAULT_VAULT_IDENTITY_LIST" ini:"defaults.vault_identity_list" env:"ANSIBLE_VAULT_IDENTITY_LIST" doc:"Vault ids, each as given to --vault-id."`
	VaultIdentity        string   `name:"DEFAULT_VAULT_IDENTITY" ini:"defaults.vault_identity" env:"ANSIBLE_VAULT_IDENTITY" default:"default" doc:"Label of a password that has none."`
	VaultEncryptIdentity string   `name:"DEFAULT_VAULT_ENCRYPT_IDENTITY" ini:"defaults.vault_encrypt_identity" env:"ANSIBLE_VAULT_ENCRYPT_IDENTITY" doc:"Label of the password to encrypt with."`
	VaultIDMatch         bool     `name:"DEFAULT_VAULT_ID_MATCH" ini:"defaults.vault_id_match" env:"ANSIBLE_VAULT_ID_MATCH" doc:"Try only the password whose label the data carries."`
	AskVaultPass         bool     `name:"DEFAULT_ASK_VAULT_PASS" ini:"defaults.ask_vault_pass" env:"ANSIBLE_ASK_VAULT_PASS" doc:"Prompt for the vault password."`
	Editor               string   `name:"EDITOR" ini:"defaults.editor" env:"EDITOR,ANSIBLE_EDITOR" default:"vi" doc:"Program that edits encrypted files."`

	// Inventory.
	ForceValidGroupNames      string   `name:"TRANSFORM_INVALID_GROUP_CHARS" ini:"defaults.force_valid_group_names" env:"ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS" default:"never" choices:"never,always,ignore,silently" doc:"Whether odd characters in group names become underscores, and whether that is said."`
	HostPatternMismatch       string   `name:"HOST_PATTERN_MISMATCH" ini:"inventory.host_pattern_mismatch" env:"ANSIBLE_HOST_PATTERN_MISMATCH" default:"warning" choices:"warning,error,ignore" doc:"What a pattern that matches nothing causes."`
	UnparsedIsFailed          bool     `name:"INVENTORY_UNPARSED_IS_FAILED" ini:"inventory.unparsed_is_failed" env:"ANSIBLE_INVENTORY_UNPARSED_FAILED" doc:"Fail when no source can be read."`
	AnyUnparsedIsFailed       bool     `name:"INVENTORY_ANY_UNPARSED_IS_FAILED" ini:"inventory.any_unparsed_is_failed" env:"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED" doc:"Fail when any source cannot be read."`
	UnparsedWarning           bool     `name:"INVENTORY_UNPARSED_WARNING" ini:"inventory.inventory_unparsed_warning" env:"ANSIBLE_INVENTORY_UNPARSED_WARNING" default:"true" doc:"Warn when no source was read."`
	InventoryIgnoreExtensions []string `name:"INVENTORY_IGNORE_EXTS" ini:"defaults.inventory_ignore_extensions,inventory.ignore_extensions" env:"ANSIBLE_INVENTORY_IGNORE" default:".pyc,.pyo,.swp,.bak,~,.rpm,.md,.txt,.rst,.orig,.cfg,.retry" doc:"Endings of names to pass over in an inventory folder."`
	InventoryIgnorePatterns   []string `name:"INVENTORY_IGNORE_PATTERNS" ini:"defaults.inventory_ignore_patterns,inventory.ignore_patterns" env:"ANSIBLE_INVENTORY_IGNORE_REGEX" doc:"Regular expressions for names to pass over there."`
	InventoryExport           bool     `name:"INVENTORY_EXPORT" ini:"inventory.export" env:"ANSIBLE_INVENTORY_EXPORT" doc:"List the inventory as with --export."`
	InventoryEnabled          []string `name:"INVENTORY_ENABLED" ini:"inventory.enable_plugins" env:"ANSIBLE_INVENTORY_ENABLED" default:"host_list,script,auto,yaml,ini,toml" doc:"Kinds of source that are read. advanced_host_list allows ranges in a list of hosts."`
	YAMLExtensions            []string `name:"YAML_FILENAME_EXTENSIONS" ini:"defaults.yaml_valid_extensions" env:"ANSIBLE_YAML_FILENAME_EXT" default:".yml,.yaml,.json" doc:"Endings of YAML inventories and of files in group_vars and host_vars."`
	LocalhostWarning          bool     `name:"LOCALHOST_WARNING" ini:"defaults.localhost_warning" env:"ANSIBLE_LOCALHOST_WARNING" default:"true" doc:"Warn when only the implicit localhost is available."`

	// The url lookup, which reads these by name and converts them itself.
	URLCAPath              string `name:"url.ca_path" ini:"url_lookup.ca_path" env:"ANSIBLE_LOOKUP_URL_CA_PATH" doc:"Default of the url lookup's ca_path."`
	URLFollowRedirects     string `name:"url.follow_redirects" ini:"url_lookup.follow_redirects" env:"ANSIBLE_LOOKUP_URL_FOLLOW_REDIRECTS" doc:"Default of the url lookup's follow_redirects."`
	URLForce               string `name:"url.force" ini:"url_lookup.force" env:"ANSIBLE_LOOKUP_URL_FORCE" doc:"Default of the url lookup's force."`
	URLForceBasicAuth      string `name:"url.force_basic_auth" ini:"url_lookup.force_basic_auth" env:"ANSIBLE_LOOKUP_URL_FORCE_BASIC_AUTH" doc:"Default of the url lookup's force_basic_auth."`
	URLAgent               string `name:"url.http_agent" ini:"url_lookup.agent" env:"ANSIBLE_LOOKUP_URL_AGENT" doc:"Default of the url lookup's http_agent."`
	URLTimeout             string `name:"url.timeout" ini:"url_lookup.timeout" env:"ANSIBLE_LOOKUP_URL_TIMEOUT" doc:"Default of the url lookup's timeout."`
	URLUnixSocket          string `name:"url.unix_socket" ini:"url_lookup.unix_socket" env:"ANSIBLE_LOOKUP_URL_UNIX_SOCKET" doc:"Default of the url lookup's unix_socket."`
	URLUnredirectedHeaders string `name:"url.unredirected_headers" ini:"url_lookup.unredirected_headers" env:"ANSIBLE_LOOKUP_URL_UNREDIR_HEADERS" doc:"Default of the url lookup's unredirected_headers."`
	URLUseNetrc            string `name:"url.use_netrc" ini:"url_lookup.use_netrc" env:"ANSIBLE_LOOKUP_URL_USE_NETRC" doc:"Default of the url lookup's use_netrc."`

	// Output.
	DiffAlways           bool     `name:"DIFF_ALWAYS" ini:"diff.always" env:"ANSIBLE_DIFF_ALWAYS" doc:"Act as if --diff were given."`
	DiffContext          int      `name:"DIFF_CONTEXT" ini:"diff.context" env:"ANSIBLE_DIFF_CONTEXT" default:"3" doc:"Unchanged lines shown around a change."`
	DisplaySkippedHosts  bool     `name:"DISPLAY_SKIPPED_HOSTS" ini:"defaults.display_skipped_hosts" env:"ANSIBLE_DISPLAY_SKIPPED_HOSTS" default:"true" doc:"Show skipped results."`
	DisplayOKHosts       bool     `name:"display_ok_hosts" ini:"defaults.display_ok_hosts" env:"ANSIBLE_DISPLAY_OK_HOSTS" default:"true" doc:"Show results that changed nothing."`
	DisplayFailedStderr  bool     `name:"display_failed_stderr" ini:"defaults.display_failed_stderr" env:"ANSIBLE_DISPLAY_FAILED_STDERR" doc:"Write failures to standard error."`
	ShowCustomStats      bool     `name:"SHOW_CUSTOM_STATS" ini:"defaults.show_custom_stats" env:"ANSIBLE_SHOW_CUSTOM_STATS" doc:"Show the figures of set_stats after the recap."`
	StdoutCallback       string   `name:"DEFAULT_STDOUT_CALLBACK" ini:"defaults.stdout_callback" env:"ANSIBLE_STDOUT_CALLBACK" kind:"plugin" default:"default" doc:"Style of output."`
	CallbacksEnabled     []string `name:"CALLBACKS_ENABLED" ini:"defaults.callbacks_enabled" env:"ANSIBLE_CALLBACKS_ENABLED" doc:"Further callbacks. One that only prints, such as timer, is a warning, and any other an error."`
	AdHocCallbacks       bool     `name:"DEFAULT_LOAD_CALLBACK_PLUGINS" ini:"defaults.bin_ansible_callbacks" env:"ANSIBLE_LOAD_CALLBACK_PLUGINS" doc:"Apply those two settings to the ansible command too."`
	CallbackResultFormat string   `name:"result_format" ini:"defaults.callback_result_format" env:"ANSIBLE_CALLBACK_RESULT_FORMAT" default:"json" choices:"json,yaml" doc:"How results are written."`
	NoColor              bool     `name:"ANSIBLE_NOCOLOR" ini:"defaults.nocolor" env:"ANSIBLE_NOCOLOR" doc:"Never use colour. NO_COLOR does the same."`
	ForceColor           bool     `name:"ANSIBLE_FORCE_COLOR" ini:"defaults.force_color" env:"ANSIBLE_FORCE_COLOR" doc:"Use colour without a terminal."`
	Verbosity            int      `name:"DEFAULT_VERBOSITY" ini:"defaults.verbosity" env:"ANSIBLE_VERBOSITY" doc:"Number of -v flags to start from."`
	DeprecationWarnings  bool     `name:"DEPRECATION_WARNINGS" ini:"defaults.deprecation_warnings" env:"ANSIBLE_DEPRECATION_WARNINGS" default:"true" doc:"Warn about outdated spellings."`
	LogPath              string   `name:"DEFAULT_LOG_PATH" ini:"defaults.log_path" env:"ANSIBLE_LOG_PATH" kind:"path" doc:"File to which output is also appended."`

	// Drover's own.
	Helper         string        `name:"DROVER_HELPER" ini:"drover.helper" env:"DROVER_HELPER" kind:"path" doc:"The drover-helper or drover-agent to upload, or a folder with them for each platform."`
	HelperDir      string        `name:"DROVER_HELPER_DIR" ini:"drover.helper_dir" env:"DROVER_HELPER_DIR" doc:"Folder on hosts in which to keep the helper."`
	FileRoots      []string      `name:"DROVER_FILE_ROOTS" ini:"drover.file_roots" env:"DROVER_FILE_ROOTS" doc:"Folders of states for hosts without an agent, each FOLDER or ENV=FOLDER. The default is ./salt, or else /srv/salt."`
	PillarRoots    []string      `name:"DROVER_PILLAR_ROOTS" ini:"drover.pillar_roots" env:"DROVER_PILLAR_ROOTS" doc:"The same for pillar. The default is ./pillar, or with /srv/salt, /srv/pillar."`
	PillarByGrains bool          `name:"DROVER_PILLAR_BY_GRAINS" ini:"drover.pillar_by_grains" env:"DROVER_PILLAR_BY_GRAINS" doc:"Let that pillar's top.sls choose by grains, which a host can forge."`
	SSH            string        `name:"DROVER_SSH" ini:"drover.ssh" env:"DROVER_SSH" default:"auto" choices:"auto,builtin,system" doc:"Which SSH client to use."`
	AnsiblePython  string        `name:"DROVER_ANSIBLE_PYTHON" ini:"drover.ansible_python" env:"DROVER_ANSIBLE_PYTHON" doc:"The Python that has ansible-core, if not that of the ansible-playbook on PATH."`
	AnsibleVersion string        `name:"DROVER_ANSIBLE_VERSION" ini:"drover.ansible_version" env:"DROVER_ANSIBLE_VERSION" default:"2.20.3" doc:"Version that playbooks see in ansible_version."`
	BecomeTimeout  time.Duration `name:"DROVER_BECOME_TIMEOUT" ini:"drover.become_timeout" env:"DROVER_BECOME_TIMEOUT" default:"30" doc:"Seconds allowed for becoming another user."`
	SkipPlugins    []string      `name:"DROVER_SKIP_PLUGINS" ini:"drover.skip_plugins" env:"DROVER_SKIP_PLUGINS" doc:"Names of plugins that Drover does not run, and that a run may do without."`

	origins map[string]string // by setting name
	others  map[string]any    // by name, a pointer to the value of each setting that has no field
}
