//! Compiles the states that match a speed or a direction, and the legs that they warp.

use super::compile::{Compiler, Line, PendingClip};
use super::{Graph, OnLine, ensure};
use crate::animator::text::{Playback, Plays, StateDesc, Statement};
use crate::asset::Clip;
use crate::error::{Result, require_fraction};
use crate::pose::leg_warp::{Legs, MAX_LEGS};
use glam::{DVec2, Vec3Swizzles};
use std::sync::Arc;

const RATE_RANGE: [f64; 2] = [0.5, 1.6];
const STRIDE_RANGE: [f64; 2] = [0.4, 1.25];
const MAX_DEGREES: f64 = 100.0;
/// A stride's scale must fit in its 16 bits.
const LONGEST_STRIDE: f64 = 4.0;
/// The metres a second from which a blend is warped in full, unless all its clips are slow.
const FULL_WARP_SPEED: f64 = 0.25;

/// How a state follows the movement that the host asks for.
#[derive(Debug)]
pub(crate) struct Matching {
    pub(crate) speed: Option<usize>,
    pub(crate) direction: Option<usize>,
    pub(crate) rate_range: [f64; 2],
    /// `None` takes the default, which depends on whether the graph has legs.
    stride_range: Option<[f64; 2]>,
    /// In radians, below half a turn.
    pub(crate) max_angle: f64,
    /// Each point's mean velocity at the rate 1, along X and Z.
    pub(crate) velocities: Vec<DVec2>,
    /// The warp fades out as the blend's own speed falls from this to zero.
    pub(crate) full_warp_speed: f64,
}

impl Matching {
    pub(crate) fn stride_range(&self) -> [f64; 2] {
        self.stride_range.unwrap_or([1.0; 2])
    }
}

fn mean_velocity(clip: &Clip) -> DVec2 {
    let track = clip.notes().root_motion.as_ref().filter(|_| clip.duration() > 0.0);
    track.map_or(DVec2::ZERO, |track| {
        track.between(0.0, clip.duration(), 0, 0.0).translation.xz() / clip.duration()
    })
}

impl Compiler<'_> {
    pub(super) fn matching(
        &self,
        desc: &StateDesc,
        parts: &[PendingClip],
        line: usize,
    ) -> Result<Option<Matching>> {
        let require = |holds: bool, reason: &str| ensure(holds, line, || reason.into());
        let is_range = |range: Option<[f64; 2]>, most: f64| {
            range.is_none_or(|[low, high]| (0.0..=1.0).contains(&low) && (1.0..=most).contains(&high))
        };
        require(is_range(desc.rate_range, 100.0), "rate_range must run from 0 to 1, and then from 1 to 100")?;
        require(
            is_range(desc.stride_range, LONGEST_STRIDE),
            "stride_range must run from 0 to 1, and then from 1 to 4",
        )?;
        let degrees = desc.max_angle.unwrap_or(MAX_DEGREES);
        require((0.0..=170.0).contains(&degrees), "max_angle must be from 0 to 170 degrees")?;
        if matches!(desc.plays, Plays::Match(..)) {
            return Ok(None);
        }
        let has_ranges = desc.rate_range.or(desc.stride_range).is_some();
        require(
            desc.speed_by.is_some() || !has_ranges,
            "rate_range and stride_range must be given with speed_by",
        )?;
        require(
            desc.direction_by.is_some() || desc.max_angle.is_none(),
            "max_angle must be given with direction_by",
        )?;
        if desc.speed_by.is_none() && desc.direction_by.is_none() {
            return Ok(None);
        }
        let velocity = |part: &PendingClip| {
            Some(mean_velocity(self.clips.used.get(usize::from(part.clip))?) * part.rate)
        };
        let velocities: Option<Vec<_>> = parts.iter().map(velocity).collect();
        let velocities = velocities
            .ok_or("speed_by and direction_by go on the states that play the clips")
            .on_line(line)?;
        require(
            velocities.iter().any(|velocity| velocity.length() > 1e-3),
            "no clip of the state travels: give it root_motion or travel",
        )?;
        require(
            desc.playback != Playback::PingPong,
            "a ping-pong travels nowhere, so it can match no movement",
        )?;
        let parameter = |name: &Option<String>| {
            name.as_deref().map(|name| self.number(name, line).map(usize::from)).transpose()
        };
        let fastest = velocities.iter().map(|velocity| velocity.length()).fold(0.0, f64::max);
        Ok(Some(Matching {
            speed: parameter(&desc.speed_by)?,
            direction: parameter(&desc.direction_by)?,
            rate_range: desc.rate_range.unwrap_or(RATE_RANGE),
            stride_range: desc.stride_range,
            max_angle: degrees.to_radians(),
            velocities,
            full_warp_speed: FULL_WARP_SPEED.min(0.5 * fastest),
        }))
    }
}

/// Reads the `leg` and `chest` statements. Without legs, a state can match a speed by its rate alone.
pub(super) fn add_legs(graph: &mut Graph, lines: &[Line]) -> Result<()> {
    let (skeleton, mut legs, mut chest, mut last) =
        (graph.rig.skeleton(), Vec::<[usize; 3]>::new(), None, None);
    for &(line, ref statement) in lines {
        let find = |name: &str| skeleton.find_joint(name).on_line(line);
        let is_within = |joint: usize, above: usize| skeleton.lineage(joint).any(|other| other == above);
        match statement {
            Statement::Leg { hip, knee, ankle } => {
                let joints @ [hip, knee, ankle] = [find(hip)?, find(knee)?, find(ankle)?];
                let is_chain = hip != knee && knee != ankle && is_within(ankle, knee) && is_within(knee, hip);
                ensure(is_chain, line, || {
                    "a leg's knee must lie below its hip, and its ankle below its knee".into()
                })?;
                let is_apart =
                    legs.iter().all(|&[other, ..]| !is_within(hip, other) && !is_within(other, hip));
                ensure(is_apart && legs.len() < MAX_LEGS, line, || {
                    format!("a graph has at most {MAX_LEGS} legs, and they share no joint")
                })?;
                legs.push(joints);
            }
            &Statement::Chest { ref joint, pelvis_share } => {
                require_fraction(pelvis_share, "pelvis_share").on_line(line)?;
                ensure(chest.replace((find(joint)?, pelvis_share)).is_none(), line, || {
                    "the chest is declared twice".into()
                })?;
            }
            _ => continue,
        }
        last = Some(line);
    }
    let legs = last.map(|line| Legs::new(&graph.rig, &legs, chest).on_line(line)).transpose()?;
    for (state, logic) in graph.states.iter().zip(&mut graph.logic.states) {
        let Some(matching) = &mut logic.matching else { continue };
        let warps = matching.direction.is_some() || matching.stride_range.is_some();
        ensure(legs.is_some() || !warps, state.line, || {
            "direction_by and stride_range need `leg` statements".into()
        })?;
        matching.stride_range = legs.as_ref().map(|_| matching.stride_range.unwrap_or(STRIDE_RANGE));
    }
    let is_used = graph.logic.states.iter().any(|state| state.matching.is_some())
        || !graph.logic.match_states.is_empty();
    graph.logic.legs = legs.filter(|_| is_used).map(Arc::new);
    Ok(())
}
