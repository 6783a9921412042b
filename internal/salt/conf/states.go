package conf

import (
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// States are the keys that say how states are chosen and rendered. A server gives its own to its agents.
type States struct {
	Top          string      `arg:"state_top" default:"top.sls" doc:"The name of the top file, in file_roots and in pillar_roots."`
	TopEnv       string      `arg:"state_top_saltenv" doc:"Read only this environment's top file of states."`
	TopMerging   string      `arg:"top_file_merging_strategy" choices:"merge,same,merge_all" default:"merge" doc:"How the top files of several environments are combined, as in Salt."`
	EnvOrder     []string    `arg:"env_order" doc:"The order in which the environments' top files are read."`
	DefaultTop   string      `arg:"default_top" default:"base" doc:"With the strategy same, the environment whose top file serves those that have none."`
	FailHard     bool        `arg:"failhard" doc:"Stop a run of states at the first that fails."`
	AutoOrder    bool        `arg:"state_auto_order" default:"true" doc:"Run states in the order in which they are written. Otherwise it is by module and name."`
	Renderer     string      `arg:"renderer" doc:"The renderers of an sls file that has no #! line. The default is jinja and then yaml."`
	JinjaEnv     *value.Dict `arg:"jinja_env" doc:"Jinja's options, such as trim_blocks, for templates that are not sls files."`
	JinjaSLSEnv  *value.Dict `arg:"jinja_sls_env" doc:"The same for sls files, of states and of pillar."`
	TrimBlocks   bool        `arg:"jinja_trim_blocks" doc:"Set trim_blocks in both of those."`
	LstripBlocks bool        `arg:"jinja_lstrip_blocks" doc:"Set lstrip_blocks in both of those."`
}

// ForAgents returns the settings of a server that also apply to its agents' state runs.
func ForAgents(settings *value.Dict) *value.Dict {
	schema := module.Describe[States](module.Spec{})
	shared := value.NewDict(0)
	for key, v := range settings.Fields() {
		if key == "nodegroups" || schema.Param(key) != nil {
			shared.Set(key, v)
		}
	}
	return shared
}

// checkJinja refuses the options of Jinja that Drover lacks.
func checkJinja(settings *value.Dict) error {
	for _, key := range []string{"jinja_env", "jinja_sls_env"} {
		for option, v := range settings.Dict(key).Fields() {
			if err := new(jinja.Syntax).Set(option, v); err != nil {
				return settings.PositionOf(key).Errorf("%s: %w", key, err)
			}
		}
	}
	return nil
}
