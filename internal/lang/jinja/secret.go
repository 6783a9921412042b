package jinja

import "slices"

// OneWay marks a filter whose input cannot be recovered from its result, such as a salted hash. For
// any other filter, a result that is made from a secret is a secret too.
func (f Filter) OneWay() Filter {
	f.oneWay = true
	return f
}

// Encoding marks a filter that may rewrite the entries of a container. Without the mark, a filter that
// accepts undefined entries is assumed only to move them.
func (f Filter) Encoding() Filter {
	f.encodes = true
	return f
}

// trackSecrets tells the run's secrets what a filter or method has made.
func (f *Filter) trackSecrets(c *Call, input, result any) {
	if _, isVerdict := result.(bool); isVerdict || f.oneWay || f.shallow || f.sharesResult {
		return
	}
	inputs := slices.Concat([]any{input}, c.Args, c.Rest, c.Keywords.Values())
	// Entries that are only picked or moved stay as they were, so a large container need not be read.
	movesEntries := !f.encodes && (isContainer(result) || f.tolerance != PlainData)
	if movesEntries && slices.ContainsFunc(inputs, isContainer) {
		return
	}
	c.render.scope.env.options.Secrets.Derive(result, inputs...)
}

// trackSecrets is for a slice or an operator. One of a container only moves its entries.
func (f *frame) trackSecrets(result, left, right any) {
	secrets := f.scope.env.options.Secrets
	if secrets.InUse() && !isContainer(left) {
		secrets.Derive(result, left, right)
	}
}

// lockedError is a !vault value that the run's passwords do not open.
type lockedError struct {
	envelope string
	err      error
}

func (e *lockedError) Error() string { return e.err.Error() }
func (e *lockedError) Unwrap() error { return e.err }

// Unlocking marks a filter that has a password of its own. If the run cannot decrypt a !vault input,
// the filter gets the encrypted text.
func (f Filter) Unlocking() Filter {
	f.unlocks = true
	return f
}

// envelopeOf returns the encrypted text if v is itself a locked value, and otherwise v.
func envelopeOf(v any) any {
	if u, ok := v.(*Undefined); ok {
		if locked, ok := u.cause.(*lockedError); ok { //nolint:errorlint // text that was built from one is no envelope
			return locked.envelope
		}
	}
	return v
}
