// Package alternatives manages the links of update-alternatives.
package alternatives

import (
	"context"
	"os"
	"strconv"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// Follower is a link that changes with its group's.
type Follower struct{ Name, Link, Path string }

// Choice is one of the files that a link can lead to.
type Choice struct {
	Priority  int
	Family    string
	Followers []Follower
}

// Group is what update-alternatives knows of a name.
type Group struct {
	Manual        bool
	Link, Current string
	Choices       map[string]*Choice
}

// parse reads --display, as both Debian's and Red Hat's programs print it.
func parse(text string) *Group {
	g := &Group{Choices: map[string]*Choice{}}
	links := map[string]string{}
	last := &Choice{}
	for i, line := range managed.Lines(text) {
		line = strings.TrimSpace(line)
		verb, rest, _ := strings.Cut(line, " ")
		isFollower := verb == "slave" || verb == "follower"
		if i == 0 {
			g.Manual = strings.Contains(rest, "manual")
		} else if path, ok := strings.CutPrefix(line, "link currently points to "); ok {
			g.Current = path
		} else if name, path, ok := strings.Cut(rest, ": "); ok && isFollower {
			if path != "(null)" {
				last.Followers = append(last.Followers, Follower{name, links[name], path})
			}
		} else if name, link, ok := strings.Cut(rest, " is "); ok && isFollower {
			links[name] = link
		} else if ok && verb == "link" && name != "best version" {
			g.Link = link
		} else if path, details, ok := strings.Cut(line, " - "); ok {
			family, priority, _ := strings.Cut(details, "priority ")
			last = &Choice{Family: strings.TrimSpace(strings.TrimPrefix(family, "family"))}
			last.Priority, _ = strconv.Atoi(priority)
			g.Choices[path] = last
		}
	}
	return g
}

// Read returns a group, which has no choices if its name is new.
func Read(ctx context.Context, h resource.Host, name string) (*Group, error) {
	if err := resource.CheckNames(name); err != nil {
		return nil, err
	}
	output, err := h.Run(ctx, "update-alternatives", "--display", name) // it fails for a new name
	return parse(output.Stdout), err
}

// Current returns the file that a group leads to, or "". It starts no program.
func Current(h resource.Host, name string) string {
	path, _ := os.Readlink(h.Root + "/etc/alternatives/" + name) // a new name has no link
	return path
}

// Update runs update-alternatives unless this is a dry run, and returns what it printed.
func Update(ctx context.Context, h resource.Host, arguments ...string) (string, error) {
	if h.Check {
		return "", nil
	}
	return h.Output(ctx, append([]string{"update-alternatives"}, arguments...)...)
}
