// Package cron holds Ansible's module, and Salt's functions and states, for crontabs.
package cron

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// marker begins the comment that names a job. It is Ansible's, so that either tool finds the other's jobs.
const marker = "#Ansible: "

// Modules returns the package's modules.
func Modules() []*module.Module {
	return append(saltFunctions(), module.DefineWithCall("", module.Spec{
		Name: "cron", Summary: "Manage a job or a variable in a crontab.",
		Effect: module.Ensures, Batchable: true,
	}, runCron))
}

type cronArgs struct {
	Name         string  `arg:"name,required" doc:"The job's name, by which it is found again, or the variable's."`
	Job          *string `arg:"job" alias:"value" doc:"The command, or the variable's value."`
	State        string  `arg:"state" choices:"absent,present" default:"present" doc:"Whether it should be there."`
	User         string  `arg:"user" doc:"Whose crontab to edit or, in a cron_file, who runs the job."`
	CronFile     string  `arg:"cron_file,path" doc:"A file to edit in place of a user's crontab; relative to /etc/cron.d."`
	Minute       string  `arg:"minute" default:"*" doc:"The minute."`
	Hour         string  `arg:"hour" default:"*" doc:"The hour."`
	Day          string  `arg:"day" alias:"dom" default:"*" doc:"The day of the month."`
	Month        string  `arg:"month" default:"*" doc:"The month."`
	Weekday      string  `arg:"weekday" alias:"dow" default:"*" doc:"The day of the week."`
	SpecialTime  string  `arg:"special_time" choices:"annually,daily,hourly,monthly,reboot,weekly,yearly" doc:"A time by name, in place of the five fields."`
	Disabled     bool    `arg:"disabled" doc:"Comment the job out."`
	Env          bool    `arg:"env" doc:"Manage a variable rather than a job."`
	InsertAfter  string  `arg:"insertafter" doc:"Put a new variable after this one."`
	InsertBefore string  `arg:"insertbefore" doc:"Put a new variable before this one."`
	Backup       bool    `arg:"backup" doc:"Keep a copy of the crontab before changing it."`
}

type cronResult struct {
	module.Result
	Jobs       *[]string    `json:"jobs,omitempty"`
	Envs       *[]string    `json:"envs,omitempty"`
	CronFile   string       `json:"cron_file,omitempty"`
	State      string       `json:"state,omitempty"`
	BackupFile string       `json:"backup_file,omitempty"`
	Diff       *module.Diff `json:"diff,omitempty"`
}

func (a *cronArgs) schedule() string {
	return strings.Join([]string{a.Minute, a.Hour, a.Day, a.Month, a.Weekday}, " ")
}

func (a *cronArgs) check() error {
	present := a.State == "present"
	switch {
	case a.InsertAfter != "" && a.InsertBefore != "":
		return errors.New("parameters are mutually exclusive: insertafter|insertbefore")
	case a.SpecialTime != "" && a.schedule() != "* * * * *":
		return errors.New("You must specify time and date fields or special time.")
	case present && a.Job == nil:
		return errors.New("You must specify 'job' to install a new cron job or variable")
	case present && a.CronFile != "" && a.User == "" && !a.Env:
		return errors.New("To use cron_file=... parameter you must specify user=... as well")
	case present && a.InsertAfter+a.InsertBefore != "" && !a.Env:
		return errors.New("Insertafter and insertbefore parameters are valid only with env=yes")
	case a.Env && strings.Contains(a.Name, " "):
		return errors.New("Invalid name for environment variable")
	case strings.ContainsAny(a.Name+a.User+a.schedule(), "\r\n") || present && strings.ContainsAny(strings.Trim(*a.Job, "\r\n"), "\r\n"):
		return errors.New("a line break inside the name, time or job would become a line of its own in the crontab: remove it")
	}
	return nil
}

