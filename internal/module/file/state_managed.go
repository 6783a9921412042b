package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
)

type managedArgs struct {
	installArgs
	source.Args
	contentsArgs
	templateArgs
	Template any         `arg:"template" doc:"The engine that renders the content: jinja."`
	Replace  bool        `arg:"replace" default:"true" doc:"Change the content of a file that exists."`
	Attrs    *string     `arg:"attrs" doc:"The flags that chattr sets, such as i."`
	SELinux  *value.Dict `arg:"selinux" doc:"The parts of its context: seuser, serole, setype and serange."`
	Others   *value.Dict `arg:"*" doc:"Any other argument is a variable for the template of a source."`
}

func isKeep(mode any) bool { return strings.EqualFold(value.Str(mode), "keep") }

func managedState(ctx context.Context, call *module.Call, args *managedArgs) (*module.StateResult, error) {
	const contents = "'contents', 'contents_pillar', or 'contents_grains'"
	_, isList := value.Items(args.Source)
	hasSource := isList || value.Truthy(args.Source)
	switch count := args.count(); {
	case count > 0 && hasSource:
		return nil, errors.New("'source' cannot be used in combination with " + contents)
	case count > 0 && isKeep(args.Mode):
		return nil, errors.New("Mode preservation cannot be used in combination with " + contents)
	case count > 1:
		return nil, errors.New("Only one of 'contents', 'contents_pillar', and 'contents_grains' is permitted")
	}
	wanted, err := args.access(call)
	if err != nil {
		return nil, err
	}
	old := managed.Peek(args.Name, true)
	switch {
	case old.IsFolder():
		return nil, fmt.Errorf("Specified target %s is a directory", args.Name)
	case old == nil && !args.Create:
		return module.Unchanged("File %s is not present and is not set for creation", args.Name), nil
	case old != nil && !args.Replace:
		return args.keepContent(ctx, call, wanted, old)
	case hasSource:
		return args.fromSource(ctx, call, wanted, old == nil)
	}
	return args.fromContents(ctx, call, wanted, old)
}

func (a *managedArgs) fromContents(ctx context.Context, call *module.Call, wanted access, old *managed.Status) (*module.StateResult, error) {
	contents, err := a.gather(ctx, call)
	if err != nil {
		return nil, err
	}
	if contents == nil && old != nil {
		return a.keepContent(ctx, call, wanted, old)
	}
	text, err := a.text(ctx, call, contents)
	if err != nil {
		return nil, err
	}
	result, err := a.install(ctx, call, file.MemorySource([]byte(text), 0), wanted)
	if err == nil && contents == nil && result.Changes.Has("diff") {
		result.Changes.Delete("diff")
		result.Changes.Set("new", fmt.Sprintf("file %s created", a.Name))
		result.Comment = "Empty file"
	}
	return result, err
}

func (a *managedArgs) access(call *module.Call) (access, error) {
	mode := a.Mode
	if isKeep(mode) {
		mode = nil
	}
	wanted, err := a.with(call, mode)
	at := &wanted.attributes
	at.Flags = a.Attrs
	at.SEUser, at.SERole, at.SEType, at.SELevel = a.SELinux.Text("seuser"), a.SELinux.Text("serole"), a.SELinux.Text("setype"), a.SELinux.Text("serange")
	return wanted, err
}

func (a *managedArgs) keepContent(ctx context.Context, call *module.Call, wanted access, old *managed.Status) (*module.StateResult, error) {
	changes, err := wanted.apply(ctx, call, a.Name, a.Follow)
	switch {
	case err != nil:
		return nil, err
	case changes.Len() == 0 && call.Check:
		return module.Unchanged("File %s not updated", a.Name), nil
	case changes.Len() == 0:
		return module.Unchanged("File %s exists with proper permissions. No changes made.", a.Name), nil
	case changes.Has("mode"):
		const pending = "File %s will be updated with permissions %s from its current state of %s"
		return call.Changes(changes, "", fmt.Sprintf(pending, a.Name, changes.Get("mode"), fourDigits(old.Mode))), nil
	}
	return call.Changes(changes, "", fmt.Sprintf(pendingFile, a.Name)), nil
}

