package supply

import (
	"context"
	"errors"
	"io"

	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/pillar"
)

// Controller stands in for the server, for hosts that have no agent.
type Controller struct {
	Files  *Files
	Pillar *pillar.Compiler
}

// Answer writes the answer to a host's question to w. id is the name under which the controller reached the host.
func (c *Controller) Answer(ctx context.Context, id string, question []byte, w io.Writer) error {
	if len(question) > link.MaxGrains+1<<20 {
		return errors.New("the host's request is too large")
	}
	return link.Decode(question, func(ask *link.Ask) error {
		if ask.Pillar == nil {
			err := c.Files.Answer(ctx, ask, w)
			if errors.Is(err, ErrNotForFiles) {
				return errors.New("that needs a server, and this host was reached without one")
			}
			return err
		}
		grains := ask.Pillar.Grains.Clone()
		if link.TooDeep(grains) {
			return errors.New("the grains are nested too deep")
		}
		grains.Set("id", id)
		rendered, err := c.Pillar.Compile(ctx, id, grains, ask.Pillar.Env)
		if err != nil {
			return err
		}
		return ask.Pillar.Answer(w, rendered)
	})
}
