.PHONY: test-live lint-live

# Real tool-calling turns against llama.cpp and SmolLM2-135M, on loopback.
test-live:
	tests/live/live.sh test

lint-live:
	tests/live/live.sh lint
