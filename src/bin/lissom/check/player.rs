//! Plays a script as a game would: it ticks, evaluates, gives the feet their ground, and solves.

use super::body::{Body, to_affine};
use super::measure::Sample;
use super::measure::continuity::{Inputs, Moment, Motion, Tolerances};
use super::outline::Outline;
use super::profile::Profile;
use super::script::Script;
use lissom::animator::{Animator, Playback};
use lissom::constraints::{Constraints, ConstraintsOptions, Contact, GroundHit};
use lissom::glam::{Affine3A, Vec3};
use lissom::{Pose, PoseOptions, Result};

/// A graph on a body.
pub struct Subject<'a> {
    pub body: &'a Body,
    pub outline: Outline,
    /// For each of the graph's clips.
    pub profiles: Vec<Profile>,
}

/// A clip that contributes to a pose.
#[derive(Clone, Copy)]
pub struct Source {
    pub clip: usize,
    pub state: usize,
    pub time: f64,
    /// Seconds of the clip in a second, over the last step.
    pub pace: f64,
    /// With its layer's weight in it.
    pub weight: f32,
}

/// What lies behind a pose.
#[derive(Clone, Default)]
pub struct Context {
    pub sources: Vec<Source>,
    pub world: Affine3A,
    pub contacts: Vec<Contact>,
    /// How far the character has been moved by hand, in a graph without root motion.
    carried: Vec3,
}

impl Context {
    fn is_down(&self, leg: usize) -> bool {
        matches!(self.contacts[leg], Contact::Planting | Contact::Planted)
    }
}

/// A sole that is nearer to the floor than this many metres touches it.
const TOUCHING: f32 = 1e-3;

pub struct Player<'a> {
    subject: &'a Subject<'a>,
    script: &'a Script,
    pub animator: Animator,
    pub stack: Option<Constraints>,
    pub pose: Pose,
    context: Context,
}

impl Subject<'_> {
    /// The source among `earlier` that has become this one, and how many seconds of its clip lie between them.
    pub fn predecessor<'a>(&self, source: &Source, earlier: &'a [Source]) -> Option<(&'a Source, f64)> {
        let duration = self.profiles[source.clip].clip.duration();
        let wraps = self.outline.states[source.state].playback == Playback::Loop && duration > 0.0;
        let same = earlier.iter().filter(|other| (other.clip, other.state) == (source.clip, source.state));
        let moves = same.map(|other| {
            let moved = source.time - other.time;
            (other, if wraps { moved - duration * (moved / duration).round() } else { moved })
        });
        moves.min_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
    }
}

impl<'a> Player<'a> {
    /// With the pose at time 0.
    pub fn new(subject: &'a Subject<'a>, script: &'a Script) -> Result<(Self, Moment<Context>)> {
        let rig = &subject.body.rig;
        let mut stack = None;
        if let Some(setup) = &subject.body.setup {
            let mut options = ConstraintsOptions::default();
            let tags: usize = setup.parts().tag_tracks.iter().map(|track| track.tags().len()).sum();
            options.goal_capacity = (options.goal_capacity + tags + 2 * subject.body.soles.len()).min(256);
            let stack = stack.insert(Constraints::new(rig, options)?);
            stack.set_setup(Some(setup.clone()))?;
            stack.settle();
        }
        let (animator, pose) = (script.begin(None)?, Pose::new(rig, PoseOptions::default())?);
        let mut player = Self { subject, script, animator, stack, pose, context: Context::default() };
        let first = player.evaluate(0.0)?;
        Ok((player, first))
    }

    /// The rate at which the graph says that a state's fastest clip plays, and what its stride is multiplied by.
    pub fn nominal_rate(&self, state: usize) -> (f64, f32) {
        let playing = self.animator.active_states().filter(|active| active.state == state);
        let fastest = playing.max_by(|a, b| a.rate.abs().total_cmp(&b.rate.abs()));
        let (rate, stride) = fastest.map_or((1.0, 1.0), |active| (active.rate, active.stride));
        (rate * self.subject.outline.states[state].fastest_point(), stride)
    }

    /// The playing states' orientation warps, by their weights.
    pub fn warp_angle(&self) -> f32 {
        self.animator.active_states().map(|state| state.warp_angle * state.weight * state.layer_weight).sum()
    }

    fn sources(&self, seconds: f64) -> Vec<Source> {
        let plan = self.animator.plan();
        let layers = plan.layers().iter();
        let clips = layers
            .flat_map(|layer| plan.clips()[layer.clips.clone()].iter().map(|clip| (clip, layer.weight)));
        let sources = clips.map(|(planned, layer_weight)| {
            let (clip, state, weight) =
                (planned.clip.into(), planned.state.into(), planned.weight * layer_weight);
            let source = Source { clip, state, time: planned.time, pace: self.nominal_rate(state).0, weight };
            let moved =
                self.subject.predecessor(&source, &self.context.sources).map(|(_, moved)| moved / seconds);
            // A state that starts again has jumped, and has not played that far.
            let played = moved.filter(|pace| pace.abs() <= 8.0 * source.pace.abs().max(1.0));
            Source { pace: played.unwrap_or(source.pace), ..source }
        });
        sources.collect()
    }

