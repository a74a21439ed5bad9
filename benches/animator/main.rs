//! A character-frame through the animator, beside the same frame driven by hand.

#![allow(unsafe_code, reason = "the C ABI takes pointers")]

#[path = "../../tests/support/counting.rs"]
mod counting;
#[path = "../support/mod.rs"]
mod support;

use lissom::animator::{Graph, GraphOptions};
use lissom::ffi::*;
use lissom::{Pose, PoseOptions, SimdLevel};
use std::hint::black_box;
use std::mem::MaybeUninit;
use std::sync::Arc;
use support::character::{Character, check};
use support::rigs;
use support::rounds::{self, Contender};
use support::workload::{FRAME, Start, Workload};

const TWO_CLIPS: &str = "
parameter speed float
state move blend1d speed
  point walk 0
  point jog 1
";

/// The same blend, beside a layer that has no weight.
const IDLE_BRANCH: &str = "
parameter unused float
layer unused weight_by unused
  state unused clip jog
";

/// Markers, events, root motion, a masked layer, and transitions that are tried in every tick.
const LOCOMOTION: &str = "
parameter speed float
parameter stumble trigger
parameter grounded bool true
mask upper
  subtree Spine1 feather 2
clip walk root_motion translation
  marker left 0.1
  marker right 0.75
  event step 0.1 cosmetic
  event step 0.75 cosmetic
clip jog root_motion translation
  marker left 0.05
  marker right 0.45
  event step 0.05 cosmetic
  event step 0.45 cosmetic
sync gait
layer base
  state move blend1d speed sync gait
    point walk 0
    point jog 1
  state fall clip walk rate 0.2
  state stumble clip jog once start 0.5 on_enter stumble
  transition any -> stumble inertialize 0.3 restart when stumble
  transition move -> fall fade 0.2 when not grounded
  transition fall -> move fade 0.2 when grounded
  transition stumble -> move fade 0.2 when finished
layer arms mask upper weight 0.7
  state swing clip jog sync gait
";

/// An animator, a pose and a palette, called through opaque pointers as the hand-driven character's are.
struct Actor {
    animator: *mut ls_animator,
    weight: f32,
    pose: Box<Pose>,
    palette: Vec<ls_mat4>,
}

// SAFETY, for every block below: the animator lives as long as the actor, and the rest are its own fields.
#[allow(clippy::undocumented_unsafe_blocks, reason = "one reason covers all, and stands above")]
impl Actor {
    fn new(graph: &Arc<Graph>, start: Start) -> Self {
        let mut animator = MaybeUninit::uninit();
        check(unsafe { ls_animator_create(Arc::as_ptr(graph), std::ptr::null(), Some(&mut animator)) });
        let pose = Box::new(Pose::new(graph.rig(), PoseOptions::default()).unwrap());
        let palette = vec![ls_mat4 { m: [0.0; 16] }; pose.joint_count()];
        let actor = Self { animator: unsafe { animator.assume_init() }, weight: start.weight, pose, palette };
        check(unsafe { ls_animator_seek(actor.animator, 0, start.times[0]) });
        actor
    }

    #[inline]
    fn tick(&mut self) {
        let set = black_box(ls_animator_set_float as unsafe extern "C" fn(_, u32, _) -> _);
        check(unsafe { set(self.animator, 0, self.weight) });
        check(unsafe {
            black_box(ls_animator_tick as unsafe extern "C" fn(_, _) -> _)(self.animator, FRAME)
        });
    }

    #[inline]
    fn frame(&mut self) {
        self.tick();
        let evaluate = black_box(ls_animator_evaluate as unsafe extern "C" fn(_, _, _) -> _);
        check(unsafe { evaluate(self.animator, &raw mut *self.pose, std::ptr::null_mut()) });
        let write = black_box(ls_pose_skinning_matrices as unsafe extern "C" fn(_, _, _) -> _);
        check(unsafe { write(Some(&mut *self.pose), self.palette.as_mut_ptr(), self.palette.len()) });
    }

    fn stumble(&mut self) {
        check(unsafe { ls_animator_fire(self.animator, 1) });
    }

