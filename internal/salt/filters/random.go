package filters

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/filter"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pyrandom"
	"example.com/drover/internal/lang/value"
)

func randomFilters() table {
	ansibles := filter.Filters()
	randomHash := jinja.NewFilter("hash_type=None", func(c *jinja.Call, _ any) (any, error) {
		return c.Apply(ansibles["hash"], rand.Text(), []any{cmp.Or(c.Args[0], "md5")}, nil)
	})
	return table{
		"random": onItems("", func(c *jinja.Call, items []any) (any, error) {
			return c.Apply(ansibles["random"], value.NewList(items...), nil, nil)
		}),
		"random_shuffle": onItems("seed=None", func(c *jinja.Call, items []any) (any, error) {
			return pyrandom.SaltSample(items, len(items), c.Args[0])
		}),
		"random_sample": onItems("size, seed=None", func(c *jinja.Call, items []any) (any, error) {
			size, err := c.Int(0)
			if err != nil {
				return nil, err
			}
			return pyrandom.SaltSample(items, size, c.Args[1])
		}),
		"random_hash": randomHash, "rand_str": randomHash,
		"random_str": simple(randomText),
		"gen_mac": onText("", func(_ *jinja.Call, prefix string) (any, error) {
			return prefix + ":" + strings.ReplaceAll(fmt.Sprintf("% X", randomBytes(3)), " ", ":"), nil
		}),
	}
}

func randomBytes(count int64) []byte {
	drawn := make([]byte, count)
	rand.Read(drawn)
	return drawn
}

func randomText(input any) (string, error) {
	size, isInt := input.(int64)
	if !isInt || size < 0 || size > jinja.MaxItems {
		return "", fmt.Errorf("it takes a length up to %d", jinja.MaxItems)
	}
	return base64.StdEncoding.EncodeToString(randomBytes(size))[:size], nil
}
