//! Ready-made tools, one cargo feature for each pack.
