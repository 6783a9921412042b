package action

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/templating"
	"example.com/drover/internal/lang/charset"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/file"
)

type templateArgs struct {
	Src             string `arg:"src,path" doc:"The template, on the controller. mode=preserve gives the file the template's mode."`
	BlockStart      string `arg:"block_start_string" default:"{%" doc:"What opens a statement."`
	BlockEnd        string `arg:"block_end_string" default:"%}" doc:"What closes a statement."`
	VariableStart   string `arg:"variable_start_string" default:"{{" doc:"What opens an expression."`
	VariableEnd     string `arg:"variable_end_string" default:"}}" doc:"What closes an expression."`
	CommentStart    string `arg:"comment_start_string" default:"{#" doc:"What opens a comment."`
	CommentEnd      string `arg:"comment_end_string" default:"#}" doc:"What closes a comment."`
	TrimBlocks      bool   `arg:"trim_blocks" default:"true" doc:"Drop the newline that follows a statement."`
	LstripBlocks    bool   `arg:"lstrip_blocks" doc:"Drop the spaces and tabs between the start of a line and a statement."`
	NewlineSequence string `arg:"newline_sequence" default:"\\n" doc:"How lines end: \\n, \\r or \\r\\n."`
	OutputEncoding  string `arg:"output_encoding" default:"utf-8" doc:"The encoding of the file that is written."`
	file.InstallArgs

	// Ansible lets these arguments of copy through, and they mean nothing here.
	RemoteSrc   bool `arg:"remote_src"`
	LocalFollow bool `arg:"local_follow"`
	Decrypt     bool `arg:"decrypt"`
	State       any  `arg:"state"`
}

func runTemplate(ctx context.Context, r *Request, args *templateArgs) (*value.Dict, error) {
	switch {
	case args.State != nil:
		return nil, errors.New("'state' cannot be specified on a template")
	case args.Src == "" || args.Dest == "":
		return nil, errors.New("src and dest are required")
	case args.RemoteSrc:
		r.Warn(r.At.Errorf("remote_src has no effect on template, as in Ansible: a template is always read on the controller").Error())
	}
	path, err := loader.Find(r.SearchPath, "templates", args.Src)
	if err != nil {
		return nil, err
	}
	content, err := args.render(r.Eval, path)
	if err != nil {
		return nil, err
	}
	source, err := r.Sources.Offer("", path, r.Files)
	if err != nil {
		return nil, err
	}
	offer := offerText(filepath.Base(path), content)
	offer.Mode = source.Mode
	return r.deliver(ctx, &delivery{shape: file.OneFile, src: path, offers: []Offer{offer}, secret: source.path == ""},
		"block_start_string", "block_end_string", "variable_start_string", "variable_end_string", "comment_start_string", "comment_end_string",
		"trim_blocks", "lstrip_blocks", "newline_sequence", "output_encoding", "remote_src", "local_follow", "decrypt", "state")
}

func (a *templateArgs) render(eval *templating.Evaluator, path string) ([]byte, error) {
	text, err := eval.RenderFile(path, templating.FileOptions{
		Source: a.Src, Dest: a.Dest,
		BlockStart: a.BlockStart, BlockEnd: a.BlockEnd, VariableStart: a.VariableStart, VariableEnd: a.VariableEnd,
		CommentStart: a.CommentStart, CommentEnd: a.CommentEnd,
		NewlineSequence: a.NewlineSequence, KeepBlockNewlines: !a.TrimBlocks, LstripBlocks: a.LstripBlocks,
	})
	if err != nil || a.OutputEncoding == "utf-8" || a.OutputEncoding == "" {
		return []byte(text), err
	}
	codec, err := charset.Find(a.OutputEncoding)
	if err != nil { // the controller can afford the large tables too
		if codec, err = htmlindex.Get(strings.ReplaceAll(a.OutputEncoding, "euc_", "euc-")); err != nil {
			return nil, fmt.Errorf("output_encoding: unknown encoding: %s", a.OutputEncoding)
		}
	}
	content, err := codec.NewEncoder().Bytes([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("what %s gives cannot be written in %s: %w", path, a.OutputEncoding, err)
	}
	return content, nil
}
