# run and test install what is missing, and say so first.

VERSION ?= 0.3.0
SAMPLES ?= ../shared/samples
AGAINST ?= 0.2.0
RELEASES ?= 0.1.0 0.2.0
BUILDER ?= local
PACKAGES ?= ./...
# Tests mostly wait on a server, so more run at once than there are cores.
PARALLEL = 4
TEST = go test -count=1 -parallel $(PARALLEL) -timeout 40m
BESIDE_THE_CODE = $$(go list ./... | grep -Ev '^counterfoil/test(/|$$)')
# These suites need no browser and flood no node. The longest come first, so that none is left to run alone at the end.
LIGHT_SUITES = mail api console cli analytics pages webhooks settings compat parity
SLOW_TESTS = $$(paste -s -d '|' test/slow-tests.txt)
MAIN_JOURNEYS = $$(paste -s -d '|' test/browser/main-journeys.txt)
BENCH = $(TEST) -v -tags bench ./test/bench -run '^$$' -benchtime 1x
SQLC = go tool -modfile=tools/sqlc/go.mod sqlc
LINT = go tool -modfile=tools/golangci-lint/go.mod golangci-lint
TAGS = samples,bench,freeze,engines,relays,upgrade,image

.PHONY: run build test test-all test-fast coverage model test-samples test-engines test-relays test-image test-upgrade soak walk
.PHONY: bench bench-size bench-distance bench-outage bench-upgrade lint generate check-generated dist freeze

run: build
	@tools/install postgres
	@exec ./counterfoil dev $(ARGS)

build:
	go build -o counterfoil ./cmd/counterfoil

# The tests to run while working. Without the race detector a node is cheap, so more tests run at once.
# Two light suites run at once, so that one works while the other's last tests wait for a timeout.
test: PARALLEL = 6
test: tools/node_modules
	@tools/install postgres chromium nginx curl promtool
	$(TEST) -skip "$(SLOW_TESTS)" $(BESIDE_THE_CODE)
	$(TEST) -skip "$(SLOW_TESTS)" -p 2 $(LIGHT_SUITES:%=./test/%)
	$(TEST) -run "$(MAIN_JOURNEYS)" ./test/browser

# Every test. Its suites run one at a time, because two can starve a node on two cores, which then answers 503.
# Only the slow browser tests get the race detector. The other suites already take the pages through it.
test-all: test examples/better-auth/node_modules
	@tools/install compiler pgbouncer
	$(TEST) -skip "$(SLOW_TESTS)|$(MAIN_JOURNEYS)" ./test/browser
	$(TEST) -race $(BESIDE_THE_CODE)
	$(TEST) -race -p 1 $$(go list ./test/... | grep -v '/browser$$')
	$(TEST) -race -run "$(SLOW_TESTS)" ./test/browser

# The tests that live beside the code. They need PostgreSQL, but no built binary, browser or Node.
test-fast:
	@tools/install postgres
	$(TEST) $(BESIDE_THE_CODE)

# PACKAGES chooses the tests that run. The figures are always of the whole product.
coverage: tools/node_modules examples/better-auth/node_modules
	@tools/install postgres chromium pgbouncer nginx curl promtool
	tools/coverage $(TEST) -p 1 $(PACKAGES) $(ARGS)

# New games unless SEED is given. The command that make prints has the seed.
model:
	@tools/install postgres
	$(TEST) -v ./internal/verification -run TestLedgerAgreesWithASmallModel \
		-rapid.checks $(or $(GAMES),1000) -rapid.seed $(or $(SEED),$(shell date +%s))

# SAMPLES is a folder with addresses.jsonl and bounces/. See docs/internals/testing.md.
test-samples:
	@tools/install postgres
	SAMPLES=$(abspath $(SAMPLES)) $(TEST) -tags samples ./test/samples

# The main journey and the embedded form in Firefox and WebKit, from Debian's packages. See docs/internals/testing.md.
test-engines:
	@tools/install postgres firefox webkit xvfb
	$(TEST) -v -tags engines ./test/engines

