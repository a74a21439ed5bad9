//! One character's meshes, posed: palettes, bounds and skinned vertices, for this frame and the last.

mod bounds;
mod dual;
mod vertices;
mod weights;

use super::Pose;
use crate::asset::{Mesh, Rig, SkinningMethod};
use crate::error::{Error, Result, require, require_finite, room_for};
use crate::kernel::{Kernels, OutputMatrix, SimdLevel, SkinMatrix};
use crate::math::affine;
use dual::Split;
use glam::{Affine3A, Mat4};
use std::sync::Arc;

/// A skin's settings.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SkinOptions {
    /// Forces a SIMD level. `None` takes [`SimdLevel::automatic`].
    pub simd: Option<SimdLevel>,
    /// The method for the vertices and bounds of every mesh. `None` takes each mesh's own.
    pub method: Option<SkinningMethod>,
}

/// Which of a skin's two frames to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SkinFrame {
    /// The frame of the last update.
    Current,
    /// The frame of the update before that, for motion vectors.
    Previous,
}

/// Whose palette to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Palette {
    /// An entry for each joint of the rig, as [`Pose::skinning_matrices`] gives.
    Rig,
    /// An entry for each in the joint map of the mesh with this index, with the mesh's own binds.
    Mesh(usize),
}

#[derive(Clone, Debug)]
struct Frame {
    models: Box<[[f32; 16]]>,
    weights: Box<[f32]>,
}

impl Frame {
    fn model(&self, joint: Option<usize>) -> Affine3A {
        joint.map_or(Affine3A::IDENTITY, |joint| {
            Affine3A::from_mat4(Mat4::from_cols_array(&self.models[joint]))
        })
    }

    /// The entries of a mesh's palette, or of the rig's if there is no mesh.
    fn entries<'a>(
        &'a self,
        rig: &'a Rig,
        mesh: Option<&'a Mesh>,
    ) -> impl ExactSizeIterator<Item = Entry<'a>> {
        let count = mesh.map_or(self.models.len(), |mesh| mesh.joints.len());
        (0..count).map(move |index| self.entry(rig, mesh, index))
    }

    fn entry<'a>(&self, rig: &'a Rig, mesh: Option<&'a Mesh>, index: usize) -> Entry<'a> {
        let (model, bind, inverse_binds) = match mesh {
            Some(mesh) => (self.model(mesh.joint(index)), mesh.binds[index], mesh.inverse_binds()),
            None => (self.model(Some(index)), rig_bind(rig, index), rig.skeleton().inverse_binds()),
        };
        Entry { model, matrix: affine::mul(&model, &bind), inverse_bind: &inverse_binds[index] }
    }
}

/// Whether each vertex has its own share of the two methods, under a skin's `method` option.
fn mixes_methods(method: Option<SkinningMethod>, mesh: &Mesh) -> bool {
    method.is_none() && !mesh.dual_quaternion_weights().is_empty()
}

fn rig_bind(rig: &Rig, joint: usize) -> Affine3A {
    let [x, y, z] = rig.skin_binds.rows[joint];
    Affine3A::from_mat4(Mat4::from_cols_array_2d(&[x, y, z, [0.0; 4]]).transpose())
}

/// One entry of a palette.
struct Entry<'a> {
    model: Affine3A,
    inverse_bind: &'a glam::DMat4,
    /// The two above, times the geometry bind.
    matrix: Affine3A,
}

/// A character's pose and blend shape weights in this frame and the last, from which it computes what a
/// renderer needs. All results are in model space. It starts at the rest pose, and does not allocate after
/// creation.
#[derive(Debug)]
pub struct Skin {
    rig: Arc<Rig>,
    kernels: Kernels,
    method: Option<SkinningMethod>,
    frames: [Frame; 2],
    /// Whether the next update follows on from the current frame.
    has_past: bool,
    /// Room for the palette of the largest mesh, in the forms that skinning and bounding take. The matrices for
    /// normals follow those for positions.
    matrices: Vec<SkinMatrix>,
    splits: Vec<Split>,
    dual_quaternions: Vec<[f32; 8]>,
    /// Room for the positions and normals of the largest mesh that mixes both methods.
    dual_vertices: Vec<glam::Vec3>,
}

impl Skin {
    /// A skin for the meshes of `rig`, if it has any.
    pub fn new(rig: &Arc<Rig>, options: SkinOptions) -> Result<Self> {
        let kernels = Kernels::new(options.simd)?;
        let mut pose = Pose::new(rig, super::PoseOptions { simd: options.simd, ..Default::default() })?;
        let mut models = vec![[0.0; 16]; pose.joint_count()].into_boxed_slice();
        pose.model_matrices(&mut models)?;
        let rest = Frame { models, weights: rig.default_blend_shape_weights().into() };
        // Built now, so that no frame allocates.
        rig.meshes().iter().for_each(|mesh| _ = mesh.influence_runs());
        let largest = |only_dual: bool| {
            let is_dual = |mesh: &Mesh| {
                options.method.unwrap_or(mesh.method()) == SkinningMethod::DualQuaternion
                    || mixes_methods(options.method, mesh)
            };
            let meshes = rig.meshes().iter().filter(|mesh| !only_dual || is_dual(mesh));
            meshes.map(|mesh| mesh.joints.len()).max().unwrap_or(0)
        };
        let mixed = rig.meshes().iter().filter(|mesh| mixes_methods(options.method, mesh));
        Ok(Self {
            dual_vertices: vec![
                glam::Vec3::ZERO;
                mixed.map(|mesh| 2 * mesh.positions().len()).max().unwrap_or(0)
            ],
            rig: rig.clone(),
            kernels,
            method: options.method,
            frames: [rest.clone(), rest],
            has_past: false,
            matrices: Vec::with_capacity(2 * largest(false)),
            splits: Vec::with_capacity(largest(true)),
            dual_quaternions: Vec::with_capacity(largest(true)),
        })
    }

