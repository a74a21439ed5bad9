//! Properties of the solvers and the stack. The hand-calculated cases are in `c-tests/constraints`.

#[path = "../support/synthetic.rs"]
mod synthetic;

#[allow(dead_code, reason = "these tests use a part of what `lissom check` measures")]
#[path = "../../src/bin/lissom/check/measure/mod.rs"]
mod measure;

mod body;
mod continuity;
mod fades;
#[cfg(feature = "usd")]
mod full_body;
mod long_chains;
mod looking;
mod reaching;
mod scene;
mod setup_text;
mod watch;

/// The same cases in every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
