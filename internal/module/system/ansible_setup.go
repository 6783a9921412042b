package system

import (
	"context"
	"time"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/facts"
)

// PythonArgument carries ansible_python_interpreter from the controller to setup.
const PythonArgument = "_python"

// SetupModule returns the module that gathers facts.
func SetupModule() *module.Module {
	return module.Define(module.Spec{
		Name: "setup", Aliases: []string{"gather_facts"}, Summary: "Gather facts about the host.",
		Effect: module.Reads, GathersFacts: true,
	}, runSetup)
}

type setupArgs struct {
	Subset   []string `arg:"gather_subset" default:"all" doc:"Which facts to add to the minimal ones, such as network or hardware. !NAME leaves some out, and !all,!min leaves out all that are not named."`
	Timeout  int      `arg:"gather_timeout" default:"10" doc:"Seconds after which a probe is given up and named in a warning."`
	Filter   []string `arg:"filter" doc:"Return only the facts that match one of these globs."`
	FactPath string   `arg:"fact_path,path" default:"/etc/ansible/facts.d" doc:"The folder of *.fact files and programs that fill ansible_local."`
	Parallel *bool    `arg:"parallel" doc:"Has no effect: probes always run at the same time."`
	Python   string   `arg:"_python"`
}

func runSetup(ctx context.Context, call *module.Call, args *setupArgs) (*module.Result, error) {
	found, warnings, err := facts.Gather(ctx, facts.Options{
		Subset:   args.Subset,
		Filter:   args.Filter,
		FactPath: args.FactPath,
		Python:   args.Python,
		Timeout:  time.Duration(args.Timeout) * time.Second,
		Env:      call.Env,
	})
	for _, warning := range warnings {
		call.Warn("%s", warning)
	}
	return &module.Result{Facts: found}, err
}
