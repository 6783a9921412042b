package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/salt/sls"
)

// firstOrder is the order of the first state that has none of its own.
const firstOrder = 10_000

// loader renders sls files into high data. It goes on after an error, to report all that there are.
type loader struct {
	session *sls.Session
	call    *module.Call

	high   *high
	errors []error
	// matchedNothing says that the top file has nothing for this host.
	matchedNothing bool

	seen      map[selected]bool
	nextOrder int64
}

// selected is an sls name, or a glob of them, in an environment.
type selected struct{ env, name string }

// source is a file that holds states.
type source struct {
	selected
	path string
}

func newLoader(session *sls.Session, call *module.Call) *loader {
	return &loader{session: session, call: call, high: &high{byID: map[string]*block{}}, seen: map[selected]bool{}, nextOrder: firstOrder}
}

func (l *loader) fail(err error) { l.errors = append(l.errors, err) }

func (l *loader) load(ctx context.Context, request *module.StateRequest) {
	env := l.session.Env()
	l.high.asWritten = request.Show == module.ShowLow && len(request.SLS) > 0
	switch {
	case len(request.SLS) > 0:
		for _, name := range request.SLS {
			l.include(ctx, selected{env, name}, value.Position{})
		}
	case request.Template != nil:
		l.render(ctx, source{selected{env, request.Template.Address}, request.Template.Address}, *request.Template)
	case request.High != nil:
		l.read(ctx, source{selected: selected{env: env}}, request.High)
	default:
		chosen := l.selectByTop(ctx, request.Top)
		l.matchedNothing = len(chosen) == 0
		for _, c := range chosen {
			l.include(ctx, c.selected, c.at)
		}
	}
	if names, isText := request.Exclude.(string); isText {
		request.Exclude = value.Strings(module.SplitNames(names))
	}
	l.exclude(request.Exclude, value.Position{File: "exclude="})
}

// include loads the files that a name stands for, unless they are loaded. at is where the name is written.
func (l *loader) include(ctx context.Context, wanted selected, at value.Position) {
	names, err := l.expand(ctx, wanted)
	for _, name := range names {
		err = errors.Join(err, l.includeOne(ctx, selected{wanted.env, name}))
	}
	if err != nil {
		l.fail(at.Errorf("%w", err))
	}
}

// expand returns the names that a glob stands for, and any other name as it is.
func (l *loader) expand(ctx context.Context, wanted selected) ([]string, error) {
	if !sls.IsGlob(wanted.name) {
		return []string{wanted.name}, nil
	}
	names, err := sls.Expand(wanted.name, func(dir string) ([]string, error) { return l.walk(ctx, wanted.env, dir) })
	if err == nil && len(names) == 0 {
		err = wanted.notFound()
	}
	return names, err
}

func (s selected) notFound() error {
	return fmt.Errorf("No matching sls found for '%s' in env '%s'", s.name, s.env)
}

func (l *loader) walk(ctx context.Context, env, dir string) (paths []string, err error) {
	files, err := l.session.Roots().List(ctx, env, dir)
	for _, file := range files {
		if file.Kind != wire.Folder {
			paths = append(paths, file.Name)
		}
	}
	return paths, err
}

// includeOne returns only an error in finding the file. Those within it have places of their own.
func (l *loader) includeOne(ctx context.Context, wanted selected) error {
	if l.seen[wanted] {
		return nil
	}
	l.seen[wanted] = true
	from, text, err := l.find(ctx, wanted)
	if err == nil {
		l.render(ctx, from, module.Template{Address: "salt://" + from.path, Text: text})
	}
	return err
}

// find returns the file of an sls name, and its text.
func (l *loader) find(ctx context.Context, wanted selected) (source, string, error) {
	for _, path := range sls.Paths(wanted.name) {
		if text, err := l.session.Read(ctx, wanted.env, path); !errors.Is(err, fs.ErrNotExist) {
			return source{wanted, path}, text, err
		}
	}
	return source{}, "", wanted.notFound()
}

// renderFile returns the data of an sls file or a top file.
func (l *loader) renderFile(ctx context.Context, from source, template module.Template) (*value.Dict, error) {
	template.Env, template.Variables = from.env, sls.Variables(from.name, from.path)
	template.Renderers, template.HonourShebang = sls.Renderers(l.session.Config()), true
	rendered, err := l.session.Render(ctx, l.call, template)
	if err != nil {
		return nil, fmt.Errorf("Rendering SLS '%s:%s' failed: %w", from.env, from.name, err)
	}
	data, isDict := rendered.(*value.Dict)
	if !isDict {
		return nil, fmt.Errorf("%s: SLS %s does not render to a dictionary, but to a %s", from.path, from.name, value.TypeName(rendered))
	}
	return data, nil
}

