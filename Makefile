# The system packages that the benchmark needs, and those that only its tests do.
PACKAGES = g++ stockfish bubblewrap
WASM_PACKAGES = python3-pip wasi-libc libclang-rt-19-dev-wasm32
TEST_PACKAGES = $(PACKAGES) pgn-extract ethereal-chess glaurung toga2 gnuchess clang lld \
	$(WASM_PACKAGES) nats-server openssl python3

LAST_RELEASE = 0ee3063
CHESSBENCH = cargo run --release --locked --quiet --

.PHONY: demo test lint-scripts perf book ladder test-live test-sdk test-integrations

# The whole benchmark on the bundled samples, with no key. It builds only what it runs.
demo:
	@scripts/install-packages $(PACKAGES)
	cargo build --profile demo --no-default-features --locked
	@cargo run --profile demo --no-default-features --locked --quiet -- demo
	@echo "Those commands need the whole program: cargo install --locked --path ."

test:
	@scripts/install-packages $(TEST_PACKAGES)
	@command -v ld.gold >/dev/null || scripts/install-packages binutils-gold
	scripts/test

# The linters and type checkers of the shell, Python and JavaScript here.
lint-scripts:
	@command -v shellcheck >/dev/null || scripts/install-packages shellcheck
	shellcheck -x .ci/run scripts/* sandbox/runtime/tools.sh tests/*/*.sh integrations/harbor/*/*.sh
	tests/live/live.sh lint
	tests/integrations/run.sh lint
	@command -v npm >/dev/null || scripts/install-packages npm
	cd views/site && npm ci --silent && npm run --silent lint

# Speed beside the last release, and beside fastchess and Ordo, which must be on PATH. Then the
# simulations of the rating maths.
perf: target/last-release/bin/chessbench
	@scripts/install-packages $(PACKAGES) $(WASM_PACKAGES) nats-server time
	cargo bench --locked --bench perf
	cargo run --release --locked -p chessbench-sandbox --example speed
	cargo run --release --locked -p chessbench-rating --example simulate

target/last-release/bin/chessbench:
	cargo install --locked --git file://$(CURDIR) --rev $(LAST_RELEASE) --root target/last-release chessbench

# Makes the opening book again, with the installed Stockfish.
book:
	@scripts/install-packages $(PACKAGES)
	cargo run --release --locked --example make_book > target/book.txt
	mv target/book.txt brief/data/book.txt

# Plays the ladder for the installed Stockfish, and adds its totals to those that ship. LADDER holds
# any flags for `ladder play`.
ladder:
	@scripts/install-packages $(PACKAGES)
	$(CHESSBENCH) --home target/ladder ladder play $(LADDER)
	$(CHESSBENCH) --home target/ladder ladder export > target/ladder.jsonl
	mv target/ladder.jsonl tournament/engines/data/ladder.jsonl

# Real turns of SmolLM2-135M through llama.cpp, Ollama and LiteLLM, and research in a real MediaWiki,
# all on loopback.
test-live:
	@scripts/install-packages $(PACKAGES) mediawiki php-cli php-sqlite3
	tests/live/live.sh test

# Every kind of request that the clients make, against the types of the vendors' own SDKs.
test-sdk:
	tests/live/live.sh sdk

# The real MCP client, Inspect AI, Harbor, verifiers and TRL each take a sample to a reward, offline.
HARNESSES = inspect harbor verifiers trl
test-integrations:
	@scripts/install-packages $(PACKAGES) git jq
	tests/integrations/run.sh $(HARNESSES)
