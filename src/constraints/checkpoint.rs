//! Saves and restores the runtime state of a stack.

use super::entry::{Entry, History, Origin};
use super::frames::HostFrame;
use super::held::JointDelta;
use super::resolved_target::World;
use super::root::Suggestion;
use super::solve::Progress;
use super::{Constraints, Goal, Name};
use crate::error::{Error, Result, require, require_fraction, require_index};
use crate::ik::state::JointMemory;
use crate::record::{self, Reader, Writer};
use crate::slots::Handle;
use glam::Affine3A;

const FORMAT: [u8; 4] = *b"LSC1";

impl Constraints {
    /// The bytes that [`Constraints::save_state`] would write now.
    pub fn state_size(&self) -> usize {
        Writer::size(|writer| self.write_state(writer))
    }

    /// Saves the runtime state: goals, fades, bindings, labels, held corrections and solver state, but not
    /// limits or callbacks. Returns the number of bytes written.
    pub fn save_state(&self, out: &mut [u8]) -> Result<usize> {
        Writer::save(out, |writer| self.write_state(writer))
    }

    /// Restores a state that this version of Lissom saved from a stack with the same joints and no larger
    /// capacities. Goals get their old ids back, and goals added since are removed.
    pub fn restore_state(&mut self, bytes: &[u8]) -> Result<()> {
        Reader::restore(bytes, |reader, is_dry_run| self.read_state(reader, is_dry_run))
    }

    fn joints_hash(&self) -> u64 {
        self.rig
            .skeleton()
            .joint_paths()
            .fold(0, |hash, path| hash.rotate_left(5) ^ record::hash(path.as_bytes()))
    }

    pub(crate) fn write_state(&self, writer: &mut Writer) {
        writer.put(&(FORMAT, self.joints_hash(), self.progress, self.world.transform));
        writer.put_list(self.entries.generations());
        let entries = self.entries.iter();
        // Foot goals are not saved, because they are rebuilt from the setup.
        let goal = |entry: &Entry| (!matches!(entry.origin, Origin::Foot { .. })).then_some(entry.goal);
        writer
            .put_list(entries.map(|(handle, entry)| {
                (handle.index, goal(entry), entry.origin, entry.history, entry.share)
            }));
        self.feet.write(writer);
        writer.put(&self.root.suggestion);
        writer.put_list(self.slides.list.iter());
        writer.put_list(self.frames.list.iter());
        writer.put_list(self.labels.shares.iter());
        writer.put_list(self.held.changes.iter());
        writer.put_list(
            self.state.joints.iter().enumerate().filter(|(_, memory)| **memory != JointMemory::default()),
        );
    }

    /// A dry run checks everything and changes nothing.
    pub(crate) fn read_state(&mut self, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        let (format, joints): ([u8; 4], u64) = reader.take()?;
        require(format == FORMAT, "the saved state", "a constraint stack's, from this version of Lissom")?;
        if joints != self.joints_hash() {
            return Err(Error::WrongRig { what: "saved state" });
        }
        let (progress, world): (Progress, Affine3A) = reader.take()?;
        let world = World::new(world).filter(|_| progress.interval > 0).ok_or(Reader::DAMAGED)?;
        if !is_dry_run {
            (self.progress, self.world) = (progress, world);
            self.entries.clear();
            self.feet.clear_pelvis_entries();
            self.state.reset();
            // The host will seek its playheads back. That seek must not count as a cut and reset the restored
            // state.
            self.state.cuts = None;
        }
        self.read_entries(reader, is_dry_run)?;
        self.feet.read(reader, is_dry_run)?;
        let suggestion: Option<Suggestion> = reader.take()?;
        if suggestion.is_some_and(|suggestion| !suggestion.shift.is_finite()) {
            return Err(Reader::DAMAGED);
        }
        let room = (self.entries.capacity(), "goal");
        reader.take_vec(&mut self.slides.list, room, is_dry_run, |(_, slide)| slide.is_finite())?;
        let joints = self.rig.skeleton().joint_count();
        let (frames, labels) = (&mut self.frames, &mut self.labels);
        reader.take_vec(
            &mut frames.list,
            (frames.capacity, "bound or provided frame"),
            is_dry_run,
            |frame: &HostFrame| frame.transform.is_finite(),
        )?;
        reader.take_vec(
            &mut labels.shares,
            (labels.capacity, "suppressed label"),
            is_dry_run,
            |(_, share): &(Name, f32)| (0.0..=1.0).contains(share),
        )?;
        reader.take_vec(
            &mut self.held.changes,
            (joints, "held correction"),
            is_dry_run,
            |change: &JointDelta| {
                (change.joint as usize) < joints && change.shift.is_finite() && change.turn.is_finite()
            },
        )?;
        reader.take_list((joints, "joint"), |_, (joint, memory): (usize, JointMemory)| {
            require_index(joint, joints, "joint")?;
            if !is_dry_run {
                self.state.joints[joint] = memory;
            }
            Ok(())
        })?;
        if !is_dry_run {
            (self.root.suggestion, self.is_idle, self.has_stale_sites) = (suggestion, false, true);
            self.replan();
        }
        Ok(())
    }

    fn read_entries(&mut self, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        let room = (self.entries.capacity(), "goal");
        let entries = &mut self.entries;
        reader.take_list(room, |index, generation| {
            if !is_dry_run {
                entries.set_generation(Handle { index: index as u32, generation });
            }
            Ok(())
        })?;
        reader.take_list(
            room,
            |_, (index, goal, origin, history, share): (u32, Option<Goal>, Origin, History, f32)| {
                let part = if let Origin::Foot { goal, .. } = origin { Some(goal) } else { None };
                let goal = goal.or_else(|| self.setup.as_ref()?.leg_setup.goal(part?));
                let goal = goal.ok_or(Error::InvalidArgument {
                    what: "the saved state",
                    expected: "from a stack with the same number of legs",
                })?;
                require_index(index as usize, room.0, "goal")?;
                require_fraction(share.min(1.0), "a share")?;
                let entry =
                    Entry { history, share, ..Entry::new(goal.checked(self.rig.skeleton())?, origin) };
                let has_target_joint =
                    entry.target_joint().is_none_or(|joint| joint < self.rig.skeleton().joint_count());
                if !(has_target_joint && history.fade.is_valid() && history.turn.is_valid()) {
                    return Err(Reader::DAMAGED);
                }
                if !is_dry_run {
                    entries.put_back(index as usize, entry);
                    part.inspect(|&part| self.feet.set_entry(part, index as usize));
                }
                Ok(())
            },
        )
    }
}
