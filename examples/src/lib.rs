//! Runnable examples; each is a binary in `src/bin`.
