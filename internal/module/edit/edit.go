// Package edit holds the modules that change part of a text file.
package edit

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"

	"example.com/drover/internal/lang/charset"
	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/file/managed"
)

// maxEdited bounds a file, which is edited in memory.
const maxEdited = 256 << 20

// The values of rc that Ansible gives for a path that cannot be edited.
const (
	rcFolder  = 256
	rcMissing = 257
)

// Modules returns the package's modules.
func Modules() []*module.Module {
	return append(iniFunctions(),
		module.Define(module.Spec{
			Name: "lineinfile", Summary: "Add, replace or remove a line of a file.",
			Effect: module.Ensures, Batchable: true,
		}, runLineInFile),
		module.Define(module.Spec{
			Name: "blockinfile", Summary: "Manage the lines between two markers in a file.",
			Effect: module.Ensures, Batchable: true,
		}, runBlockInFile),
		module.Define(module.Spec{
			Name: "replace", Summary: "Replace every match of a regular expression in a file.",
			Batchable: true,
		}, runReplace),
		module.Define(module.Spec{
			Name: "ini_file", Aliases: []string{"community.general.ini_file"}, Summary: "Manage an option or a section of an INI file.",
			Effect: module.Ensures, Batchable: true,
		}, runINI),
	)
}

type fileArgs struct {
	Path     string `arg:"path,required,path" alias:"dest,destfile,name" doc:"The file to edit."`
	Backup   bool   `arg:"backup" doc:"Keep a dated copy of the file before changing it."`
	Validate string `arg:"validate" doc:"A command that must accept the new content first; %s stands for its path."`
	Encoding string `arg:"encoding" default:"utf-8" doc:"The file's encoding."`
	fileargs.Attributes
}

type result struct {
	module.Result
	Msg        string  `json:"msg"`
	RC         *int    `json:"rc,omitempty"`
	Found      *int    `json:"found,omitempty"`
	Backup     *string `json:"backup,omitempty"`
	BackupFile string  `json:"backup_file,omitempty"`
	Diff       any     `json:"diff,omitempty"`
}

// document is a file that is being edited.
type document struct {
	*fileArgs
	call    *module.Call
	charset encoding.Encoding
	exists  bool
	text    string
	result  result
	// attributes is how the file's owner and mode change.
	attributes fileargs.Diff
}

// open reads the file, which may be missing. The document is never nil.
func (a *fileArgs) open(call *module.Call) (d *document, err error) {
	d = &document{fileArgs: a, call: call}
	d.charset, err = charset.Find(a.Encoding)
	if err != nil {
		return d, err
	}
	if managed.Peek(a.Path, true).IsFolder() {
		d.result.RC = new(rcFolder)
		return d, fmt.Errorf("Path %s is a directory !", a.Path)
	}
	d.text, err = managed.ReadAll(a.Path, maxEdited)
	if managed.IsMissing(err) {
		return d, nil
	} else if err != nil {
		return d, err
	}
	d.exists = true
	if d.charset != encoding.Nop {
		d.text, err = d.charset.NewDecoder().String(d.text)
		if err != nil {
			return d, fmt.Errorf("%s is not in %s: %w", a.Path, a.Encoding, err)
		}
	}
	return d, nil
}

// unifyLineEnds reads the text as Python does in text mode, so that a file that
// is changed ends up with the bytes that Ansible would give it.
func (d *document) unifyLineEnds() {
	d.text = strings.ReplaceAll(strings.ReplaceAll(d.text, "\r\n", "\n"), "\r", "\n")
}

func (d *document) missing(noun string) error {
	d.result.RC = new(rcMissing)
	return fmt.Errorf("%s %s does not exist !", noun, d.Path)
}

