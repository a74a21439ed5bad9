//! Chains that hang round the hips of the walking humanoid and collide with four capsules on its legs. A joint's cost
//! is what the springs add to a whole frame, divided by their joints.

use crate::support::batched::{BatchedCrowd, playhead};
use crate::support::rigs;
use crate::support::rounds::{self, Contender, Timing};
use crate::support::workload::{FRAME, Workload};
use lissom::constraints::{Constraints, Setup};
use lissom::glam::{Quat, Vec3};
use lissom::{Playhead, PlayheadOptions, Pose, PoseOptions, Rig, RigOptions, Skeleton, Transform};
use std::fmt::Write;
use std::sync::Arc;

const CROWD: usize = 1000;

fn dressed(workload: &Workload, chains: usize, bones: usize) -> (Arc<Rig>, Arc<Setup>) {
    let (rig, skeleton) = (&workload.rig, workload.rig.skeleton());
    let (mut paths, mut rest): (Vec<String>, _) =
        (skeleton.joint_paths().map(String::from).collect(), skeleton.rest_pose().to_vec());
    let (hips, mut text) = (rigs::joint(rig, "Hips"), String::new());
    let at_rest = Pose::new(rig, PoseOptions::default()).unwrap();
    let inward = (rig.placement() * at_rest.model_transform(hips).unwrap()).inverse();
    for chain in 0..chains {
        let outwards = Quat::from_rotation_y(std::f32::consts::TAU * chain as f32 / chains as f32) * Vec3::Z;
        let mut path = paths[hips].clone();
        for bone in 0..bones {
            let offset =
                if bone == 0 { outwards * 0.17 } else { (outwards * 0.1 - Vec3::Y * 0.5) / bones as f32 };
            write!(path, "/spring{chain}_{bone}").unwrap();
            paths.push(path.clone());
            rest.push(Transform::from_translation(inward.transform_vector3(offset)));
        }
        writeln!(text, "spring spring{chain}_0 tip 0.06 collide leg").unwrap();
    }
    for end in ["LeftLeg", "LeftFoot", "RightLeg", "RightFoot"].map(|name| rigs::joint(rig, name)) {
        let (bone, joint) =
            (rest[end].translation, skeleton.joint_name(skeleton.parent(end).unwrap()).unwrap());
        let (length, Vec3 { x, y, z }) = (bone.length(), bone * 0.5);
        let (pitch, yaw) = (x.hypot(z).atan2(y).to_degrees(), x.atan2(z).to_degrees());
        writeln!(
            text,
            "shape {joint} capsule {} {length} on {joint} at {x} {y} {z} turn {pitch} {yaw} 0 tags leg",
            length / 5.0
        )
        .unwrap();
    }
    let mut options = RigOptions::default();
    (options.node_transform, options.up_axis, options.metres_per_unit) =
        (rig.node_transform(), rig.up_axis(), rig.metres_per_unit());
    let bare = Rig::new(Skeleton::new(&paths, &rest, None, Default::default()).unwrap(), options).unwrap();
    let rig = bare.with_clips(rig.clips(), &mut drop);
    (rig.clone(), Setup::parse(Some(&rig), None, text).unwrap())
}

fn stack(rig: &Arc<Rig>, setup: Option<&Arc<Setup>>) -> Constraints {
    let mut stack = Constraints::new(rig, Default::default()).unwrap();
    stack.set_setup(setup.cloned()).unwrap();
    stack
}

fn one(rig: &Arc<Rig>, setup: Option<&Arc<Setup>>, seconds: f64) -> impl FnMut() + use<> {
    let mut playhead = Playhead::new(rig, &rig.clips()[1], PlayheadOptions::default()).unwrap();
    let (mut pose, mut stack) = (Pose::new(rig, PoseOptions::default()).unwrap(), stack(rig, setup));
    // The first solve brings the springs to rest.
    pose.sample(&playhead).unwrap();
    stack.solve(&mut pose, 0.0).unwrap();
    move || {
        playhead.advance(seconds).unwrap();
        pose.sample(&playhead).unwrap();
        stack.solve(&mut pose, seconds).unwrap();
    }
}

fn crowd(workload: &Workload, rig: &Arc<Rig>, setup: Option<&Arc<Setup>>) -> impl FnMut() + use<> {
    let mut starts = workload.starts();
    let mut crowd = BatchedCrowd::new(rig, CROWD, None, 1, |_, character| {
        character.from = playhead(rig, &rig.clips()[1], starts.next().unwrap().times[1]);
        character.constraints = Box::into_raw(Box::new(stack(rig, setup).into()));
    });
    crowd.frame();
    move || crowd.frame()
}

/// Prints a joint's share of the baseline, for each contender after the second, which has no springs.
fn print_shares(title: &str, joints: usize, contenders: &mut [Contender]) {
    let timings = rounds::compare(title, 1, contenders);
    let share =
        |with: &Timing| format!("1/{:.0}", timings[0].min * joints as f64 / (with.min - timings[1].min));
    println!(
        "A joint takes {} of the baseline chain.",
        timings[2..].iter().map(share).collect::<Vec<_>>().join(" and ")
    );
}

pub fn compare_one(workload: &Workload, baseline: Contender, (chains, bones): (usize, usize)) {
    let (rig, setup) = dressed(workload, chains, bones);
    let mut contenders = [
        baseline,
        Contender::new("without springs", one(&rig, None, FRAME)),
        Contender::new("a step a frame", one(&rig, Some(&setup), FRAME)),
        Contender::new("frames between steps", one(&rig, Some(&setup), 1.0 / 61.0)),
    ];
    print_shares(&format!("{chains} chains of {bones}, one"), chains * bones, &mut contenders);
}

pub fn compare_crowd(workload: &Workload, mut baseline: Contender, (chains, bones): (usize, usize)) {
    let (rig, setup) = dressed(workload, chains, bones);
    let mut contenders = [
        // As many frames of one character, so that the crowds do not cool its caches.
        Contender::new("baseline chain", || _ = baseline.time(CROWD as u32)),
        Contender::new("without springs", crowd(workload, &rig, None)),
        Contender::new("a step a frame", crowd(workload, &rig, Some(&setup))),
    ];
    print_shares(&format!("{chains} chains of {bones}, 1,000"), chains * bones, &mut contenders);
}
