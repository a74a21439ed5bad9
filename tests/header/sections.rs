//! The header's sections, in the order in which a user meets them.

/// The section that declares every opaque type, so that any later one can use it.
pub const HANDLES: &str = "Handles";

/// Each section's title, its summary, and its sources in order, as prefixes of paths in `src/ffi`.
///
/// A file belongs to the longest prefix that matches, so a new file in a listed folder needs no entry.
#[rustfmt::skip]
pub const SECTIONS: &[(&str, &str, &[&str])] = &[
    ("Status and basic types", "Error codes, vectors, matrices and the version.", &["base/"]),
    (HANDLES, "The opaque types. Those marked as shared are immutable and reference-counted.", &[]),
    ("Loading", "Rigs and clips from packages, USD, glTF, VRM, FBX and BVH.", &["import/options", "import/"]),
    ("Rigs and clips", "Reading skeletons and clips, and building them from arrays.",
        &["asset/rig", "asset/clip"]),
    ("Playheads and poses", "Clip playback, sampling, model transforms and skinning matrices.",
        &["pose/playhead", "pose/transforms"]),
    ("Blending", "Masks, N-way blends, layers, float curves and inertialization.",
        &["pose/mask", "pose/mixer", "pose/"]),
    ("Clip processing", "Additive clips, root motion, events, sync markers and mirroring.", &["asset/"]),
    ("Meshes and skinning", "Mesh data, blend shapes, matrix palettes and CPU skinning.",
        &["asset/skin/mod", "asset/skin/mesh", "asset/skin/", "pose/skin"]),
    ("Attachments", "Props that follow joints.", &["pose/attachments"]),
    ("Animation graphs", "Layered state machines and blend spaces, from text or from calls.",
        &["animator/graph", "animator/builder", "animator/lines"]),
    ("Animators", "Running a graph: parameters, events, root motion, checkpoints and replay.",
        &["animator/mod", "animator/control", "animator/"]),
    ("Inverse kinematics", "Two-bone, CCD, FABRIK, aim and full-body solvers, and joint limits.",
        &["ik/chain", "ik/solve", "ik/"]),
    ("Constraints", "The constraint stack: prioritised IK goals that fade in and out.",
        &["constraints/stack", "constraints/desc", "constraints/goal", "constraints/frames",
          "constraints/report", "constraints/tags", "constraints/root", "constraints/"]),
    ("Foot placement", "Foot IK, foot locking and contact tracks.", &["constraints/feet"]),
    ("Setups", "Authored constraint data: sockets, limbs, trajectories and proxy shapes.",
        &["constraints/setup/parts", "constraints/setup/shapes", "constraints/setup/"]),
    ("Springs, driven joints and ragdolls", "Secondary motion and physics, applied after IK.",
        &["constraints/secondary", "constraints/ragdoll"]),
    ("Crowds", "Batches, levels of detail, the IK budget governor and the scheduler.",
        &["crowd/character", "crowd/arrays", "crowd/batch", "crowd/results", "crowd/lod", "crowd/"]),
    ("Motion matching", "Steering a matched character, and searching a database.",
        &["animator/matching", "database"]),
    ("Retargeting", "Poses and clips of one rig on another.", &["retarget"]),
    ("Cooking", "Compressing source files into a package.", &["cook"]),
    ("Packages and networking", "The graphs and setups in a package, and quantised poses.", &["package"]),
    ("Memory", "Custom allocators and memory statistics.", &["allocator/"]),
];