// save sets the file's attributes. It also writes text, unless msg is empty, which means that the
// content is unchanged.
func (d *document) save(ctx context.Context, text, msg string) error {
	settings := d.For(d.call)
	// As in Ansible, the content goes to what a link leads to, the attributes to the link.
	was := managed.Peek(d.Path, false)
	isLink := was.IsLink()
	writes := msg != "" && !d.call.Check
	if writes {
		forContent := settings
		if isLink {
			forContent = managed.Attributes{UnsafeWrites: d.UnsafeWrites}.For(d.call.Host())
		}
		if err := d.write(ctx, forContent, text); err != nil {
			return err
		}
	}
	d.result.Changed, d.result.Msg = msg != "", msg
	corrected := d.attributes.Before != nil
	if isLink || d.exists && !writes {
		changes, err := settings.Apply(ctx, d.Path, false)
		if err != nil {
			return err
		}
		d.attributes.NoteAttributes(d.Attributes, changes...)
		corrected = len(changes) > 0
	}
	if isLink {
		d.attributes.NoteLinkMode(d.Attributes, was.Mode)
	}
	if corrected {
		d.result.Changed = true
		d.result.Msg = strings.TrimPrefix(msg+" and ownership, perms or SE linux context changed", " and ")
	}
	return nil
}

func (d *document) write(ctx context.Context, settings *managed.Settings, text string) (err error) {
	if d.charset != encoding.Nop {
		if text, err = d.charset.NewEncoder().String(text); err != nil {
			return fmt.Errorf("the new content of %s cannot be written in %s: %w", d.Path, d.Encoding, err)
		}
	}
	if !d.exists {
		if _, err := managed.MakeFolders(filepath.Dir(d.Path)); err != nil {
			return fmt.Errorf("Error creating %s: %w", filepath.Dir(d.Path), err)
		}
	}
	file := &managed.File{Path: d.Path, Follow: true, Content: strings.NewReader(text), Backup: d.Backup}
	file.Validate = fileargs.Validator(d.call, d.Validate)
	err = settings.Write(ctx, file)
	d.result.BackupFile = file.BackupPath
	d.attributes.NoteAttributes(d.Attributes, file.Changes...)
	return err
}

type attributesDiff struct {
	fileargs.Diff
	BeforeHeader string `json:"before_header"`
	AfterHeader  string `json:"after_header"`
}

// saveLines is save for the modules whose result always has a diff.
func (d *document) saveLines(ctx context.Context, text, msg string) error {
	if err := d.save(ctx, text, msg); err != nil {
		return err
	}
	content := module.Diff{Before: "", After: "", BeforeHeader: d.Path + " (content)", AfterHeader: d.Path + " (content)"}
	if d.call.Diff {
		content.Before, content.After = d.text, text
	}
	d.result.Diff = content
	if d.exists || !d.call.Check {
		header := d.Path + " (file attributes)"
		d.result.Diff = []any{content, attributesDiff{d.attributes, header, header}}
	}
	return nil
}

// anchorArgs say where new lines go.
type anchorArgs struct {
	InsertAfter  *string `arg:"insertafter" doc:"Put what is new after the last line that matches this; at the end if none does, or for EOF."`
	InsertBefore *string `arg:"insertbefore" doc:"Put what is new before the last line that matches this; at the end if none does, or at the start for BOF."`
}

// anchor returns the pattern, if there is one, and whether new lines go before its match.
func (a *anchorArgs) anchor() (pattern string, before bool, err error) {
	switch {
	case a.InsertAfter != nil && a.InsertBefore != nil:
		return "", false, errors.New("parameters are mutually exclusive: insertbefore|insertafter")
	case a.InsertBefore != nil:
		return *a.InsertBefore, true, nil
	case a.InsertAfter != nil && *a.InsertAfter != "EOF":
		return *a.InsertAfter, false, nil
	}
	return "", false, nil
}

func compile(argument, pattern string, flags pyre.Flags) (*pyre.Regexp, error) {
	re, err := pyre.Compile(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid regular expression: %w", argument, err)
	}
	return re, nil
}

// endLine returns text with a final newline, unless it is empty.
func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
