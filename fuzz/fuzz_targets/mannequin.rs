//! The project's own character, for targets that need a rig.

use lissom::animator::Animator;
use lissom::constraints::Constraints;
use lissom::{Pose, Rig, Source};
use std::sync::{Arc, LazyLock};

pub const GRAPH: &str = include_str!("../../assets/mannequin.graph");
pub const SETUP: &str = include_str!("../../assets/mannequin.setup");

pub static RIG: LazyLock<Arc<Rig>> = LazyLock::new(|| {
    let source = Source::Memory { name: "rig.usda", bytes: include_bytes!("../../assets/mannequin.usda") };
    Rig::load(source, &Default::default(), &mut drop).unwrap()
});

/// Runs a few frames. A call may fail, but must not panic.
pub fn play(animator: &mut Animator, stack: &mut Constraints) {
    let mut pose = Pose::new(&RIG, Default::default()).unwrap();
    for seconds in [0.02, 0.3, 0.02] {
        _ = animator.tick(seconds);
        _ = animator.evaluate(&mut pose, Some(stack));
    }
}