    fn evaluate(&mut self, seconds: f64) -> Result<Moment<Context>> {
        let Subject { body, outline, profiles } = self.subject;
        self.context.sources = self.sources(seconds);
        let context = &mut self.context;
        if profiles.iter().all(|profile| profile.clip.notes().root_motion.is_none()) {
            // The host would move such a character, so it travels as the lowest layer's strides say.
            let layer = |source: &Source| outline.states[source.state].layer;
            let lowest = context.sources.chunk_by(|a, b| layer(a) == layer(b)).next().unwrap_or_default();
            for source in lowest {
                context.carried +=
                    profiles[source.clip].stride_velocity * source.weight * (source.pace * seconds) as f32;
            }
        }
        context.world = Affine3A::from_translation(context.carried) * to_affine(self.animator.location());
        self.animator.evaluate(&mut self.pose, None)?;
        if let Some(stack) = &mut self.stack {
            let legs = 0..stack.leg_count();
            solve_on_floor(&mut self.animator, &mut self.pose, stack, context.world, body.floor)?;
            // A foot whose goals are fading, as when the graph turns the feet off, is not held still.
            let contact = |leg| {
                let report = stack.foot_report(leg)?;
                let is_loose = report.contact == Contact::Planted && report.weight < 1.0;
                Ok(if is_loose { Contact::Planting } else { report.contact })
            };
            context.contacts = legs.map(contact).collect::<Result<_>>()?;
        }
        Ok(Moment { sample: Sample::of(&mut self.pose)?, context: context.clone() })
    }
}

/// Gives the feet level ground, and solves.
pub fn solve_on_floor(
    animator: &mut Animator,
    pose: &mut Pose,
    stack: &mut Constraints,
    world: Affine3A,
    floor: f32,
) -> Result<()> {
    stack.set_world(world)?;
    for leg in 0..stack.leg_count() {
        let [_, ball] = stack.foot_probe(pose, leg)?;
        stack.set_ground(leg, Some(&GroundHit::new(ball.with_y(floor), Vec3::Y)))?;
    }
    animator.solve(pose, stack)
}

pub fn checkpoint(animator: &Animator, stack: Option<&Constraints>) -> Result<Vec<u8>> {
    let mut bytes = vec![0; animator.largest_state_size() + stack.map_or(0, Constraints::largest_state_size)];
    let size = animator.save_state(stack, &mut bytes)?;
    bytes.truncate(size);
    Ok(bytes)
}

impl Motion for Player<'_> {
    type Checkpoint = (Vec<u8>, Context);
    type Context = Context;

    fn save(&self) -> Result<Self::Checkpoint> {
        Ok((checkpoint(&self.animator, self.stack.as_ref())?, self.context.clone()))
    }

    fn restore(&mut self, (bytes, context): &Self::Checkpoint) -> Result<()> {
        self.context.clone_from(context);
        self.animator.restore_state(self.stack.as_mut(), bytes)
    }

    fn advance(&mut self, span: [f64; 2], inputs: Inputs) -> Result<Moment<Context>> {
        self.script.tick(&mut self.animator, span, inputs)?;
        self.evaluate((span[1] - span[0]) / self.script.rate)
    }

    /// An upper bound: each joint's changes at the clips' keys add up along the bones below it.
    fn own_velocity_changes(&self, Moment { sample, context }: &Moment<Context>) -> Vec<f32> {
        let Subject { body, outline, profiles } = self.subject;
        let mut changes = vec![[0.0; 2]; sample.positions.len()];
        for source in &context.sources {
            let around = (source.time, source.pace.abs() / self.script.rate);
            let (playback, factor) =
                (outline.states[source.state].playback, source.weight * source.pace.abs() as f32);
            for at_key in profiles[source.clip].velocity_changes(around, playback, source.pace < 0.0) {
                for (sum, [angular, linear]) in changes.iter_mut().zip(at_key) {
                    *sum = [sum[0] + angular * factor, sum[1] + linear * factor];
                }
            }
        }
        for joint in 0..changes.len() {
            if let Some(parent) = body.rig.skeleton().parent(joint) {
                let ([angular, linear], own) = (changes[parent], changes[joint]);
                let bone = sample.positions[joint].distance(sample.positions[parent]);
                changes[joint] = [own[0] + angular, own[1] + linear + angular * bone];
            }
        }
        changes.into_iter().map(|[_, linear]| linear).collect()
    }

    fn allow_for_ik(
        &self,
        [before, after]: [&Moment<Context>; 2],
        allowances: &mut [f32],
        tolerances: &Tolerances,
    ) {
        let (body, tolerance) = (self.subject.body, tolerances.velocity);
        for (leg, sole) in body.soles.iter().enumerate() {
            let knee = body.hinges.iter().find(|hinge| hinge.joints[2] == sole.ankle);
            if let Some(knee) = knee {
                let leverage = knee.leverage(&before.sample).max(knee.leverage(&after.sample));
                allowances[knee.joints[1]] = (allowances[knee.joints[1]] + tolerance) * leverage - tolerance;
            }
            // A landing and a push-off are impacts, which do change a leg's velocity at once.
            let touches = |moment: &Moment<Context>| {
                let footprint = sole.footprint(&moment.sample, moment.context.world);
                footprint.iter().any(|point| point.y < body.floor + TOUCHING)
            };
            if after.context.is_down(leg) != before.context.is_down(leg) || touches(after) != touches(before)
            {
                let (top, skeleton) = (knee.map_or(sole.ankle, |knee| knee.joints[1]), body.rig.skeleton());
                for (joint, allowance) in allowances.iter_mut().enumerate() {
                    if std::iter::successors(Some(joint), |&joint| skeleton.parent(joint))
                        .any(|above| above == top)
                    {
                        *allowance = f32::INFINITY;
                    }
                }
            }
        }
    }
}