func (a *managedArgs) text(ctx context.Context, call *module.Call, contents any) (string, error) {
	if contents == nil {
		return "", nil
	}
	text, isBinary := a.join(contents)
	if isBinary {
		return text, nil
	}
	if value.Truthy(a.Template) {
		variables, err := a.over(nil)
		if err != nil {
			return "", err
		}
		text, err = call.RenderText(ctx, value.Str(a.Template), module.Template{Text: text, Env: call.State.Env, Variables: variables})
		if err != nil {
			return "", err
		}
	}
	return a.encode(text)
}

func (a *managedArgs) fromSource(ctx context.Context, call *module.Call, wanted access, isNew bool) (*module.StateResult, error) {
	from, err := source.Find(ctx, call, a.Request(a.Name))
	if errors.Is(err, source.ErrNoneFound) {
		return nil, fmt.Errorf("Unable to manage file: %w", err)
	} else if err != nil {
		return nil, err
	}
	defer from.Close()
	if isKeep(a.Mode) {
		mode, err := from.Mode(ctx)
		if err != nil {
			return nil, err
		}
		if mode != nil {
			wanted.attributes.Mode = int64(*mode)
		}
	}
	var content file.Source
	switch {
	case value.Truthy(a.Template):
		content, err = a.render(ctx, call, from, wanted)
	case call.Check && isNew && from.Digest.Sum != "":
		return &module.StateResult{Verdict: module.Pending, Changes: value.DictOf("newfile", a.Name), Comment: fmt.Sprintf(pendingFile, a.Name)}, nil
	case (a.Follow || !managed.Peek(a.Name, false).IsLink()) && from.Digest.Matches(a.Name):
		return a.keepVerified(ctx, call, wanted)
	default:
		content, err = streamed(ctx, from)
	}
	if err != nil {
		return nil, err
	}
	result, err := a.install(ctx, call, content, wanted)
	if err == nil && isNew {
		noteNewMode(call, result.Changes, a.Name)
	}
	return result, err
}

// keepVerified is for a file that has the source's digest already, so that nothing need be fetched.
func (a *managedArgs) keepVerified(ctx context.Context, call *module.Call, wanted access) (*module.StateResult, error) {
	changes, err := wanted.apply(ctx, call, a.Name, true)
	if err != nil || changes.Len() == 0 {
		return module.Unchanged("File %s is in the correct state", a.Name), err
	}
	return changed(call, changes, "File %s updated", pendingFile, a.Name), nil
}

// runKeywords are the arguments that belong to the run, rather than to a state.
var runKeywords = strings.Fields(`fun state order names onlyif unless creates retry failhard parallel fire_event runas runas_password umask
	reload_modules reload_grains reload_pillar saltenv env require watch prereq onchanges onfail onfail_all listen use`)

func (a *managedArgs) render(ctx context.Context, call *module.Call, from *source.File, wanted access) (file.Source, error) {
	own := value.DictOf("name", a.Name, "source", from.Address, "user", a.User, "group", a.Group, "mode", wanted.mode(), "attrs", value.From(a.Attrs))
	for name, v := range a.Others.Fields() {
		if !strings.HasPrefix(name, "__") && !slices.Contains(runKeywords, strings.TrimSuffix(strings.TrimSuffix(name, "_in"), "_any")) {
			own.Set(name, v)
		}
	}
	if collected := accumulatorsOf(call, a.Name).all(); collected.Len() > 0 {
		own.Set("accumulator", collected)
	}
	variables, err := a.over(own)
	if err != nil {
		return file.Source{}, err
	}
	text, err := from.Render(ctx, value.Str(a.Template), variables)
	return file.MemorySource([]byte(text), 0), err
}
