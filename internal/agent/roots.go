package agent

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"

	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
)

// Roots implements module.Agent.
func (h *Host) Roots() module.Roots { return servedRoots{h} }

// servedRoots is file_roots as the host's Source has them.
type servedRoots struct{ host *Host }

func (r servedRoots) Environments(ctx context.Context) (names []string, err error) {
	err = r.host.ask(ctx, &link.Ask{Environments: true}, &names)
	return names, err
}

func (r servedRoots) List(ctx context.Context, env, dir string) (files []wire.File, err error) {
	err = r.host.ask(ctx, &link.Ask{Listing: &link.FileAsk{Env: cmp.Or(env, r.host.config.Env), Path: dir}}, &files)
	return files, err
}

func (r servedRoots) Open(ctx context.Context, env, path string) (io.ReadCloser, error) {
	content, err := r.host.source.Ask(ctx, &link.Ask{File: &link.FileAsk{Env: cmp.Or(env, r.host.config.Env), Path: path}})
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReader(content)
	if _, err := buffered.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		content.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{buffered, content}, nil
}