    /// The rig whose meshes it poses.
    pub fn rig(&self) -> &Arc<Rig> {
        &self.rig
    }

    /// Starts a frame: the current one becomes the previous one. Call it once, after the last correction.
    ///
    /// `weights` has one for each of [`Rig::blend_shape_names`], or none for the defaults.
    pub fn update(&mut self, pose: &mut Pose, weights: &[f32]) -> Result<()> {
        if !pose.rig().skeleton().has_same_joints(self.rig.skeleton()) {
            return Err(Error::WrongRig { what: "skin" });
        }
        let defaults = self.rig.default_blend_shape_weights();
        let weights = if weights.is_empty() { defaults } else { weights };
        require(weights.len() == defaults.len(), "the number of weights", "zero or the blend shape count")?;
        require_finite(weights.iter().all(|weight| weight.is_finite()), "a blend shape weight")?;
        self.frames.swap(0, 1);
        let [current, previous] = &mut self.frames;
        pose.model_matrices(&mut current.models)?;
        current.weights.copy_from_slice(weights);
        if !std::mem::replace(&mut self.has_past, true) {
            previous.models.copy_from_slice(&current.models);
            previous.weights.copy_from_slice(weights);
        }
        Ok(())
    }

    /// Makes the next update set both frames, as the first does, so that a cut shows no motion.
    pub fn cut(&mut self) {
        self.has_past = false;
    }

    /// The number of entries in a palette.
    pub fn palette_size(&self, palette: Palette) -> Result<usize> {
        Ok(self.entries(palette, SkinFrame::Current)?.len())
    }

    /// Writes a palette, column-major: model transform, times inverse bind, times geometry bind. `out` is
    /// never read, so it may be memory that a GPU maps.
    pub fn matrices(&self, palette: Palette, frame: SkinFrame, out: &mut [[f32; 16]]) -> Result<()> {
        self.write_matrices(palette, frame, out)
    }

    /// As [`Skin::matrices`], but only the top three rows, row by row.
    pub fn matrices_3x4(&self, palette: Palette, frame: SkinFrame, out: &mut [[f32; 12]]) -> Result<()> {
        self.write_matrices(palette, frame, out)
    }

    fn write_matrices(
        &self,
        palette: Palette,
        frame: SkinFrame,
        out: &mut [impl OutputMatrix],
    ) -> Result<()> {
        let entries = self.entries(palette, frame)?;
        for (out, entry) in room_for(out, entries.len(), "matrices")?.iter_mut().zip(entries) {
            *out = output(entry.matrix);
        }
        Ok(())
    }

    /// Writes a palette as unit dual quaternions: the rotation `xyzw`, then the dual part `xyzw`.
    ///
    /// They cannot hold scale, shear or a mirror. That goes to `stretches`, as 3x4 matrices by rows, which
    /// apply first; they are the identity where joints and geometry bind only turn and move.
    pub fn dual_quaternions(
        &self,
        palette: Palette,
        frame: SkinFrame,
        out: &mut [[f32; 8]],
        stretches: Option<&mut [[f32; 12]]>,
    ) -> Result<()> {
        let entries = self.entries(palette, frame)?;
        let out = room_for(out, entries.len(), "dual quaternions")?;
        let stretches = stretches.map(|stretches| room_for(stretches, out.len(), "stretches")).transpose()?;
        let mut stretches = stretches.into_iter().flatten();
        let bind = match palette {
            Palette::Rig => self.rig.geometry_bind(),
            Palette::Mesh(mesh) => self.rig.meshes()[mesh].geometry_bind(),
        };
        for (out, split) in out.iter_mut().zip(dual::split(entries, bind)) {
            *out = split.dual_quaternion;
            if let Some(stretch) = stretches.next() {
                *stretch = output(split.stretch);
            }
        }
        Ok(())
    }

    fn entries(
        &self,
        palette: Palette,
        frame: SkinFrame,
    ) -> Result<impl ExactSizeIterator<Item = Entry<'_>>> {
        let mesh = match palette {
            Palette::Rig => None,
            Palette::Mesh(index) => Some(self.rig.mesh(index)?),
        };
        Ok(self.frames[frame as usize].entries(&self.rig, mesh))
    }
}

fn output<Matrix: OutputMatrix>(matrix: Affine3A) -> Matrix {
    // As the kernels do, turn -0 into 0.
    Matrix::from_columns(Mat4::from(matrix).to_cols_array().map(|element| element + 0.0))
}
