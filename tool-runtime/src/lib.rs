//! Tools for AI agents, from plain async functions.
