//! Keeps an animator's list of operations, with the temporal state that its last operations need.

use super::curves;
use super::graph::Graph;
use super::inertia::{Decay, InertialOffset, LateOffset};
use super::layer::{LayerState, MAX_PLAYING};
use super::plan::{PlanTime, PosePlan, most_samples};
use super::winding::Winding;
use crate::error::Result;
use crate::kernel::{Kernels, RotationBlend};
use crate::math::{JointGroup, LANES};
use crate::pose::arcs::ModelArcs;
use crate::pose::offsets::Offsets;
use crate::pose::ops::{Op, OpList};
use crate::pose::overshoot::JointRange;
use crate::pose::sources::Sources;
use crate::pose::workspace::{Method, Workspace};
use crate::pose::{Curves, LayerMode};
use crate::record::{Reader, Writer};

/// Up to this many joints, a switch is measured in memory on the call stack.
pub(super) const MAX_STACK_JOINTS: usize = 8 * LANES;

/// Two tables of rotations, and the inertial offsets.
const FINAL_OPS: usize = 3;

#[derive(Debug)]
// What every tick reads comes first.
#[repr(C)]
pub(super) struct Poser {
    pub(super) plan: PosePlan,
    pub(super) decay: Decay,
    /// `None` while no blend of the graph can come near half a turn.
    pub(super) winding: Option<Box<Winding>>,
    /// `None` while nothing can make the pose jump.
    pub(super) inertia: Option<Box<Inertia>>,
    pub(super) workspace: Workspace,
}

#[derive(Debug)]
pub(super) struct Inertia {
    pub(super) offset: InertialOffset,
    /// `None` unless the graph has `after_ik` layers, or a swap has removed some.
    pub(super) late: Option<Box<LateOffset>>,
    /// For measuring a switch: the outgoing curves at two times, and the incoming ones.
    pub(super) curves: Option<[Curves; 3]>,
    /// The same for joints, if there are too many for the call stack.
    pub(super) scratch: (Box<[JointGroup]>, Box<[JointRange]>),
}

fn has_model_space(graph: &Graph) -> bool {
    graph.layers.iter().any(|layer| layer.mode == LayerMode::ModelSpace)
}

fn has_after_ik(graph: &Graph) -> bool {
    graph.layers.iter().any(|layer| layer.is_after_ik)
}

impl Poser {
    pub(super) fn new(graph: &Graph, rotations: RotationBlend) -> Result<Self> {
        let has_model_space = has_model_space(graph);
        let has_wide_joints = graph.spread.joint_count() > 0;
        let mut poser = Self {
            plan: PosePlan::new(rotations, Kernels::new(None)?),
            decay: Decay::default(),
            winding: has_wide_joints
                .then(|| Box::new(Winding::new(&graph.spread, most_samples(graph, MAX_PLAYING)))),
            inertia: None,
            workspace: Workspace::new(graph.rig.skeleton(), has_model_space),
        };
        poser.plan.reserve(graph, 1, 0);
        if has_model_space {
            poser.workspace.remember_arcs(graph.rig.skeleton());
        }
        if has_wide_joints || has_model_space {
            poser.inertia(graph);
        }
        Ok(poser)
    }

    pub(super) fn reserve_for_transitions(&mut self, graph: &Graph) {
        self.plan.reserve(graph, MAX_PLAYING, FINAL_OPS + 2 * usize::from(graph.features.sources));
        self.inertia(graph);
    }

    /// The inertial offsets, which it allocates if it has none yet.
    pub(super) fn inertia(&mut self, graph: &Graph) -> &mut Inertia {
        self.inertia.get_or_insert_with(|| {
            self.plan.reserve(graph, 1, FINAL_OPS);
            let count = Some(graph.rig.skeleton().joint_count())
                .filter(|&count| count > MAX_STACK_JOINTS)
                .unwrap_or(0);
            let (poses, ranges) =
                (vec![JointGroup::IDENTITY; 3 * count.div_ceil(LANES)], vec![JointRange::default(); count]);
            let curves =
                (!graph.curves.values().is_empty()).then(|| std::array::from_fn(|_| graph.curves.clone()));
            Box::new(Inertia {
                offset: InertialOffset::new(graph),
                late: has_after_ik(graph).then(|| LateOffset::new(graph)),
                curves,
                scratch: (poses.into(), ranges.into()),
            })
        })
    }

