package agent

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"

	"example.com/drover/internal/protocol/job"
)

// A ledger is a header, lines of "ID EXPIRY started" and "ID EXPIRY delivered" in Unix seconds, and zeros.
const (
	ledgerName   = "drover-ledger "
	ledgerFormat = 2
	// ledgerSpare is kept as zeros after the lines, so that jobs can still start
	// on a full disk: that is when they are needed.
	ledgerSpare = 16 << 10
)

var errLaterLedger = errors.New("it is from a later release: upgrade the agent")

// ledgerHeader has the checksum of the lines up to the last started job. Its length is fixed, so it is
// rewritten in place.
type ledgerHeader struct {
	// length and sum are of those lines.
	length int
	sum    uint32
	// lostUntil is 0 unless the ledger was found damaged. It is then the latest expiry that a lost line can have had, in Unix milliseconds.
	lostUntil int64
}

// notYetKnown stands for lostUntil until a server has told the time.
const notYetKnown = -1

var ledgerHeaderLength = len(ledgerHeader{}.encode())

func (h ledgerHeader) encode() []byte {
	fields := fmt.Appendf(nil, "%s%d %12d %08x %15d", ledgerName, ledgerFormat, h.length, h.sum, h.lostUntil)
	return fmt.Appendf(fields, " %08x\n", crc32.ChecksumIEEE(fields))
}

func (h *ledgerHeader) add(lines []byte) {
	h.length += len(lines)
	h.sum = crc32.Update(h.sum, crc32.IEEETable, lines)
}

func (e entry) line(id string) []byte {
	state := "started"
	if e.delivered {
		state = "delivered"
	}
	return fmt.Appendf(nil, "%s %d %s\n", id, e.expires, state)
}

// ledgerContent is what could be read of a ledger.
type ledgerContent struct {
	entries map[string]entry
	// header is of all the lines.
	header  ledgerHeader
	damaged bool
	// appendable is set if further lines can follow as it is.
	appendable bool
}

func decodeLedger(content []byte) (ledgerContent, error) {
	first, rest, _ := bytes.Cut(content, []byte("\n"))
	lines := bytes.TrimRight(rest, "\x00")
	c := ledgerContent{entries: map[string]entry{}}
	c.header.add(lines)
	allRead := c.readLines(string(lines))

	var claimed ledgerHeader
	var format int
	// What is missing differs below.
	_, _ = fmt.Sscanf(string(first), ledgerName+"%d %d %x %d", &format, &claimed.length, &claimed.sum, &claimed.lostUntil)
	stated := claimed.encode()
	// A header that differs from ours in its number alone is damaged.
	isOurs := bytes.HasSuffix(first, stated[len(ledgerName)+1:len(stated)-1])
	switch {
	case string(first) == ledgerName+"1": // it has no sum, but was never without its spare room
		c.damaged = !allRead || len(content) < ledgerSpare || len(lines) == len(rest)
	case format > ledgerFormat && !isOurs && isHeaderOfALaterFormat(first):
		return c, errLaterLedger
	default:
		c.damaged = !bytes.HasPrefix(content, stated) || claimed.length < 0 || claimed.length > len(lines) ||
			crc32.ChecksumIEEE(lines[:claimed.length]) != claimed.sum || len(rest) < ledgerSpare
		c.header.lostUntil = claimed.lostUntil
		c.appendable = !c.damaged && allRead && (len(lines) == 0 || lines[len(lines)-1] == '\n')
	}
	return c, nil
}

// isHeaderOfALaterFormat reports whether the format number stands alone. In a damaged header it can
// run into the next field, and look larger.
func isHeaderOfALaterFormat(first []byte) bool {
	return len(first) == len(ledgerName)+1 || first[len(ledgerName)+1] == ' '
}

// readLines reports whether it could read them all. A last line that a power cut tore was never synced, so its job did not start.
func (c *ledgerContent) readLines(lines string) (all bool) {
	all = true
	for line := range strings.Lines(lines) {
		var id, state string
		var e entry
		_, err := fmt.Sscanf(line, "%s %d %s\n", &id, &e.expires, &state)
		if err == nil && job.CheckID(id) == nil && (state == "started" || state == "delivered") {
			e.delivered = state == "delivered"
			c.entries[id] = e
		} else if strings.HasSuffix(line, "\n") {
			all = false
		}
	}
	return all
}