# Real Postfix, Exim and SpamAssassin, from Debian's packages. It needs Debian and root. See docs/internals/testing.md.
test-relays:
	@tools/install postgres curl spamassassin
	@tools/unpack-relays
	$(TEST) -v -tags relays ./test/relays

# Builds deploy/Dockerfile with buildah, and verifies an address with the image's contents. It needs Linux and root.
# BUILDER is the image that compiles. The default, local, is made from this machine's Go. See docs/internals/testing.md.
test-image:
	@tools/install postgres buildah
	tools/build-image localhost/counterfoil $(VERSION) $(BUILDER)
	$(TEST) -v -tags image ./test/image -image localhost/counterfoil

# RELEASES are those to upgrade from. Each is built from its commit, so this needs the Git history.
test-upgrade:
	@tools/install postgres
	for release in $(RELEASES); do \
		binary=$$(tools/build-release "$$release") && \
		$(TEST) -v -tags upgrade ./test/compat -run '^TestUpgrade' -release-binary "$$binary" || exit; \
	done

soak:
	@tools/install postgres
	$(TEST) -timeout 3h -v ./test/faults -run TestNothingIsLostUnderFaults -faults $(or $(FAULTS),120) -seed $(or $(SEED),0)

walk:
	@tools/install postgres chromium
	$(TEST) -v ./test/browser -run TestWalk -people $(or $(PEOPLE),100) -seed $(or $(SEED),0)

# AGAINST is a release or a commit to measure beside the working tree, or none. See docs/internals/testing.md.
bench:
	@tools/install postgres
ifeq ($(AGAINST),none)
	$(BENCH) -bench 'Speed|SignIn|Latency|SlowRelay|Waiting|Journey$$|HotUser' $(ARGS)
else
	binary=$$(tools/build-release '$(AGAINST)') && \
	$(BENCH) -bench 'Speed|SignIn|Latency|SlowRelay|Waiting|Journey$$|HotUser' -against '$(AGAINST)' -against-binary "$$binary" $(ARGS)
endif

bench-size:
	@tools/install postgres
	$(BENCH) -bench Size $(ARGS)

# Requests and background work, with the database on this machine and 5 ms away.
bench-distance:
	@tools/install postgres
	$(BENCH) -timeout 90m -bench 'DistantAPI|JourneyCrowd|Reminders|Expiry|Bulk|Replay|LateMail|Prune|Scrape|Tracing' $(ARGS)

bench-outage:
	@tools/install postgres
	$(BENCH) -bench 'Outage|Burst|Priority'

bench-upgrade:
	@tools/install postgres
	for release in $(RELEASES); do \
		binary=$$(tools/build-release "$$release") && \
		$(BENCH) -bench Upgrade -against "$$release" -against-binary "$$binary" $(ARGS) || exit; \
	done

lint: tools/node_modules examples/better-auth/node_modules
	go vet -tags $(TAGS) ./...
	$(LINT) run --build-tags $(TAGS)
	tools/node_modules/.bin/tsc --noEmit --allowJs --checkJs --strict --target es2022 --moduleDetection force static/*.js
	tools/node_modules/.bin/tsc --project examples/better-auth

generate:
	go tool templ generate
	$(SQLC) generate

check-generated:
	$(SQLC) diff
	go tool templ generate -check
	go mod tidy -diff

dist:
	tools/dist $(VERSION)

# Writes what later versions are held to. See docs/internals/testing.md.
freeze:
	@tools/install postgres
	VERSION=$(VERSION) $(TEST) -tags freeze ./test/compat -run TestFreeze
	$(TEST) ./cmd/counterfoil -run TestSurfaceOnlyGrows -freeze $(VERSION)

%/node_modules: %/package-lock.json
	@tools/install node
	cd $* && npm ci --no-audit --no-fund
	@touch $@
