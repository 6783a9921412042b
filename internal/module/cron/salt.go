package cron

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	usertab "example.com/drover/internal/resource/crontab"
)

func saltFunctions() []*module.Module {
	return []*module.Module{
		module.Function("cron.raw_cron user", "Return a user's crontab.", func(ctx context.Context, call *module.Call, a *userArgs) (any, error) {
			return readTable(ctx, call, a.User)
		}),
		module.Function("cron.list_tab user", "Return a user's crontab as data.", listTable),
		module.Function("cron.ls user", "Another name for cron.list_tab.", listTable),
		module.Function("cron.get_entry user identifier cmd", "Return one job, or False.", getEntry),
		module.Function("cron.set_job user minute hour daymonth month dayweek cmd commented comment identifier", "Add or change a job.", setJob),
		module.Function("cron.set_special user special cmd commented comment identifier", "Add or change a job with a time such as @daily.", setJob),
		module.Function("cron.rm_job user cmd", "Remove a job.", removeJob),
		module.Function("cron.set_env user name value", "Set a variable.", func(ctx context.Context, call *module.Call, a *envArgs) (any, error) {
			return saltReturn(editTable(ctx, call, a.User, a.put))
		}),
		module.Function("cron.rm_env user name", "Remove a variable.", func(ctx context.Context, call *module.Call, a *envArgs) (any, error) {
			return saltReturn(editTable(ctx, call, a.User, a.remove))
		}),
	}
}

type userArgs struct {
	User string `arg:"user" default:"root" doc:"Whose crontab it is."`
}

// A state run caches each user's table until its file changes. cacheKey is the user's name.
type (
	cacheKey    string
	cachedTable struct {
		version os.FileInfo
		text    string
	}
)

func readTable(ctx context.Context, call *module.Call, user string) (string, error) {
	version := usertab.Version(call.Host(), user)
	if call.State == nil || version == nil {
		return usertab.Read(ctx, call.Host(), user)
	}
	if kept, found := call.State.Memory.Load(cacheKey(user)); found {
		old := kept.(cachedTable).version
		if os.SameFile(old, version) && old.ModTime().Equal(version.ModTime()) && old.Size() == version.Size() {
			return kept.(cachedTable).text, nil
		}
	}
	text, err := usertab.Read(ctx, call.Host(), user)
	// File times are coarse, so a table that has just been written may be written again unnoticed.
	if err == nil && time.Since(version.ModTime()) > time.Second {
		call.State.Memory.Store(cacheKey(user), cachedTable{version, text})
	}
	return text, err
}

// editing keeps states that run in parallel from losing one another's jobs.
var editing sync.Mutex

func editTable(ctx context.Context, call *module.Call, user string, edit func(*table) (outcome, error)) (outcome, error) {
	editing.Lock()
	defer editing.Unlock()
	text, err := readTable(ctx, call, user)
	if err != nil {
		return "", err
	}
	t := parseTable(text)
	result, err := edit(t)
	if err != nil || !result.isChange() {
		return result, err
	}
	return result, usertab.Write(ctx, call.Host(), user, t.String())
}

func saltReturn(result outcome, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return module.Changed(result.isChange(), string(result)), nil
}

func (e entry) describe() *value.Dict {
	if !e.isJob() {
		return value.DictOf("name", e.name, "value", e.text)
	}
	described := value.DictOf("spec", e.times[0])
	if len(e.times) > 1 {
		described = value.DictOf("minute", e.times[0], "hour", e.times[1], "daymonth", e.times[2], "month", e.times[3], "dayweek", e.times[4])
	}
	described.Update(value.DictOf("identifier", nil, "cmd", e.text, "comment", value.From(e.comment), "commented", e.disabled))
	if e.identifier != "" {
		described.Set("identifier", e.identifier)
	}
	return described
}

func listTable(ctx context.Context, call *module.Call, a *userArgs) (any, error) {
	text, err := readTable(ctx, call, a.User)
	t := parseTable(text)
	jobs := value.NewList()
	special := value.NewList()
	variables := value.NewList()
	for _, e := range t.entries {
		switch {
		case len(e.times) == 1:
			special.Append(e.describe())
		case e.isJob():
			jobs.Append(e.describe())
		case e.name != "":
			variables.Append(e.describe())
		}
	}
	return value.DictOf("pre", value.Strings(t.own), "crons", jobs, "special", special, "env", variables), err
}

