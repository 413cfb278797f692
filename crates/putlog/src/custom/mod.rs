//! Tools from async functions.
