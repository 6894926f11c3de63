//! Streaming clients for language models, and the tool loop that drives them.
