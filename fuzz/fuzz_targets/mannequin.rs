//! The project's own character, for targets that need a rig.

use lissom::animator::{Animator, Graph};
use lissom::constraints::{Constraints, Setup};
use lissom::{Pose, Rig, Source};
use std::sync::{Arc, LazyLock};

pub static RIG: LazyLock<Arc<Rig>> = LazyLock::new(|| {
    let source = Source::Memory { name: "rig.usda", bytes: include_bytes!("../../assets/mannequin.usda") };
    Rig::load(source, &Default::default(), &mut drop).unwrap()
});

pub static GRAPH: LazyLock<Arc<Graph>> = LazyLock::new(|| {
    let text =
        concat!(include_str!("../../assets/mannequin.graph"), "slot action\nclip idle\nwindow hit 0 1");
    Graph::parse(&RIG, text, &Default::default()).unwrap()
});

pub static SETUP: LazyLock<Arc<Setup>> = LazyLock::new(|| {
    let tag = "tag idle 0 end position hand_l at 0.3 1.2 0.3";
    Setup::parse(Some(&RIG), None, [include_str!("../../assets/mannequin.setup"), tag].concat()).unwrap()
});

/// Runs a few frames. A call may fail, but must not panic.
pub fn play(animator: &mut Animator, stack: &mut Constraints) {
    let mut pose = Pose::new(&RIG, Default::default()).unwrap();
    for seconds in [0.02, 0.3, 0.02] {
        _ = animator.tick(seconds);
        _ = animator.evaluate(&mut pose, Some(stack));
    }
}
