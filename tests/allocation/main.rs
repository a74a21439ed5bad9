//! Per-frame calls allocate nothing.

#[path = "../support/counting.rs"]
mod counting;
#[path = "../crowd/fixtures.rs"]
mod crowd_fixtures;
#[path = "../support/meshes.rs"]
mod meshes;
#[path = "../support/synthetic.rs"]
mod synthetic;
#[cfg(feature = "usd")]
#[path = "../crowd/walkers.rs"]
mod walkers;

mod animator;
mod body;
mod constraints;
mod crowd;
mod matching;
mod posing;
mod sending;
mod skins;

#[test]
fn the_counter_sees_an_allocation_and_its_release() {
    assert_eq!(counting::allocator_calls(|| drop(std::hint::black_box(Box::new(1)))), 2);
}
