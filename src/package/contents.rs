//! Writes a rig as a package's sections, and reads it back.

use super::container::{self, Container, Tag, damaged, too_new};
use super::rig_section;
use crate::asset::database::Database;
use crate::asset::{ClipReader, Document, DocumentKind, Mesh, Rig};
use crate::bytes::{Checked, Reader, ensure};
use crate::error::{Error, Result};
use std::collections::HashSet;
use std::sync::Arc;

const RIG: Tag = *b"RIG ";
const MESH: Tag = *b"MESH";
const CLIP: Tag = *b"CLIP";
const HUMANOID: Tag = *b"hmnd";
const DUAL_QUATERNION_WEIGHTS: Tag = *b"dqwt";
const DATABASE: Tag = *b"mmdb";
const GRAPH: Tag = *b"GRPH";
const SETUP: Tag = *b"SETP";

/// About the memory that a clip takes for each of the rig's joints, however few bytes it is stored in.
const CLIP_BYTES_PER_JOINT: usize = 256;

pub(crate) struct ReadOptions<'a> {
    pub(crate) skip_meshes: bool,
    /// Called with the joint count before the joints are read. It may refuse them.
    pub(crate) allow_joints: &'a dyn Fn(usize) -> Result<()>,
    /// The same for the memory of each section.
    pub(crate) allow_bytes: &'a dyn Fn(usize) -> Result<()>,
}

impl Rig {
    /// The rig as a package, with its clips as they are packed now. Equal rigs give equal bytes.
    ///
    /// [`Rig::load`] reads it. The cooker makes smaller ones, by compressing the clips first.
    pub fn to_package(&self) -> Result<Vec<u8>> {
        let mut package = Container::new();
        package.section(RIG, |out| rig_section::write(self, out))?;
        if !self.skeleton().humanoid.is_empty() {
            package.section(HUMANOID, |out| self.skeleton().humanoid.write(out))?;
        }
        for mesh in self.meshes() {
            package.section(MESH, |out| mesh.write(out))?;
            if let weights @ [_, ..] = mesh.dual_quaternion_weights() {
                package.section(DUAL_QUATERNION_WEIGHTS, |out| _ = out.list(weights))?;
            }
        }
        for clip in self.clips() {
            package.section(CLIP, |out| out.0.extend(clip.to_bytes(self)))?;
        }
        for database in self.databases() {
            package.section(DATABASE, |out| database.write(out))?;
        }
        for document in self.documents.iter() {
            let tag = if document.kind == DocumentKind::Graph { GRAPH } else { SETUP };
            package.section(tag, |out| _ = out.text(&document.name).text(&document.text))?;
        }
        Ok(package.finish(if self.clips().iter().any(|clip| clip.has_packed_curves()) { 2 } else { 1 }))
    }
}

/// Whatever the bytes, the result is an error or a rig that is safe to use.
pub(crate) fn read(bytes: &[u8], options: &ReadOptions) -> Result<Arc<Rig>> {
    let sections = container::sections(bytes)?;
    let Some((&(RIG, first), others)) = sections.split_first() else {
        return Err(damaged("it does not start with its rig"));
    };
    (options.allow_joints)(Reader(first).count().map_err(damaged)?)?;
    let humanoid = others.iter().find(|(tag, _)| *tag == HUMANOID).map(|(_, section)| *section);
    let (rig, default_clip) = read_section(first, "its rig", |from| rig_section::read(from, humanoid))?;
    let skeleton = rig.skeleton();
    let clip_memory: usize = skeleton.joint_paths().map(|path| path.len() + CLIP_BYTES_PER_JOINT).sum();

    let (mut meshes, mut clips, mut documents) = (Vec::new(), Vec::new(), Vec::new());
    let (mut clip_reader, mut databases) = (ClipReader::new(skeleton), Vec::new());
    for &(tag, section) in others {
        (options.allow_bytes)(section.len() + if tag == CLIP { clip_memory } else { 0 })?;
        match tag {
            MESH if options.skip_meshes => {}
            MESH => {
                meshes.push(Arc::new(read_section(section, "a mesh", |from| Mesh::read(from, skeleton))?))
            }
            DUAL_QUATERNION_WEIGHTS => {
                if let Some(mesh) = meshes.last_mut().and_then(Arc::get_mut) {
                    read_section(section, "a mesh", |from| mesh.read_dual_quaternion_weights(from))?;
                }
            }
            CLIP => clips.push(clip_reader.read(section)?),
            DATABASE => databases.push(Arc::new(read_section(section, "a database", Database::read)?)),
            GRAPH => documents.push(document(DocumentKind::Graph, section)?),
            SETUP => documents.push(document(DocumentKind::Setup, section)?),
            RIG => return Err(damaged("it has two rigs")),
            [b'a'..=b'z', ..] => {}
            _ => return Err(too_new(format_args!("the package has a section '{}'", tag.escape_ascii()))),
        }
    }
    require_distinct(clips.iter().map(|clip| ("clip", clip.name())))?;
    require_distinct(documents.iter().map(|document| (document.kind.name(), &*document.name)))?;
    if default_clip.is_some_and(|clip| clip >= clips.len()) {
        return Err(damaged("its default clip is missing"));
    }
    require_distinct(databases.iter().map(|database| ("database", database.name())))?;
    let fit = databases.iter().try_for_each(|it| it.require_fit(skeleton.joint_count(), &clips));
    fit.map_err(|cause| damaged(format_args!("in a database, {cause}")))?;
    let mut rig = rig.with_meshes(&meshes)?.with_own_clips(clips, default_clip).with_documents(documents);
    rig.databases = databases.into();
    Ok(Arc::new(rig))
}

fn read_section<T>(section: &[u8], what: &str, read: impl FnOnce(&mut Reader) -> Checked<T>) -> Result<T> {
    let mut from = Reader(section);
    let value = read(&mut from).and_then(|value| from.finish().map(|()| value));
    value.map_err(|cause| damaged(format_args!("in {what}, {cause}")))
}

fn document(kind: DocumentKind, section: &[u8]) -> Result<Document> {
    read_section(section, &format!("a {}", kind.name()), |from| {
        let (name, text) = (from.text()?, from.text()?);
        ensure(!name.is_empty(), "the name is empty")?;
        Ok(Document { kind, name: name.into(), text: text.into() })
    })
}

fn require_distinct<'a>(mut names: impl Iterator<Item = (&'a str, &'a str)>) -> Result<(), Error> {
    let mut known = HashSet::new();
    match names.find(|&name| !known.insert(name)) {
        Some((what, name)) => Err(damaged(format_args!("it has {what} '{name}' twice"))),
        None => Ok(()),
    }
}
