package job

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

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

// Subset picks up to count hosts at random from those that are available, and keeps their order.
func Subset[Host any](hosts []Host, count int, available func(Host) bool) []Host {
	hosts = slices.DeleteFunc(slices.Clone(hosts), func(host Host) bool { return !available(host) })
	places := rand.Perm(len(hosts))[:min(count, len(hosts))]
	slices.Sort(places)
	picked := make([]Host, len(places))
	for i, place := range places {
		picked[i] = hosts[place]
	}
	return picked
}

// Pace says how work moves over its hosts.
type Pace struct {
	// Window is how many hosts work at once, and Wait how long a place stays empty after each.
	Window   int
	Wait     time.Duration
	FailHard bool
}

// Pace returns the pace of a request over total hosts. Window must have accepted its Batch.
func (r *Request) Pace(total int) Pace {
	window, _ := Window(r.Batch, total)
	return Pace{Window: window, Wait: r.BatchWait.Duration(), FailHard: r.FailHard}
}

// HaltAfter returns the halt that a host's outcome calls for, which is unset if other hosts may still start.
// A host that was not reached did no harm.
func (p Pace) HaltAfter(host string, outcome event.Outcome) Halt {
	if p.FailHard && (outcome == event.Failed || outcome == event.Unknown) {
		return Halt{Cause: FailedHard, By: host}
	}
	return Halt{}
}
