package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/server/audit"
	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/server/tokens"
)

const (
	// Anyone can offer a key, so what is kept of strangers is bounded.
	maxPending     = 20_000
	maxDeniedPerID = 4
)

// keys are those of one id. They are never changed, only replaced.
type keys struct {
	ID    string        `json:"id"`
	State link.KeyState `json:"state"`
	key
	Denied []key `json:"denied,omitempty"`
}

type key struct {
	Public string    `json:"key"`
	From   string    `json:"from"`
	Since  time.Time `json:"since"`
}

// remember replaces an id's keys in memory; nil forgets it. It returns the
// connections whose key is no longer on record, or is rejected.
func (f *Fleet) remember(id string, next *keys) (cut []*broker.Peer) {
	f.mu.Lock()
	defer f.mu.Unlock()
	h := cmp.Or(f.hosts[id], &host{})
	if h.State == link.Pending {
		f.unaccepted--
	}
	if next == nil || next.Public != h.Public || next.State == link.Rejected {
		cut = h.peers
		if h.daemon != nil {
			f.notePresence(id, false)
		}
		h = &host{}
	}
	f.copyStale = true
	if next == nil {
		delete(f.hosts, id)
		return cut
	}
	h.keys = *next
	f.hosts[id] = h
	if h.State == link.Pending {
		f.unaccepted++
	}
	return cut
}

// record stores an id's keys, and only then acts on them. It needs f.keysMu.
func (f *Fleet) record(ctx context.Context, id string, next *keys) (err error) {
	ctx = context.WithoutCancel(ctx) // the store and the memory must agree
	batch := f.Store.Batch()         // saveCopy ends it
	if last := f.keysOf(id); f.profileOf(id) != nil && (next == nil || next.Public != last.Public || next.State != link.Accepted) {
		err = batch.Delete(ctx, store.Key(profileRows, id))
	}
	if err == nil && next == nil {
		err = batch.Delete(ctx, store.Key(keyRows, id))
	} else if err == nil {
		err = batch.Put(ctx, store.Key(keyRows, id), next)
	}
	if err != nil {
		return err
	}
	for _, peer := range f.remember(id, next) {
		peer.End(errors.New("its key was revoked"))
	}
	return nil
}

func (f *Fleet) keysOf(id string) *keys {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if h := f.hosts[id]; h != nil {
		known := h.keys
		return &known
	}
	return nil
}

// Admit decides on a peer's key, and attaches the peer to its host unless the key is refused.
func (f *Fleet) Admit(ctx context.Context, peer *broker.Peer, joinSecret string) (state link.KeyState, reason string, err error) {
	if !f.attach(peer, link.Accepted) {
		f.keysMu.Lock()
		defer f.keysMu.Unlock()
		if state, reason, err = f.decide(ctx, peer, joinSecret); err != nil {
			return "", "", err
		}
		f.attach(peer, link.Accepted, link.Pending)
	}
	state = cmp.Or(state, link.Accepted)
	announcement := value.DictOf("result", state == link.Accepted || state == link.Pending)
	if act := map[link.KeyState]string{link.Accepted: "accept", link.Pending: "pend", link.Denied: "denied"}[state]; act != "" {
		announcement.Set("act", act)
	}
	announcement.Update(value.DictOf("id", peer.ID, "pub", peer.Key))
	source := peer.ID
	if state != link.Accepted {
		source = "" // strangers share one rate limit
	}
	if f.Events.Allow(source, 0) {
		f.Events.Emit("salt/auth", announcement)
	}
	return state, reason, nil
}

func (f *Fleet) decide(ctx context.Context, peer *broker.Peer, joinSecret string) (state link.KeyState, reason string, err error) {
	known := f.keysOf(peer.ID)
	offered := key{Public: peer.Key, From: peer.Address, Since: time.Now().UTC()}
	isOwn := known != nil && known.Public == peer.Key
	if isOwn && known.State != link.Pending {
		return known.State, "an operator has " + string(known.State) + " this key", nil
	}
	// A join token replaces a pending key for the same id, but never one that was accepted or rejected.
	if known == nil || known.State == link.Pending {
		admitted := f.AutoAccept && (known == nil || isOwn) || peer.Via != ""
		spent := ""
		if joinSecret != "" && !admitted {
			if reason, err = f.Tokens.Spend(ctx, joinSecret, peer.ID, peer.Key, f.Reserved(peer.ID)); err != nil {
				return "", "", err
			}
			admitted, spent = reason == "", joinSecret
		}
		if admitted {
			f.Log.Info("a key is accepted", "id", peer.ID, "address", peer.Address, "by_token", spent != "")
			err = f.settle(ctx, api.Accept, peer.ID, &keys{ID: peer.ID, State: link.Accepted, key: offered})
			f.auditAdmission(peer, spent, err)
			return link.Accepted, "", err
		}
	}
	switch {
	case isOwn:
		return link.Pending, reason, nil
	case known != nil:
		reason = "the id " + peer.ID + " has another key: if this host replaces that one, run `drover keys delete " + peer.ID + "`"
		return link.Denied, reason, f.deny(ctx, known, offered)
	case f.unaccepted >= maxPending:
		return link.Denied, fmt.Sprintf("%d keys are pending already: accept or delete some", maxPending), nil
	}
	f.Log.Info("a key is pending", "id", peer.ID, "address", peer.Address, "fingerprint", link.Fingerprint(peer.Key))
	return link.Pending, reason, f.record(ctx, peer.ID, &keys{ID: peer.ID, State: link.Pending, key: offered})
}

