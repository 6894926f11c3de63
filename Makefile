.PHONY: test

test:
	cargo test --workspace --locked

-include tests/live/live.mk
