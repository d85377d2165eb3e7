# Every target builds with the same flags, so that all share one build cache.
export CGO_ENABLED := 0
export GOFLAGS := -buildvcs=false -trimpath
export PATH := $(CURDIR)/.tools/bin:$(PATH)

MODULES := sdk host $(wildcard plugins/*) e2e
BENCH ?= .
SCALE ?= 1

.PHONY: build test lint bench demo reference generate clean

build:
	@go build -ldflags='-s -w' -o bin/ ./host/cmd/... $(patsubst %,./%/cmd/...,$(wildcard plugins/*))

test: build
	@scripts/tools test
	go test -count=1 -timeout 12m work
	@scripts/tools missing

lint:
	@scripts/tools lint
	go vet work
	golangci-lint run $(MODULES:%=./%/...)
	cd sdk && buf lint

bench: build
	@scripts/tools bench
	@cd e2e/bench && go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 0 -scale $(SCALE)

demo: build
	@go run ./e2e/demo

# Rewrites docs/tools and the schema snapshots.
reference: build
	go test ./e2e -count=1 -run '^TestReference$$' -update

# Rewrites the code that is made from the .proto.
generate:
	@scripts/tools lint
	cd sdk && buf generate

clean:
	rm -rf bin dist .tools node_modules
