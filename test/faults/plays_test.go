//go:build lab

package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/server/servertest"
	"example.com/drover/test/processes"
)

// playbook takes the variables id, and for each host its folder, dir. Its first task is the call.
var playbook = fmt.Sprintf(`
- hosts: all
  gather_facts: false
  tasks:
    - shell: {cmd: %q, chdir: "{{ dir }}"}
    - copy: {src: source, dest: "{{ dir }}/destination/%s"}
    - template: {src: source.j2, dest: "{{ dir }}/destination/%s"}
    - lineinfile: {path: "{{ dir }}/destination/%s", regexp: "^version ", line: "version {{ id }}"}
`, appendScript(byPlay, "{{ id }}"), copied, templated, edited)

var template = fmt.Sprintf("version {{ id }}\n{%% for _ in range(%d) %%}{{ id }} %s\n{%% endfor %%}", fileLines, filler)

// playReport is the part of `drover play --output json` that is checked.
type playReport struct {
	Plays []struct {
		Tasks []struct {
			Hosts []struct {
				Host    string
				Outcome event.Outcome
				Result  struct{ Stdout, Msg string }
			}
		}
	}
}

// playStream returns work that runs one play after another, each in a new process with env.
func (l *lane) playStream(inventory string, env ...string) func(context.Context) {
	for name, text := range map[string]string{"inventory": inventory, "site.yml": playbook, "source.j2": template} {
		servertest.Write(l, filepath.Join(l.home, name), text)
	}
	return func(stopping context.Context) {
		for stopping.Err() == nil {
			if err := l.play(l.plays.Add(1), env); err != nil {
				l.Error(err)
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
}

func (l *lane) play(number int64, env []string) error {
	c := &call{id: fmt.Sprint("play", number), hosts: slices.Sorted(maps.Keys(l.hosts)), runs: map[string]int{}}
	c.forgetful = c.hosts
	defer l.record(c)
	if err := os.WriteFile(filepath.Join(l.home, "source"), []byte(content(copied, c.id)), 0o644); err != nil {
		return err
	}
	var output bytes.Buffer
	p := processes.New(l, l.home, "play", "-i", "inventory", "site.yml", "-e", "id="+c.id, "--output", "json")
	p.Env, p.Stdout = append(p.Env, env...), &output
	if err := p.Start(); err != nil {
		return err
	}
	bounded, cancel := context.WithTimeout(l.Context(), 2*waitLimit)
	defer cancel()
	context.AfterFunc(bounded, func() { _ = p.Process.Kill() })
	_ = p.Wait()
	if l.Context().Err() != nil { // the report says how it went
		return nil
	}
	var report playReport
	if output.Len() == 0 && strings.Contains(p.Log.String(), "server") && p.ProcessState.ExitCode() > 0 {
		return nil // it found no server, and so must have run nothing
	} else if err := json.Unmarshal(output.Bytes(), &report); err != nil || len(report.Plays) != 1 {
		return fmt.Errorf("%s ended with %v and no report (%w):\n%s\n%s", c.id, p.ProcessState, err, &output, p.Log)
	}
	l.takeReport(number, c, report)
	return nil
}

func (l *lane) takeReport(number int64, c *call, report playReport) {
	succeeded := map[string]int{}
	for i, task := range report.Plays[0].Tasks {
		for _, r := range task.Hosts {
			switch {
			case r.Outcome == event.Changed:
				succeeded[r.Host]++
			case r.Outcome == event.Failed && strings.Contains(strings.ToLower(r.Result.Msg), "no space left"):
				l.hosts[r.Host].refusedWrites.Add(1)
			case i > 0 && r.Outcome != event.Unknown && r.Outcome != event.Unreachable:
				l.Errorf("task %d of %s has an outcome that no fault explains: %+v", i+1, c.id, r)
			}
			if i == 0 {
				c.told = append(c.told, result{host: r.Host, outcome: r.Outcome, printed: r.Result.Stdout, message: r.Result.Msg})
			}
		}
	}
	c.accepted, c.kept = true, c.told
	for name, tasks := range succeeded {
		if tasks == 1+len(managedFiles) {
			l.hosts[name].played.Store(number)
		}
	}
}
