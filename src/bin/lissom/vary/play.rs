//! Plays one case, and measures its goals.

use super::body::{Body, ancestors};
use super::report::GoalMetrics;
use super::{Case, Variations};
use lissom::constraints::*;
use lissom::glam::{Affine3A, Vec3};
use lissom::ik::Outcome;
use lissom::{Clip, PlayMode, Playhead, PlayheadOptions, Pose, PoseOptions, Result, Rig};
use std::sync::Arc;

/// Accumulates one goal's metrics over the frames.
struct GoalTracker {
    source: GoalSource,
    metrics: GoalMetrics,
    /// Its effector in the last two frames, if it was active in them.
    history: [Option<Vec3>; 2],
    worst: f32,
    reached_full_weight: bool,
}

/// One solved frame.
pub struct SolvedFrame<'a> {
    pub frame: u64,
    body: &'a Body,
    pub pose: &'a Pose,
    pub world: Affine3A,
    pub prop_transforms: &'a [Affine3A],
    props: &'a [PosedShapes<'a>],
    ground: Vec3,
    clip_phase: f32,
    rate: f32,
}

fn trackers(rig: &Rig, setup: &Setup, track: Option<&Arc<TagTrack>>) -> Vec<GoalTracker> {
    let tags = track.into_iter().flat_map(|track| {
        track.tags().iter().enumerate().map(move |(index, tag)| (track.id(), index, tag.goal))
    });
    let tags = tags.map(|(track, index, goal)| {
        let kind = match goal.kind {
            GoalKind::Position { .. } => "position",
            GoalKind::Orientation { .. } => "orientation",
            GoalKind::Distance { .. } => "distance",
            _ => "aim",
        };
        (
            GoalSource::Tag { track, index },
            format!("{index} {} {kind}", rig.skeleton().joint_name(goal.chain.end).unwrap_or_default()),
        )
    });
    let feet = setup
        .parts()
        .legs
        .iter()
        .enumerate()
        .map(|(index, leg)| (GoalSource::Foot(index), format!("{} foot", leg.name)));
    let tracker = |(source, name)| GoalTracker {
        source,
        metrics: GoalMetrics { name, ..GoalMetrics::default() },
        history: [None; 2],
        worst: -1.0,
        reached_full_weight: false,
    };
    tags.chain(feet).map(tracker).collect()
}

impl GoalTracker {
    fn record(&mut self, report: Option<GoalReport>, solved: &SolvedFrame) -> Result<()> {
        let [before, last] = self.history;
        let seen = report.and_then(|report| Some((report, report.solution?)));
        self.history = [last, seen.map(|(report, _)| report.effector)];
        let Some((report, solution)) = seen else { return Ok(()) };
        let metrics = &mut self.metrics;
        metrics.resolved |= report.is_resolved;
        metrics.frames_limited += u32::from(solution.outcome == Outcome::Limited);
        if let (Some(before), Some(last)) = (before, last) {
            let acceleration = (report.effector - 2.0 * last + before).length() * solved.rate * solved.rate;
            metrics.peak_acceleration = metrics.peak_acceleration.max(acceleration);
        }
        // While it fades, a goal misses its target by design. One that never reaches full weight is measured
        // in the frames where the solver fails to reach it.
        let is_full = report.weight >= 0.999;
        if is_full && !std::mem::replace(&mut self.reached_full_weight, true) {
            (metrics.residual_mm, metrics.residual_degrees, metrics.reach) = (0.0, 0.0, 0.0);
            self.worst = self.worst.min(metrics.penetration_mm);
        }
        let counts = is_full || !self.reached_full_weight && solution.outcome != Outcome::Reached;
        let (residual, angle) = if counts {
            (solution.position_residual * 1e3, solution.orientation_residual.to_degrees())
        } else {
            (0.0, 0.0)
        };
        let (penetration, reach) = solved.limb_metrics(&report)?;
        metrics.residual_mm = metrics.residual_mm.max(residual);
        metrics.residual_degrees = metrics.residual_degrees.max(angle);
        metrics.penetration_mm = metrics.penetration_mm.max(penetration * 1e3);
        metrics.reach = metrics.reach.max(if counts { reach } else { 0.0 });
        let total_error = residual + angle + penetration * 1e3;
        if total_error > self.worst {
            let is_foot = matches!(self.source, GoalSource::Foot(_));
            (self.worst, metrics.worst_phase) =
                (total_error, if is_foot { solved.clip_phase } else { report.phase });
            (metrics.worst_frame, metrics.joint) = (solved.frame, Some(report.chain.end()));
        }
        Ok(())
    }
}