    fn state_size(&self) -> usize {
        let mut size = MaybeUninit::uninit();
        check(ls_animator_state_size(unsafe { self.animator.as_ref() }, None, Some(&mut size)));
        unsafe { size.assume_init() }
    }
}

impl Drop for Actor {
    fn drop(&mut self) {
        // SAFETY: the actor made it, and nothing else has it.
        unsafe { ls_animator_destroy(self.animator) }
    }
}

fn through(workload: &Workload, graph: &Arc<Graph>, count: usize, work: impl Fn(&mut Actor)) -> impl FnMut() {
    let mut actors: Vec<_> = workload.starts().take(count).map(|start| Actor::new(graph, start)).collect();
    move || black_box(&mut actors).iter_mut().for_each(&work)
}

/// A ratio means something only if both do the same job. The animator keeps its clips at one phase.
fn require_equal_palettes(workload: &Workload, graph: &Arc<Graph>) {
    let start = Start { times: [0.0; 2], weight: 0.25 };
    let (mut actor, [walk, jog]) =
        (Actor::new(graph, start), [0, 1].map(|clip| workload.rig.clips()[clip].duration()));
    (0..20).for_each(|_| actor.frame());
    let phase = 20.0 * FRAME * (0.75 / walk + 0.25 / jog);
    let mut by_hand = Character::new(workload, Start { times: [phase * walk, phase * jog], ..start }, None);
    by_hand.frame(0.0);
    let pairs = actor.palette.iter().zip(&by_hand.palette).flat_map(|(a, b)| a.m.into_iter().zip(b.m));
    pairs.for_each(|(a, b)| assert!((a - b).abs() < 1e-5, "the palettes differ: {a} and {b}"));
}

/// Runs through every kind of transition, and gives the largest checkpoint on the way.
fn report_memory(workload: &Workload, graph: &Arc<Graph>) {
    let (mut actor, mut largest) = (Actor::new(graph, workload.starts().next().unwrap()), 0);
    let settled = actor.state_size();
    let calls = counting::allocator_calls(|| {
        for frame in 0..1000 {
            (frame % 50 == 10).then(|| actor.stumble());
            actor.frame();
            largest = largest.max(actor.state_size());
        }
    });
    println!(
        "Locomotion: a checkpoint has {settled} to {largest} bytes; 1000 frames allocate {calls} times."
    );
    assert!(largest < 2048 && calls == 0);
}

fn main() {
    if !rounds::is_measuring() {
        return;
    }
    let workload = Workload::load();
    let [two_clips, idle_branch, locomotion] = [TWO_CLIPS, &[TWO_CLIPS, IDLE_BRANCH].concat(), LOCOMOTION]
        .map(|text| Graph::parse(&workload.rig, &rigs::text(text), &GraphOptions::default()).unwrap());
    require_equal_palettes(&workload, &two_clips);
    println!("SIMD level: {}", SimdLevel::automatic().unwrap());
    report_memory(&workload, &locomotion);

    for (title, count) in [("animator/one", 1), ("animator/crowd", 1000)] {
        let mut characters: Vec<_> =
            workload.starts().take(count).map(|start| Character::new(&workload, start, None)).collect();
        let by_hand =
            move || black_box(&mut characters).iter_mut().for_each(|character| character.frame(FRAME));
        let mut contenders = vec![
            Contender::new("by hand", by_hand),
            Contender::new("two clips", through(&workload, &two_clips, count, Actor::frame)),
            Contender::new("two clips, tick alone", through(&workload, &two_clips, count, Actor::tick)),
            Contender::new("and a weightless layer", through(&workload, &idle_branch, count, Actor::frame)),
            Contender::new("locomotion", through(&workload, &locomotion, count, Actor::frame)),
            Contender::new("locomotion, tick alone", through(&workload, &locomotion, count, Actor::tick)),
        ];
        if count == 1 {
            let switch = |actor: &mut Actor| {
                actor.stumble();
                actor.tick();
            };
            contenders
                .push(Contender::new("a tick that inertializes", through(&workload, &locomotion, 1, switch)));
        }
        let timings = rounds::compare(title, count, &mut contenders);
        let [min, median] = [timings[1].min / timings[0].min, timings[1].median / timings[0].median];
        println!("  Two clips cost {min:.2} / {median:.2} times the frame by hand; the target is 1.3.");
    }
}
