package schedules

import (
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// Settings are the keys of an entry, in the order that Salt lists them.
type Settings struct {
	Function   string      `arg:"function,required"`
	Seconds    float64     `arg:"seconds"`
	Minutes    float64     `arg:"minutes"`
	Hours      float64     `arg:"hours"`
	Days       float64     `arg:"days"`
	Args       any         `arg:"args" alias:"job_args"`
	Kwargs     *value.Dict `arg:"kwargs" alias:"job_kwargs"`
	MaxRunning int         `arg:"maxrunning" default:"1"`
	Name       string      `arg:"name"`
	Enabled    bool        `arg:"enabled" default:"true"`
	JIDInclude bool        `arg:"jid_include" default:"true"`
	Cron       string      `arg:"cron"`
	When       any         `arg:"when"`
	Once       string      `arg:"once"`
	OnceFormat string      `arg:"once_fmt"`
	Splay      any         `arg:"splay"`
	RunOnStart bool        `arg:"run_on_start"`
	Until      string      `arg:"until"`
	After      string      `arg:"after"`
	Range      *value.Dict `arg:"range"`
	ReturnJob  bool        `arg:"return_job" default:"true"`
	Returners  []string    `arg:"returner"`
	Metadata   *value.Dict `arg:"metadata"`
	NoLog      bool        `arg:"no_log"`
	Persist    bool        `arg:"persist"`
}

// Schema checks and decodes the keys of an entry.
func Schema() *module.Module { return module.Describe[Settings](module.Spec{Name: "schedule"}) }