type findArgs struct {
	userArgs
	Cmd        string `arg:"cmd" doc:"The job's command."`
	Identifier string `arg:"identifier" doc:"The job's identifier."`
}

func getEntry(ctx context.Context, call *module.Call, a *findArgs) (any, error) {
	text, err := readTable(ctx, call, a.User)
	for _, e := range parseTable(text).entries {
		if e.isJob() && (a.Identifier != "" && e.identifier == a.Identifier || a.Cmd != "" && e.text == a.Cmd) {
			return e.describe(), nil
		}
	}
	return false, err
}

func removeJob(ctx context.Context, call *module.Call, a *findArgs) (any, error) {
	sought := entry{times: []string{"*"}, text: a.Cmd, identifier: cmp.Or(a.Identifier, a.Cmd)}
	return saltReturn(editTable(ctx, call, a.User, func(t *table) (outcome, error) { return t.remove(sought), nil }))
}

type timing struct {
	Minute    string  `arg:"minute" default:"*" doc:"The minute. Here and in the next four, random or random:FROM:TO picks a value once."`
	Hour      string  `arg:"hour" default:"*" doc:"The hour."`
	DayMonth  string  `arg:"daymonth" default:"*" doc:"The day of the month."`
	Month     string  `arg:"month" default:"*" doc:"The month."`
	DayWeek   string  `arg:"dayweek" default:"*" doc:"The day of the week."`
	Special   string  `arg:"special" doc:"A time such as @daily, in place of the five fields."`
	Comment   *string `arg:"comment" doc:"A comment for the line above."`
	Commented bool    `arg:"commented" doc:"Comment the job out."`
}

// put adds job to the table with these times, or updates the job that it matches.
func (a *timing) put(t *table, job entry) (outcome, error) {
	job.comment = a.Comment
	job.disabled = a.Commented
	job.times = []string{a.Special}
	if a.Special != "" {
		return t.put(job)
	}
	old := []string{"*", "*", "*", "*", "*"}
	if at := slices.IndexFunc(t.entries, func(e entry) bool { return e.is(job) && len(e.times) == len(old) }); at >= 0 {
		old = t.entries[at].times
	}
	job.times = []string{a.Minute, a.Hour, a.DayMonth, a.Month, a.DayWeek}
	for i, limits := range [][2]int{{0, 59}, {0, 23}, {1, 28}, {1, 12}, {0, 6}} {
		field, err := pickTime(strings.ToLower(strings.TrimSpace(job.times[i])), old[i], limits[0], limits[1])
		if err != nil {
			return "", err
		}
		job.times[i] = field
	}
	return t.put(job)
}

// pickTime resolves "random" in one field of a time. It keeps a value that was picked before, so that
// the job does not move at each run.
func pickTime(field, old string, low, high int) (string, error) {
	switch {
	case len(strings.Fields(field)) != 1:
		return "", fmt.Errorf("%q is not one field of a time", field)
	case !strings.HasPrefix(field, "random"):
		return field, nil
	case old != "*":
		return old, nil
	case field != "random":
		if _, err := fmt.Sscanf(field, "random:%d:%d", &low, &high); err != nil || low < 0 || low > high || high > 59 {
			return "", fmt.Errorf("%q is not a range such as random:10:20", field)
		}
	}
	return strconv.Itoa(low + rand.IntN(high-low+1)), nil
}

type setJobArgs struct {
	findArgs
	timing
}

func setJob(ctx context.Context, call *module.Call, a *setJobArgs) (any, error) {
	job := entry{text: strings.TrimSpace(a.Cmd), identifier: a.Identifier}
	return saltReturn(editTable(ctx, call, a.User, func(t *table) (outcome, error) { return a.put(t, job) }))
}

type envArgs struct {
	userArgs
	Name  string `arg:"name,required" doc:"The variable."`
	Value string `arg:"value" doc:"Its value, as it is to be written."`
}

func (a *envArgs) put(t *table) (outcome, error) {
	text := cmp.Or(strings.TrimSpace(a.Value), `""`) // cron refuses a line that ends at the =
	return t.put(entry{name: strings.TrimSpace(a.Name), text: text})
}

func (a *envArgs) remove(t *table) (outcome, error) { return t.remove(entry{name: a.Name}), nil }
