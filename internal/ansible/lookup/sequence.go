package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

const sequenceOptions = "start end count stride format"

// maxSequenceBound keeps the arithmetic on a sequence's numbers from overflowing.
const maxSequenceBound = 1 << 40

func sequence(c *call) ([]any, error) {
	if len(c.Terms) == 0 {
		return numbers(c.options())
	}
	return c.eachText(func(term string) ([]any, error) {
		if o, ok := c.sequenceShorthand(term); ok {
			return numbers(o)
		}
		stray, o, err := c.withInline(term, sequenceOptions)
		if err != nil || stray != "" {
			return nil, cmp.Or(err, fmt.Errorf("unrecognized arguments to with_sequence: %s", stray))
		}
		return numbers(o)
	})
}

// sequenceShorthand reads "[start-]end[/stride][:format]".
func (c *call) sequenceShorthand(term string) (*options, bool) {
	bounds, format, _ := strings.Cut(strings.TrimSpace(term), ":")
	bounds, stride, _ := strings.Cut(bounds, "/")
	start, end, hasStart := strings.Cut(bounds, "-")
	if !hasStart {
		start, end = "", start
	}
	if end == "" || strings.Trim(start+end+stride, "0123456789") != "" {
		return nil, false
	}
	values := c.Keywords.Clone()
	for name, text := range map[string]string{"start": start, "end": end, "stride": stride, "format": format} {
		if text != "" {
			values.Set(name, text)
		}
	}
	return &options{values: values}, true
}

func numbers(o *options) ([]any, error) {
	start := o.int("start", 1)
	stride := o.int("stride", 1)
	format := o.text("format", "%d")
	end, count := o.int("end", 0), o.int("count", 0)
	switch {
	case o.err != nil:
		return nil, o.err
	case max(start, end, stride) > maxSequenceBound || min(start, end, stride) < -maxSequenceBound:
		return nil, fmt.Errorf("start, end and stride must be within %d of zero", int64(maxSequenceBound))
	case o.given("count") && o.given("end"):
		return nil, errors.New("can't specify both count and end in with_sequence")
	case !o.given("count") && !o.given("end"):
		return nil, errors.New("must specify count or end in with_sequence")
	case stride < 0 && count > 0 && count <= jinja.MaxItems:
		// Ansible stops at start + count*stride - 1, which counting down is past the count. Playbooks depend on it.
		count += 1 + 1/-stride
	case o.given("count"), stride == 0:
	case stride > 0 && end < start:
		return nil, errors.New("to count backwards make stride negative")
	case stride < 0 && end > start:
		return nil, errors.New("to count forward don't make stride negative")
	default:
		count = (end-start)/stride + 1
	}
	switch {
	case count < 0:
		return nil, errors.New("count cannot be negative")
	case count > jinja.MaxItems:
		return nil, errTooMany
	case stride == 0:
		return nil, nil
	}
	formatted := make([]any, count)
	for i := range formatted {
		text, err := jinja.Percent(format, value.Tuple{start + int64(i)*stride})
		if err != nil {
			return nil, fmt.Errorf("bad formatting string %s: %w", format, err)
		}
		formatted[i] = text
	}
	return formatted, nil
}
