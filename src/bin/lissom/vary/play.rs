//! Plays one case, and watches its goals.

use super::body::{Body, lineage};
use super::report::GoalFigures;
use super::{Arguments, Case};
use lissom::constraints::*;
use lissom::glam::{Affine3A, Vec3};
use lissom::ik::Outcome;
use lissom::{Clip, PlayMode, Playhead, PlayheadOptions, Pose, PoseOptions, Result, Rig};
use std::sync::Arc;

/// One goal through the frames.
struct Watch {
    source: GoalSource,
    figures: GoalFigures,
    /// Its effector in the last two frames, if it was in play in them.
    trail: [Option<Vec3>; 2],
    worst: f32,
    has_been_full: bool,
}

/// One solved frame.
struct Moment<'a> {
    body: &'a Body,
    pose: &'a Pose,
    world: Affine3A,
    props: &'a [PosedShapes<'a>],
    ground: Vec3,
    clip_phase: f32,
    rate: f32,
}

fn watches(rig: &Rig, setup: &Setup, track: Option<&Arc<TagTrack>>) -> Vec<Watch> {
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
    let watch = |(source, name)| Watch {
        source,
        figures: GoalFigures { name, ..GoalFigures::default() },
        trail: [None; 2],
        worst: -1.0,
        has_been_full: false,
    };
    tags.chain(feet).map(watch).collect()
}

impl Watch {
    fn see(&mut self, report: Option<GoalReport>, moment: &Moment) -> Result<()> {
        let [before, last] = self.trail;
        let seen = report.and_then(|report| Some((report, report.solution?)));
        self.trail = [last, seen.map(|(report, _)| report.effector)];
        let Some((report, solution)) = seen else { return Ok(()) };
        let figures = &mut self.figures;
        figures.resolved |= report.is_resolved;
        figures.frames_limited += u32::from(solution.outcome == Outcome::Limited);
        if let (Some(before), Some(last)) = (before, last) {
            let acceleration = (report.effector - 2.0 * last + before).length() * moment.rate * moment.rate;
            figures.peak_acceleration = figures.peak_acceleration.max(acceleration);
        }
        // On its way in or out, a goal is short of its target by design. One that never comes to full weight
        // counts where it is held back.
        let is_full = report.weight >= 0.999;
        if is_full && !std::mem::replace(&mut self.has_been_full, true) {
            (figures.residual_mm, figures.residual_degrees, figures.reach) = (0.0, 0.0, 0.0);
            self.worst = self.worst.min(figures.penetration_mm);
        }
        let counts = is_full || !self.has_been_full && solution.outcome != Outcome::Reached;
        let (residual, angle) = if counts {
            (solution.position_residual * 1e3, solution.orientation_residual.to_degrees())
        } else {
            (0.0, 0.0)
        };
        let (penetration, reach) = moment.limb_figures(&report)?;
        figures.residual_mm = figures.residual_mm.max(residual);
        figures.residual_degrees = figures.residual_degrees.max(angle);
        figures.penetration_mm = figures.penetration_mm.max(penetration * 1e3);
        figures.reach = figures.reach.max(if counts { reach } else { 0.0 });
        let badness = residual + angle + penetration * 1e3;
        if badness > self.worst {
            let is_foot = matches!(self.source, GoalSource::Foot(_));
            (self.worst, figures.worst_phase) =
                (badness, if is_foot { moment.clip_phase } else { report.phase });
        }
        Ok(())
    }
}

impl Moment<'_> {
    /// How deep a position goal's effector or a joint of its chain is in a shape or the ground, and the distance
    /// to its target as a share of the chain's length.
    fn limb_figures(&self, report: &GoalReport) -> Result<(f32, f32)> {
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
        let joints = lineage(skeleton, chain.end()).take_while(|&joint| joint >= chain.root()).map(place);
        let points = [Ok(report.effector)].into_iter().chain(joints).collect::<Result<Vec<Vec3>>>()?;
        let (&root, moving) = points.split_last().unwrap_or((&Vec3::ZERO, &[]));

        let is_elsewhere = |shape: &Shape| {
            shape.joint.is_none_or(|joint| lineage(skeleton, joint).all(|above| above != chain.root()))
        };
        let own = self.body.setup.posed(Some(self.pose), self.world)?;
        let depth = |&point: &Vec3| {
            let found = self
                .props
                .iter()
                .filter_map(|prop| prop.project(point, |_| true))
                .chain(own.project(point, is_elsewhere));
            found.map(|projection| -projection.distance).fold(-point.dot(self.ground), f32::max)
        };
        let length: f32 = points.array_windows().map(|[a, b]| a.distance(*b)).sum();
        Ok((
            moving.iter().map(depth).fold(0.0, f32::max),
            root.distance(report.target) / length.max(f32::MIN_POSITIVE),
        ))
    }
}

pub fn play(
    rig: &Arc<Rig>,
    setup: &Setup,
    clip: &Arc<Clip>,
    case: &Case,
    arguments: &Arguments,
) -> Result<Vec<GoalFigures>> {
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
    let (rise, rate) = (libm::tanf(case.slope_degrees.to_radians()), f64::from(arguments.rate));
    let (ground, on_slope) =
        (Vec3::new(0.0, 1.0, -rise).normalize(), |place: Vec3| place + Vec3::Y * (rise * place.z));
    let mut watches = watches(rig, setup, track);
    for frame in 0..=(clip.duration() * rate).floor() as u64 {
        let time = frame as f64 / rate;
        let origin = velocity * time as f32;
        playhead.seek(time)?;
        animated.sample(&playhead)?;
        body.follow(&animated, &mut pose)?;
        stack.set_world(
            Affine3A::from_translation(on_slope(origin)) * Affine3A::from_scale(Vec3::splat(case.size)),
        )?;
        let mut props = Vec::new();
        for (entity, prop) in (1..).zip(&case.props) {
            let place = prop.place() * if arguments.scale_prop_places { case.size } else { 1.0 };
            let transform = Affine3A::from_translation(on_slope(origin + place));
            stack.bind(&*prop.argument.slot, entity, transform)?;
            stack.set_entity_setup(entity, Some(prop.setup.clone()))?;
            props.push(prop.setup.posed(None, transform)?);
        }
        (0..stack.leg_count())
            .try_for_each(|leg| stack.set_ground(leg, Some(&GroundHit::new(Vec3::ZERO, ground))))?;
        track.map(|track| stack.feed_tags(track, &playhead, 1.0)).transpose()?;
        stack.solve(&mut pose, 1.0 / rate)?;

        let clip_phase = (time / clip.duration().max(f64::MIN_POSITIVE)) as f32;
        let moment = Moment {
            body: &body,
            pose: &pose,
            world: stack.placement(),
            props: &props,
            ground,
            clip_phase,
            rate: rate as f32,
        };
        for watch in &mut watches {
            // A foot's position comes before its orientation.
            watch.see(stack.resolved_goals().find(|report| report.source == watch.source), &moment)?;
        }
    }
    Ok(watches.into_iter().map(|watch| watch.figures).collect())
}
