package state

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// report waits for the states that are still running, and returns the results by key.
func (r *run) report(ctx context.Context) (*module.Return, error) {
	results := value.NewDict(len(r.started))
	returned := &module.Return{Value: results}
	failed := 0
	for _, o := range r.started {
		result := o.wait()
		results.Set(o.key(), o.describe())
		returned.Changed = returned.Changed || result.Changes.Len() > 0 || result.Verdict == module.Pending
		if result.Verdict == module.Failed {
			failed++
		}
	}
	err := context.Cause(ctx)
	if err == nil && failed > 0 {
		err = fmt.Errorf("%d of %d states failed", failed, len(r.started))
	}
	if err != nil {
		returned.Retcode = codeStateFailure
	}
	return returned, err
}

// describe returns a state's result in Salt's shape. That of a failure also says where the state is written.
func (o *outcome) describe() *value.Dict {
	c, result := o.chunk, o.result
	described := value.DictOf(
		"name", c.Name, "changes", cmp.Or(result.Changes, value.NewDict(0)), "result", verdictValue(result.Verdict), "comment", result.Comment,
		"__sls__", c.SLS, "__run_num__", o.number, "start_time", o.began.Format("15:04:05.000000"),
		"duration", math.Round(o.duration.Seconds()*1e6)/1e3, "__id__", c.ID,
	)
	if len(result.Warnings) > 0 {
		described.Set("warnings", value.Strings(result.Warnings))
	}
	if result.SkipWatch {
		described.Set("skip_watch", true)
	}
	if o.skipped {
		described.Set("__state_ran__", false)
	}
	if result.Verdict == module.Failed && c.at.File != "" {
		described.Set("__source__", c.at.String())
	}
	return described
}

// verdictValue returns True, False or None.
func verdictValue(v module.Verdict) any {
	if v == module.Pending {
		return nil
	}
	return v == module.Succeeded
}
