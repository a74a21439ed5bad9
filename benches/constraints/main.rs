//! The solvers and the stack, beside the baseline chain.

fn main() {}
