package returner

import "context"

// outage lets a returner tell what an Expiring feed has dropped while it was down. Its cursor
// cannot: that of a returner which has had nothing to do is old too.
type outage struct {
	// owed is the place of the entry at which it began; 0 if there is none.
	owed     uint64
	reported bool
}

// noteOutage stores that one has begun at a place, or with 0, that it is over.
func (f *follower) noteOutage(ctx context.Context, owed uint64) {
	feed, expires := f.feed.(Expiring)
	if !expires || (owed == 0) == (f.owed == 0) {
		return
	}
	if f.persist(ctx, func() error { return feed.SetOwed(ctx, f.name, owed) }) {
		f.outage = outage{owed: owed}
	}
}

// reportLoss logs, once in an outage, that the feed has dropped what the returner had yet to read.
func (f *follower) reportLoss(ctx context.Context) error {
	feed, expires := f.feed.(Expiring)
	if !expires || f.owed == 0 || f.reported {
		return nil
	}
	oldest, err := feed.Oldest(ctx)
	if f.reported = err == nil && oldest > max(f.owed, f.place+1); f.reported {
		f.log.Error("a returner was down for longer than the history is kept, and will not get the results that have expired",
			"returner", f.name, "hint", "raise keep_jobs_seconds or keep_jobs_bytes to outlast such an outage")
	}
	return err
}
