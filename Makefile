GOLANGCI_LINT := v2.15.0
# templ's generator has to match its runtime in go.mod.
TEMPL = $(shell go list -m -f '{{.Version}}' github.com/a-h/templ)
BIN := $(CURDIR)/.bin
# Many tests wait for a server or a lease, so one more package runs at once than there are cores.
JOBS = $(shell expr $$(nproc 2>/dev/null || sysctl -n hw.ncpu) + 1)

.PHONY: help run build test lint linter generate vendor bench crash chaos soak

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-9s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: build ## Serve the purchase example; ARGS="--listen 127.0.0.1:9000" passes flags
	@$(BIN)/weir serve --example purchases --start $(ARGS)

build: ## Build .bin/weir
	go build -o $(BIN)/weir ./cmd/weir

test: ## Run every test with the race detector
	go tool nats-server --version
	go test -race -vet=off -timeout 15m -p $(JOBS) ./...

crash: ## Cause 1,000 faults and check that nothing is lost; takes SEED, FAULTS and RUN
	go test ./cmd/internal/faults -v -count 1 -timeout 0 -run '$(RUN)' -seed $(or $(SEED),$(shell date +%s)) -faults $(or $(FAULTS),1000)

chaos: ## Cause random faults in a cluster for 5 minutes; takes SEED and TIME
	go test ./cmd/weir -v -count 1 -timeout 0 -run TestChaos -seed $(or $(SEED),$(shell date +%s)) -chaos $(or $(TIME),5m)

soak: ## Run under load for 20 minutes and check that nothing grows; takes SEED and TIME
	go test ./cmd/internal/faults -v -count 1 -timeout 0 -run TestSoak -seed $(or $(SEED),$(shell date +%s)) -soak $(or $(TIME),20m)

lint: linter ui/node_modules ## Run the linters and type checkers; needs Node.js
	go vet ./...
	$(BIN)/golangci-lint-$(GOLANGCI_LINT) run
	cd ui && npx eslint . && npx tsc

generate: ## Write the templ code and docs/processors.md
	go run github.com/a-h/templ/cmd/templ@$(TEMPL) generate -path ui -log-level warn
	go run ./cmd/internal/reference/generate > docs/processors.md

vendor: ui/node_modules ## Copy the browser libraries at the versions in ui/package.json
	sed '/sourceMappingURL/d' ui/node_modules/@dagrejs/dagre/dist/dagre.esm.js > ui/static/third_party/dagre.js
	cp ui/node_modules/@dagrejs/dagre/LICENSE ui/static/third_party/dagre.LICENSE
	(cat ui/node_modules/uplot/dist/uPlot.iife.min.js; echo 'export default uPlot;') > ui/static/third_party/uplot.js
	cp ui/node_modules/uplot/dist/uPlot.min.css ui/static/third_party/uplot.css
	cp ui/node_modules/uplot/LICENSE ui/static/third_party/uplot.LICENSE

bench: ## Run the benchmarks, each beside its baseline
	go test -p 1 -run '^$$' -bench . -benchtime 3x -timeout 0 ./...

linter: $(BIN)/golangci-lint-$(GOLANGCI_LINT)

$(BIN)/golangci-lint-$(GOLANGCI_LINT):
	GOBIN=$(BIN) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT)
	mv $(BIN)/golangci-lint $@

ui/node_modules: ui/package-lock.json
	cd ui && npm ci --no-audit --no-fund
	touch $@
