//! What must hold for any inputs, tried with seeded random ones.

use crate::fixtures::{LOGIC, animator, both_graphs, drive, graph, test_rig};
use crate::synthetic::{Random, pose_with, rest_pose};
use lissom::animator::*;
use lissom::*;

fn saved(animator: &Animator) -> Vec<u8> {
    let mut bytes = vec![0; animator.state_size(None)];
    assert_eq!(animator.save_state(None, &mut bytes), Ok(bytes.len()));
    assert!(bytes.len() <= animator.largest_state_size());
    bytes
}

/// All that a host can see, with every bit of every number.
fn seen(animator: &mut Animator, pose: &mut Pose) -> String {
    animator.evaluate(pose, None).unwrap();
    assert!(
        pose.local_transforms().all(|local| local.to_affine().is_finite() && local.rotation.is_normalized())
    );
    let states: Vec<_> = animator.active_states().collect();
    let pose: Vec<_> = pose.local_transforms().collect();
    format!("{:?}", (states, pose, animator.curves().values(), animator.location(), animator.warp_report()))
}

#[test]
fn a_checkpoint_taken_at_any_tick_gives_the_same_future() {
    for (rig, text) in both_graphs() {
        let (graph, mut pose, mut random) = (graph(&rig, text), rest_pose(&rig), Random(1));
        let (mut original, mut most_states, mut inertialized) = (animator(&graph), 0, 0);
        for _ in 0..1500 {
            let mut copy = animator(&graph);
            copy.restore_state(None, &saved(&original)).unwrap();
            drive(&mut copy, &mut Random(random.0));
            drive(&mut original, &mut random);
            assert_eq!(copy.events(), original.events());
            assert_eq!(seen(&mut copy, &mut pose), seen(&mut original, &mut pose));
            assert_eq!(saved(&copy), saved(&original));
            most_states = most_states.max(original.active_states().filter(|state| state.layer == 0).count());
            inertialized += u32::from(original.plan().is_inertializing());
        }
        assert!(most_states == 4 && inertialized > 100, "{most_states} {inertialized}");
    }
}

#[test]
fn poses_do_not_depend_on_how_often_or_at_which_level_they_are_evaluated() {
    for (rig, text) in both_graphs() {
        let graph = graph(&rig, text);
        let run = |every: u32, level| {
            let (mut animator, mut random) = (animator(&graph), Random(2));
            let (mut pose, mut sights) = (pose_with(&rig, Some(level), RotationBlend::Nlerp), Vec::new());
            for tick in 0..300 {
                drive(&mut animator, &mut random);
                let sight = (tick % every == 0).then(|| seen(&mut animator, &mut pose));
                sights.extend(sight.filter(|_| tick % 7 == 0));
            }
            sights
        };
        let each_tick = run(1, SimdLevel::Plain);
        SimdLevel::available().for_each(|level| assert_eq!(run(7, level), each_tick, "{level}"));
    }
}

#[test]
fn a_replay_shows_all_that_the_capture_saw() {
    for (rig, text) in both_graphs() {
        let (mut live, mut pose, mut random) = (animator(&graph(&rig, text)), rest_pose(&rig), Random(3));
        (0..20).for_each(|_| drive(&mut live, &mut random));
        let earlier = saved(&live);
        live.start_capture(1 << 18).unwrap();
        let mut tick = |tick| {
            (tick == 150).then(|| live.restore_state(None, &earlier).unwrap());
            drive(&mut live, &mut random);
            seen(&mut live, &mut pose)
        };
        let sights: Vec<_> = (0..300).map(&mut tick).collect();

        let mut replay = Replay::new(&rig, live.stop_capture().unwrap().bytes()).unwrap();
        let mut replayed = replay.start().unwrap();
        for sight in sights {
            assert_eq!(replay.step(&mut replayed), Ok(true));
            assert_eq!(seen(&mut replayed, &mut pose), sight);
        }
        assert_eq!(replay.step(&mut replayed), Ok(false));
    }
}

#[test]
fn damaged_checkpoints_and_captures_never_panic() {
    for (rig, text) in both_graphs() {
        let (mut live, mut pose, mut random) = (animator(&graph(&rig, text)), rest_pose(&rig), Random(4));
        live.start_capture(1 << 13).unwrap();
        while !(live.plan().is_inertializing() && live.active_states().count() > 4) {
            drive(&mut live, &mut random);
        }
        let (capture, state) = (live.stop_capture().unwrap(), saved(&live));
        for at in 0..state.len() {
            let mut bytes = state.clone();
            bytes[at] ^= 1 << (at % 8);
            let before = saved(&live);
            assert!(
                live.restore_state(None, &bytes).is_err() && live.restore_state(None, &state[..at]).is_err()
            );
            assert_eq!(saved(&live), before);

            // With the checksum mended, a value is either refused or harmless.
            let (body, checksum) = bytes.split_last_chunk_mut().unwrap();
            *checksum = crc32fast::hash(body).to_le_bytes();
            if live.restore_state(None, &bytes).is_ok() {
                live.evaluate(&mut pose, None).unwrap();
                let _ = live.tick(0.1);
            }
        }
        for at in (0..capture.bytes().len()).step_by(23) {
            let mut bytes = capture.bytes().to_vec();
            bytes[at] ^= 1 << (at % 8);
            if let Ok(mut replay) = Replay::new(&rig, &bytes)
                && let Ok(mut replayed) = replay.start()
            {
                while replay.step(&mut replayed) == Ok(true) {}
            }
        }
    }
}

