package play

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/lang/value"
)

// Listing is --list-hosts, --list-tasks and --list-tags.
type Listing struct{ Hosts, Tasks, Tags bool }

// List describes playbooks without running them, as ansible-playbook does.
func (p *Player) List(ctx context.Context, books []Book, listing Listing) (string, error) {
	var text strings.Builder
	for _, book := range books {
		fmt.Fprintf(&text, "\nplaybook: %s\n", book.Name)
		for i, play := range book.Plays {
			if err := p.newPlayScope(ctx, play).list(&text, i+1, listing); err != nil {
				return "", err
			}
		}
	}
	return p.Runner.Secrets.Text(text.String()), nil
}

func (s *playScope) list(text *strings.Builder, number int, listing Listing) error {
	patterns, err := s.patterns()
	if err != nil {
		return malformed(err)
	}
	playTags := strings.Join(s.shownTags(&s.play.Frame), ",")
	fmt.Fprintf(text, "\n  play #%d (%s): %s\tTAGS: [%s]\n", number, strings.Join(patterns, ","), s.name(), playTags)
	if listing.Hosts {
		hosts, err := s.hosts()
		if err != nil {
			return err
		}
		fmt.Fprintf(text, "    pattern: %s\n    hosts (%d):\n", value.Repr(value.Strings(patterns)), len(hosts))
		for _, host := range hosts {
			fmt.Fprintf(text, "      %s\n", host.Name)
		}
	}
	if listing.Tasks {
		text.WriteString("    tasks:\n")
	}
	var all []string
	for _, task := range s.listed() {
		tags := s.shownTags(&task.Frame)
		all = append(all, tags...)
		if listing.Tasks {
			name := value.Str(task.Module)
			if value.Truthy(task.Name) {
				name = value.Str(task.Name)
				if task.Role != nil && task.ShortModule() != "include_role" {
					name = task.Role.FullName() + " : " + name
				}
			}
			fmt.Fprintf(text, "      %s\tTAGS: [%s]\n", name, strings.Join(tags, ", "))
		}
	}
	if listing.Tags {
		slices.Sort(all)
		fmt.Fprintf(text, "      TASK TAGS: [%s]\n", strings.Join(slices.Compact(all), ", "))
	}
	return nil
}

func (s *playScope) shownTags(frame *playbook.Frame) []string {
	tags, _ := s.tags(frame) // a run reports the error
	slices.Sort(tags)
	return slices.Compact(tags)
}

// listed returns the tasks that run if nothing fails, as far as tags decide.
func (s *playScope) listed() []*playbook.Task {
	var tasks []*playbook.Task
	var visit func([]*playbook.Task)
	visit = func(some []*playbook.Task) {
		for _, task := range some {
			if task.Block != nil {
				visit(task.Block.Tasks)
				visit(task.Block.Always)
			} else if selected, _ := s.selects(task); selected { // a run reports the error
				tasks = append(tasks, task)
			}
		}
	}
	visit(s.play.AllTasks())
	return tasks
}
