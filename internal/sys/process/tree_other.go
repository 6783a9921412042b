//go:build !linux

package process

// tree is, without /proc, only the leader's process group.
type tree struct{ leader int }

func newTree(leader int) *tree { return &tree{leader} }

func (t *tree) alive() []int { return groupAlive(t.leader) }

// Birth is not known without /proc.
func Birth(int) string { return "" }
