package fuzz

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/ansible/filter"
	"example.com/drover/internal/ansible/templating"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

var byChanceOrClock = regexp.MustCompile(`random|shuffle|lipsum|password_hash|strftime`)

// sealedJinja has no lookups, no includes, and nothing that looks at this machine.
func sealedJinja() jinja.Options {
	filters, tests := filter.Filters(), filter.Tests()
	for _, name := range strings.Fields("expanduser expandvars relpath realpath fileglob") {
		delete(filters, name)
	}
	for _, name := range strings.Fields("exists link_exists directory file link mount same_file is_dir is_file is_link is_mount is_same_file") {
		delete(tests, name)
	}
	return jinja.Options{Filters: filters, Tests: tests, Do: true, LoopControls: true}
}

func FuzzJinja(f *testing.F) {
	options, tripped := sealedJinja(), false
	options.Functions = []*jinja.Function{jinja.NewFunction("tripwire", "", func(*jinja.Call) (any, error) {
		tripped = true
		return nil, nil
	})}
	vars := parsed(f, fixture(f, "ansible/templating/testdata/vars.yml"))
	vars.Set("h", "{{ tripwire() }}") // as from a host
	before := value.Repr(vars)
	for _, file := range []string{"expressions", "files"} {
		for _, c := range recorded[struct{ Template string }](f, "ansible/templating/testdata/"+file+".jsonl") {
			f.Add(c.Template)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(options.Filters)) {
		f.Add("{{ h | " + name + " }}{{ l | " + name + "(n) }}")
	}
	f.Fuzz(func(t *testing.T, text string) {
		env := jinja.NewEnvironment(options) // anew, since it remembers every template
		// Loops may take any time, but must stop when asked to.
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		render := func() (string, error) {
			v, err := env.NewScope(ctx, templating.Vars(vars)).Evaluate(jinja.InlineKind, text, value.Position{})
			if err == nil {
				v, err = jinja.Final(v)
			}
			if err != nil {
				return "", err
			}
			if value.HasDeferred(v) {
				t.Fatalf("the result holds a template: %s", value.Repr(v))
			}
			return value.Repr(v), nil
		}
		tripped = false
		first, err := render()
		switch {
		case err != nil && strings.Contains(err.Error(), "runtime error"):
			t.Fatalf("a panic was passed off as an error: %v", err)
		case tripped && !strings.Contains(text, "tripwire"):
			t.Fatal("a host's text was evaluated")
		case value.Repr(vars) != before:
			t.Fatalf("variables that hosts share were changed, to %s", value.Repr(vars))
		case err != nil || byChanceOrClock.MatchString(text):
			return
		}
		if second, err := render(); ctx.Err() == nil && (err != nil || second != first) {
			t.Fatalf("it gives %.500s, and then %.500s, %v", first, second, err)
		}
	})
}
