package link

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// Carried is one frame of a session that a syndic carries for a host. With no
// frame, it ends that session. The syndic begins one by sending its first frame.
type Carried struct {
	Host string
	// Number tells a host's sessions apart. It only rises.
	Number uint64
	Frame  []byte
}

// Carry sends a Carried.
func (s *Session) Carry(c Carried) error {
	return s.Send(KindCarry, json.RawMessage(append(fmt.Appendf(nil, "%s %d\n", c.Host, c.Number), c.Frame...)))
}

// DecodeCarried reads what Carry sent.
func DecodeCarried(payload []byte) (c Carried, err error) {
	head, frame, _ := bytes.Cut(payload, []byte("\n"))
	if _, err := fmt.Sscanf(string(head), "%s %d", &c.Host, &c.Number); err != nil {
		return c, errors.New("a carried frame is malformed")
	}
	c.Frame = frame
	return c, CheckID(c.Host)
}
