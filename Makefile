BUILD := CGO_ENABLED=0 go build -ldflags='-s -w'

# For every target, so that all share one build cache, and a clone in another folder does too.
export GOFLAGS += -trimpath

.PHONY: all dist test test-full test-lab test-dist fuzz faults soak bench lint clean

all:
	$(BUILD) -o bin/ ./cmd/...

# The caller's GOFLAGS would change the checksums. The programs are stripped, so debugging data would only take time.
dist test-dist: export GOFLAGS = -trimpath -gcflags=all=-dwarf=false

# DISTFLAGS takes what `go run -C packaging . -help` lists.
dist:
	rm -rf dist
	go run -C packaging . $(DISTFLAGS)

# As the programs are built, so that everything is compiled only once more than for the race detector.
dist test test-lab test-dist faults soak lint: export CGO_ENABLED = 0

# Needs only Go. -short leaves the slowest suites to test-full.
test:
	go test -vet=off -short -timeout 15m ./...

# All of test, and the slow suites, under the race detector, which needs a C compiler. By default it ends each process with a
# second's sleep. It is kept out of bcrypt, which it slows many times over, and which shares no memory.
test-full: export CGO_ENABLED = 1
test-full: export GORACE = atexit_sleep_ms=0
test-full:
	go test -vet=off -timeout 15m -race -gcflags=golang.org/x/crypto/blowfish=-race=false ./...

# Needs root, debootstrap, OpenSSH and ansible-core: see docs/internals/development.md.
# The suites wait much, so three run at once; in reverse order the longest start first.
test-lab:
	go test -vet=off -tags lab -count=1 -p 3 -timeout 15m $$(grep -rl '^//go:build lab' test internal/transport | xargs -n 1 dirname | sort -ru | sed 's|^|./|')

# Checks all that a plain `make dist` has built. Needs what test-lab does, rpm, and qemu-user-static's programs on PATH.
test-dist:
	go test -vet=off -tags lab,dist -count=1 -timeout 30m -run Release ./test/install

# Go searches with one target at a time. What it finds goes to test/fuzz/testdata.
FUZZTIME ?= 10m
FUZZ ?= Inventory Targets KeyValue Jinja YAML Vault Frames
fuzz:
	for name in $(FUZZ); do \
		go test -vet=off ./test/fuzz -run '^$$' -fuzz "^Fuzz$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x $(FUZZFLAGS) || exit; \
	done

# The long forms of two tests of test-lab: see docs/internals/reliability.md.
faults:
	go test -vet=off -tags lab -count=1 -timeout 0 -v ./test/faults -run '^TestFaults$$' -seed $(or $(SEED),$$(date +%s)) -duration $(or $(DURATION),5m)

soak:
	go test -vet=off -tags lab -count=1 -timeout 0 -v ./test/soak -run '^TestNothingGrows$$' -soak $(or $(DURATION),20m)

# Needs what test-lab does. ITEMS chooses among those that bench/run.sh lists.
bench: all
	bench/run.sh $(ITEMS)

# In packaging, staticcheck is left out: it would analyse all that nfpm imports.
lint:
	go vet -tags lab,dist ./...
	golangci-lint run
	cd packaging && golangci-lint run --disable staticcheck
	ruff check --no-cache
	ruff format --no-cache --check
	mypy
	shellcheck .ci/run $$(git ls-files '*.sh' | grep -v testdata/)

clean:
	rm -rf bin dist
