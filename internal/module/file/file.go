package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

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

// fileTask is one run of the file module.
type fileTask struct {
	*fileArgs
	call     *module.Call
	settings *managed.Settings
	times    fileTimes
	// was is what stood at Path, or nil.
	was    *managed.Status
	result fileResult
}

func runFile(ctx context.Context, call *module.Call, args *fileArgs) (*fileResult, error) {
	t := &fileTask{fileArgs: args, call: call, settings: args.For(call)}
	t.settings.WarnOfUnknownOwners()
	err := t.run(ctx)
	if t.result.Dest == "" {
		t.result.Path = &t.Path
	}
	if err != nil {
		t.result.Diff = nil
	}
	t.result.Info = fileargs.Describe(t.Path)
	return &t.result, err
}

func (t *fileTask) run(ctx context.Context) (err error) {
	if err := t.settleState(); err != nil {
		return err
	}
	if t.times, err = t.parse(t.State == "touch", t.call.Env); err != nil {
		return err
	}
	switch t.State {
	case "absent":
		return t.ensureAbsent()
	case "directory":
		return t.ensureFolder(ctx)
	case "touch":
		return t.touch(ctx)
	case "link":
		return t.ensureLink(ctx)
	case "hard":
		return t.ensureHardLink(ctx)
	}
	return t.ensureFile(ctx)
}

func (t *fileTask) settleState() (err error) {
	hasSrc := t.Src != nil && *t.Src != ""
	if hasSrc && t.State != "link" && t.State != "absent" && managed.Peek(t.Path, true).IsFolder() {
		t.Path = join(t.Path, filepath.Base(*t.Src))
	}
	if t.was, err = managed.Stat(t.Path, false); err != nil && !managed.IsMissing(err) {
		return err
	}
	switch {
	case t.State != "":
	case t.was != nil:
		t.State = t.was.State()
	case t.Recurse:
		t.State = "directory"
	default:
		t.State = "file"
	}
	if t.Recurse && t.State != "directory" {
		return errors.New("recurse option requires state to be 'directory'")
	}
	if hasSrc && t.State != "link" && t.State != "hard" {
		return errors.New("src option requires state to be 'link' or 'hard'")
	}
	return nil
}

// followLink moves on to what a link at Path leads to, and returns the path by
// which to change it.
func (t *fileTask) followLink() (given string) {
	given = t.Path
	if t.Follow && t.was.IsLink() {
		t.Path = managed.RealPath(given)
		t.was = managed.Peek(t.Path, false)
	}
	return given
}

// stateDiff begins the diff of a path that goes from one state to another.
func stateDiff(path string, was *managed.Status, state string) *fileargs.Diff {
	changes := &fileargs.Diff{}
	changes.Note("path", path, path)
	if was.State() != state {
		changes.Note("state", was.State(), state)
	}
	return changes
}

// apply gives a file the task's attributes and times.
func (t *fileTask) apply(ctx context.Context, path string, follow bool, changes *fileargs.Diff) error {
	corrected, err := t.settings.Apply(ctx, path, follow)
	t.result.Changed = t.result.Changed || len(corrected) > 0
	if err != nil {
		return err
	}
	changes.NoteAttributes(t.Attributes, corrected...)
	if !follow && (t.State == "link" || t.was.IsLink()) {
		changes.NoteLinkMode(t.Attributes, 0o777)
	}
	changed, err := t.times.apply(t.call, path, follow, changes)
	t.result.Changed = t.result.Changed || changed
	return err
}

func (t *fileTask) ensureFile(ctx context.Context) error {
	given := t.followLink()
	if t.was == nil {
		t.result.State = "absent"
	}
	if t.was == nil || t.was.IsFolder() || t.was.IsLink() {
		return fmt.Errorf("file (%s) is %s, cannot continue", t.Path, t.was.State())
	}
	t.result.Diff = stateDiff(t.Path, t.was, t.State)
	return t.apply(ctx, given, t.Follow, t.result.Diff)
}

func (t *fileTask) touch(ctx context.Context) error {
	t.result.Dest = t.Path
	missing := managed.Peek(t.Path, t.Follow) == nil
	if t.result.Changed = missing; missing && t.call.Check {
		return nil
	}
	if missing {
		if err := managed.CreateEmpty(t.Path, true); err != nil {
			t.result.Changed = false
			return fmt.Errorf("Error, could not touch target: %w", err)
		}
	}
	t.result.Diff = stateDiff(t.Path, t.was, t.State)
	err := t.apply(ctx, t.Path, t.Follow, t.result.Diff)
	if err != nil && t.was == nil { // it must not stay behind with the wrong owner or mode
		t.result.Changed = false
		return errors.Join(err, managed.Remove(t.Path))
	}
	return err
}

func (t *fileTask) ensureAbsent() error {
	if t.was == nil {
		t.result.State = "absent"
		return nil
	}
	t.result.Diff = stateDiff(t.Path, t.was, t.State)
	if t.call.Diff && t.was.IsFolder() {
		var content folderContent
		content.add(t.Path)
		t.result.Diff.Before.Set("path_content", value.From(content))
	}
	if !t.call.Check {
		if err := managed.Remove(t.Path); err != nil {
			return err
		}
		t.result.State = "absent"
	}
	t.result.Changed = true
	return nil
}

// folderContent is what removing a folder takes with it.
type folderContent struct {
	Folders []string `json:"directories"`
	Files   []string `json:"files"`
}

func (c *folderContent) add(folder string) {
	entries, _ := os.ReadDir(folder) // the removal reports what cannot be read
	for _, entry := range entries {
		if path := join(folder, entry.Name()); entry.IsDir() {
			c.Folders = append(c.Folders, path)
			c.add(path)
		} else {
			c.Files = append(c.Files, path)
		}
	}
}

// join is Python's os.path.join. Unlike filepath.Join it does not clean the
// path, which would change how results spell it and where "link/.." leads.
func join(folder, name string) string {
	if folder == "" || folder[len(folder)-1] == '/' {
		return folder + name
	}
	return folder + "/" + name
}

// parent is the folder that path is in.
func parent(path string) string {
	folder, _ := filepath.Split(path)
	if len(folder) > 1 {
		folder = folder[:len(folder)-1]
	}
	return cmp.Or(folder, ".")
}
