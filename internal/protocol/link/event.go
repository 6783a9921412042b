package link

import (
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
)

const (
	// MaxEventData bounds the data of an event, as JSON.
	MaxEventData = 256 << 10
	maxTag       = 512
	// StampLayout is that of the times in an event, which are in UTC.
	StampLayout = "2006-01-02T15:04:05.000000"
	// refusedMark begins the reason for closing a stream if that is a Refusal.
	refusedMark = "\x15"
)

// ErrRefused is what the error of an Ask matches if asking again cannot help.
var ErrRefused = errors.New("refused")

// Refusal is an error that matches ErrRefused, on both sides of a stream.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Is serves errors.Is.
func (Refusal) Is(target error) bool { return target == ErrRefused }

// CheckEvent refuses an event that no bus takes.
func CheckEvent(tag string, data *value.Dict) error {
	if tag == "" || len(tag) > maxTag || strings.ContainsFunc(tag, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return Refusal(fmt.Sprintf("an event's tag must be 1 to %d characters, on one line", maxTag))
	}
	if content, err := data.MarshalJSON(); err != nil || len(content) > MaxEventData || TooDeep(data) {
		return Refusal(fmt.Sprintf("an event's data must fit in %d KiB of JSON, and %d levels", MaxEventData>>10, MaxDepth))
	}
	return nil
}

// BeaconPrefix begins the tags of a host's beacons.
func BeaconPrefix(id string) string { return "salt/beacon/" + id + "/" }

// HostEvent returns a host's event as the server shows it, or why the host may not raise it.
func HostEvent(id, tag string, data *value.Dict) (*value.Dict, error) {
	isBeacon := strings.HasPrefix(tag, BeaconPrefix(id))
	isOwn := isBeacon || strings.HasPrefix(tag, "salt/minion/"+id+"/")
	isServers := strings.HasPrefix(tag, "salt/") || strings.HasPrefix(tag, "minion/") || tag == "minion_start" || strings.Trim(tag, "0123456789") == ""
	if isServers && !isOwn && tag != "" {
		return nil, Refusal(fmt.Sprintf("the tag %.80q is the server's or another host's: use one of your own, such as myco/deploy/done", tag))
	}
	shown := WrapEvent(id, tag, data)
	if isBeacon {
		shown = data.Clone()
		shown.Set("id", id)
	}
	return shown, CheckEvent(tag, shown)
}

// WrapEvent wraps what a host says, as Salt does.
func WrapEvent(id, tag string, data any) *value.Dict {
	return value.DictOf("id", id, "cmd", "_minion_event", "pretag", nil, "data", data, "tag", tag)
}
