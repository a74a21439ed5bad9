//! A small rig with clips, and a graph that uses every feature.

#![allow(dead_code, reason = "the allocation tests use a part")]

use crate::synthetic::{Random, rig};
use lissom::animator::*;
use lissom::glam::{DVec3, Vec3};
use lissom::*;
use std::sync::Arc;

const JOINTS: [&str; 6] =
    ["hips", "hips/chest", "hips/chest/arm_l", "hips/chest/arm_r", "hips/leg_l", "hips/leg_r"];

/// Its clips `a`, `b`, `c` and `d` last 1, 0.5, 0.8 and 0.3 s, and `a` has the curve `blink`.
pub fn test_rig() -> Arc<Rig> {
    let places = [Vec3::Y, Vec3::Y, Vec3::X, Vec3::NEG_X, Vec3::X, Vec3::NEG_X];
    let (rig, mut random) =
        (rig(&JOINTS, &places.map(|place| Transform::from_translation(place * 0.3))), Random(4));
    let clips = [("a", 11), ("b", 6), ("c", 9), ("d", 4)].map(|(name, keys)| {
        let mut clip = random.motion(&rig, keys, 10.0, 1.0);
        if name == "a" {
            clip.curve("blink", Keys::new([0.0, 1.0], [0.0, 1.0]));
        }
        clip.keep_exact_keys(true).build().unwrap().with_name(name).unwrap()
    });
    rig.with_clips(&clips, &mut |warning| panic!("{warning:?}"))
}

pub const EVERYTHING: &str = "
version 2
parameter x float 0.3
parameter y float
parameter mode int
parameter busy bool
parameter poke trigger
mask top
  subtree chest feather 1
mirror sides _l _r
clip a root_motion planar
  marker left 0.1
  marker right 0.7
  event step 0.1 value 1 cosmetic
  event seam end
clip b travel 0 0 2
  marker right 0.05
  marker left 0.3
  event step 0.3 cosmetic
clip c root_motion full
  event hit 0.4
clip flipped from c mirrored
clip shiver from d additive frame d 0
sync gait blend_pace
layer base
  state move/plane blend2d x y sync gait
    point a 0 0
    point b 1 0
    point c 0 1
    point flipped 1 1 rate 2
  state move/line blend1d x sync gait rate_by y
    point a 0
    point b 1
  state act/strike clip c once on_enter begin on_exit finish
  state act/sway clip d ping_pong rate -1.5
  transition move/plane -> move/line fade 0.4 when mode == 1
  transition move/line -> move/plane fade 0.3 when mode != 1
  transition any -> act fade 0.5 restart when poke and busy
  transition move -> act/sway inertialize 0.25 when poke
  transition act -> move inertialize 0.2 when finished or time > 0.9 and not busy
layer top model_space mask top weight_by x
  state none empty
  state follow clip b sync gait
  transition none -> follow fade 0.2 when busy
  transition follow -> none fade 0.2 uninterruptible when not busy
layer shiver additive weight 0.5 weight_by y
  state shiver clip shiver
";

pub fn graph(rig: &Arc<Rig>, text: &str) -> Arc<Graph> {
    Graph::parse(rig, text, &GraphOptions::default()).unwrap_or_else(|error| panic!("{error}"))
}

pub fn animator(graph: &Arc<Graph>) -> Animator {
    let mut options = AnimatorOptions::default();
    options.keeps_poses = true;
    Animator::new(graph, options).unwrap()
}

/// Gives an animator of [`EVERYTHING`] random inputs of every kind, and ticks it.
pub fn drive(animator: &mut Animator, random: &mut Random) {
    let choice = random.between(0.0, 30.0) as u32;
    let value = random.between(-0.3, 1.3);
    let place = RootTransform::from_translation(DVec3::new(value.into(), 0.0, 1.0));
    match choice {
        0..=2 => animator.set_float(0, value),
        3..=5 => animator.set_float(1, value),
        6..=9 => animator.set_int(2, i32::from(value > 0.5)),
        10..=11 => animator.set_bool(3, value > 0.5),
        12..=15 => animator.fire(4),
        16 => animator.set_rate(value * 2.0),
        17 => animator.seek(0, f64::from(value) * 3.0),
        18 => animator.play(random.between(0.0, 7.0) as usize, Handover::Fade(0.6), None),
        19 => animator.accept_root_motion(&RootTransform::IDENTITY),
        20 => animator.set_location(&place),
        // It is refused in a state that cannot warp.
        21 => animator.start_warp(&Warp::new(0.1, 0.3, place, 2.0)).or(Ok(())),
        _ => Ok(()),
    }
    .unwrap();
    animator.tick(random.between(0.0, 0.05).into()).unwrap();
}
