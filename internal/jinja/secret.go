package jinja

import "slices"

// OneWay returns the filter marked as one whose result does not give its input
// away, as a salted hash does not. What any other makes of a secret is a secret.
func (f Filter) OneWay() Filter {
	f.oneWay = true
	return f
}

// Encoding returns the filter marked as one that may rewrite the entries of a
// container, although its tolerance is that of a filter which only moves them.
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
