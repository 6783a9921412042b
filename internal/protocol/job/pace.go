package job

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/protocol/event"
)

// These rules hold for a job on the server, and for a call that the controller makes host by host.

// Window returns how many of total hosts a batch lets work at once.
func Window(batch string, total int) (int, error) {
	if batch == "" {
		return total, nil
	}
	number := strings.Trim(batch, "%") // Salt takes %10 too
	size, err := strconv.ParseFloat(number, 64)
	isShare := number != batch
	if err != nil || !(size > 0) || size > math.MaxInt32 || !isShare && size != math.Trunc(size) {
		return 0, fmt.Errorf("the batch %q must be a number of hosts or a percentage, such as 3 or 10%%", batch)
	}
	if isShare {
		size = size * float64(total) / 100
	}
	return max(int(size), 1), nil
}

// Subset picks up to count of some hosts at random, and keeps their order.
func Subset[Host any](hosts []Host, count int) []Host {
	places := rand.Perm(len(hosts))[:min(count, len(hosts))]
	slices.Sort(places)
	picked := make([]Host, len(places))
	for i, place := range places {
		picked[i] = hosts[place]
	}
	return picked
}

// FailsHard reports whether, under failhard, no further host starts after this outcome. A host that was not reached did no harm.
func FailsHard(outcome event.Outcome) bool {
	return outcome == event.Failed || outcome == event.Unknown
}
