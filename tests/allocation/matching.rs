use crate::counting::allocator_calls;
use crate::synthetic::{Random, rest_pose};
use lissom::animator::*;
use lissom::constraints::{Constraints, ConstraintsOptions};
use lissom::*;

#[test]
fn searches_jumps_paths_and_checkpoints_from_the_first_frame() {
    let package = Source::Memory { name: "database.lsr", bytes: include_bytes!("../fixtures/database.lsr") };
    let rig = Rig::load(package, &LoadOptions::default(), &mut drop).unwrap();
    let text = "version 2\nstate stand clip walk\nstate move match walks by_host";
    let graph = Graph::parse(&rig, text, &GraphOptions::default()).unwrap();
    let mut animator = Animator::new(&graph, AnimatorOptions::default()).unwrap();
    let mut stack = Constraints::new(&rig, ConstraintsOptions::default()).unwrap();
    stack.set_setup(rig.setup(None).ok()).unwrap();
    let (mut pose, mut random, mut bytes) = (rest_pose(&rig), Random(1), [0; 8192]);
    let mut frame = |number: usize| -> Result<()> {
        let path = [1.0, 2.0].map(|time| PathPoint::new(time, random.vector(3.0).as_dvec3()));
        let mut movement = Movement::at_velocity(random.vector(2.0));
        movement.path = &path[..number % 3];
        animator.set_movement(&movement)?;
        if number.is_multiple_of(7) {
            let phase = (number % 3 == 1).then(|| random.between(0.0, 1.0).into());
            animator.play(usize::from(phase.is_none()), Handover::Inertialize(0.2), phase)?;
        }
        animator.tick(1.0 / 30.0)?;
        animator.evaluate(&mut pose, Some(&mut stack))?;
        animator.match_candidates(&mut [Default::default(); 3])?;
        let size = animator.save_state(Some(&stack), &mut bytes)?;
        animator.restore_state(Some(&mut stack), &bytes[..size])
    };
    assert_eq!(allocator_calls(|| (0..300).try_for_each(&mut frame).unwrap()), 0);
    assert!(animator.match_report().unwrap().jump_count > 0);
}
