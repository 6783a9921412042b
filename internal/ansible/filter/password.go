package filter

import (
	"cmp"
	"sync"

	pure "example.com/drover/internal/lang/filter"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/crypt"
)

// passwordHasher remembers hashes whose salt was given. Each takes a good part
// of a second, and every host of a play asks for the same one.
type passwordHasher struct{ results sync.Map }

type hashRequest struct {
	scheme, password string
	options          crypt.Options
}

func (r hashRequest) hash() (string, error) { return crypt.Hash(r.scheme, r.password, r.options) }

func (h *passwordHasher) filter(c *jinja.Call, password string) (any, error) {
	saltSize, sizeErr := value.ToInt(pure.OptionalText(c, 2, "0"))
	rounds, roundsErr := value.ToInt(pure.OptionalText(c, 3, "0"))
	if err := cmp.Or(sizeErr, roundsErr); err != nil {
		return nil, err
	}
	request := hashRequest{c.Text(0), password, crypt.Options{
		Salt: pure.OptionalText(c, 1, ""), SaltSize: int(saltSize), Rounds: int(rounds), Ident: pure.OptionalText(c, 4, ""),
	}}
	if request.options.Salt == "" {
		return request.hash()
	}
	result, _ := h.results.LoadOrStore(request, sync.OnceValues(request.hash))
	return result.(func() (string, error))()
}
