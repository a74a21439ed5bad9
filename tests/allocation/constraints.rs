//! Solvers, stacks, feet, schedulers, the governor, cameras and gizmos.

use crate::counting::allocator_calls;
use crate::synthetic::{self, rest_pose};
use lissom::constraints::*;
use lissom::crowd::{Governor, Scheduler};
use lissom::glam::{Affine3A, Vec3};
use lissom::ik::{Aim, Chain, Method, Reach, SolveOptions};

const SETUP: &str = "limit Elbow hinge 0 0 1 -10 150 speed 900
    shape fist box 0.2 0.2 0.2 on Hand
    socket grip on Hand slide -1 0 0 1 0 0
    leg only Hand
    trajectory rub
    key 0 uv 0 0
    key 1 uv 1 1
    tag swing 0.2 0.6 grip grip surface fist top 0 0 of partner trajectory rub
    tag swing 0.5 0.9 position grip moves socket at 2 0 0
    tag swing 0.1 0.4 aim Hand moves root provided ledge";

struct Tally(usize);

impl GizmoSink for Tally {
    fn line(&mut self, _: GizmoLine) {
        self.0 += 1;
    }

    fn label(&mut self, _: GizmoLabel) {}
}

#[test]
fn a_thousand_frames_in_a_world_allocate_nothing() {
    let rig = synthetic::arm()
        .with_clips(&[synthetic::swing(&[0.0, 1.0], &[0.0, 90.0]).build().unwrap()], &mut drop);
    let setup = Setup::parse(Some(&rig), None, SETUP).unwrap();
    let (mut scheduler, mut governor) =
        (Scheduler::new(Default::default()).unwrap(), Governor::new(Default::default()).unwrap());
    let [(mut a, mut pose_a), (mut b, mut pose_b)] = [0, 1].map(|entity| {
        let mut stack = Constraints::new(&rig, Default::default()).unwrap();
        stack.set_setup(Some(setup.clone())).unwrap();
        scheduler.claim(&mut stack, entity).unwrap();
        (stack, rest_pose(&rig))
    });
    let mut camera = Constraints::for_camera(Default::default()).unwrap();
    let (mut saved, mut lines, mut applied, mut goal) = ([0; 8192], Tally(0), 0, None);
    let calls = allocator_calls(|| {
        camera
            .add_goal(&Goal::root(
                GoalKind::Framing(Framing::new(Lens::Perspective(1.0), 2.0)),
                Frame::World,
                Vec3::X,
            ))
            .unwrap();
        for frame in 0..1000 {
            for (partner, stack) in [(1, &mut a), (0, &mut b)] {
                stack.bind_character("partner", partner).unwrap();
                stack.provide_frame("ledge", Affine3A::from_translation(Vec3::Z)).unwrap();
                stack.set_ground(0, Some(&GroundHit::new(Vec3::Y * 0.1, Vec3::Y))).unwrap();
                stack
                    .feed_tags_at(&setup.parts().tag_tracks[0], f64::from(frame % 100) / 100.0, 1.0)
                    .unwrap();
            }
            if frame % 50 == 0 {
                goal.inspect(|&goal| a.release_goal(goal));
                goal = Some(a.add_goal(&Goal::position(Chain::new(2), Frame::World, Vec3::ONE)).unwrap());
                let size = b.save_state(&mut saved).unwrap();
                b.restore_state(&saved[..size]).unwrap();
            }
            governor.update(&mut [&mut a, &mut b], 9).unwrap();
            scheduler.begin_frame();
            scheduler.solve(&mut [(&mut a, &mut pose_a), (&mut b, &mut pose_b)], 0.01).unwrap();
            applied = applied.max(a.applied_count());
            a.draw_gizmos(&pose_a, &mut lines).unwrap();
            a.socket_report(&pose_a, "grip").unwrap();
            camera.solve_camera(None, 0.01).unwrap();

            let mut reach = Reach::new(Chain::new(2), Vec3::ONE);
            reach.chain.method = [Method::TwoBone, Method::Ccd, Method::Fabrik][frame as usize % 3];
            reach.solve(&mut pose_b, SolveOptions::default()).unwrap();
            Aim::new(Chain::new(2), Vec3::X, Vec3::Y).solve(&mut pose_b, SolveOptions::default()).unwrap();
        }
    });
    assert!(applied >= 4 && lines.0 > 10_000, "{applied} goals, {} lines", lines.0);
    assert_eq!(calls, 0);
}