func runCron(ctx context.Context, call *module.Call, h resource.Host, args *cronArgs) (*cronResult, error) {
	if err := args.check(); err != nil {
		return nil, err
	}
	tab, err := openCrontab(ctx, h, args.User, args.CronFile)
	if err != nil {
		return nil, err
	}
	edit := args.editJob
	if args.Env {
		edit = args.editVariable
	}
	lines, err := edit(managed.Lines(tab.text))
	if err != nil {
		return nil, err
	}
	result, text := &cronResult{CronFile: args.CronFile}, managed.JoinLines(lines)
	result.Jobs, result.Envs = names(lines)
	result.Changed = text != tab.text
	if !result.Changed {
		return result, nil
	}
	if args.Backup && !h.Check {
		result.BackupFile, err = tab.backup()
		if err != nil {
			return nil, err
		}
	}
	diff := &module.Diff{Before: tab.text, After: text, BeforeHeader: tab.title(), AfterHeader: tab.title()}
	if call.Diff {
		result.Diff = diff
	}
	if tab.path == "" || args.Env || strings.TrimSpace(text) != "" {
		return result, tab.save(ctx, text)
	}
	result.Jobs = nil
	result.Envs = nil
	result.State = "absent"
	diff.After = ""
	diff.AfterHeader = "/dev/null"
	if h.Check {
		return result, nil
	}
	return result, managed.Remove(tab.path)
}

func (a *cronArgs) jobLine() string {
	line := a.schedule()
	if a.SpecialTime != "" {
		line = "@" + a.SpecialTime
	}
	if a.CronFile != "" {
		line += " " + a.User
	}
	if a.Disabled {
		line = "#" + line
	}
	return line + " " + strings.Trim(*a.Job, "\r\n")
}

func (a *cronArgs) editJob(lines []string) ([]string, error) {
	var edited, wanted []string
	if a.State == "present" {
		wanted = []string{marker + a.Name, a.jobLine()}
	}
	named, placed := slices.Contains(lines, marker+a.Name), false
	for i := 0; i < len(lines); i++ {
		// The same job without a name is adopted, rather than run twice.
		adopted := !named && !placed && wanted != nil && lines[i] == wanted[1] && (i == 0 || !strings.HasPrefix(lines[i-1], marker))
		if lines[i] != marker+a.Name && !adopted {
			edited = append(edited, lines[i])
			continue
		}
		if !adopted && i+1 < len(lines) && !strings.HasPrefix(lines[i+1], marker) {
			i++
		}
		if !placed {
			edited = append(edited, wanted...)
			placed = true
		}
	}
	if !placed {
		edited = append(edited, wanted...)
	}
	return edited, nil
}

func (a *cronArgs) editVariable(lines []string) ([]string, error) {
	declares := func(name string) func(string) bool {
		return func(line string) bool { return strings.HasPrefix(line, name+"=") }
	}
	at := slices.IndexFunc(lines, declares(a.Name))
	lines = slices.DeleteFunc(lines, declares(a.Name))
	if a.State == "absent" {
		return lines, nil
	}
	if anchor := a.InsertAfter + a.InsertBefore; at < 0 && anchor != "" {
		at = slices.IndexFunc(lines, declares(anchor))
		if at < 0 {
			return nil, fmt.Errorf("Variable named '%s' not found.", anchor)
		}
		if a.InsertAfter != "" {
			at++
		}
	}
	return slices.Insert(lines, max(at, 0), a.Name+`="`+strings.Trim(*a.Job, "\r\n")+`"`), nil
}

func names(lines []string) (jobs, variables *[]string) {
	jobs, variables = new([]string), new([]string)
	for _, line := range lines {
		if name, isJob := strings.CutPrefix(line, marker); isJob {
			*jobs = append(*jobs, name)
		} else if name, _, found := strings.Cut(line, "="); found && name != "" && !strings.ContainsAny(name, " \t") {
			*variables = append(*variables, name)
		}
	}
	return jobs, variables
}
