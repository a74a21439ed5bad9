//! The constraint stack.