    /// How control samples clips.
    #[inline]
    pub(super) fn method<'a>(&self, graph: &'a Graph) -> Method<'a> {
        Method { kernels: self.plan.kernels, rotations: self.plan.rotations, skeleton: graph.rig.skeleton() }
    }

    #[inline(always)]
    pub(super) fn replan(&mut self, graph: &Graph, layers: &[LayerState], time: PlanTime) {
        self.plan.rebuild(graph, layers, time);
        if self.winding.is_some() {
            self.resolve_winding(graph);
        }
        if graph.features.sources {
            self.plan.warp_legs(graph, layers, time);
        }
        if let Some(time) = self.decay.time(time.later()) {
            self.plan.inertialize(time);
        }
        if graph.features.sources {
            self.plan.add_late_layers(graph, layers, time);
        }
    }

    #[inline(never)]
    fn resolve_winding(&mut self, graph: &Graph) {
        let method = self.method(graph);
        let Some(winding) = &mut self.winding else { return };
        let mut list = self.plan.op_list(graph);
        // Nothing is known of the range of a host's pose, so a list with one takes the short arc.
        if graph.features.sources && list.ops.iter().any(Op::needs_sources) {
            list.ops = &[Op::Rest];
        }
        winding.resolve(&graph.spread, method, list);
        for table in [0, 1].into_iter().filter(|&table| !winding.rotations[usize::from(table)].is_empty()) {
            self.plan.set_rotations(graph, table);
        }
    }

    pub(super) fn forget_winding(&mut self) {
        self.winding.iter_mut().for_each(|winding| winding.reset());
        self.workspace.arcs_mut().into_iter().for_each(ModelArcs::reset);
    }

    /// Lets the joints that have come too near a whole turn take the short arc again. The pose jumps.
    pub(super) fn unwind(&mut self) {
        self.winding.iter_mut().for_each(|winding| winding.unwind());
        self.workspace.arcs_mut().into_iter().for_each(ModelArcs::unwind);
    }

    #[inline]
    pub(super) fn op_list<'a>(&'a self, graph: &'a Graph) -> OpList<'a> {
        Self::with_tables(self.plan.op_list(graph), &self.inertia, &self.winding)
    }

    #[inline]
    fn with_tables<'a>(
        list: OpList<'a>,
        inertia: &'a Option<Box<Inertia>>,
        winding: &'a Option<Box<Winding>>,
    ) -> OpList<'a> {
        let offsets = inertia.as_ref().map(|inertia| &inertia.offset.joints);
        OpList { offsets, rotations: winding.as_ref().map_or(&[], |winding| &winding.rotations), ..list }
    }

    #[inline]
    pub(super) fn write_joints(
        &mut self,
        graph: &Graph,
        method: Method,
        sources: Option<&Sources>,
        out: &mut [JointGroup],
    ) {
        let list = Self::with_tables(self.plan.op_list(graph), &self.inertia, &self.winding);
        match sources {
            None => self.workspace.run(method, list, out),
            Some(sources) => self.workspace.run_with(method, list, sources, false, out),
        }
    }

    /// The offsets that go after the `after_ik` layers, while there are any.
    #[inline]
    pub(super) fn late_offsets(&self) -> Option<&Offsets> {
        let late = self.inertia.as_ref().filter(|_| self.decay.is_active())?.late.as_ref()?;
        late.is_set.then_some(&late.joints)
    }

    /// Lays the `after_ik` layers and their inertial offsets over `out`.
    pub(super) fn write_late_layers(
        &mut self,
        graph: &Graph,
        method: Method,
        sources: Option<&Sources>,
        out: &mut [JointGroup],
    ) {
        let list = self.plan.op_list(graph);
        if let Some(sources) = sources {
            self.workspace.run_with(method, OpList { ops: self.plan.split().1, ..list }, sources, true, out);
        }
        if let (Some(time), Some(offsets)) = (list.decay_time(), self.late_offsets()) {
            offsets.apply(method, time, out);
        }
    }

    pub(super) fn write_curves(&self, graph: &Graph, out: &mut Curves) {
        curves::mix(graph, self.plan.both_lists(graph), out);
        if let (Some(time), Some(inertia)) = (self.plan.op_list(graph).decay_time(), &self.inertia) {
            inertia.offset.add_to_curves(time, out);
        }
    }

    /// The most bytes that [`Poser::write`] writes.
    pub(super) fn largest_size(&self, graph: &Graph) -> usize {
        let has_late =
            has_after_ik(graph) || self.inertia.as_ref().is_some_and(|inertia| inertia.late.is_some());
        let winding = Winding::largest_size(&graph.spread, most_samples(graph, MAX_PLAYING));
        size_of::<Decay>()
            + winding
            + ModelArcs::largest_size(graph.rig.skeleton()) * usize::from(has_model_space(graph))
            + InertialOffset::largest_size(graph)
            + Offsets::largest_size(graph.rig.skeleton().joint_count()) * usize::from(has_late)
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        let offset_count = u8::from(self.decay.is_active()) + u8::from(self.late_offsets().is_some());
        writer.put(&offset_count);
        if let Some(inertia) = self.inertia.as_ref().filter(|_| self.decay.is_active()) {
            writer.put(&self.decay);
            inertia.offset.write(writer);
            self.late_offsets().into_iter().for_each(|offsets| offsets.write(writer));
        }
        self.workspace.arcs().into_iter().for_each(|arcs| arcs.write(writer));
        match &self.winding {
            Some(winding) => winding.write(writer),
            None => writer.put(&0usize),
        }
    }

    pub(super) fn read(&mut self, graph: &Graph, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        let offset_count: u8 = reader.take()?;
        let decay = if offset_count > 0 { reader.take()? } else { Decay::default() };
        if offset_count > 2 || !decay.is_valid() {
            return Err(Reader::DAMAGED);
        }
        if decay.is_active() {
            let (inertia, has_late) = (self.inertia(graph), offset_count == 2);
            inertia.offset.read(reader, is_dry_run)?;
            if has_late {
                inertia.late.get_or_insert_with(|| LateOffset::new(graph)).joints.read(reader, is_dry_run)?;
            }
            inertia.late.iter_mut().filter(|_| !is_dry_run).for_each(|late| late.is_set = has_late);
        }
        self.decay = if is_dry_run { self.decay } else { decay };
        self.workspace.arcs_mut().map(|arcs| arcs.read(reader, is_dry_run)).transpose()?;
        match &mut self.winding {
            Some(winding) => winding.read(reader, graph.rig.skeleton().joint_count(), is_dry_run),
            None => (reader.take::<usize>()? == 0).then_some(()).ok_or(Reader::DAMAGED),
        }
    }
}
