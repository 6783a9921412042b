package play

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/ansible/vars"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// playScope is a play with its variables: enough to evaluate what no host affects.
type playScope struct {
	player *Player
	runner *taskexec.Runner // the player's
	ctx    context.Context
	play   *playbook.Play
	vars   *vars.Play
	// id and pattern stand for the play and its `hosts` in the journal.
	id, pattern resume.Digest
	// seed makes a resumed run shuffle its hosts as the first did, so that `serial` has the same batches.
	seed uint64
}

func (p *Player) newPlayScope(ctx context.Context, play *playbook.Play) *playScope {
	return &playScope{player: p, runner: p.Runner, ctx: ctx, play: play, seed: rand.Uint64(), vars: p.Runner.Vars.NewPlay(play)}
}

// settings evaluates in frame, for host if that is not nil.
func (s *playScope) settings(frame *playbook.Frame, host *inventory.Host) *taskexec.Settings {
	scope, err := s.runner.Vars.Scope(s.ctx, s.vars, frame, host)
	if err != nil {
		return &taskexec.Settings{Eval: s.runner.Vars.Engine.For(s.ctx, nil), Err: err}
	}
	return &taskexec.Settings{Eval: scope.Evaluator()}
}

// renderLenient evaluates a name, and leaves a template that fails as it is written.
func (s *playScope) renderLenient(name any, frame *playbook.Frame, host *inventory.Host) string {
	if value.HasDeferred(name) {
		name = s.settings(frame, host).Eval.ResolveLenient(name)
	}
	return value.Str(name)
}

func (s *playScope) patterns() ([]string, error) {
	settings := s.settings(&s.play.Frame, nil)
	patterns := settings.Strings(&playbook.Setting{Name: "hosts", Value: s.play.Hosts, At: s.play.At})
	if settings.Err == nil && !slices.ContainsFunc(patterns, func(pattern string) bool { return pattern != "" }) {
		return nil, s.play.At.Errorf("hosts came to nothing: say which hosts the play is for")
	}
	return patterns, settings.Err
}

func (s *playScope) name() string {
	if value.Truthy(s.play.Name) {
		return s.renderLenient(s.play.Name, &s.play.Frame, nil)
	}
	patterns, _ := s.patterns() // hosts reports the error
	return strings.Join(patterns, ",")
}

// hosts returns the play's hosts in the inventory's order.
func (s *playScope) hosts() ([]*inventory.Host, error) {
	patterns, err := s.patterns()
	if err != nil {
		return nil, malformed(err)
	}
	return s.player.Hosts(patterns...)
}

func (s *playScope) ordered(hosts []*inventory.Host) ([]*inventory.Host, error) {
	hosts = slices.Clone(hosts)
	settings := s.settings(&s.play.Frame, nil)
	order := settings.Text(s.play.Order, "inventory")
	switch order {
	case "inventory", "reverse_inventory":
	case "sorted", "reverse_sorted":
		slices.SortFunc(hosts, func(a, b *inventory.Host) int { return cmp.Compare(a.Name, b.Name) })
	case "shuffle":
		rand.New(rand.NewPCG(s.seed, 0)).Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	default:
		return nil, s.play.Order.At.Errorf("order must be inventory, reverse_inventory, sorted, reverse_sorted or shuffle, not %s", order)
	}
	if strings.HasPrefix(order, "reverse_") {
		slices.Reverse(hosts)
	}
	return hosts, settings.Err
}

// batches divides hosts as `order` and `serial` say. The last size repeats.
func (s *playScope) batches(hosts []*inventory.Host) ([][]*inventory.Host, error) {
	hosts, err := s.ordered(hosts)
	if err != nil {
		return nil, err
	}
	settings := s.settings(&s.play.Frame, nil)
	sizes := settings.Strings(s.play.Serial)
	total := len(hosts)
	var batches [][]*inventory.Host
	for len(hosts) > 0 {
		size := total
		if len(sizes) > 0 {
			written := sizes[min(len(batches), len(sizes)-1)]
			text, isShare := strings.CutSuffix(written, "%")
			number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			switch {
			case err != nil:
				return nil, s.play.Serial.At.Errorf("serial must be a number of hosts or a percentage, not %s", value.Repr(written))
			case isShare:
				size = max(int(min(number, 100)/100*float64(total)), 1)
			case number >= 1:
				size = int(min(number, float64(total)))
			}
		}
		size = min(size, len(hosts))
		batches, hosts = append(batches, hosts[:size]), hosts[size:]
	}
	return batches, settings.Err
}

// The strategies.
const (
	linear     = "linear"
	free       = "free"
	hostPinned = "host_pinned"
)

func (s *playScope) strategy() (string, error) {
	settings := s.settings(&s.play.Frame, nil)
	written := settings.Text(s.play.Strategy, s.runner.Config.Strategy)
	// Mitogen's strategies are the usual ones over a faster connection.
	name := strings.TrimPrefix(module.ShortName(written), "mitogen_")
	if !slices.Contains([]string{linear, free, hostPinned}, name) {
		return "", s.play.At.Errorf("the strategy %s is not supported: use linear, free or host_pinned", written)
	}
	return name, settings.Err
}

func (s *playScope) tags(frame *playbook.Frame) ([]string, error) {
	written := value.NewList(frame.Tags...)
	if !value.HasDeferred(written) {
		return taskexec.Flatten(written), nil
	}
	settings := s.settings(frame, nil)
	tags := settings.Strings(&playbook.Setting{Name: "tags", Value: written})
	return tags, settings.Err
}

// selects reports whether --tags and --skip-tags let a task run.
func (s *playScope) selects(task *playbook.Task) (bool, error) {
	tags, err := s.tags(&task.Frame)
	return playbook.TagFilter{Only: s.runner.Config.TagsRun, Skip: s.runner.Config.TagsSkip}.Selects(tags), err
}

func (s *playScope) selectsAny(tasks []*playbook.Task) (found bool) {
	playbook.Walk(tasks, func(task *playbook.Task) {
		if !found {
			found, _ = s.selects(task) // running the task reports the error
		}
	})
	return found
}

// taskName is renderLenient within the task's timeout.
func (s *playScope) taskName(task *playbook.Task, host *inventory.Host) string {
	if !value.HasDeferred(task.Name) {
		return value.Str(task.Name)
	}
	timeout := s.runner.Config.TaskTimeout
	if task.Timeout != nil {
		timeout = s.settings(&task.Frame, host).Seconds(task.Timeout, timeout) // running the task reports any error
	}
	timed := *s
	if timeout > 0 {
		ctx, cancel := context.WithTimeout(s.ctx, timeout)
		defer cancel()
		timed.ctx = ctx
	}
	return timed.renderLenient(task.Name, &task.Frame, host)
}

// title returns a task's name as it is shown.
func (s *playScope) title(task *playbook.Task, host *inventory.Host) string {
	name := value.Str(task.Module)
	if value.Truthy(task.Name) {
		name = s.taskName(task, host)
	}
	if task.ShortModule() == "include_role" {
		if value.Truthy(task.Name) {
			return name
		}
		args, _ := task.Args("") // any error was reported when the task was loaded
		return name + " : " + value.Str(cmp.Or(args.Get("name"), args.Get("role")))
	}
	if task.Role != nil {
		return task.Role.FullName() + " : " + name
	}
	return name
}
