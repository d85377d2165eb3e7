# Every target builds with the same flags, so that all share one build cache.
export CGO_ENABLED := 0
export GOFLAGS := -buildvcs=false -trimpath
export PATH := $(CURDIR)/.tools/bin:$(PATH)
# The linter's cache holds absolute paths, so checkouts cannot share one.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

MODULES := sdk internal host $(wildcard plugins/*) e2e
COMMANDS := $(patsubst %,./%/cmd/...,host $(wildcard plugins/*))
STRIP := -ldflags='-s -w'
BENCH ?= .
SCALE ?= 1
CALLS ?= 20000
SEED ?= 1
FUZZ ?= .
FUZZTIME ?= 10s
PREFIX ?= $(HOME)/.local
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
MODULE ?= all
BASELINE := sdk/testdata/baseline

.PHONY: build test test-race test-clients test-toolchains fuzz format lint bench soak demo install uninstall dist release reference screenshot generate baseline clean

# go build touches even a binary that is up to date, and a running host would
# take that for an upgrade. So it is given only the stale ones.
build:
	@stale=$$(GOBIN='$(CURDIR)/bin' go list $(STRIP) -f '{{if .Stale}}{{.ImportPath}}{{end}}' $(COMMANDS)) && \
		{ test -z "$$stale" || go build $(STRIP) -o bin/ $$stale; }

test: build
	@scripts/tools test
	go test -count=1 -timeout 20m work
	@scripts/tools missing

test-race:
	@scripts/tools test
	@scripts/test-race

test-clients: build
	@scripts/tools test
	@scripts/test-clients

test-toolchains: build
	@scripts/test-toolchains

fuzz:
	@scripts/fuzz '$(FUZZTIME)' '$(value FUZZ)'

format:
	@scripts/tools lint
	golangci-lint fmt $(MODULES:%=./%/...)

lint:
	@scripts/tools lint
	go vet -tags realclients,toolchains work
	golangci-lint run $(MODULES:%=./%/...)
	node_modules/.bin/eslint
	node_modules/.bin/tsc
	buf lint sdk
	buf breaking sdk --against $(BASELINE)/protocol.binpb
	@cd sdk && broken=$$(go tool apidiff -m -incompatible ../$(BASELINE)/api.export github.com/lds/lds/sdk 2>/dev/null) && \
		test -z "$$broken" || { echo "The sdk's API does not keep to its baseline:"; echo "$$broken"; exit 1; }

bench: build
	@scripts/tools bench
	@cd e2e/bench && go test -run '^$$' -bench '$(value BENCH)' -benchtime 1x -timeout 0 -scale $(SCALE)

soak: build
	go test ./e2e/soak -count=1 -v -timeout 60m -run 'Soak$$' -calls $(CALLS) -seed $(SEED)
	LDS_MODEL_SEEDS=$$(($(CALLS) / 100)) LDS_MODEL_SEED=$(SEED)000 \
		go test ./plugins/sandbox/internal/tools -count=1 -timeout 60m -run '^Test(EveryStepIsExact|ComparedStepsUndoEverything)$$'

demo: build
	@go run ./e2e/demo

install:
	@scripts/install '$(PREFIX)/bin' '$(or $(PLUGINS),git gh recipe sandbox shell pack console)'

uninstall:
	@scripts/install '$(PREFIX)/bin' --remove

dist:
	@scripts/dist '$(or $(PLUGINS),all)' '$(PLATFORMS)'

release:
	@scripts/release '$(VERSION)' '$(MODULE)'

# Rewrites docs/tools and the schema snapshots.
reference: build
	go test ./e2e -count=1 -run '^TestReference$$' -update

# Rewrites docs/ui.png.
screenshot: build
	go test ./e2e -count=1 -run '^TestTheConsolesFirstScreen$$' -update

# Rewrites the code that is made from the .proto.
generate:
	@scripts/tools lint
	cd sdk && buf generate

# Takes the protocol and the sdk's API, as they stand, as what must keep working.
baseline:
	@scripts/tools lint
	buf build sdk --exclude-source-info -o $(BASELINE)/protocol.binpb
	cd sdk && go tool apidiff -m -w ../$(BASELINE)/api.export github.com/lds/lds/sdk

clean:
	rm -rf bin dist .tools node_modules