func (l *loader) render(ctx context.Context, from source, template module.Template) {
	data, err := l.renderFile(ctx, from, template)
	if err != nil {
		l.fail(err)
		return
	}
	l.read(ctx, from, data)
}

// read adds a file's states. They and its extensions stand before those that it includes, and the states run after those.
func (l *loader) read(ctx context.Context, from source, data *value.Dict) {
	own := l.readBlocks(from, data, "include", "exclude", "extend")
	for _, b := range own {
		l.add(b)
	}
	switch extensions := data.Get("extend").(type) {
	case nil:
	case *value.Dict:
		l.high.extensions = append(l.high.extensions, l.readBlocks(from, extensions)...)
	default:
		l.fail(data.PositionOf("extend").Errorf("Extension value in SLS '%s:%s' is not a dictionary", from.env, from.name))
	}
	l.exclude(data.Get("exclude"), data.PositionOf("exclude"))
	l.readIncludes(ctx, from, data)
	for _, b := range own {
		l.number(b)
	}
}

func (l *loader) readBlocks(from source, data *value.Dict, reserved ...string) (blocks []*block) {
	for key, body := range data.All() {
		id, isText := key.(string)
		b := &block{id: id, sls: from.name, env: from.env, at: cmp.Or(data.PositionOf(value.Str(key)), value.Position{File: from.path})}
		if slices.Contains(reserved, id) || strings.HasPrefix(id, "__") {
			continue
		}
		if !isText {
			l.fail(b.at.Errorf("ID '%s' in SLS '%s' is not formed as a string, but is a %s: put quotes around it", value.Str(key), b.sls, value.TypeName(key)))
		} else if err := b.read(body); err != nil {
			l.fail(err)
		} else {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func (l *loader) add(b *block) {
	if other := l.high.byID[b.id]; other != nil {
		l.fail(b.at.Errorf("Detected conflicting IDs, SLS IDs need to be globally unique: '%s' is in SLS '%s:%s' and, at %s, in SLS '%s:%s'",
			b.id, b.env, b.sls, other.at, other.env, other.sls))
		return
	}
	for _, d := range b.declarations {
		for _, a := range d.arguments {
			if _, isList := value.Items(a.value); !isList && slices.Contains(mustBeLists, a.name) {
				l.fail(a.at.Errorf("The %s statement in state '%s' in SLS '%s' needs to be formed as a list", a.name, b.id, b.sls))
			}
		}
	}
	l.high.byID[b.id] = b
	l.high.blocks = append(l.high.blocks, b)
}

// number orders the states that have no order as they were written.
func (l *loader) number(b *block) {
	if l.session.Config().Get("state_auto_order") == false {
		return
	}
	for _, d := range b.declarations {
		if d.find("order") == nil {
			d.arguments = append(d.arguments, argument{name: "order", value: l.nextOrder, at: d.at})
			l.nextOrder++
		}
	}
}

// readIncludes follows a list whose items are NAME or ENV: NAME.
func (l *loader) readIncludes(ctx context.Context, from source, data *value.Dict) {
	at := data.PositionOf("include")
	items, isList := value.Items(data.Get("include"))
	if !isList && data.Has("include") {
		l.fail(at.Errorf("Include Declaration in SLS %s is not formed as a list", from.name))
	}
	for _, item := range items {
		env := from.env
		if pair, isDict := item.(*value.Dict); isDict && pair.Len() == 1 {
			env, item = value.Str(pair.Keys()[0]), pair.Values()[0]
		}
		name, err := sls.Included(value.Str(item), from.path)
		if err != nil {
			l.fail(at.Errorf("%w", err))
			continue
		}
		l.include(ctx, selected{env, name}, at)
	}
}

// exclude reads a list whose items are NAME, sls: NAME or id: ID.
func (l *loader) exclude(list any, at value.Position) {
	items, isList := value.Items(list)
	if !isList && list != nil {
		l.fail(at.Errorf("Exclude Declaration is not formed as a list"))
	}
	for _, item := range items {
		r, err := readReference(item, "sls", at)
		if err == nil && r.kind != "sls" && r.kind != "id" {
			err = at.Errorf("exclude takes `sls: NAME` and `id: ID`, not %s", r)
		}
		if err != nil {
			l.fail(err)
			continue
		}
		l.high.exclusions = append(l.high.exclusions, r)
	}
}