#[test]
fn short_steps_fire_and_travel_as_one_long_one() {
    let (rig, mut random) = (test_rig(), Random(5));
    let clips =
        "parameter x float 0.2\nclip a root_motion planar\nevent start 0\nevent mid 0.5\nevent end end\n";
    let markers = "marker left 0.1\nmarker right 0.7\nsync gait\nstate s clip a sync gait";
    for state in ["state s clip a", "state s clip a ping_pong", "state s clip a once start 0.2", markers] {
        let graph = graph(&rig, &format!("{clips}{state}"));
        for total in [2.5, -2.5, 3.0, -3.0, 0.5, 7.3] {
            let (mut whole, mut pieces, mut names) = (animator(&graph), animator(&graph), Vec::new());
            whole.tick(total).unwrap();
            let count = random.between(2.0, 90.0) as u32;
            for _ in 0..count {
                pieces.tick(total / f64::from(count)).unwrap();
                names.extend(pieces.events().iter().map(|event| event.name));
            }
            assert_eq!(
                names,
                whole.events().iter().map(|event| event.name).collect::<Vec<_>>(),
                "{state} {total}"
            );
            let gap = whole.location().to(&pieces.location());
            assert!(gap.translation.length() < 1e-6 && gap.rotation.xyz().length() < 1e-6, "{state} {total}");
        }
    }
}

#[test]
fn extreme_steps_and_rates_end_at_once_with_a_finite_pose() {
    for (rig, text) in both_graphs() {
        let text: String =
            text.replace("seam end", "seam end cosmetic").replace("hit 0.4", "hit 0.4 cosmetic");
        let (mut animator, mut pose, mut random) =
            (animator(&graph(&rig, &text)), rest_pose(&rig), Random(6));
        let extremes = [0.0, 1e-40, -1e-30, 1.0, 3e38, -3e38, 1e9];
        for round in 0..600 {
            let mut extreme = || extremes[random.between(0.0, 7.0) as usize];
            animator.set_float(round % 2, extreme()).unwrap();
            animator.set_rate(extreme()).unwrap();
            match animator.tick(f64::from(extreme()).clamp(-1e9, 1e9)) {
                // A window in a loop has gameplay events without number.
                Err(Error::EventOverflow { .. }) if text == LOGIC => {}
                other => other.unwrap(),
            }
            seen(&mut animator, &mut pose);
            assert!(animator.location().translation.is_finite());
            animator.restore_state(None, &saved(&animator)).unwrap();
            animator.set_rate(1.0).unwrap();
            drive(&mut animator, &mut random);
        }
    }
}

#[test]
fn a_plane_gives_weights_that_rebuild_the_point_or_the_nearest_on_its_edge() {
    let (rig, mut random) = (test_rig(), Random(7));
    let mut text = String::from("parameter x float\nparameter y float\n");
    let grid = (0..16).map(|point| glam::Vec2::new((point % 4) as f32, (point / 4) as f32) * 0.1);
    let points: Vec<_> = grid.collect();
    (0..16).for_each(|point| text += &format!("clip p{point} from d\n"));
    text += "state s blend2d x y\n";
    points.iter().enumerate().for_each(|(point, at)| text += &format!("point p{point} {} {}\n", at.x, at.y));
    let mut animator = animator(&graph(&rig, &text));
    for round in 0..400 {
        let at = points.get(round).copied().unwrap_or(random.vector(0.3).truncate() + 0.15);
        animator.set_float(0, at.x).and(animator.set_float(1, at.y)).and(animator.tick(0.01)).unwrap();
        let clips = animator.plan().clips();
        let rebuilt: glam::Vec2 = clips.iter().map(|clip| points[usize::from(clip.clip)] * clip.weight).sum();
        assert!(rebuilt.abs_diff_eq(at.clamp(points[0], points[15]), 1e-6), "{at}");
        assert!((clips.iter().map(|clip| clip.weight).sum::<f32>() - 1.0).abs() < 1e-6);
        assert!(round >= 16 || clips.len() == 1);
    }
}

#[test]
fn a_plan_of_one_or_two_clips_is_what_the_pose_itself_gives() {
    let rig = test_rig();
    let mut animator = animator(&graph(&rig, "parameter x float\nstate s blend1d x\npoint a 0\npoint b 1"));
    let (mut direct, mut evaluated) = (rest_pose(&rig), rest_pose(&rig));
    for x in [0.0, 0.3, 1.0] {
        animator
            .set_float(0, x)
            .and(animator.tick(0.1))
            .and(animator.evaluate(&mut evaluated, None))
            .unwrap();
        let at = |clip: &PlannedClip| {
            crate::synthetic::playhead_at(&rig, &rig.clips()[usize::from(clip.clip)], clip.time)
        };
        match animator.plan().shape() {
            PlanShape::One(only) if x != 0.3 => direct.sample(&at(only)).unwrap(),
            PlanShape::Two(from, to) if to.weight == x => direct.blend(&at(from), &at(to), x).unwrap(),
            other => panic!("{other:?} at {x}"),
        }
        assert!(direct.local_transforms().eq(evaluated.local_transforms()));
    }
}
