package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"example.com/drover/internal/resource/file"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/file/managed"
)

type fileArgs struct {
	Path    string  `arg:"path,required,path" alias:"dest,name" doc:"The file to manage."`
	State   string  `arg:"state" choices:"absent,directory,file,hard,link,touch" doc:"What the path should be; by default, what it is. Only touch creates a plain file."`
	Src     *string `arg:"src,path" doc:"What a link leads to."`
	Recurse bool    `arg:"recurse" doc:"Give everything in the folder the same attributes."`
	Force   bool    `arg:"force" doc:"Make a link even in place of a file, or to something that is missing."`
	Follow  bool    `arg:"follow" default:"true" doc:"Give the attributes to what a link leads to, not to the link."`
	timeArgs
	fileargs.Attributes
}

type fileResult struct {
	module.Result
	Path  *string        `json:"path,omitempty"`
	Dest  string         `json:"dest,omitempty"`
	Src   **string       `json:"src,omitempty"` // a link's result has it even when it is None
	State string         `json:"state,omitempty"`
	Diff  *fileargs.Diff `json:"diff,omitempty"`
	*fileargs.Info
}

func runFile(ctx context.Context, call *module.Call, args *fileArgs) (*fileResult, error) {
	r := &fileResult{}
	err := args.ensure(ctx, call, r)
	if r.Dest == "" {
		r.Path = &args.Path
	}
	r.Info = fileargs.Describe(args.Path)
	return r, err
}

// ensure brings the path to the wanted state and fills in r. It updates a.Path to the path that it acted on.
func (a *fileArgs) ensure(ctx context.Context, call *module.Call, r *fileResult) error {
	found, err := a.find()
	if err != nil {
		return err
	}
	goal, err := a.goal(call, found)
	if err != nil {
		return err
	}
	shown := found
	if goal.Kind == file.Regular || goal.Kind == file.Folder {
		shown = found.Resolve(a.Follow)
		a.Path = shown.Path
	}
	diff := stateDiff(shown.Path, shown.Kind(), a.State)
	if goal.Kind == file.Absent && call.Diff && found.Status.IsFolder() {
		var content folderContent
		content.add(a.Path)
		diff.Before.Set("path_content", value.From(content))
	}

	changes, err := file.Ensure(ctx, call.Host(), found, goal)
	missing := shown.Status == nil
	if err != nil {
		if goal.Kind == file.Regular && missing {
			r.State = "absent"
		}
		if goal.Kind == file.AnyKind || goal.Kind == file.HardLink && !errors.Is(err, file.ErrNoTarget) {
			a.nameDest(r, goal)
		}
		return a.reword(err, found.Path)
	}
	r.Changed = len(changes) > 0
	a.nameDest(r, goal)
	if goal.Kind == file.Absent && (missing || !call.Check) {
		r.State = "absent"
	}
	wouldCreate := goal.Kind == file.AnyKind && call.Check && r.Changed && changes[0].Property == file.KindProperty
	if !call.Diff || wouldCreate || goal.Kind == file.Absent && missing { // Ansible has no diff for these
		return nil
	}
	a.noteChanges(diff, found, changes)
	r.Diff = diff
	return nil
}

// find examines the path, and chooses a state if none was given.
func (a *fileArgs) find() (*file.Found, error) {
	hasSrc := a.Src != nil && *a.Src != ""
	if hasSrc && a.State != "link" && a.State != "absent" && managed.Peek(a.Path, true).IsFolder() {
		a.Path = file.Join(a.Path, filepath.Base(*a.Src))
	}
	found, err := file.Find(a.Path)
	if err != nil {
		return nil, err
	}
	switch {
	case a.State != "":
	case found.Status != nil:
		a.State = string(found.Kind())
	case a.Recurse:
		a.State = "directory"
	default:
		a.State = "file"
	}
	if a.Recurse && a.State != "directory" {
		return nil, errors.New("recurse option requires state to be 'directory'")
	}
	if hasSrc && a.State != "link" && a.State != "hard" {
		return nil, errors.New("src option requires state to be 'link' or 'hard'")
	}
	return found, nil
}

func (a *fileArgs) goal(call *module.Call, found *file.Found) (goal file.Goal, err error) {
	goal = file.Goal{
		Kind: file.Kind(a.State), Attributes: managed.Attributes(a.Attributes), Follow: a.Follow, Recurse: a.Recurse,
		Target: a.Src, Replace: a.Force, AllowDangling: a.Force && a.State == "link",
	}
	if a.State == "touch" {
		goal.Kind = file.AnyKind
	}
	if goal.Kind == file.Link && a.Src == nil && a.Follow && found.Status.IsLink() {
		goal.Target = new(found.Target())
	}
	goal.Times, err = a.parse(a.State == "touch", call.Env)
	return goal, err
}

// nameDest sets dest in the result, for the states in which Ansible reports dest rather than path.
func (a *fileArgs) nameDest(r *fileResult, goal file.Goal) {
	switch goal.Kind {
	case file.AnyKind:
		r.Dest = a.Path
	case file.Link, file.HardLink:
		r.Dest, r.Src = a.Path, &goal.Target
	}
}

// reword gives an error the words that playbooks look for.
func (a *fileArgs) reword(err error, path string) error {
	dangling, isDangling := errors.AsType[*file.DanglingError](err)
	failed, isFailed := errors.AsType[*file.ChangeError](err)
	switch {
	case errors.Is(err, file.ErrNoTarget) && a.State == "link":
		return errors.New("src is required for creating new symlinks")
	case errors.Is(err, file.ErrNoTarget):
		return errors.New("src is required for creating new hardlinks")
	case isDangling && a.State == "link":
		return fmt.Errorf("src file does not exist, use 'force=yes' if you really want to create the link: %s", dangling.Target)
	case isDangling:
		return errors.New("src does not exist")
	case !isFailed || a.State == "absent":
		return err
	case failed.Property == file.ModifiedProperty || failed.Property == file.AccessedProperty:
		return fmt.Errorf("Error while updating modification or access time: %w", err)
	case a.State == "directory":
		return fmt.Errorf("There was an issue creating %s as requested: %w", path, err)
	case a.State == "touch":
		return fmt.Errorf("Error, could not touch target: %w", err)
	}
	return fmt.Errorf("Error while linking: %w", err)
}
