package agent

import (
	"context"
	"errors"
	"slices"
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/sys/release"
)

var builtinNames = sync.OnceValue(func() (names []string) {
	for _, m := range builtin.Shared().All() {
		names = append(names, m.Name)
	}
	return names
})

func (h *Host) currentProfile() *link.Profile {
	functions := slices.Concat(h.Modules(), builtinNames())
	if h.config.Device != nil {
		functions = h.deviceFunctions()
	}
	return &link.Profile{Version: release.Version(), Grains: h.Grains(), Functions: functions, PillarEnv: h.config.PillarEnv}
}

// profile returns the current profile and marks it as announced, so the caller must send it.
func (h *Host) profile() *link.Profile {
	h.announcing.Lock()
	defer h.announcing.Unlock()
	h.announced = h.currentProfile()
	return h.announced
}

// announceIfStale returns once the server knows of every change. Without a
// server it does nothing, since each connection begins with a profile.
func (h *Host) announceIfStale(ctx context.Context) error {
	h.announcing.Lock()
	defer h.announcing.Unlock()
	now, last := h.currentProfile(), h.announced
	if last != nil && value.Equal(now.Grains, last.Grains) && slices.Equal(now.Functions, last.Functions) {
		return nil
	}
	err := h.ask(ctx, &link.Ask{Profile: now}, nil)
	if err == nil {
		h.announced = now
	} else if errors.Is(err, errNotConnected) {
		return nil
	}
	return err
}
