package store

import "context"

// backlog bounds the items that wait for the disk, and how many share a write.
const backlog = 4096

// Queue appends items to the history, as lists of those that have come during the last write. It is safe for concurrent use.
type Queue[T any] struct {
	store   *Store
	subject string
	lost    func(count int, err error)
	waiting chan queued[T]
	ended   chan struct{}
}

type queued[T any] struct {
	item   T
	stored chan<- error // may be nil
}

// NewQueue returns one that stores nothing until Run.
func NewQueue[T any](s *Store, subject string, lost func(count int, err error)) *Queue[T] {
	return &Queue[T]{store: s, subject: subject, lost: lost, waiting: make(chan queued[T], backlog), ended: make(chan struct{})}
}

// Len is how many items wait for the disk.
func (q *Queue[T]) Len() int { return len(q.waiting) }

// Ended is closed once nothing more is stored.
func (q *Queue[T]) Ended() <-chan struct{} { return q.ended }

// Add waits only if the disk is far behind. stored, unless it is nil, must have room for the write's result.
func (q *Queue[T]) Add(item T, stored chan<- error) {
	select {
	case q.waiting <- queued[T]{item, stored}:
	case <-q.ended:
	}
}

// Run stores items until ctx ends and none is left.
func (q *Queue[T]) Run(ctx context.Context) {
	defer close(q.ended)
	for ctx.Err() == nil || len(q.waiting) > 0 {
		select {
		case first := <-q.waiting:
			batch := []queued[T]{first}
			for awaited := 0; len(q.waiting) > 0 && len(batch) < backlog && awaited < 16; { // those that are waited for may be large
				next := <-q.waiting
				batch = append(batch, next)
				if next.stored != nil {
					awaited++
				}
			}
			q.write(context.WithoutCancel(ctx), batch)
		case <-ctx.Done():
		}
	}
}

func (q *Queue[T]) write(ctx context.Context, batch []queued[T]) {
	items := make([]T, len(batch))
	for i := range batch {
		items[i] = batch[i].item
	}
	draft, err := NewDraft(q.subject, items)
	if err == nil {
		_, err = q.store.Append(ctx, draft)
	}
	if err != nil {
		q.lost(len(batch), err)
	}
	for _, entry := range batch {
		if entry.stored != nil {
			entry.stored <- err
		}
	}
}
