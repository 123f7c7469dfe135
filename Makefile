MODULES := . conformance
GOLANGCI_VERSION := 2.12.2
GOLANGCI_LINT ?= $(CURDIR)/bin/golangci-lint-$(GOLANGCI_VERSION)

# The race detector needs cgo, and so a C compiler. It leaves SQLite's core
# alone, which it would slow down twentyfold. It must see SQLite's driver, whose
# copy of sync.Map may be the one that the linker keeps.
UNWATCHED := $(foreach package,sqlite/lib libc/... memory,-gcflags=modernc.org/$(package)=-race=false)
RACE ?= $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v $$(go env CC) >/dev/null && echo "-race $(UNWATCHED)")

.PHONY: test test-long test-trino test-install matrix lint bench differential sweep fuzz soak

# test runs every test of both modules against throwaway servers, and each kind of
# fault once. Long sweeps run a sample, which SEED picks. With RACE_ALL=1 every
# package has the race detector.
SEED ?= 1
test:
	$(if $(RACE),,@echo "Running without the race detector, which needs cgo and a C compiler.")
	RACE='$(RACE)' MEDIATOR_TEST_SEED=$(SEED) scripts/with-servers scripts/test $(TESTFLAGS)
	$(MAKE) soak DURATION=0 SOAKFLAGS=$(if $(MEDIATOR_TEST_LONG),,-soak.sample)

# test-long runs every test at full size with the race detector, and each fault on
# each target. It ends with the whole of differential and sweep, which take hours
# even without the detector.
test-long:
	$(MAKE) test MEDIATOR_TEST_LONG=1 RACE_ALL=1
	$(MAKE) differential
	$(MAKE) sweep

# matrix runs the tests on MySQL 8.4 and the newest PostgreSQL as well.
matrix:
	scripts/matrix $(MAKE) test

# test-trino runs queries on a real Trino: that in MEDIATOR_TEST_TRINO, or conda-forge's.
test-trino:
	scripts/with-trino scripts/with-servers go test -C conformance ./manual -run '^TestTrino' -count=1 -timeout 30m $(TESTFLAGS)

# test-install follows the README from outside the checkout, with the last commit.
test-install:
	go test -C conformance ./install -count=1 -timeout 30m $(TESTFLAGS) -install

lint: export CGO_ENABLED := 0
lint: $(filter $(CURDIR)/bin/%,$(GOLANGCI_LINT))
	@files=$$(gofmt -l .) && [ -z "$$files" ] || { echo "gofmt would change: $$files"; exit 1; }
	go build ./...
	for module in $(MODULES); do go vet -C $$module ./... || exit 1; done
	for module in $(MODULES); do (cd $$module && "$(GOLANGCI_LINT)" run ./...) || exit 1; done

# bench races every plan against hand-written Go and the peers that are installed.
BENCH ?= .
bench:
	MEDIATOR_TEST_BUFFER_MB=2048 scripts/with-servers go test -C conformance ./bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 1h $(TESTFLAGS)

# differential compares every plan with one server on random queries. ONLY, such
# as postgres/17, repeats one query of the seed's schema.
QUERIES ?= 10000
differential:
	scripts/with-servers go test -C conformance ./differential -run '^TestDifferential$$' -count=1 -v -timeout 0 \
		-differential.queries $(QUERIES) -differential.seed $(SEED) -differential.only '$(ONLY)'

# sweep crosses every type that the servers have with every form, and prints its
# counts. test runs a share of the forms.
sweep:
	scripts/with-servers go test -C conformance ./sweep -count=1 -v -timeout 0 -sweep.all $(TESTFLAGS)

# fuzz runs each fuzz target whose name matches FUZZ for FUZZTIME. It needs no server.
FUZZ ?= .
FUZZTIME ?= 30s
fuzz:
	@set -e; grep -ro --include='*_test.go' '^func Fuzz[A-Za-z]*' . | grep '$(FUZZ)' | while read -r file target; do \
		echo "$$target"; go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $(TESTFLAGS); done

# soak strikes servers and processes of its own with faults, checks every answer
# and prints its figures. It needs the cores to itself, and so runs without the
# race detector, which would slow it fourfold.
DURATION ?= 10m
soak:
	CGO_ENABLED=0 go test -C conformance ./soak -vet=off -count=1 -v -timeout 0 $(TESTFLAGS) $(SOAKFLAGS) -soak.duration $(DURATION) -soak.seed $(SEED)

# Compiling the linter takes minutes, so conda-forge's build comes first.
$(CURDIR)/bin/golangci-lint-$(GOLANGCI_VERSION):
	mkdir -p bin
	command -v micromamba >/dev/null && \
		micromamba create --yes --quiet --prefix "$(CURDIR)/bin/.conda" --override-channels --channel conda-forge golangci-lint=$(GOLANGCI_VERSION) && \
		cp bin/.conda/bin/golangci-lint bin/ || \
		GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION)
	rm -rf bin/.conda
	mv bin/golangci-lint "$@"
