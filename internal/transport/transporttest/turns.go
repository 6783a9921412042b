package transporttest

import (
	"context"
	"fmt"

	"example.com/drover/internal/protocol/wire"
)

// series sends scripts in turn, as far ahead as the transport lets it, and returns how to wait for their codes.
func (h *host) series(ctx context.Context, scripts ...string) (wait func() []wire.Code) {
	codes, turns := make([]wire.Code, len(scripts)), make([]*wire.Turn, len(scripts))
	var ahead *wire.Turn
	for i, script := range scripts {
		turn := wire.NewTurn(ahead)
		ahead, turns[i] = turn, turn
		go func() {
			defer turn.End()
			_, err := h.call(ctx, shell(script), wire.Streams{Turn: turn})
			codes[i] = wire.CodeOf(err)
		}()
		select {
		case <-turn.Sent():
		case <-turn.Over():
		}
	}
	return func() []wire.Code {
		for _, turn := range turns {
			<-turn.Over()
		}
		return codes
	}
}

func testTurns(h *host) {
	log := " >>" + h.dir + "/log"
	codes := h.series(context.Background(), "sleep 0.2; echo 1"+log, "sleep 0.1; echo 2"+log+"; false", "echo 3"+log)()
	h.want("the order", h.sh("cat "+h.dir+"/log")+fmt.Sprint(codes), "1\n2\n3[  ]")
}

func testCancelledTurns(h *host) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		defer cancel()
		_, _ = h.call(ctx, shell("until test -e "+h.dir+"/first; do sleep 0.05; done"), wire.Streams{}) // the codes below tell if it failed
	}()
	codes := h.series(ctx, "touch "+h.dir+"/first; exec sleep 600", "touch "+h.dir+"/second", "touch "+h.dir+"/third")()
	h.want("what ran", h.sh("ls "+h.dir)+fmt.Sprint(codes), "first[stopped unreachable unreachable]")
}
