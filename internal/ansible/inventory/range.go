package inventory

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

func cutBrackets(text string) (head, inside, tail string, found bool) {
	head, rest, _ := strings.Cut(text, "[")
	inside, tail, found = strings.Cut(rest, "]")
	return head, inside, tail, found
}

const (
	// letters is the order of an alphabetic range.
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

	maxRangedName = 1024
	// maxRanged bounds the names that all ranges expand to. A repeated host counts each time, since
	// each mention takes memory.
	maxRanged = 4 * MaxHosts
)

type hostRange struct {
	first, last, step int64
	width             int // pads numbers with zeros
	alphabetic        bool
}

func parseRange(text string) (hostRange, error) {
	r := hostRange{step: 1}
	bounds := strings.Split(text, ":")
	if len(bounds) != 2 && len(bounds) != 3 {
		return r, errRangeForm
	}
	first, last := bounds[0], bounds[1]
	var errs [3]error
	if len(bounds) == 3 {
		r.step, errs[0] = strconv.ParseInt(bounds[2], 10, 62)
	}
	switch {
	case last == "":
		return r, errors.New("host range must specify end value")
	case len(first) == 1 && len(last) == 1 && strings.Contains(letters, first) && strings.Contains(letters, last):
		r.first = int64(strings.Index(letters, first))
		r.last = int64(strings.Index(letters, last))
		r.alphabetic = true
		if r.first > r.last {
			return r, errors.New("host range must have begin <= end")
		}
	case len(first) > 1 && first[0] == '0' && len(first) != len(last):
		return r, errors.New("host range must specify equal-length begin and end formats")
	default:
		r.first, errs[1] = strconv.ParseInt("0"+first, 10, 62)
		r.last, errs[2] = strconv.ParseInt("0"+last, 10, 62)
		if strings.HasPrefix(first, "0") {
			r.width = len(first)
		}
	}
	if errors.Join(errs[:]...) != nil || r.step < 1 {
		return r, errRangeForm
	}
	return r, nil
}

var errRangeForm = errors.New("host range must be begin:end or begin:end:step, in numbers or single letters")

func (r hostRange) size() int64 { return max(0, (r.last-r.first+r.step)/r.step) }

func (r hostRange) item(i int64) string {
	n := r.first + i*r.step
	if r.alphabetic {
		return letters[n : n+1]
	}
	digits := strconv.FormatInt(n, 10)
	return strings.Repeat("0", max(0, r.width-len(digits))) + digits
}

// expandRanges returns the names that a pattern such as web[01:03] stands for.
func expandRanges(pattern string) ([]string, error) {
	if !strings.Contains(pattern, "[") {
		return []string{pattern}, nil
	}
	if len(pattern) > maxRangedName {
		return nil, fmt.Errorf("a name with a range can be at most %d bytes long", maxRangedName)
	}
	if countNames(pattern) > MaxHosts {
		return nil, fmt.Errorf("%s: %w", pattern, errTooManyHosts)
	}
	names := []string{""}
	for rest := pattern; rest != ""; {
		head, inside, tail, closed := cutBrackets(rest)
		if !closed {
			return nil, fmt.Errorf("%s: host range must end with ]", pattern)
		}
		r, err := parseRange(inside)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", pattern, err)
		}
		suffix := ""
		rest = tail
		if !strings.Contains(tail, "[") {
			suffix, rest = tail, ""
		}
		longer := make([]string, 0, int64(len(names))*r.size())
		for _, name := range names {
			for i := range r.size() {
				longer = append(longer, name+head+r.item(i)+suffix)
			}
		}
		names = longer
	}
	return names, nil
}

// countNames returns how many names a pattern expands to. It stops at a faulty range, or once the
// count passes MaxHosts.
func countNames(pattern string) int64 {
	count := int64(1)
	for count <= MaxHosts {
		_, inside, tail, closed := cutBrackets(pattern)
		r, err := parseRange(inside)
		if !closed || err != nil {
			break
		}
		count, pattern = count*min(r.size(), MaxHosts+1), tail
	}
	return count
}
