//! One character-frame, beside the baseline.

fn main() {}
