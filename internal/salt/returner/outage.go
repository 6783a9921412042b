package returner

import "context"

// outage records when a returner's destination went down, so that it can report what an Expiring feed
// dropped meanwhile. The age of its cursor would not show that, because an idle returner's cursor is
// old too.
type outage struct {
	// owed is the place of the first entry that could not be delivered, or 0 if there is no outage.
	owed     uint64
	reported bool
}

// noteOutage stores the place at which an outage began. A place of 0 means that it is over.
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
	f.reported = err == nil && oldest > max(f.owed, f.place+1)
	if f.reported {
		f.log.Error("a returner was down for longer than the history is kept, and will not get the results that have expired",
			"returner", f.name, "hint", "raise keep_jobs_seconds or keep_jobs_bytes to outlast such an outage")
	}
	return err
}
