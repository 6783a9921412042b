package job

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// maxDigits keeps a folded number within an int64.
const maxDigits = 18

// stem is a name with one number cut out of it.
type stem struct{ prefix, suffix string }

// family is the names that share a stem and are padded alike.
type family struct {
	stem
	width int // 0 for no padding
}

// Fold writes names briefly, as in "web[01-40,45],db1". Names that differ in one
// number are put together where the first of them stood.
func Fold(names []string) string {
	shared, padded := map[stem]int{}, map[family]bool{}
	for _, name := range names {
		for s, digits := range stemsOf(name) {
			shared[s]++
			if len(digits) > 1 && digits[0] == '0' {
				padded[family{s, len(digits)}] = true
			}
		}
	}
	var order []family
	numbers := map[family][]int64{}
	for _, name := range names {
		f, digits := family{stem: stem{prefix: name}, width: -1}, ""
		for s, run := range stemsOf(name) {
			if digits == "" || shared[s] >= shared[f.stem] {
				f, digits = family{s, len(run)}, run
			}
		}
		if digits != "" && !padded[f] {
			f.width = 0
		}
		if numbers[f] == nil {
			order = append(order, f)
		}
		n, _ := strconv.ParseInt(cmp.Or(digits, "0"), 10, 64)
		numbers[f] = append(numbers[f], n)
	}
	parts := make([]string, len(order))
	for i, f := range order {
		parts[i] = f.fold(numbers[f])
	}
	return strings.Join(parts, ",")
}

// stemsOf yields each way to cut a number out of name, with the number.
func stemsOf(name string) iter.Seq2[stem, string] {
	return func(yield func(stem, string) bool) {
		for start := 0; start < len(name); start++ {
			end := start
			for end < len(name) && '0' <= name[end] && name[end] <= '9' {
				end++
			}
			if end > start && end-start <= maxDigits && !yield(stem{name[:start], name[end:]}, name[start:end]) {
				return
			}
			start = end
		}
	}
}

func (f family) fold(numbers []int64) string {
	if f.width < 0 { // a name without a number
		return f.prefix
	}
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	if len(numbers) == 1 {
		return f.prefix + f.format(numbers[0]) + f.suffix
	}
	var runs []string
	for first := 0; first < len(numbers); first++ {
		run := f.format(numbers[first])
		last := first
		for last+1 < len(numbers) && numbers[last+1] == numbers[last]+1 {
			last++
		}
		if last > first {
			run += "-" + f.format(numbers[last])
		}
		runs = append(runs, run)
		first = last
	}
	return f.prefix + "[" + strings.Join(runs, ",") + "]" + f.suffix
}

func (f family) format(n int64) string {
	digits := strconv.FormatInt(n, 10)
	return strings.Repeat("0", max(0, f.width-len(digits))) + digits
}
