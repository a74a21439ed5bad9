//! Small rigs with clips, and two graphs that use every feature between them.

#![allow(dead_code, reason = "the allocation tests use a part")]

use crate::synthetic::{Random, playhead_at, rest_pose, rig};
use lissom::animator::*;
use lissom::glam::{DVec3, Vec3};
use lissom::*;
use std::sync::{Arc, LazyLock};

const JOINTS: [&str; 6] =
    ["hips", "hips/chest", "hips/chest/arm_l", "hips/chest/arm_r", "hips/leg_l", "hips/leg_r"];

/// Its clips `a`, `b`, `c` and `d` last 1, 0.5, 0.8 and 0.3 s, and `a` has the curve `blink`.
pub fn test_rig() -> Arc<Rig> {
    let places = [Vec3::Y, Vec3::Y, Vec3::X, Vec3::NEG_X, Vec3::X, Vec3::NEG_X];
    with_clips(&JOINTS, &places)
}

/// The same, with knees and ankles.
pub fn legged_rig() -> Arc<Rig> {
    let below =
        ["hips/leg_l/knee_l", "hips/leg_l/knee_l/ankle_l", "hips/leg_r/knee_r", "hips/leg_r/knee_r/ankle_r"];
    let places = [Vec3::Y, Vec3::Y, Vec3::X, Vec3::NEG_X, Vec3::X, Vec3::NEG_X];
    with_clips(&[&JOINTS[..], &below].concat(), &[&places[..], &[Vec3::NEG_Y; 4]].concat())
}

/// Each graph with its rig.
pub fn both_graphs() -> [(Arc<Rig>, &'static str); 2] {
    [(test_rig(), EVERYTHING), (legged_rig(), LOGIC)]
}

fn with_clips(joints: &[&str], places: &[Vec3]) -> Arc<Rig> {
    let rest: Vec<_> = places.iter().map(|place| Transform::from_translation(place * 0.3)).collect();
    let (rig, mut random) = (rig(joints, &rest), Random(4));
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

/// Slots, windows, nested machines, driven parameters, host poses and warped legs. Its first parameters are those of
/// [`EVERYTHING`].
pub const LOGIC: &str = "
version 2
parameter x float 0.3 damp 0.1
parameter y float damp 0.05 wrap 2
parameter mode int
parameter busy bool
parameter poke trigger buffer 0.2
parameter lid float from curve grip range 1 0.2 damp 0.1
parameter acting float from state base act
parameter hitting float from window hit
label hand lid
mask top
  subtree chest feather 1
leg leg_l knee_l ankle_l
leg leg_r knee_r ankle_r
chest chest pelvis_share 0.5
clip a root_motion planar
  marker left 0.1
  marker right 0.7
  window step 0.9 0.2
clip b travel 0 0 2
  marker right 0.05
  marker left 0.3
clip c root_motion full
  window hit 0.2 0.5 value 3
  curve grip 0 1 0.4 0 end 1
clip shiver from d additive frame d 0
clip aim from c additive frame c 0 model_space
layer base
  state move blend1d y
    point gaits 0
    point sneak 1
  state act/stop clip c distance_by x
  state act/scrub clip a phase_by x
  state act/pick select mode inertialize 0.2
    point c 0
    point d 1
  state act/vary random mode once
    point c 2
    point d 1
  state limp pose doll
  transition move -> act/stop fade 0.4 when busy and (mode == 1 or x < y)
  transition move -> act/pick inertialize 0.25 duration_by x when poke and open step
  transition act/stop -> act/scrub fade 0.3 when time > 0.2
  transition act/pick -> act/vary fade 0.3 when time > x and not busy
  transition act -> limp fade 0.3 when poke and not in action none
  transition act -> move inertialize 0.2 when time > 0.6
  transition limp -> previous inertialize 0.3 when time > 0.3
slot action blend_in 0.1 blend_out 0.15
  section combo/one clip c to 0.3 next combo/two
  section combo/two clip c from 0.3 to 0.6 loop
  section combo/three clip d rate 2 inertialize 0.1 next combo/one
  transition combo/two -> combo/three fade 0.1 when poke and open hit
machine gaits
  state slow clip a speed_by x direction_by y max_angle 80
  state fast blend1d x speed_by x rate_range 0.8 1.2 stride_range 0.5 1.5
    point a 0
    point b 1
  transition slow -> fast fade 0.3 when x > 0.6
  transition fast -> slow fade 0.3 when x < 0.5
tree sneak clip b rate 0.5 direction_by x
layer aim model_space_additive mask top weight_by lid
  state aim clip aim time_by x
layer kick additive weight_by hitting after_ik
  state kick clip shiver
";

/// Two poses of [`legged_rig`], for the host to give.
pub static DOLLS: LazyLock<[Pose; 2]> = LazyLock::new(|| {
    let rig = legged_rig();
    [0.2, 0.25].map(|time| {
        let mut pose = rest_pose(&rig);
        pose.sample(&playhead_at(&rig, &rig.clips()[1], time)).unwrap();
        pose
    })
});

pub fn graph(rig: &Arc<Rig>, text: &str) -> Arc<Graph> {
    Graph::parse(rig, text, &GraphOptions::default()).unwrap_or_else(|error| panic!("{error}"))
}

pub fn animator(graph: &Arc<Graph>) -> Animator {
    let mut options = AnimatorOptions::default();
    options.keeps_poses = true;
    Animator::new(graph, options).unwrap()
}

/// Makes one of the calls that only [`LOGIC`] takes, or none.
fn drive_logic(animator: &mut Animator, slot: usize, random: &mut Random) {
    let (play, value) = (animator.slot_play(slot).unwrap().unwrap_or(PlayId(0)), random.between(0.0, 1.0));
    let mut options = PlayOptions::default();
    (options.rate, options.loops) = (3.0 * value - 0.5, 1 + u32::from(value > 0.7));
    // A play that has ended, or is blending out, refuses some.
    match random.between(0.0, 60.0) as u32 {
        0 => _ = animator.play_slot(slot, "combo", &options).unwrap(),
        1 => _ = animator.play_slot(slot, "b", &options).unwrap(),
        2 | 3 => animator.stop_play(play, Some(Handover::Inertialize(0.2))).unwrap(),
        4 => _ = animator.retime_play(play, 2.0 * value, Some(0.2)),
        5 | 6 => _ = animator.set_next_section(play, None),
        7..=12 => animator.set_pose("doll", Some(&DOLLS[usize::from(value > 0.5)])).unwrap(),
        _ => {}
    }
}

/// Gives an animator of either graph random inputs of every kind, and ticks it.
pub fn drive(animator: &mut Animator, random: &mut Random) {
    let slot = animator.graph().slots().next();
    slot.into_iter().for_each(|slot| drive_logic(animator, slot, random));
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
