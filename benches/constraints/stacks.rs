//! The work that is timed, called through the C ABI.

#![allow(unsafe_code, reason = "the C ABI takes pointers")]

use crate::support::character::{Character, check, defaults, output};
use crate::support::rigs;
use crate::support::workload::{FRAME, Workload};
use glam::{Vec2, Vec3};
use lissom::constraints::*;
use lissom::ffi::*;
use lissom::ik::Chain;
use std::hint::black_box;
use std::ptr::{null, null_mut};
use std::sync::Arc;

/// Places that a limb of the walking rig can reach.
fn targets(workload: &Workload, end: &str) -> [ls_vec3; 64] {
    let mut character = Character::new(workload, workload.starts().next().unwrap(), None);
    character.animate(FRAME);
    let skeleton = workload.rig.skeleton();
    let end = rigs::joint(&workload.rig, end);
    let root = skeleton.parent(skeleton.parent(end).unwrap()).unwrap();
    let [root, end] =
        [root, end].map(|joint| Vec3::from(character.pose.model_transform(joint).unwrap().translation));
    let wobble = |step: usize| (Vec3::new(1.0, 2.0, 3.0) * step as f32 * 0.098).map(f32::sin) * 0.05;
    std::array::from_fn(|step| (root.lerp(end, 0.7) + wobble(step)).into())
}

/// One solve with a pole, from the pose's local transforms to its new ones, with a report.
pub fn two_bone(workload: &Workload, end: &str, is_general: bool) -> impl FnMut() + use<> {
    let mut character = Character::new(workload, workload.starts().next().unwrap(), None);
    character.animate(FRAME);
    let (mut desc, mut result) = (defaults(ls_reach_desc_init), defaults(ls_ik_result_init));
    desc.chain.end = rigs::joint(&workload.rig, end) as u32;
    (desc.pole_kind, desc.pole) = (ls_pole_kind::LS_POLE_DIRECTION as u32, Vec3::new(0.3, 0.0, 1.0).into());
    // Allowing a stretch, though none is needed, takes a limb off the fast path.
    desc.chain.max_stretch = if is_general { 1.01 } else { 1.0 };
    let (targets, mut step) = (targets(workload, end), 0);
    move || {
        step = (step + 1) % targets.len();
        desc.target = targets[step];
        let reach = black_box(ls_ik_reach as unsafe extern "C" fn(_, _, _, _) -> _);
        // SAFETY: the structs are initialised.
        check(unsafe { reach(Some(&mut *character.pose), &raw const desc, null(), &raw mut result) });
        assert_eq!(result.outcome, ls_outcome::LS_OUTCOME_REACHED as u32);
    }
}

pub struct Stack(pub *mut ls_constraints);

impl Stack {
    pub fn new(workload: &Workload) -> Self {
        // SAFETY: the rig is a shared handle.
        Self(output(|out| unsafe { ls_constraints_create(Arc::as_ptr(&workload.rig), null(), out) }))
    }

    #[inline]
    pub fn solve(&mut self, character: &mut Character) {
        let solve = black_box(ls_constraints_solve as unsafe extern "C" fn(_, _, _) -> _);
        // SAFETY: both are alive.
        check(unsafe { solve(self.0, &raw mut *character.pose, FRAME) });
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: it is its only owner.
        unsafe { ls_constraints_destroy(std::mem::replace(&mut self.0, null_mut())) }
    }
}

/// Characters whose goals, a foot and a hand in the world, get a new target in every frame.
pub struct Crowd {
    members: Vec<(Character, Option<Stack>, Vec<ls_goal_id>)>,
    targets: [[ls_vec3; 64]; 2],
    step: usize,
}

impl Crowd {
    /// With `None` for the goals, there are no stacks.
    pub fn new(workload: &Workload, count: usize, goals: Option<usize>) -> Self {
        const ENDS: [&str; 2] = ["LeftFoot", "RightHand"];
        let member = |start| {
            let (mut character, stack) =
                (Character::new(workload, start, None), goals.map(|_| Stack::new(workload)));
            character.animate(FRAME);
            let add = |end: &&str| {
                let mut desc = defaults(ls_goal_desc_init);
                desc.chain.end = rigs::joint(&workload.rig, end) as u32;
                // SAFETY: the stack is alive, and the desc initialised.
                output(|out| unsafe { ls_constraints_add_goal(stack.as_ref().unwrap().0, &desc, out) })
            };
            let goals = ENDS[..goals.unwrap_or(0)].iter().map(add).collect();
            (character, stack, goals)
        };
        Self {
            members: workload.starts().take(count).map(member).collect(),
            targets: ENDS.map(|end| targets(workload, end)),
            step: 0,
        }
    }

    pub fn frame(&mut self, with_chain: bool) {
        self.step = (self.step + 1) % self.targets[0].len();
        for (character, stack, goals) in &mut self.members {
            if with_chain {
                character.animate(FRAME);
            }
            if let Some(stack) = stack {
                for (&goal, targets) in goals.iter().zip(&self.targets) {
                    let set =
                        black_box(ls_constraints_set_goal_target as unsafe extern "C" fn(_, _, _, _) -> _);
                    // SAFETY: the stack is alive.
                    check(unsafe { set(stack.0, goal, Some(&targets[self.step]), None) });
                }
                stack.solve(character);
            }
            if with_chain {
                character.write_palette();
            }
        }
    }
}

/// A blend, and then two hands on two of the character's shapes.
pub fn hands_on_shapes(workload: &Workload, shapes: usize) -> impl FnMut() + use<> {
    let skeleton = workload.rig.skeleton();
    let mut parts = SetupParts::default();
    let on_chest = Some(rigs::joint(&workload.rig, "Spine2"));
    let shape = |at| {
        Shape::new(
            format!("s{at}"),
            if at < 2 { on_chest } else { Some(at % skeleton.joint_count()) },
            Solid::Sphere { radius: 0.15 },
        )
    };
    parts.shapes = (0..shapes).map(shape).collect();
    let mut stack = Constraints::new(&workload.rig, Default::default()).unwrap();
    stack.set_setup(Some(Setup::new(Some(&workload.rig), parts).unwrap())).unwrap();
    for (hand, shape) in [("Lefthand", "s0"), ("RightHand", "s1")] {
        let point = SurfacePoint { shape: shape.into(), face: Face::Side, uv: Vec2::new(0.0, 0.9) };
        let chain = Chain::new(rigs::joint(&workload.rig, hand));
        stack
            .add_goal(&Goal::position(chain, Frame::Surface { slot: Name::NONE, point }, Vec3::ZERO))
            .unwrap();
    }
    let mut character = Character::new(workload, workload.starts().next().unwrap(), None);
    stack.solve(&mut character.pose, 1.0).unwrap();
    assert_eq!(stack.posed_shape_count(), 2);
    move || {
        character.animate(FRAME);
        black_box(&mut stack).solve(&mut character.pose, FRAME).unwrap();
    }
}
