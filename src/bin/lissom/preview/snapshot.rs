//! One tick as it is shown, so that it can be shown again.

use super::frame::{Frame, GizmoGroup, Gizmos, Model, Role};
use super::terrain::Terrain;
use lissom::animator::{Animator, EventKind};
use lissom::constraints::{Constraints, Contact};
use lissom::glam::Affine3A;
use lissom::matching::Candidate;
use lissom::{Pose, Result, Transform};
use serde::Serialize;
use serde_json::{Value, json};

/// The page lists so many events, and so many candidates of a search.
const LOG_LENGTH: usize = 50;
const CANDIDATES: usize = 6;

#[derive(Clone)]
pub struct Snapshot {
    locals: Vec<Transform>,
    blend_shapes: Vec<f32>,
    pub world: Affine3A,
    pub gizmos: Gizmos,
    /// An object with the state of the animator and the feet.
    pub header: Value,
}

#[derive(Clone, Serialize)]
pub struct LoggedEvent {
    pub tick: u64,
    name: String,
    kind: &'static str,
    value: f32,
    state: String,
}

/// The events of an animator's last tick, which has this number in the log.
pub fn events(animator: &Animator, tick: u64) -> impl Iterator<Item = LoggedEvent> {
    animator.events().iter().map(move |event| LoggedEvent {
        tick,
        name: animator.graph_of_event(event).event_names().nth(event.name).unwrap_or_default().into(),
        kind: match event.kind {
            EventKind::WindowBegin => "opens",
            EventKind::WindowEnd => "closes",
            EventKind::WindowInterrupted | EventKind::PlayInterrupted => "is interrupted",
            EventKind::Section => "begins",
            EventKind::PlayCompleted => "completes",
            _ => "",
        },
        value: event.value,
        state: animator.graph().states().nth(event.state).map_or("", |(_, path)| path).into(),
    })
}

/// The last search of a match state that is playing.
fn matching(animator: &Animator) -> Option<Value> {
    let (report, mut candidates) = (animator.match_report().ok()?, [Candidate::default(); CANDIDATES]);
    let (playing, count) =
        (report.database.locate(report.frame?).ok()?, animator.match_candidates(&mut candidates).ok()?);
    let channels: Vec<&str> =
        report.database.channels().iter().map(|channel| channel.name.as_str()).collect();
    let describe = |candidate: &Candidate| {
        json!({
            "place": report.database.locate(candidate.frame).ok(),
            "cost": candidate.cost,
            "costs": candidate.channel_costs[..channels.len()],
        })
    };
    let candidates: Vec<_> = candidates[..count].iter().map(describe).collect();
    Some(json!({
        "playing": playing,
        "searches": report.search_count,
        "jumps": report.jump_count,
        "channels": channels,
        "candidates": candidates,
    }))
}

fn graph_state(animator: &Animator) -> Value {
    let graph = animator.graph();
    let states = animator.active_states().map(|it| {
        json!({
            "state": it.state,
            "weight": it.weight,
            "layer_weight": it.layer_weight,
            "phase": it.phase,
            "is_current": it.is_current,
        })
    });
    let clips = animator.plan().clips().iter().map(|it| {
        let name = graph.clips().nth(it.clip.into()).map(|clip| clip.name());
        json!({ "state": it.state, "name": name, "weight": it.weight })
    });
    json!({
        "parameters": (0..graph.parameters().len()).map(|at| animator.parameter(at).ok()).collect::<Vec<_>>(),
        "states": states.collect::<Vec<_>>(),
        "clips": clips.collect::<Vec<_>>(),
    })
}

fn feet(stack: &Constraints) -> Result<Vec<Value>> {
    let legs = stack.setup().into_iter().flat_map(|setup| &setup.parts().legs);
    let describe = |(index, leg): (usize, &lissom::constraints::Leg)| {
        let contact = match stack.foot_report(index)?.contact {
            Contact::Planting => "planting",
            Contact::Planted => "planted",
            Contact::Releasing => "releasing",
            _ => "free",
        };
        Ok(json!({ "name": leg.name, "contact": contact }))
    };
    legs.enumerate().map(describe).collect()
}

impl Snapshot {
    /// Takes a pose that has just been evaluated and solved.
    pub fn new(
        pose: &Pose,
        world: Affine3A,
        animator: Option<&Animator>,
        stack: Option<&Constraints>,
    ) -> Result<Self> {
        let rig = pose.rig();
        let (mut blend_shapes, mut gizmos) = (rig.default_blend_shape_weights().to_vec(), Gizmos::default());
        let mut header = json!({ "origin": world.translation });
        if let Some(animator) = animator {
            for (name, &value) in animator.curves().names().zip(animator.curves().values()) {
                if let Ok(shape) = rig.find_blend_shape(name) {
                    blend_shapes[shape] = value;
                }
            }
            (header["graph"], header["matching"]) = (graph_state(animator), json!(matching(animator)));
        }
        if let Some(stack) = stack {
            stack.draw_gizmos(pose, &mut gizmos)?;
            stack.driven_blend_shapes(&mut blend_shapes)?;
            header["feet"] = feet(stack)?.into();
        }
        Ok(Self { locals: pose.local_transforms().collect(), blend_shapes, world, gizmos, header })
    }

    /// Adds the query and the match of an animator's last search, at the character's height.
    pub fn draw_matching(&mut self, animator: &Animator) -> Result<()> {
        if !self.header["matching"].is_null() {
            self.gizmos.offset.y = self.world.translation.y - animator.location().translation.y as f32;
            animator.draw_match_gizmos(&mut self.gizmos)?;
        }
        Ok(())
    }

    /// `ticks` are the first that can be shown, this one and the last. The log is sorted by tick.
    pub fn to_message(
        &self,
        model: &mut Model,
        groups: &[GizmoGroup],
        terrain: &Terrain,
        (ticks, log): ([u64; 3], &[LoggedEvent]),
    ) -> Result<Vec<u8>> {
        let (mut frame, mut header) = (Frame::default(), self.header.clone());
        model.pose.set_local_transforms(&self.locals)?;
        // A body that `lissom vary` has made has no meshes, and so no blend shapes.
        let defaults = model.pose.rig().default_blend_shape_weights();
        let has_shapes = self.blend_shapes.len() == defaults.len();
        model.blend_shapes = if has_shapes { self.blend_shapes.clone() } else { defaults.into() };
        frame.add_figure(Role::Character, model, self.world)?;
        frame.set_gizmos(&self.gizmos, groups);
        let end = log.partition_point(|event| event.tick <= ticks[1]);
        header["log"] = json!(log[end.saturating_sub(LOG_LENGTH)..end]);
        (header["ticks"], header["terrain"]) = (json!(ticks), json!(terrain));
        Ok(frame.into_message(header))
    }
}