impl SolvedFrame<'_> {
    /// How deep a position goal's effector or a joint of its chain is in a shape or the ground, and the distance
    /// to its target as a share of the chain's length.
    fn limb_metrics(&self, report: &GoalReport) -> Result<(f32, f32)> {
        let (chain, skeleton) = (report.chain, self.body.rig.skeleton());
        if chain.freedom() != Freedom::Position
            || chain.subject() != Subject::Chain
            || chain.root() == chain.end()
        {
            return Ok((0.0, 0.0));
        }
        let place = |joint| {
            Ok((self.world * self.body.rig.placement() * self.pose.model_transform(joint)?)
                .translation
                .into())
        };
        let joints = ancestors(skeleton, chain.end()).take_while(|&joint| joint >= chain.root()).map(place);
        let points = [Ok(report.effector)].into_iter().chain(joints).collect::<Result<Vec<Vec3>>>()?;
        let (&root, moving) = points.split_last().unwrap_or((&Vec3::ZERO, &[]));

        let is_off_chain = |shape: &Shape| {
            shape.joint.is_none_or(|joint| ancestors(skeleton, joint).all(|above| above != chain.root()))
        };
        let own = self.body.setup.posed(Some(self.pose), self.world)?;
        let depth = |&point: &Vec3| {
            let found = self
                .props
                .iter()
                .filter_map(|prop| prop.project(point, |_| true))
                .chain(own.project(point, is_off_chain));
            found.map(|projection| -projection.distance).fold(-point.dot(self.ground), f32::max)
        };
        let length: f32 = points.array_windows().map(|[a, b]| a.distance(*b)).sum();
        Ok((
            moving.iter().map(depth).fold(0.0, f32::max),
            root.distance(report.target) / length.max(f32::MIN_POSITIVE),
        ))
    }
}

/// `observe` is given each frame once it is solved.
pub fn play(
    rig: &Arc<Rig>,
    setup: &Setup,
    clip: &Arc<Clip>,
    case: &Case,
    variations: &Variations,
    observe: &mut dyn FnMut(&Constraints, &SolvedFrame) -> Result<()>,
) -> Result<Vec<GoalMetrics>> {
    let (body, track) = (Body::new(rig, setup, case.limbs, case.width)?, setup.tag_track(clip.name()));
    let (mut stack_options, mut playhead_options) =
        (ConstraintsOptions::default(), PlayheadOptions::default());
    (stack_options.goal_capacity, stack_options.frame_capacity, playhead_options.mode) =
        (256, 256, PlayMode::Once);
    let (mut stack, mut playhead) =
        (Constraints::new(&body.rig, stack_options)?, Playhead::new(rig, clip, playhead_options)?);
    let (mut animated, mut pose) =
        (Pose::new(rig, PoseOptions::default())?, Pose::new(&body.rig, PoseOptions::default())?);
    stack.set_setup(Some(body.setup.clone()))?;
    stack.set_root_judge(Some(Box::new(|_: &mut Affine3A| RootVerdict::AcceptOnce)));
    stack.settle();

    // A clip that walks in place is carried up the slope, and its props with it.
    let velocity = if stack.leg_count() > 0 {
        ContactTrack::detect(rig, clip, setup)?.velocity() * case.size * case.limbs
    } else {
        Vec3::ZERO
    };
    let (rise, rate) = (libm::tanf(case.slope_degrees.to_radians()), f64::from(variations.rate));
    let (ground, on_slope) =
        (Vec3::new(0.0, 1.0, -rise).normalize(), |place: Vec3| place + Vec3::Y * (rise * place.z));
    let mut trackers = trackers(rig, setup, track);
    for frame in 0..=(clip.duration() * rate).floor() as u64 {
        let time = frame as f64 / rate;
        let origin = velocity * time as f32;
        playhead.seek(time)?;
        animated.sample(&playhead)?;
        body.copy_pose(&animated, &mut pose)?;
        stack.set_world(
            Affine3A::from_translation(on_slope(origin)) * Affine3A::from_scale(Vec3::splat(case.size)),
        )?;
        let (mut props, mut prop_transforms) = (Vec::new(), Vec::new());
        for (entity, prop) in (1..).zip(&case.props) {
            let place = prop.place() * if variations.scale_prop_places { case.size } else { 1.0 };
            let transform = Affine3A::from_translation(on_slope(origin + place));
            stack.bind(&*prop.argument.slot, entity, transform)?;
            stack.set_entity_setup(entity, Some(prop.setup.clone()))?;
            props.push(prop.setup.posed(None, transform)?);
            prop_transforms.push(transform);
        }
        (0..stack.leg_count())
            .try_for_each(|leg| stack.set_ground(leg, Some(&GroundHit::new(Vec3::ZERO, ground))))?;
        track.map(|track| stack.feed_tags(track, &playhead, 1.0)).transpose()?;
        stack.solve(&mut pose, 1.0 / rate)?;

        let clip_phase = (time / clip.duration().max(f64::MIN_POSITIVE)) as f32;
        let solved = SolvedFrame {
            frame,
            prop_transforms: &prop_transforms,
            body: &body,
            pose: &pose,
            world: stack.placement(),
            props: &props,
            ground,
            clip_phase,
            rate: rate as f32,
        };
        observe(&stack, &solved)?;
        for tracker in &mut trackers {
            // A foot's position comes before its orientation.
            tracker.record(stack.resolved_goals().find(|report| report.source == tracker.source), &solved)?;
        }
    }
    Ok(trackers.into_iter().map(|tracker| tracker.metrics).collect())
}
