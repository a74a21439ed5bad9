//! Properties of the solvers and the stack. The hand-calculated cases are in `c-tests/constraints`.

#[path = "../support/synthetic.rs"]
mod synthetic;

mod body;
mod continuity;
mod fades;
mod looking;
mod reaching;
mod scene;
mod setup_text;

/// The same cases in every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
