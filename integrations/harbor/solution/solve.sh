#!/bin/bash
# The model-written sample `mailbox`, which shows that the task can be done.
set -eu
cp /solution/engine.cpp /solution/Makefile /app
