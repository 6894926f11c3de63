.PHONY: test-live lint-scripts

# Real tool-calling turns against llama.cpp and SmolLM2-135M, on loopback.
test-live:
	tests/live/live.sh test

lint-scripts:
	tests/live/live.sh lint
