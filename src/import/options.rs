//! The options of a load.

use super::files::{FileReader, ReadObserver, Source};
use super::limits::LoadLimits;
use crate::asset::{NameRules, UpAxis};
use std::path::Path;
use std::sync::Arc;

/// How files are loaded. Start from the default and set what you need.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct LoadOptions<'a> {
    /// The skeleton to load: a prim's path, or the path or name of a node at or above it. `None` prefers one
    /// that a mesh binds.
    pub skeleton: Option<&'a str>,
    /// More files to take clips from, of any format. Their errors are reported as warnings.
    pub clip_files: Vec<Source<'a>>,
    /// USD variants to select: `set=variant` on every prim that has them, or `/Prim{set=variant}` on one.
    pub variants: Vec<&'a str>,
    /// How the clips' joints and curves are matched with a rig's joints and blend shapes.
    pub name_rules: NameRules,
    /// Converts the rig, its meshes, and every clip that is bound to it.
    pub convert: Option<Convention>,
    /// If set, every file and layer is read through it, and the disk is never touched.
    pub reader: Option<Arc<dyn FileReader>>,
    /// Lets the cooker record every file that is read as a dependency.
    pub(crate) on_read: Option<ReadObserver>,
    /// If set, a file may refer only to files in these folders or below; an empty list allows none.
    pub allowed_folders: Option<Vec<&'a Path>>,
    /// Resource limits for each file.
    pub limits: LoadLimits,
    /// Gives each vertex exactly this many influences, such as 4 or 8: the strongest, renormalised. At most 256.
    /// Zero keeps all.
    pub max_influences: usize,
    /// The length of the file's unit, in place of what it states or what is guessed for BVH. It does not apply
    /// to [`LoadOptions::clip_files`], which are fitted to the rig by their bones' lengths.
    pub metres_per_unit: Option<f64>,
    /// Clips that are loaded apart from their rig keep only their rotations and the hips' translation, which is
    /// scaled by the ratio of the legs' lengths.
    pub rotations_only: bool,
    /// Follows FBX curves between their keys even where they are baked on every frame. Such clips are several
    /// times larger and slower.
    pub fbx_exact_curves: bool,
    /// Takes this many linear keys a second from all FBX curves, baked or not.
    pub fbx_sample_rate: Option<f64>,
    /// Read no meshes.
    pub skip_meshes: bool,
    /// Refuse a joint whose direct parent is not listed, instead of using its nearest listed ancestor.
    pub strict_parents: bool,
    /// Fail, instead of warning, if the meshes' geometry bind transforms differ.
    pub strict_geometry_bind: bool,
    /// Pack no clip: exact, but larger and slower.
    pub keep_exact_keys: bool,
}

/// An engine's unit, up axis and handedness. The default is right-handed Y-up metres.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Convention {
    /// The length of the engine's unit.
    pub metres_per_unit: f64,
    /// The engine's up axis.
    pub up_axis: UpAxis,
    /// Negates Z if Y is up, and Y if Z is up.
    pub is_left_handed: bool,
}

impl Default for Convention {
    fn default() -> Self {
        Self { metres_per_unit: 1.0, up_axis: UpAxis::Y, is_left_handed: false }
    }
}