// auditAdmission is given the secret of the token that was spent, if one was.
func (f *Fleet) auditAdmission(peer *broker.Peer, spent string, err error) {
	entry := api.AuditEntry{Address: peer.Address, Action: audit.AutoAccept, Details: peer.ID + " by auto_accept"}
	if spent != "" {
		entry.Action = audit.Join
		entry.Details = peer.ID + " with the token " + tokens.ID(spent)
	} else if peer.Via != "" {
		entry.Details = peer.ID + " through the syndic " + peer.Via
	}
	if peer.Via == "" {
		entry.Details += ", key " + link.Fingerprint(peer.Key)
	}
	f.Audit.Record(entry, err)
}

func (f *Fleet) deny(ctx context.Context, known *keys, offered key) error {
	if len(known.Denied) >= maxDeniedPerID || slices.ContainsFunc(known.Denied, func(k key) bool { return k.Public == offered.Public }) {
		return nil
	}
	f.Log.Warn("a second key for a known id is denied", "id", known.ID, "address", offered.From, "fingerprint", link.Fingerprint(offered.Public))
	known.Denied = append(slices.Clip(known.Denied), offered)
	return f.record(ctx, known.ID, known)
}

// settle records a decision, and announces it.
func (f *Fleet) settle(ctx context.Context, action api.KeyAction, id string, next *keys) error {
	err := f.record(ctx, id, next)
	if err == nil {
		f.Events.Emit("salt/key", value.DictOf("result", true, "act", string(action), "id", id))
	}
	return err
}

// Keys returns every key, sorted by id.
func (f *Fleet) Keys() []api.Key {
	all := []api.Key{}
	for _, id := range f.ids(link.Accepted, link.Pending, link.Rejected) {
		if known := f.keysOf(id); known != nil {
			all = append(all, known.describe(id, known.State))
			for _, denied := range known.Denied {
				all = append(all, denied.describe(id, link.Denied))
			}
		}
	}
	return all
}

func (k key) describe(id string, state link.KeyState) api.Key {
	return api.Key{ID: id, State: state, Fingerprint: link.Fingerprint(k.Public), Public: k.Public, Address: k.From, Since: k.Since}
}

// IsDenied reports whether a key is a second one for its id.
func (f *Fleet) IsDenied(id, fingerprint string) bool {
	known := f.keysOf(id)
	return known != nil && slices.ContainsFunc(known.Denied, func(k key) bool { return link.Fingerprint(k.Public) == fingerprint })
}

// Change carries out an operator's decision. admitted hears of each connection that was waiting for it.
func (f *Fleet) Change(ctx context.Context, user string, change *api.KeyChange, admitted func(*broker.Peer)) error {
	if !slices.Contains([]api.KeyAction{api.Accept, api.Reject, api.Delete}, change.Action) {
		return api.Errorf(api.BadRequest, "the action must be accept, reject or delete")
	}
	f.keysMu.Lock()
	defer f.keysMu.Unlock()
	for _, named := range change.Keys {
		if _, found := f.keysOf(named.ID).after(change.Action, named.Fingerprint); !found {
			return api.Errorf(api.NotFound, "%.80s has no key with that fingerprint, so nothing was changed: list the keys again", named.ID)
		}
	}
	for _, named := range change.Keys {
		last := f.keysOf(named.ID)
		next, found := last.after(change.Action, named.Fingerprint)
		if !found { // it went with its id's own key
			continue
		}
		if err := f.settle(ctx, change.Action, named.ID, next); err != nil {
			return err
		}
		f.Log.Info("a key is decided on", "action", change.Action, "id", named.ID, "user", user)
		if change.Action == api.Accept && last.State == link.Pending {
			for _, peer := range f.peersOf(named.ID) {
				f.Events.Emit("salt/auth", value.DictOf("result", true, "act", "accept", "id", peer.ID, "pub", peer.Key))
				admitted(peer)
			}
		}
	}
	return f.saveCopy()
}

// after returns the keys as an action on one of them leaves them.
func (k *keys) after(action api.KeyAction, fingerprint string) (next *keys, found bool) {
	if k == nil {
		return nil, false
	}
	next = &keys{ID: k.ID, State: k.State, key: k.key, Denied: slices.Clone(k.Denied)}
	denied := slices.IndexFunc(k.Denied, func(d key) bool { return link.Fingerprint(d.Public) == fingerprint })
	switch {
	case denied >= 0:
		next.Denied = slices.Delete(next.Denied, denied, denied+1)
		if action == api.Accept {
			next.key, next.State = k.Denied[denied], link.Accepted
		}
	case link.Fingerprint(k.Public) != fingerprint:
		return nil, false
	case action == api.Accept:
		next.State = link.Accepted
	case action == api.Reject:
		next.State = link.Rejected
	default:
		return nil, true
	}
	return next, true
}
