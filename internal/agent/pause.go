package agent

import "time"

// The pauses before an agent connects again.
const (
	firstPause = 250 * time.Millisecond
	// A refused connection is cheap to retry, so a small fleet is back soon after its server. A server
	// that is too busy to answer gets a longer pause.
	maxQuickPause = 2 * time.Second
	maxBusyPause  = 5 * time.Second
	refusedPause  = 10 * time.Second
	// A large fleet comes no faster than a server can admit it.
	pausePerHost  = time.Millisecond
	maxFleetPause = 15 * time.Second
)

// afterFailure bounds the pause that follows an attempt, given how long that took.
func afterFailure(pause, took time.Duration, fleet int) time.Duration {
	pause = min(pause, maxBusyPause)
	if took < time.Second {
		pause = min(pause, maxQuickPause)
	}
	return max(pause, min(time.Duration(fleet)*pausePerHost, maxFleetPause))
}
