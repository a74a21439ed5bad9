// The classes of lissom.hpp. SPDX-License-Identifier: MIT OR Apache-2.0
// Generated from lissom.h by scripts/api; do not edit. Each method is the C function of the same name, whose
// comment applies.

#ifndef LISSOM_HPP
#error "Include lissom.hpp instead."
#endif

namespace lissom {

class Rig;
class Clip;
class Mesh;
class Skin;
class Playhead;
class Pose;
class Mask;
class Mixer;
class Curves;
class Mirror;
class Inertializer;
class Graph;
class GraphBuilder;
class Replay;
class Database;
class Attachments;
class Limits;
class SolverState;
class TagTrack;
class Setup;
class ContactTrack;
class JointSet;
class Lod;
class Governor;
class Animator;
class Batch;
class ClipList;
class Constraints;
class CookResult;
class FileSink;
class Retargeter;
class Scheduler;

namespace detail {

template <> struct Traits<ls_rig> {
    static void destroy(ls_rig *handle) noexcept { ls_rig_release(handle); }
    static ls_rig *retain(const ls_rig *handle) noexcept {
        return ls_rig_retain(handle);
    }
};

template <> struct Traits<ls_clip> {
    static void destroy(ls_clip *handle) noexcept { ls_clip_release(handle); }
    static ls_clip *retain(const ls_clip *handle) noexcept {
        return ls_clip_retain(handle);
    }
};

template <> struct Traits<ls_mesh> {
    static void destroy(ls_mesh *handle) noexcept { ls_mesh_release(handle); }
    static ls_mesh *retain(const ls_mesh *handle) noexcept {
        return ls_mesh_retain(handle);
    }
};

template <> struct Traits<ls_skin> {
    static void destroy(ls_skin *handle) noexcept { ls_skin_destroy(handle); }
};

template <> struct Traits<ls_playhead> {
    static void destroy(ls_playhead *handle) noexcept { ls_playhead_destroy(handle); }
};

template <> struct Traits<ls_pose> {
    static void destroy(ls_pose *handle) noexcept { ls_pose_destroy(handle); }
};

template <> struct Traits<ls_mask> {
    static void destroy(ls_mask *handle) noexcept { ls_mask_destroy(handle); }
};

template <> struct Traits<ls_mixer> {
    static void destroy(ls_mixer *handle) noexcept { ls_mixer_destroy(handle); }
};

template <> struct Traits<ls_curves> {
    static void destroy(ls_curves *) noexcept {}
};

template <> struct Traits<ls_mirror> {
    static void destroy(ls_mirror *handle) noexcept { ls_mirror_release(handle); }
    static ls_mirror *retain(const ls_mirror *handle) noexcept {
        return ls_mirror_retain(handle);
    }
};

template <> struct Traits<ls_inertializer> {
    static void destroy(ls_inertializer *handle) noexcept { ls_inertializer_destroy(handle); }
};

template <> struct Traits<ls_graph> {
    static void destroy(ls_graph *handle) noexcept { ls_graph_release(handle); }
    static ls_graph *retain(const ls_graph *handle) noexcept {
        return ls_graph_retain(handle);
    }
};

template <> struct Traits<ls_graph_builder> {
    static void destroy(ls_graph_builder *handle) noexcept { ls_graph_builder_destroy(handle); }
};

template <> struct Traits<ls_replay> {
    static void destroy(ls_replay *handle) noexcept { ls_replay_destroy(handle); }
};

template <> struct Traits<ls_database> {
    static void destroy(ls_database *) noexcept {}
};

template <> struct Traits<ls_attachments> {
    static void destroy(ls_attachments *handle) noexcept { ls_attachments_destroy(handle); }
};

template <> struct Traits<ls_limits> {
    static void destroy(ls_limits *handle) noexcept { ls_limits_release(handle); }
    static ls_limits *retain(const ls_limits *handle) noexcept {
        return ls_limits_retain(handle);
    }
};

template <> struct Traits<ls_solver_state> {
    static void destroy(ls_solver_state *handle) noexcept { ls_solver_state_destroy(handle); }
};

template <> struct Traits<ls_tag_track> {
    static void destroy(ls_tag_track *handle) noexcept { ls_tag_track_release(handle); }
    static ls_tag_track *retain(const ls_tag_track *handle) noexcept {
        return ls_tag_track_retain(handle);
    }
};

template <> struct Traits<ls_setup> {
    static void destroy(ls_setup *handle) noexcept { ls_setup_release(handle); }
    static ls_setup *retain(const ls_setup *handle) noexcept {
        return ls_setup_retain(handle);
    }
};

template <> struct Traits<ls_contact_track> {
    static void destroy(ls_contact_track *handle) noexcept { ls_contact_track_release(handle); }
    static ls_contact_track *retain(const ls_contact_track *handle) noexcept {
        return ls_contact_track_retain(handle);
    }
};

template <> struct Traits<ls_joint_set> {
    static void destroy(ls_joint_set *handle) noexcept { ls_joint_set_release(handle); }
    static ls_joint_set *retain(const ls_joint_set *handle) noexcept {
        return ls_joint_set_retain(handle);
    }
};

template <> struct Traits<ls_lod> {
    static void destroy(ls_lod *handle) noexcept { ls_lod_destroy(handle); }
};

template <> struct Traits<ls_governor> {
    static void destroy(ls_governor *handle) noexcept { ls_governor_destroy(handle); }
};

template <> struct Traits<ls_animator> {
    static void destroy(ls_animator *handle) noexcept { ls_animator_destroy(handle); }
};

template <> struct Traits<ls_batch> {
    static void destroy(ls_batch *handle) noexcept { ls_batch_destroy(handle); }
};

template <> struct Traits<ls_clip_list> {
    static void destroy(ls_clip_list *handle) noexcept { ls_clip_list_destroy(handle); }
};

template <> struct Traits<ls_constraints> {
    static void destroy(ls_constraints *handle) noexcept { ls_constraints_destroy(handle); }
};

template <> struct Traits<ls_cook_result> {
    static void destroy(ls_cook_result *handle) noexcept { ls_cook_result_destroy(handle); }
};

template <> struct Traits<ls_file_sink> {
    static void destroy(ls_file_sink *) noexcept {}
};

template <> struct Traits<ls_retargeter> {
    static void destroy(ls_retargeter *handle) noexcept { ls_retargeter_destroy(handle); }
};

template <> struct Traits<ls_scheduler> {
    static void destroy(ls_scheduler *handle) noexcept { ls_scheduler_destroy(handle); }
};

inline void init(ls_load_options &value) noexcept {
    ls_load_options_init(&value, sizeof value);
}

inline void init(ls_rig_desc &value) noexcept {
    ls_rig_desc_init(&value, sizeof value);
}

inline void init(ls_rig_info &value) noexcept {
    ls_rig_info_init(&value, sizeof value);
}

inline void init(ls_track_desc &value) noexcept {
    ls_track_desc_init(&value, sizeof value);
}

inline void init(ls_clip_desc &value) noexcept {
    ls_clip_desc_init(&value, sizeof value);
}

inline void init(ls_binding_info &value) noexcept {
    ls_binding_info_init(&value, sizeof value);
}

inline void init(ls_playhead_options &value) noexcept {
    ls_playhead_options_init(&value, sizeof value);
}

inline void init(ls_pose_options &value) noexcept {
    ls_pose_options_init(&value, sizeof value);
}

inline void init(ls_mixer_options &value) noexcept {
    ls_mixer_options_init(&value, sizeof value);
}

inline void init(ls_blend_input &value) noexcept {
    ls_blend_input_init(&value, sizeof value);
}

inline void init(ls_additive_options &value) noexcept {
    ls_additive_options_init(&value, sizeof value);
}

inline void init(ls_cue &value) noexcept {
    ls_cue_init(&value, sizeof value);
}

inline void init(ls_mirror_desc &value) noexcept {
    ls_mirror_desc_init(&value, sizeof value);
}

inline void init(ls_mesh_info &value) noexcept {
    ls_mesh_info_init(&value, sizeof value);
}

inline void init(ls_shape_target_info &value) noexcept {
    ls_shape_target_info_init(&value, sizeof value);
}

inline void init(ls_shape_target_desc &value) noexcept {
    ls_shape_target_desc_init(&value, sizeof value);
}

inline void init(ls_blend_shape_desc &value) noexcept {
    ls_blend_shape_desc_init(&value, sizeof value);
}

inline void init(ls_mesh_desc &value) noexcept {
    ls_mesh_desc_init(&value, sizeof value);
}

inline void init(ls_skin_options &value) noexcept {
    ls_skin_options_init(&value, sizeof value);
}

inline void init(ls_attachments_options &value) noexcept {
    ls_attachments_options_init(&value, sizeof value);
}

inline void init(ls_attachment_desc &value) noexcept {
    ls_attachment_desc_init(&value, sizeof value);
}

inline void init(ls_graph_options &value) noexcept {
    ls_graph_options_init(&value, sizeof value);
}

inline void init(ls_graph_clip_desc &value) noexcept {
    ls_graph_clip_desc_init(&value, sizeof value);
}

inline void init(ls_layer_desc &value) noexcept {
    ls_layer_desc_init(&value, sizeof value);
}

inline void init(ls_state_desc &value) noexcept {
    ls_state_desc_init(&value, sizeof value);
}

inline void init(ls_transition_desc &value) noexcept {
    ls_transition_desc_init(&value, sizeof value);
}

inline void init(ls_animator_options &value) noexcept {
    ls_animator_options_init(&value, sizeof value);
}

inline void init(ls_warp_desc &value) noexcept {
    ls_warp_desc_init(&value, sizeof value);
}

inline void init(ls_animator_info &value) noexcept {
    ls_animator_info_init(&value, sizeof value);
}

inline void init(ls_active_state &value) noexcept {
    ls_active_state_init(&value, sizeof value);
}

inline void init(ls_active_clip &value) noexcept {
    ls_active_clip_init(&value, sizeof value);
}

inline void init(ls_play_options &value) noexcept {
    ls_play_options_init(&value, sizeof value);
}

inline void init(ls_play_info &value) noexcept {
    ls_play_info_init(&value, sizeof value);
}

inline void init(ls_ik_options &value) noexcept {
    ls_ik_options_init(&value, sizeof value);
}

inline void init(ls_reach_desc &value) noexcept {
    ls_reach_desc_init(&value, sizeof value);
}

inline void init(ls_aim_desc &value) noexcept {
    ls_aim_desc_init(&value, sizeof value);
}

inline void init(ls_ik_result &value) noexcept {
    ls_ik_result_init(&value, sizeof value);
}

inline void init(ls_effector &value) noexcept {
    ls_effector_init(&value, sizeof value);
}

inline void init(ls_limit_desc &value) noexcept {
    ls_limit_desc_init(&value, sizeof value);
}

inline void init(ls_constraints_options &value) noexcept {
    ls_constraints_options_init(&value, sizeof value);
}

inline void init(ls_solve_options &value) noexcept {
    ls_solve_options_init(&value, sizeof value);
}

inline void init(ls_constraints_info &value) noexcept {
    ls_constraints_info_init(&value, sizeof value);
}

inline void init(ls_goal_desc &value) noexcept {
    ls_goal_desc_init(&value, sizeof value);
}

inline void init(ls_goal_report &value) noexcept {
    ls_goal_report_init(&value, sizeof value);
}

inline void init(ls_tag_desc &value) noexcept {
    ls_tag_desc_init(&value, sizeof value);
}

inline void init(ls_root_options &value) noexcept {
    ls_root_options_init(&value, sizeof value);
}

inline void init(ls_gizmos &value) noexcept {
    ls_gizmos_init(&value, sizeof value);
}

inline void init(ls_arbiter &value) noexcept {
    ls_arbiter_init(&value, sizeof value);
}

inline void init(ls_chain_solver &value) noexcept {
    ls_chain_solver_init(&value, sizeof value);
}

inline void init(ls_modifier &value) noexcept {
    ls_modifier_init(&value, sizeof value);
}

inline void init(ls_leg_desc &value) noexcept {
    ls_leg_desc_init(&value, sizeof value);
}

inline void init(ls_footing_desc &value) noexcept {
    ls_footing_desc_init(&value, sizeof value);
}

inline void init(ls_ground_hit &value) noexcept {
    ls_ground_hit_init(&value, sizeof value);
}

inline void init(ls_foot_report &value) noexcept {
    ls_foot_report_init(&value, sizeof value);
}

inline void init(ls_contact_span &value) noexcept {
    ls_contact_span_init(&value, sizeof value);
}

inline void init(ls_socket_desc &value) noexcept {
    ls_socket_desc_init(&value, sizeof value);
}

inline void init(ls_limb_desc &value) noexcept {
    ls_limb_desc_init(&value, sizeof value);
}

inline void init(ls_trajectory_desc &value) noexcept {
    ls_trajectory_desc_init(&value, sizeof value);
}

inline void init(ls_shape_desc &value) noexcept {
    ls_shape_desc_init(&value, sizeof value);
}

inline void init(ls_projection_result &value) noexcept {
    ls_projection_result_init(&value, sizeof value);
}

inline void init(ls_audit_options &value) noexcept {
    ls_audit_options_init(&value, sizeof value);
}

inline void init(ls_setup_desc &value) noexcept {
    ls_setup_desc_init(&value, sizeof value);
}

inline void init(ls_socket_report &value) noexcept {
    ls_socket_report_init(&value, sizeof value);
}

inline void init(ls_ragdoll_body &value) noexcept {
    ls_ragdoll_body_init(&value, sizeof value);
}

inline void init(ls_ragdoll_report &value) noexcept {
    ls_ragdoll_report_init(&value, sizeof value);
}

inline void init(ls_character &value) noexcept {
    ls_character_init(&value, sizeof value);
}

inline void init(ls_batch_arrays &value) noexcept {
    ls_batch_arrays_init(&value, sizeof value);
}

inline void init(ls_batch_options &value) noexcept {
    ls_batch_options_init(&value, sizeof value);
}

inline void init(ls_batch_frame &value) noexcept {
    ls_batch_frame_init(&value, sizeof value);
}

inline void init(ls_batch_info &value) noexcept {
    ls_batch_info_init(&value, sizeof value);
}

inline void init(ls_joint_set_desc &value) noexcept {
    ls_joint_set_desc_init(&value, sizeof value);
}

inline void init(ls_governor_options &value) noexcept {
    ls_governor_options_init(&value, sizeof value);
}

inline void init(ls_governor_report &value) noexcept {
    ls_governor_report_init(&value, sizeof value);
}

inline void init(ls_scheduler_options &value) noexcept {
    ls_scheduler_options_init(&value, sizeof value);
}

inline void init(ls_schedule_report &value) noexcept {
    ls_schedule_report_init(&value, sizeof value);
}

inline void init(ls_movement &value) noexcept {
    ls_movement_init(&value, sizeof value);
}

inline void init(ls_match_info &value) noexcept {
    ls_match_info_init(&value, sizeof value);
}

inline void init(ls_database_info &value) noexcept {
    ls_database_info_init(&value, sizeof value);
}

inline void init(ls_retarget_options &value) noexcept {
    ls_retarget_options_init(&value, sizeof value);
}

inline void init(ls_export_options &value) noexcept {
    ls_export_options_init(&value, sizeof value);
}

inline void init(ls_cook_options &value) noexcept {
    ls_cook_options_init(&value, sizeof value);
}

inline void init(ls_cooked_clip &value) noexcept {
    ls_cooked_clip_init(&value, sizeof value);
}

inline void init(ls_pose_encoding &value) noexcept {
    ls_pose_encoding_init(&value, sizeof value);
}

inline void init(ls_allocator &value) noexcept {
    ls_allocator_init(&value, sizeof value);
}

inline void init(ls_memory_info &value) noexcept {
    ls_memory_info_init(&value, sizeof value);
}

} // namespace detail

// A struct that starts with struct_size, as its _init fills it.
template <typename Struct> Struct defaults() noexcept {
    Struct value;
    detail::init(value);
    return value;
}

// A character asset: a skeleton with its bind pose, clips and meshes. Shared.
class Rig : public detail::Shared<ls_rig> {
public:
    static Result<Rig> load(const char *path, In<ls_load_options> options = nullptr) noexcept;
    static Result<Rig> load_memory(
        const char *name,
        const void *data,
        size_t size,
        In<ls_load_options> options = nullptr) noexcept;
    Result<Rig> with_clips(
        Span<const ls_clip *const> clips,
        In<ls_load_options> options = nullptr) const noexcept;
    static Result<Rig> build(In<ls_rig_desc> desc) noexcept;
    Result<ls_rig_info> get_info() const noexcept;
    uint32_t joint_count() const noexcept;
    Result<uint32_t> find_joint(const char *path_or_name) const noexcept;
    Result<const char *> joint_path(uint32_t joint) const noexcept;
    Result<const char *> joint_name(uint32_t joint) const noexcept;
    Result<uint32_t> joint_parent(uint32_t joint) const noexcept;
    Status rest_pose(Span<ls_transform> out) const noexcept;
    Status inverse_binds(Span<ls_mat4> out) const noexcept;
    uint32_t clip_count() const noexcept;
    Result<Clip> clip(uint32_t index) const noexcept;
    Result<Clip> find_clip(const char *name) const noexcept;
    Clip default_clip() const noexcept;
    uint32_t mesh_count() const noexcept;
    Result<Mesh> mesh(uint32_t index) const noexcept;
    Result<uint32_t> find_mesh(const char *name) const noexcept;
    Result<ls_shape_target_info> shape_target(uint32_t mesh, uint32_t target) const noexcept;
    uint32_t blend_shape_count() const noexcept;
    Result<const char *> blend_shape_name(uint32_t index) const noexcept;
    Result<uint32_t> find_blend_shape(const char *name) const noexcept;
    Status default_blend_shape_weights(Span<float> out) const noexcept;
    Status sample_blend_shapes(const ls_playhead *playhead, Span<float> out) const noexcept;
    Status mix_blend_shapes(
        const ls_playhead *from,
        const ls_playhead *to,
        float weight,
        Span<float> out) const noexcept;
    Result<Rig> with_meshes(Span<const ls_mesh *const> meshes) const noexcept;
    Result<Rig> with_max_influences(uint32_t count) const noexcept;
    Result<Borrowed<const Database>> find_database(const char *name) const noexcept;
    uint32_t document_count(uint32_t kind) const noexcept;
    const char *document_name(uint32_t kind, uint32_t index) const noexcept;
    Result<const char *> document_text(uint32_t kind, const char *name) const noexcept;
    Result<Graph> graph(const char *name) const noexcept;
    Result<Setup> setup(const char *name) const noexcept;
    size_t encoded_pose_capacity() const noexcept;
};

// An animation clip: keyframes for joints, which it names by path, and named float curves. Shared.
class Clip : public detail::Shared<ls_clip> {
public:
    Result<uint32_t> suggest_name_rules(const ls_rig *rig) const noexcept;
    static Result<Clip> build(In<ls_clip_desc> desc) noexcept;
    const char *name() const noexcept;
    double duration() const noexcept;
    uint32_t joint_count() const noexcept;
    Result<const char *> joint_path(uint32_t joint) const noexcept;
    uint32_t curve_count() const noexcept;
    Result<const char *> curve_name(uint32_t curve) const noexcept;
    Result<uint32_t> find_curve(const char *name) const noexcept;
    Status sample_curves(double time, Span<float> out) const noexcept;
    Result<ls_binding_info> binding_info(const ls_rig *rig) const noexcept;
    Status unmatched_joints(const ls_rig *rig, Span<uint32_t> out) const noexcept;
    Status undriven_joints(const ls_rig *rig, Span<uint32_t> out) const noexcept;
    Result<Clip> make_renamed(const char *name) const noexcept;
    Result<Clip> make_additive(const ls_rig *rig, In<ls_additive_options> options = nullptr) const noexcept;
    bool is_additive() const noexcept;
    Result<Clip> make_with_root_motion(const ls_rig *rig, uint32_t joint, uint32_t mode) const noexcept;
    Result<Clip> make_with_travel(In<ls_vec3> velocity) const noexcept;
    bool has_root_motion() const noexcept;
    Result<ls_root_transform> root_motion(double from, double to, int32_t wraps) const noexcept;
    Result<Clip> make_with_cues(Span<const ls_cue> events, Span<const ls_cue> markers) const noexcept;
    uint32_t event_count() const noexcept;
    uint32_t marker_count() const noexcept;
    Result<ls_cue> event(uint32_t index) const noexcept;
    Result<ls_cue> marker(uint32_t index) const noexcept;
    Result<Clip> make_mirrored(const ls_mirror *mirror) const noexcept;
};

// A skinned triangle mesh, with its blend shapes. Shared.
class Mesh : public detail::Shared<ls_mesh> {
public:
    Result<ls_mesh_info> get_info() const noexcept;
    Status inverse_binds(Span<ls_mat4> out) const noexcept;
    static Result<Mesh> build(const ls_rig *rig, In<ls_mesh_desc> desc) noexcept;
};

// One character's skinning state, for the current and the previous frame.
class Skin : public detail::Unique<ls_skin> {
public:
    static Result<Skin> create(const ls_rig *rig, In<ls_skin_options> options = nullptr) noexcept;
    Status update(ls_pose *pose, Span<const float> weights) noexcept;
    Status cut() noexcept;
    Status matrices(uint32_t mesh, uint32_t frame, Span<ls_mat4> out) const noexcept;
    Status matrices_3x4(uint32_t mesh, uint32_t frame, Span<ls_mat3x4> out) const noexcept;
    Status dual_quaternions(
        uint32_t mesh,
        uint32_t frame,
        ls_dual_quat *out,
        ls_mat3x4 *out_stretches,
        size_t capacity) const noexcept;
    Status target_weights(uint32_t mesh, uint32_t frame, Span<float> out) const noexcept;
    Result<ls_bounds> bounds(uint32_t mesh, uint32_t frame) noexcept;
    Status vertices(
        uint32_t mesh,
        uint32_t frame,
        ls_vec3 *out_positions,
        ls_vec3 *out_normals,
        size_t capacity) noexcept;
};

// A playback position in a clip.
class Playhead : public detail::Unique<ls_playhead> {
public:
    static Result<Playhead> create(
        const ls_rig *rig,
        const ls_clip *clip,
        In<ls_playhead_options> options = nullptr) noexcept;
    Status advance(double seconds) noexcept;
    Status seek(double time) noexcept;
    Status set_rate(double rate) noexcept;
    Status set_mode(uint32_t mode) noexcept;
    double time() const noexcept;
    double rate() const noexcept;
    bool is_finished() const noexcept;
    Result<ls_transform> local_transform(const ls_rig *rig, uint32_t joint) const noexcept;
    Clip clip() const noexcept;
};

// One character's pose: a local transform for each joint.
class Pose : public detail::Unique<ls_pose> {
public:
    static Result<Pose> create(const ls_rig *rig, In<ls_pose_options> options = nullptr) noexcept;
    Rig rig() const noexcept;
    uint32_t simd_level() const noexcept;
    Status set_rest() noexcept;
    Status set_sample(const ls_playhead *playhead) noexcept;
    Status set_sample_masked(const ls_playhead *playhead, const ls_mask *mask) noexcept;
    Status set_blend(const ls_playhead *from, const ls_playhead *to, float weight) noexcept;
    Status set_local_transforms(Span<const ls_transform> transforms) noexcept;
    Status set_local_transform(uint32_t joint, In<ls_transform> transform) noexcept;
    Status local_transforms(Span<ls_transform> out) const noexcept;
    Result<ls_transform> local_transform(uint32_t joint) const noexcept;
    Result<ls_mat4> model_transform(uint32_t joint) const noexcept;
    Status model_transforms(Span<ls_mat4> out) noexcept;
    Status skinning_matrices(Span<ls_mat4> out) noexcept;
    Status skinning_matrices_3x4(Span<ls_mat3x4> out) noexcept;
    Status copy(const ls_pose *other) noexcept;
    Status interpolate(const ls_pose *from, const ls_pose *to, float fraction) noexcept;
    Status mirror(const ls_mirror *mirror) noexcept;
    Status keep_corrections() noexcept;
    Result<size_t> encode(In<ls_pose_encoding> encoding, Span<uint8_t> bytes) const noexcept;
    Status decode(const uint8_t *bytes, size_t size) noexcept;
};

// A blend mask: a weight for each joint.
class Mask : public detail::Unique<ls_mask> {
public:
    static Result<Mask> create(const ls_rig *rig) noexcept;
    Status set_joint(uint32_t joint, float weight) noexcept;
    Status set_subtree(uint32_t root, float weight, uint32_t feather) noexcept;
    Status set_weights(Span<const float> weights) noexcept;
    Status weights(Span<float> out) const noexcept;
};

// Blends poses and applies layers. It holds their scratch memory and the blended curves.
class Mixer : public detail::Unique<ls_mixer> {
public:
    static Result<Mixer> create(const ls_rig *rig, In<ls_mixer_options> options = nullptr) noexcept;
    Status blend(ls_pose *pose, Span<const ls_blend_input> inputs) noexcept;
    Status layer(ls_pose *pose, In<ls_blend_input> input, uint32_t mode) noexcept;
    Borrowed<const Curves> curves() const noexcept;
};

// The current values of named float curves. Borrowed from a mixer or an animator.
class Curves : public detail::Unique<ls_curves> {
public:
    uint32_t count() const noexcept;
    Result<const char *> name(uint32_t curve) const noexcept;
    Result<uint32_t> find(const char *name) const noexcept;
    Status values(Span<float> out) const noexcept;
};

// A mirror table: the pairs of left and right joints. Shared.
class Mirror : public detail::Shared<ls_mirror> {
public:
    static Result<Mirror> build(const ls_rig *rig, In<ls_mirror_desc> desc) noexcept;
    uint32_t partner(uint32_t joint) const noexcept;
};

// One character's inertialization state, which smooths a cut between two animations.
class Inertializer : public detail::Unique<ls_inertializer> {
public:
    static Result<Inertializer> create(const ls_rig *rig) noexcept;
    Status start(double seconds) noexcept;
    Status apply(ls_pose *pose, double delta_seconds) noexcept;
    bool is_active() const noexcept;
    Status reset() noexcept;
};

// An animation graph: layers of state machines, compiled for a rig. Shared.
class Graph : public detail::Shared<ls_graph> {
public:
    static Result<Graph> parse(
        const ls_rig *rig,
        const char *graph_text,
        In<ls_graph_options> options = nullptr) noexcept;
    static Result<Graph> load(
        const ls_rig *rig,
        const char *path,
        In<ls_graph_options> options = nullptr) noexcept;
    static Result<Graph> load_memory(
        const ls_rig *rig,
        const char *name,
        const void *data,
        size_t size,
        In<ls_graph_options> options = nullptr) noexcept;
    Result<Graph> for_rig(const ls_rig *rig) const noexcept;
    Rig rig() const noexcept;
    const char *text() const noexcept;
    Result<size_t> dump(Span<char> out) const noexcept;
    uint32_t parameter_count() const noexcept;
    uint32_t layer_count() const noexcept;
    uint32_t state_count() const noexcept;
    uint32_t clip_count() const noexcept;
    uint32_t event_count() const noexcept;
    Result<const char *> parameter_name(uint32_t parameter) const noexcept;
    Result<uint32_t> parameter_kind(uint32_t parameter) const noexcept;
    Result<const char *> layer_name(uint32_t layer) const noexcept;
    Result<const char *> state_name(uint32_t state) const noexcept;
    Result<uint32_t> state_layer(uint32_t state) const noexcept;
    Result<const char *> event_name(uint32_t event) const noexcept;
    Result<Clip> clip(uint32_t clip) const noexcept;
    Result<uint32_t> find_parameter(const char *name) const noexcept;
    Result<uint32_t> find_layer(const char *name) const noexcept;
    Result<uint32_t> find_state(uint32_t layer, const char *path) const noexcept;
    Result<uint32_t> find_event(const char *name) const noexcept;
};

// Builds a graph's text through calls.
class GraphBuilder : public detail::Unique<ls_graph_builder> {
public:
    static Result<GraphBuilder> create() noexcept;
    Result<Graph> build(const ls_rig *rig, In<ls_graph_options> options = nullptr) const noexcept;
    Status add_clip(In<ls_graph_clip_desc> desc) noexcept;
    Status add_layer(In<ls_layer_desc> desc) noexcept;
    Status add_state(In<ls_state_desc> desc) noexcept;
    Status add_transition(In<ls_transition_desc> desc) noexcept;
    Status add_text(const char *lines) noexcept;
    Status add_parameter(const char *parameter, uint32_t kind, double initial) noexcept;
    Status add_mask(const char *mask) noexcept;
    Status add_mask_subtree(const char *joint, float weight, uint32_t feather) noexcept;
    Status add_mask_joint(const char *joint, float weight) noexcept;
    Status add_mirror_sides(const char *left, const char *right) noexcept;
    Status add_mirror_pair(const char *left, const char *right) noexcept;
    Status add_mirror_normal(In<ls_vec3> normal) noexcept;
    Status add_event(In<ls_cue> event) noexcept;
    Status add_marker(const char *marker, double time) noexcept;
    Status add_sync_group(const char *group, uint32_t by, ls_bool blends_pace) noexcept;
    Status add_point_1d(const char *clip, float x, double rate) noexcept;
    Status add_point_2d(const char *clip, float x, float y, double rate) noexcept;
};

// Plays back a capture of an animator's inputs.
class Replay : public detail::Unique<ls_replay> {
public:
    static Result<Replay> create(const ls_rig *rig, const void *data, size_t size) noexcept;
    Result<Animator> start() noexcept;
    Result<ls_bool> step(ls_animator *animator) noexcept;
};

// A motion matching database: the frames that a search chooses from. Immutable, and borrowed from its rig.
class Database : public detail::Unique<ls_database> {
public:
    Result<ls_database_info> get_info() const noexcept;
    Result<uint32_t> find_tag(const char *name) const noexcept;
    Status features(uint32_t frame, Span<float> out) const noexcept;
    Result<size_t> search(
        Span<const float> query,
        uint32_t required_tags,
        uint32_t forbidden_tags,
        Span<ls_match> out) const noexcept;
    Result<ls_match> explain(Span<const float> query, uint32_t frame) const noexcept;
};

// The props attached to one character.
class Attachments : public detail::Unique<ls_attachments> {
public:
    static Result<Attachments> create(
        const ls_rig *rig,
        In<ls_attachments_options> options = nullptr) noexcept;
    Result<ls_attachment_id> add(In<ls_attachment_desc> desc) noexcept;
    Status set(ls_attachment_id prop, In<ls_attachment_desc> desc) noexcept;
    Status remove(ls_attachment_id prop) noexcept;
    Result<ls_mat4> world_transform(
        ls_attachment_id prop,
        const ls_pose *pose,
        In<ls_mat4> world) const noexcept;
};

// The joint limits of a rig. Shared.
class Limits : public detail::Shared<ls_limits> {
public:
    static Result<Limits> build(const ls_rig *rig, Span<const ls_limit_desc> descs) noexcept;
    Result<uint32_t> apply(ls_pose *pose, ls_solver_state *state, double delta_seconds) const noexcept;
};

// One character's IK history, which keeps bend directions, twists and limit clamps from flipping.
class SolverState : public detail::Unique<ls_solver_state> {
public:
    static Result<SolverState> create(const ls_rig *rig) noexcept;
    Status reset() noexcept;
};

// A clip's constraint tags: IK goals that are active over time ranges. Shared.
class TagTrack : public detail::Shared<ls_tag_track> {
public:
    static Result<TagTrack> build(
        const ls_rig *rig,
        const ls_clip *clip,
        Span<const ls_tag_desc> descs) noexcept;
    uint64_t id() const noexcept;
    uint32_t count() const noexcept;
};

// Constraint data for a body or prop: limits, shapes, sockets, limbs, trajectories, legs and tags. Shared.
class Setup : public detail::Shared<ls_setup> {
public:
    uint32_t shape_count(uint32_t lod) const noexcept;
    Result<ls_shape_desc> shape(uint32_t lod, uint32_t shape) const noexcept;
    Result<ls_mat4> shape_transform(
        const ls_pose *pose,
        In<ls_mat4> world,
        uint32_t lod,
        uint32_t shape) const noexcept;
    Result<ls_mat4> surface_frame(
        const ls_pose *pose,
        In<ls_mat4> world,
        const char *shape,
        uint32_t face,
        float u,
        float v) const noexcept;
    Result<ls_projection_result> project(
        const ls_pose *pose,
        In<ls_mat4> world,
        const char *shape,
        In<ls_vec3> point) const noexcept;
    template <typename Callback>
    Status audit(In<ls_audit_options> options, Callback &callback) const noexcept;
    static Result<Setup> build(const ls_rig *rig, const ls_setup *base, In<ls_setup_desc> desc) noexcept;
    static Result<Setup> parse(const ls_rig *rig, const ls_setup *base, const char *setup_text) noexcept;
    static Result<Setup> load_memory(
        const ls_rig *rig,
        const ls_setup *base,
        const char *name,
        const void *data,
        size_t size) noexcept;
    static Result<Setup> load(const ls_rig *rig, const ls_setup *base, const char *path) noexcept;
    Limits limits() const noexcept;
    Result<TagTrack> find_tag_track(const char *clip) const noexcept;
    Result<uint32_t> find_leg(const char *name) const noexcept;
    Result<ls_socket_desc> find_socket(const char *name) const noexcept;
    Result<size_t> trajectory_key_count(const char *name) const noexcept;
    uint32_t ragdoll_body_count() const noexcept;
    Result<ls_ragdoll_body> ragdoll_body(uint32_t index) const noexcept;
    Result<ls_shape_desc> ragdoll_shape(uint32_t body_index, uint32_t shape_index) const noexcept;
};

// A clip's foot contacts: the time ranges in which each foot is on the ground. Shared.
class ContactTrack : public detail::Shared<ls_contact_track> {
public:
    static Result<ContactTrack> detect(
        const ls_rig *rig,
        const ls_clip *clip,
        const ls_setup *setup) noexcept;
    uint32_t count() const noexcept;
    Result<ls_contact_span> span(uint32_t index) const noexcept;
    Result<ls_vec3> velocity() const noexcept;
};

// A skeletal LOD: the joints that a distant character keeps. Shared.
class JointSet : public detail::Shared<ls_joint_set> {
public:
    static Result<JointSet> build(const ls_rig *rig, In<ls_joint_set_desc> desc) noexcept;
    uint32_t kept_count() const noexcept;
    uint32_t stand_in(uint32_t joint) const noexcept;
};

// One character's level of detail, and the two poses that it interpolates.
class Lod : public detail::Unique<ls_lod> {
public:
    static Result<Lod> create(const ls_rig *rig) noexcept;
    Status set_rate(uint32_t interval, uint32_t phase, uint32_t between) noexcept;
    Status set_joints(const ls_joint_set *set) noexcept;
    Status reset() noexcept;
    bool was_evaluated() const noexcept;
    size_t largest_state_size() const noexcept;
    Result<size_t> save_state(void *out, size_t capacity) const noexcept;
    Status restore_state(const void *data, size_t size) noexcept;
};

// Divides a per-frame IK budget among characters.
class Governor : public detail::Unique<ls_governor> {
public:
    static Result<Governor> create(In<ls_governor_options> options = nullptr) noexcept;
    Result<ls_governor_report> update(Span<ls_constraints *const> stacks, uint32_t budget) noexcept;
};

// One character's running instance of an animation graph.
class Animator : public detail::Unique<ls_animator> {
public:
    static Result<Animator> create(const ls_graph *graph, In<ls_animator_options> options = nullptr) noexcept;
    Status tick(double seconds) noexcept;
    Status evaluate(ls_pose *pose, ls_constraints *constraints) noexcept;
    Status solve(ls_pose *pose, ls_constraints *constraints) noexcept;
    Status interpolate(float fraction, ls_pose *pose) noexcept;
    Status keep_pose(const ls_pose *pose) noexcept;
    Status set_pose(const char *name, const ls_pose *pose) noexcept;
    Status set_bool(uint32_t parameter, ls_bool value) noexcept;
    Status set_int(uint32_t parameter, int32_t value) noexcept;
    Status set_float(uint32_t parameter, float value) noexcept;
    Status fire(uint32_t parameter) noexcept;
    Status set_rate(float rate) noexcept;
    Status play(uint32_t state, uint32_t how, double seconds, double start) noexcept;
    Status seek(uint32_t layer, double seconds) noexcept;
    Status set_location(In<ls_root_transform> location) noexcept;
    Status shift_origin(In<ls_vec3> origin) noexcept;
    Status accept_root_motion(In<ls_root_transform> step) noexcept;
    Status start_warp(In<ls_warp_desc> desc) noexcept;
    Status cancel_warp() noexcept;
    Status swap_graph(const ls_graph *graph, double seconds) noexcept;
    Status swap_rig(const ls_rig *rig, double seconds) noexcept;
    Graph graph() const noexcept;
    Borrowed<const Curves> curves() const noexcept;
    Result<double> parameter(uint32_t parameter) const noexcept;
    Result<ls_root_transform> root_motion() const noexcept;
    uint32_t event_count() const noexcept;
    Status events(Span<ls_event> out) const noexcept;
    Result<ls_animator_info> get_info() const noexcept;
    Result<ls_active_state> current_state(uint32_t layer) const noexcept;
    uint32_t active_state_count() const noexcept;
    Result<ls_active_state> active_state(uint32_t index) const noexcept;
    uint32_t active_clip_count() const noexcept;
    Result<ls_active_clip> active_clip(uint32_t index) const noexcept;
    Result<size_t> state_size(const ls_constraints *constraints) const noexcept;
    Result<size_t> save_state(const ls_constraints *constraints, void *out, size_t capacity) const noexcept;
    Status restore_state(ls_constraints *constraints, const void *data, size_t size) noexcept;
    Status start_capture(size_t capacity) noexcept;
    Status stop_capture() noexcept;
    Result<size_t> capture_size() const noexcept;
    Status copy_capture(void *out, size_t capacity) const noexcept;
    Result<ls_play_id> play_slot(
        uint32_t slot,
        const char *name,
        In<ls_play_options> options = nullptr) noexcept;
    ls_play_id slot_play(uint32_t slot) const noexcept;
    Result<ls_play_info> get_play_info(ls_play_id play) const noexcept;
    Status retime_play(ls_play_id play, float rate, double time) noexcept;
    Status set_next_section(ls_play_id play, const char *section) noexcept;
    Status stop_play(ls_play_id play, uint32_t how, double seconds) noexcept;
    bool is_window_open(uint32_t id) const noexcept;
    Status set_movement(In<ls_movement> movement) noexcept;
    Result<ls_match_info> get_match_info() const noexcept;
    Status match_query(Span<float> out) const noexcept;
    Result<size_t> match_candidates(Span<ls_match> out) const noexcept;
    Status draw_match_gizmos(ls_gizmos *gizmos) const noexcept;
};

// The scratch memory for evaluating many characters at once, and the results of the last frame.
class Batch : public detail::Unique<ls_batch> {
public:
    static Result<Batch> create(In<ls_batch_options> options = nullptr) noexcept;
    Status run(Span<const ls_character> characters, In<ls_batch_frame> frame) noexcept;
    Result<uint32_t> begin_frame(Span<const ls_character> characters, In<ls_batch_frame> frame) noexcept;
    Status run_range(uint32_t range) noexcept;
    Status end_frame() noexcept;
    Status get_info(ls_batch_info *info) const noexcept;
    Status failures(Span<uint32_t> out) const noexcept;
    Status character_status(uint32_t character) const noexcept;
    Status events(Span<ls_batch_event> out) const noexcept;
    Result<uint32_t> palette_of(uint32_t character) const noexcept;
};

// The clips of one file, loaded without a rig.
class ClipList : public detail::Unique<ls_clip_list> {
public:
    static Result<ClipList> load(const char *path, In<ls_load_options> options = nullptr) noexcept;
    static Result<ClipList> load_memory(
        const char *name,
        const void *data,
        size_t size,
        In<ls_load_options> options = nullptr) noexcept;
    uint32_t count() const noexcept;
    const ls_clip *const *clips() const noexcept;
};

// A constraint stack: one character's IK goals, foot placement, springs and ragdoll blend.
class Constraints : public detail::Unique<ls_constraints> {
public:
    static Result<Constraints> create(
        const ls_rig *rig,
        In<ls_constraints_options> options = nullptr) noexcept;
    Status solve(ls_pose *pose, double delta_seconds) noexcept;
    Status solve_with(ls_pose *pose, double delta_seconds, In<ls_solve_options> options = nullptr) noexcept;
    Status reset() noexcept;
    Status settle() noexcept;
    Status set_world(In<ls_mat4> world) noexcept;
    Status shift_origin(In<ls_vec3> origin) noexcept;
    Status set_limits(const ls_limits *limits) noexcept;
    Status set_lod(uint32_t lod) noexcept;
    Status set_interval(uint32_t frames) noexcept;
    Status set_frames_until_solve(uint32_t frames) noexcept;
    Status set_importance(float importance) noexcept;
    Result<ls_constraints_info> get_info() const noexcept;
    Result<size_t> state_size() const noexcept;
    Result<size_t> save_state(void *out, size_t capacity) const noexcept;
    Status restore_state(const void *data, size_t size) noexcept;
    Result<ls_goal_id> add_goal(In<ls_goal_desc> desc) noexcept;
    Status release_goal(ls_goal_id goal) noexcept;
    Status set_goal_weight(ls_goal_id goal, float weight) noexcept;
    Status set_goal_target(ls_goal_id goal, In<ls_vec3> position, In<ls_quat> rotation) noexcept;
    Status glide_goal_target(ls_goal_id goal, In<ls_vec3> position, In<ls_quat> rotation) noexcept;
    Status set_goal_pole(ls_goal_id goal, In<ls_vec3> pole) noexcept;
    Status set_goal_phase(ls_goal_id goal, float phase) noexcept;
    Status suppress_label(const char *label, float surviving_share) noexcept;
    Status release_label(const char *label) noexcept;
    Result<float> label_share(const char *label) const noexcept;
    Result<size_t> goals_with_label(const char *label, Span<ls_goal_id> out) const noexcept;
    Status bind(const char *slot, uint64_t entity, In<ls_mat4> transform) noexcept;
    Status bind_socket(const char *slot, const char *socket, In<ls_mat4> transform) noexcept;
    Status unbind(const char *slot) noexcept;
    Status provide_frame(const char *name, In<ls_mat4> transform) noexcept;
    Result<ls_goal_report> goal_report(ls_goal_id goal) const noexcept;
    Result<ls_goal_report> resolved_goal(uint32_t index) const noexcept;
    Status feed_tags(const ls_tag_track *track, const ls_playhead *playhead, float weight) noexcept;
    Status feed_tags_at(const ls_tag_track *track, double time, float weight) noexcept;
    Result<ls_goal_report> tag_report(const ls_tag_track *track, uint32_t index) const noexcept;
    Status set_root_options(In<ls_root_options> options = nullptr) noexcept;
    Result<ls_mat4> root_suggestion() const noexcept;
    Result<ls_mat4> placement() const noexcept;
    Status accept_root() noexcept;
    static Result<Constraints> create_camera(In<ls_constraints_options> options = nullptr) noexcept;
    Result<ls_mat4> solve_camera(In<ls_mat4> start, double delta_seconds) noexcept;
    Status draw_gizmos(const ls_pose *pose, ls_gizmos *gizmos) const noexcept;
    template <typename Callback>
    Status set_frame_callback(Callback &callback) noexcept;
    Status set_arbiter(In<ls_arbiter> arbiter) noexcept;
    Status set_chain_solver(In<ls_chain_solver> solver) noexcept;
    Status set_modifiers(Span<const ls_modifier> modifiers) noexcept;
    Status foot_probe(const ls_pose *pose, uint32_t leg, ls_vec3 *out_heel, ls_vec3 *out_ball) const noexcept;
    Status foot_probe_ahead(
        const ls_pose *pose,
        uint32_t leg,
        ls_vec3 *out_heel,
        ls_vec3 *out_ball,
        ls_vec3 *out_ahead) const noexcept;
    Status set_ground(uint32_t leg, In<ls_ground_hit> hit) noexcept;
    Status move_platform(uint64_t platform, In<ls_mat4> transform) noexcept;
    Status feed_contact(uint32_t leg, float weight) noexcept;
    Status feed_contacts(const ls_contact_track *track, const ls_playhead *playhead, float weight) noexcept;
    Status feed_contacts_at(const ls_contact_track *track, double time, float weight) noexcept;
    Result<ls_foot_report> foot_report(uint32_t leg) const noexcept;
    Status set_setup(const ls_setup *setup) noexcept;
    Status set_entity_setup(uint64_t entity, const ls_setup *setup) noexcept;
    Result<ls_socket_report> socket_report(const ls_pose *pose, const char *socket) const noexcept;
    Status set_spring_forces(In<ls_vec3> wind, In<ls_vec3> down) noexcept;
    Status driven_blend_shapes(Span<float> weights) const noexcept;
    Status ragdoll_states(uint32_t source, Span<ls_body_state> out) const noexcept;
    Status set_ragdoll(Span<const ls_body_pose> bodies, float ease_seconds) noexcept;
    Result<ls_ragdoll_report> ragdoll_report(const ls_pose *start) const noexcept;
    Status bind_character(const char *slot, uint64_t entity) noexcept;
};

// The output of ls_cook: a package and its compression report.
class CookResult : public detail::Unique<ls_cook_result> {
public:
    const uint8_t *package() const noexcept;
    size_t package_size() const noexcept;
    const char *table() const noexcept;
    uint32_t clip_count() const noexcept;
    Result<ls_cooked_clip> clip(uint32_t index) const noexcept;
};

// The destination of a file that a read callback reads.
class FileSink : public detail::Unique<ls_file_sink> {
public:
    Status write(const void *data, size_t size) noexcept;
};

// Retargets poses and clips from one rig to another.
class Retargeter : public detail::Unique<ls_retargeter> {
public:
    static Result<Retargeter> create(
        const ls_rig *source,
        const ls_rig *target,
        In<ls_retarget_options> options = nullptr) noexcept;
    const char *joint_map() const noexcept;
    float scale() const noexcept;
    Status pose(const ls_pose *source, ls_pose *target) noexcept;
    Result<Clip> clip(const ls_clip *clip) noexcept;
};

// Solves the constraint stacks of interacting characters in dependency order, and holds their published
// poses.
class Scheduler : public detail::Unique<ls_scheduler> {
public:
    static Result<Scheduler> create(In<ls_scheduler_options> options = nullptr) noexcept;
    Status claim(ls_constraints *constraints, uint64_t entity) noexcept;
    Status unclaim(ls_constraints *constraints) noexcept;
    Status begin_frame() noexcept;
    Result<ls_schedule_report> solve(Span<const ls_member> members, double delta_seconds) noexcept;
    Status solve_member(ls_constraints *constraints, ls_pose *pose, double delta_seconds) noexcept;
    Status publish(const ls_constraints *constraints, const ls_pose *pose) noexcept;
    Status unpublish(uint64_t entity) noexcept;
    Result<ls_mat4> read(uint64_t entity, const char *socket) const noexcept;
    Result<uint64_t> group_of(uint64_t entity) const noexcept;
};

inline const char *last_error_message() noexcept;
inline uint32_t version() noexcept;
inline const char *version_string() noexcept;
inline bool version_is_compatible(uint32_t header_version) noexcept;
inline bool simd_is_available(uint32_t level) noexcept;
inline Result<ls_ik_result> ik_reach(
    ls_pose *pose,
    In<ls_reach_desc> desc,
    In<ls_ik_options> options = nullptr) noexcept;
inline Result<ls_ik_result> ik_aim(
    ls_pose *pose,
    In<ls_aim_desc> desc,
    In<ls_ik_options> options = nullptr) noexcept;
inline Result<ls_ik_result> ik_full_body(
    ls_pose *pose,
    const ls_setup *setup,
    Span<const ls_effector> effectors,
    In<ls_ik_options> options = nullptr) noexcept;
inline Result<ls_limit_desc> limit_desc_hinge(
    uint32_t joint,
    In<ls_vec3> axis,
    float min,
    float max) noexcept;
inline Result<ls_limit_desc> limit_desc_cone(
    uint32_t joint,
    In<ls_vec3> axis,
    float half_angle,
    float twist_min,
    float twist_max) noexcept;
inline Result<ls_limit_desc> limit_desc_from_euler(
    uint32_t joint,
    In<ls_vec3> min,
    In<ls_vec3> max,
    uint32_t twist_axis) noexcept;
inline Status export_(
    const char *input,
    const char *output,
    In<ls_export_options> options = nullptr) noexcept;
inline Result<CookResult> cook(
    const char *input,
    const char *output,
    In<ls_cook_options> options = nullptr) noexcept;
inline Result<ls_quat48> quat_encode(ls_quat rotation) noexcept;
inline Result<ls_quat> quat_decode(ls_quat48 code) noexcept;
inline Status set_allocator(In<ls_allocator> allocator) noexcept;
inline Status memory_get_info(ls_memory_info *info) noexcept;

inline Result<Rig> Rig::load(const char *path, In<ls_load_options> options) noexcept {
    ls_rig *out{};
    const ls_status outcome_ = ls_rig_load(path, options, &out);
    return {outcome_, adopt<Rig>(out)};
}

inline Result<Rig> Rig::load_memory(
    const char *name,
    const void *data,
    size_t size,
    In<ls_load_options> options) noexcept {
    ls_rig *out{};
    const ls_status outcome_ = ls_rig_load_memory(name, data, size, options, &out);
    return {outcome_, adopt<Rig>(out)};
}

inline Result<Rig> Rig::with_clips(
    Span<const ls_clip *const> clips,
    In<ls_load_options> options) const noexcept {
    ls_rig *out{};
    const ls_status outcome_ = ls_rig_with_clips(get(), clips.data(), clips.size(), options, &out);
    return {outcome_, adopt<Rig>(out)};
}

inline Result<Rig> Rig::build(In<ls_rig_desc> desc) noexcept {
    ls_rig *out{};
    const ls_status outcome_ = ls_rig_build(desc, &out);
    return {outcome_, adopt<Rig>(out)};
}

inline Result<ls_rig_info> Rig::get_info() const noexcept {
    ls_rig_info out = defaults<ls_rig_info>();
    const ls_status outcome_ = ls_rig_get_info(get(), &out);
    return {outcome_, out};
}

inline uint32_t Rig::joint_count() const noexcept {
    return ls_rig_joint_count(get());
}

inline Result<uint32_t> Rig::find_joint(const char *path_or_name) const noexcept {
    uint32_t out{};
    const ls_status outcome_ = ls_rig_find_joint(get(), path_or_name, &out);
    return {outcome_, out};
}

inline Result<const char *> Rig::joint_path(uint32_t joint) const noexcept {
    const char *out{};
    const ls_status outcome_ = ls_rig_joint_path(get(), joint, &out);
    return {outcome_, out};
}

inline Result<const char *> Rig::joint_name(uint32_t joint) const noexcept {
    const char *out{};
    const ls_status outcome_ = ls_rig_joint_name(get(), joint, &out);
    return {outcome_, out};
}

inline Result<uint32_t> Rig::joint_parent(uint32_t joint) const noexcept {
    uint32_t out{};
    const ls_status outcome_ = ls_rig_joint_parent(get(), joint, &out);
    return {outcome_, out};
}

inline Status Rig::rest_pose(Span<ls_transform> out) const noexcept {
    return Status(ls_rig_rest_pose(get(), out.data(), out.size()));
}

inline Status Rig::inverse_binds(Span<ls_mat4> out) const noexcept {
    return Status(ls_rig_inverse_binds(get(), out.data(), out.size()));
}

inline uint32_t Rig::clip_count() const noexcept {
    return ls_rig_clip_count(get());
}

inline Result<Clip> Rig::clip(uint32_t index) const noexcept {
    const ls_clip *out{};
    const ls_status outcome_ = ls_rig_clip(get(), index, &out);
    return {outcome_, share<Clip>(out)};
}

inline Result<Clip> Rig::find_clip(const char *name) const noexcept {
    const ls_clip *out{};
    const ls_status outcome_ = ls_rig_find_clip(get(), name, &out);
    return {outcome_, share<Clip>(out)};
}

inline Clip Rig::default_clip() const noexcept {
    return share<Clip>(ls_rig_default_clip(get()));
}

inline uint32_t Rig::mesh_count() const noexcept {
    return ls_rig_mesh_count(get());
}

inline Result<Mesh> Rig::mesh(uint32_t index) const noexcept {
    const ls_mesh *out{};
    const ls_status outcome_ = ls_rig_mesh(get(), index, &out);
    return {outcome_, share<Mesh>(out)};
}

inline Result<uint32_t> Rig::find_mesh(const char *name) const noexcept {
    uint32_t out{};
    const ls_status outcome_ = ls_rig_find_mesh(get(), name, &out);
    return {outcome_, out};
}

inline Result<ls_shape_target_info> Rig::shape_target(uint32_t mesh, uint32_t target) const noexcept {
    ls_shape_target_info out = defaults<ls_shape_target_info>();
    const ls_status outcome_ = ls_rig_shape_target(get(), mesh, target, &out);
    return {outcome_, out};
}

inline uint32_t Rig::blend_shape_count() const noexcept {
    return ls_rig_blend_shape_count(get());
}

inline Result<const char *> Rig::blend_shape_name(uint32_t index) const noexcept {
    const char *out{};
    const ls_status outcome_ = ls_rig_blend_shape_name(get(), index, &out);
    return {outcome_, out};
}

inline Result<uint32_t> Rig::find_blend_shape(const char *name) const noexcept {
    uint32_t out{};
    const ls_status outcome_ = ls_rig_find_blend_shape(get(), name, &out);
    return {outcome_, out};
}

inline Status Rig::default_blend_shape_weights(Span<float> out) const noexcept {
    return Status(ls_rig_default_blend_shape_weights(get(), out.data(), out.size()));
}

inline Status Rig::sample_blend_shapes(const ls_playhead *playhead, Span<float> out) const noexcept {
    return Status(ls_rig_sample_blend_shapes(get(), playhead, out.data(), out.size()));
}

inline Status Rig::mix_blend_shapes(
    const ls_playhead *from,
    const ls_playhead *to,
    float weight,
    Span<float> out) const noexcept {
    return Status(ls_rig_mix_blend_shapes(get(), from, to, weight, out.data(), out.size()));
}

inline Result<Rig> Rig::with_meshes(Span<const ls_mesh *const> meshes) const noexcept {
    ls_rig *out{};
    const ls_status outcome_ = ls_rig_with_meshes(get(), meshes.data(), meshes.size(), &out);
    return {outcome_, adopt<Rig>(out)};
}

inline Result<Rig> Rig::with_max_influences(uint32_t count) const noexcept {
    ls_rig *out{};
    const ls_status outcome_ = ls_rig_with_max_influences(get(), count, &out);
    return {outcome_, adopt<Rig>(out)};
}

inline Result<Borrowed<const Database>> Rig::find_database(const char *name) const noexcept {
    const ls_database *out{};
    const ls_status outcome_ = ls_rig_find_database(get(), name, &out);
    return {outcome_, Borrowed<const Database>(out)};
}

inline uint32_t Rig::document_count(uint32_t kind) const noexcept {
    return ls_rig_document_count(get(), kind);
}

inline const char *Rig::document_name(uint32_t kind, uint32_t index) const noexcept {
    return ls_rig_document_name(get(), kind, index);
}

inline Result<const char *> Rig::document_text(uint32_t kind, const char *name) const noexcept {
    const char *out{};
    const ls_status outcome_ = ls_rig_document_text(get(), kind, name, &out);
    return {outcome_, out};
}

inline Result<Graph> Rig::graph(const char *name) const noexcept {
    ls_graph *out{};
    const ls_status outcome_ = ls_rig_graph(get(), name, &out);
    return {outcome_, adopt<Graph>(out)};
}

inline Result<Setup> Rig::setup(const char *name) const noexcept {
    ls_setup *out{};
    const ls_status outcome_ = ls_rig_setup(get(), name, &out);
    return {outcome_, adopt<Setup>(out)};
}

inline size_t Rig::encoded_pose_capacity() const noexcept {
    return ls_rig_encoded_pose_capacity(get());
}

inline Result<uint32_t> Clip::suggest_name_rules(const ls_rig *rig) const noexcept {
    uint32_t out{};
    const ls_status outcome_ = ls_clip_suggest_name_rules(get(), rig, &out);
    return {outcome_, out};
}

inline Result<Clip> Clip::build(In<ls_clip_desc> desc) noexcept {
    ls_clip *out{};
    const ls_status outcome_ = ls_clip_build(desc, &out);
    return {outcome_, adopt<Clip>(out)};
}

inline const char *Clip::name() const noexcept {
    return ls_clip_name(get());
}

inline double Clip::duration() const noexcept {
    return ls_clip_duration(get());
}

inline uint32_t Clip::joint_count() const noexcept {
    return ls_clip_joint_count(get());
}

inline Result<const char *> Clip::joint_path(uint32_t joint) const noexcept {
    const char *out{};
    const ls_status outcome_ = ls_clip_joint_path(get(), joint, &out);
    return {outcome_, out};
}

inline uint32_t Clip::curve_count() const noexcept {
    return ls_clip_curve_count(get());
}

inline Result<const char *> Clip::curve_name(uint32_t curve) const noexcept {
    const char *out{};
    const ls_status outcome_ = ls_clip_curve_name(get(), curve, &out);
    return {outcome_, out};
}

inline Result<uint32_t> Clip::find_curve(const char *name) const noexcept {
    uint32_t out{};
    const ls_status outcome_ = ls_clip_find_curve(get(), name, &out);
    return {outcome_, out};
}

inline Status Clip::sample_curves(double time, Span<float> out) const noexcept {
    return Status(ls_clip_sample_curves(get(), time, out.data(), out.size()));
}

inline Result<ls_binding_info> Clip::binding_info(const ls_rig *rig) const noexcept {
    ls_binding_info out = defaults<ls_binding_info>();
    const ls_status outcome_ = ls_clip_binding_info(get(), rig, &out);
    return {outcome_, out};
}

inline Status Clip::unmatched_joints(const ls_rig *rig, Span<uint32_t> out) const noexcept {
    return Status(ls_clip_unmatched_joints(get(), rig, out.data(), out.size()));
}

inline Status Clip::undriven_joints(const ls_rig *rig, Span<uint32_t> out) const noexcept {
    return Status(ls_clip_undriven_joints(get(), rig, out.data(), out.size()));
}

inline Result<Clip> Clip::make_renamed(const char *name) const noexcept {
    ls_clip *out{};
    const ls_status outcome_ = ls_clip_make_renamed(get(), name, &out);
    return {outcome_, adopt<Clip>(out)};
}

inline Result<Clip> Clip::make_additive(const ls_rig *rig, In<ls_additive_options> options) const noexcept {
    ls_clip *out{};
    const ls_status outcome_ = ls_clip_make_additive(get(), rig, options, &out);
    return {outcome_, adopt<Clip>(out)};
}

inline bool Clip::is_additive() const noexcept {
    return bool(ls_clip_is_additive(get()));
}

inline Result<Clip> Clip::make_with_root_motion(
    const ls_rig *rig,
    uint32_t joint,
    uint32_t mode) const noexcept {
    ls_clip *out{};
    const ls_status outcome_ = ls_clip_make_with_root_motion(get(), rig, joint, mode, &out);
    return {outcome_, adopt<Clip>(out)};
}

inline Result<Clip> Clip::make_with_travel(In<ls_vec3> velocity) const noexcept {
    ls_clip *out{};
    const ls_status outcome_ = ls_clip_make_with_travel(get(), velocity, &out);
    return {outcome_, adopt<Clip>(out)};
}

inline bool Clip::has_root_motion() const noexcept {
    return bool(ls_clip_has_root_motion(get()));
}

inline Result<ls_root_transform> Clip::root_motion(double from, double to, int32_t wraps) const noexcept {
    ls_root_transform out{};
    const ls_status outcome_ = ls_clip_root_motion(get(), from, to, wraps, &out);
    return {outcome_, out};
}

inline Result<Clip> Clip::make_with_cues(
    Span<const ls_cue> events,
    Span<const ls_cue> markers) const noexcept {
    ls_clip *out{};
    const ls_status outcome_ = ls_clip_make_with_cues(
        get(),
        events.data(),
        events.size(),
        markers.data(),
        markers.size(),
        &out);
    return {outcome_, adopt<Clip>(out)};
}

inline uint32_t Clip::event_count() const noexcept {
    return ls_clip_event_count(get());
}

inline uint32_t Clip::marker_count() const noexcept {
    return ls_clip_marker_count(get());
}

inline Result<ls_cue> Clip::event(uint32_t index) const noexcept {
    ls_cue out = defaults<ls_cue>();
    const ls_status outcome_ = ls_clip_event(get(), index, &out);
    return {outcome_, out};
}

inline Result<ls_cue> Clip::marker(uint32_t index) const noexcept {
    ls_cue out = defaults<ls_cue>();
    const ls_status outcome_ = ls_clip_marker(get(), index, &out);
    return {outcome_, out};
}

inline Result<Clip> Clip::make_mirrored(const ls_mirror *mirror) const noexcept {
    ls_clip *out{};
    const ls_status outcome_ = ls_clip_make_mirrored(get(), mirror, &out);
    return {outcome_, adopt<Clip>(out)};
}

inline Result<ls_mesh_info> Mesh::get_info() const noexcept {
    ls_mesh_info out = defaults<ls_mesh_info>();
    const ls_status outcome_ = ls_mesh_get_info(get(), &out);
    return {outcome_, out};
}

inline Status Mesh::inverse_binds(Span<ls_mat4> out) const noexcept {
    return Status(ls_mesh_inverse_binds(get(), out.data(), out.size()));
}

inline Result<Mesh> Mesh::build(const ls_rig *rig, In<ls_mesh_desc> desc) noexcept {
    ls_mesh *out{};
    const ls_status outcome_ = ls_mesh_build(rig, desc, &out);
    return {outcome_, adopt<Mesh>(out)};
}

inline Result<Skin> Skin::create(const ls_rig *rig, In<ls_skin_options> options) noexcept {
    ls_skin *out{};
    const ls_status outcome_ = ls_skin_create(rig, options, &out);
    return {outcome_, adopt<Skin>(out)};
}

inline Status Skin::update(ls_pose *pose, Span<const float> weights) noexcept {
    return Status(ls_skin_update(get(), pose, weights.data(), weights.size()));
}

inline Status Skin::cut() noexcept {
    return Status(ls_skin_cut(get()));
}

inline Status Skin::matrices(uint32_t mesh, uint32_t frame, Span<ls_mat4> out) const noexcept {
    return Status(ls_skin_matrices(get(), mesh, frame, out.data(), out.size()));
}

inline Status Skin::matrices_3x4(uint32_t mesh, uint32_t frame, Span<ls_mat3x4> out) const noexcept {
    return Status(ls_skin_matrices_3x4(get(), mesh, frame, out.data(), out.size()));
}

inline Status Skin::dual_quaternions(
    uint32_t mesh,
    uint32_t frame,
    ls_dual_quat *out,
    ls_mat3x4 *out_stretches,
    size_t capacity) const noexcept {
    return Status(ls_skin_dual_quaternions(get(), mesh, frame, out, out_stretches, capacity));
}

inline Status Skin::target_weights(uint32_t mesh, uint32_t frame, Span<float> out) const noexcept {
    return Status(ls_skin_target_weights(get(), mesh, frame, out.data(), out.size()));
}

inline Result<ls_bounds> Skin::bounds(uint32_t mesh, uint32_t frame) noexcept {
    ls_bounds out{};
    const ls_status outcome_ = ls_skin_bounds(get(), mesh, frame, &out);
    return {outcome_, out};
}

inline Status Skin::vertices(
    uint32_t mesh,
    uint32_t frame,
    ls_vec3 *out_positions,
    ls_vec3 *out_normals,
    size_t capacity) noexcept {
    return Status(ls_skin_vertices(get(), mesh, frame, out_positions, out_normals, capacity));
}

inline Result<Playhead> Playhead::create(
    const ls_rig *rig,
    const ls_clip *clip,
    In<ls_playhead_options> options) noexcept {
    ls_playhead *out{};
    const ls_status outcome_ = ls_playhead_create(rig, clip, options, &out);
    return {outcome_, adopt<Playhead>(out)};
}

inline Status Playhead::advance(double seconds) noexcept {
    return Status(ls_playhead_advance(get(), seconds));
}

inline Status Playhead::seek(double time) noexcept {
    return Status(ls_playhead_seek(get(), time));
}

inline Status Playhead::set_rate(double rate) noexcept {
    return Status(ls_playhead_set_rate(get(), rate));
}

inline Status Playhead::set_mode(uint32_t mode) noexcept {
    return Status(ls_playhead_set_mode(get(), mode));
}

inline double Playhead::time() const noexcept {
    return ls_playhead_time(get());
}

inline double Playhead::rate() const noexcept {
    return ls_playhead_rate(get());
}

inline bool Playhead::is_finished() const noexcept {
    return bool(ls_playhead_is_finished(get()));
}

inline Result<ls_transform> Playhead::local_transform(const ls_rig *rig, uint32_t joint) const noexcept {
    ls_transform out{};
    const ls_status outcome_ = ls_playhead_local_transform(get(), rig, joint, &out);
    return {outcome_, out};
}

inline Clip Playhead::clip() const noexcept {
    return share<Clip>(ls_playhead_clip(get()));
}

inline Result<Pose> Pose::create(const ls_rig *rig, In<ls_pose_options> options) noexcept {
    ls_pose *out{};
    const ls_status outcome_ = ls_pose_create(rig, options, &out);
    return {outcome_, adopt<Pose>(out)};
}

inline Rig Pose::rig() const noexcept {
    return share<Rig>(ls_pose_rig(get()));
}

inline uint32_t Pose::simd_level() const noexcept {
    return ls_pose_simd_level(get());
}

inline Status Pose::set_rest() noexcept {
    return Status(ls_pose_set_rest(get()));
}

inline Status Pose::set_sample(const ls_playhead *playhead) noexcept {
    return Status(ls_pose_set_sample(get(), playhead));
}

inline Status Pose::set_sample_masked(const ls_playhead *playhead, const ls_mask *mask) noexcept {
    return Status(ls_pose_set_sample_masked(get(), playhead, mask));
}

inline Status Pose::set_blend(const ls_playhead *from, const ls_playhead *to, float weight) noexcept {
    return Status(ls_pose_set_blend(get(), from, to, weight));
}

inline Status Pose::set_local_transforms(Span<const ls_transform> transforms) noexcept {
    return Status(ls_pose_set_local_transforms(get(), transforms.data(), transforms.size()));
}

inline Status Pose::set_local_transform(uint32_t joint, In<ls_transform> transform) noexcept {
    return Status(ls_pose_set_local_transform(get(), joint, transform));
}

inline Status Pose::local_transforms(Span<ls_transform> out) const noexcept {
    return Status(ls_pose_local_transforms(get(), out.data(), out.size()));
}

inline Result<ls_transform> Pose::local_transform(uint32_t joint) const noexcept {
    ls_transform out{};
    const ls_status outcome_ = ls_pose_local_transform(get(), joint, &out);
    return {outcome_, out};
}

inline Result<ls_mat4> Pose::model_transform(uint32_t joint) const noexcept {
    ls_mat4 out{};
    const ls_status outcome_ = ls_pose_model_transform(get(), joint, &out);
    return {outcome_, out};
}

inline Status Pose::model_transforms(Span<ls_mat4> out) noexcept {
    return Status(ls_pose_model_transforms(get(), out.data(), out.size()));
}

inline Status Pose::skinning_matrices(Span<ls_mat4> out) noexcept {
    return Status(ls_pose_skinning_matrices(get(), out.data(), out.size()));
}

inline Status Pose::skinning_matrices_3x4(Span<ls_mat3x4> out) noexcept {
    return Status(ls_pose_skinning_matrices_3x4(get(), out.data(), out.size()));
}

inline Status Pose::copy(const ls_pose *other) noexcept {
    return Status(ls_pose_copy(get(), other));
}

inline Status Pose::interpolate(const ls_pose *from, const ls_pose *to, float fraction) noexcept {
    return Status(ls_pose_interpolate(get(), from, to, fraction));
}

inline Status Pose::mirror(const ls_mirror *mirror) noexcept {
    return Status(ls_pose_mirror(get(), mirror));
}

inline Status Pose::keep_corrections() noexcept {
    return Status(ls_pose_keep_corrections(get()));
}

inline Result<size_t> Pose::encode(In<ls_pose_encoding> encoding, Span<uint8_t> bytes) const noexcept {
    size_t out_size{};
    const ls_status outcome_ = ls_pose_encode(get(), encoding, bytes.data(), bytes.size(), &out_size);
    return {outcome_, out_size};
}

inline Status Pose::decode(const uint8_t *bytes, size_t size) noexcept {
    return Status(ls_pose_decode(get(), bytes, size));
}

inline Result<Mask> Mask::create(const ls_rig *rig) noexcept {
    ls_mask *out{};
    const ls_status outcome_ = ls_mask_create(rig, &out);
    return {outcome_, adopt<Mask>(out)};
}

inline Status Mask::set_joint(uint32_t joint, float weight) noexcept {
    return Status(ls_mask_set_joint(get(), joint, weight));
}

inline Status Mask::set_subtree(uint32_t root, float weight, uint32_t feather) noexcept {
    return Status(ls_mask_set_subtree(get(), root, weight, feather));
}

inline Status Mask::set_weights(Span<const float> weights) noexcept {
    return Status(ls_mask_set_weights(get(), weights.data(), weights.size()));
}

inline Status Mask::weights(Span<float> out) const noexcept {
    return Status(ls_mask_weights(get(), out.data(), out.size()));
}

inline Result<Mixer> Mixer::create(const ls_rig *rig, In<ls_mixer_options> options) noexcept {
    ls_mixer *out{};
    const ls_status outcome_ = ls_mixer_create(rig, options, &out);
    return {outcome_, adopt<Mixer>(out)};
}

inline Status Mixer::blend(ls_pose *pose, Span<const ls_blend_input> inputs) noexcept {
    return Status(ls_mixer_blend(get(), pose, inputs.data(), inputs.size()));
}

inline Status Mixer::layer(ls_pose *pose, In<ls_blend_input> input, uint32_t mode) noexcept {
    return Status(ls_mixer_layer(get(), pose, input, mode));
}

inline Borrowed<const Curves> Mixer::curves() const noexcept {
    return Borrowed<const Curves>(ls_mixer_curves(get()));
}

inline uint32_t Curves::count() const noexcept {
    return ls_curves_count(get());
}

inline Result<const char *> Curves::name(uint32_t curve) const noexcept {
    const char *out{};
    const ls_status outcome_ = ls_curves_name(get(), curve, &out);
    return {outcome_, out};
}

inline Result<uint32_t> Curves::find(const char *name) const noexcept {
    uint32_t out{};
    const ls_status outcome_ = ls_curves_find(get(), name, &out);
    return {outcome_, out};
}

inline Status Curves::values(Span<float> out) const noexcept {
    return Status(ls_curves_values(get(), out.data(), out.size()));
}

inline Result<Mirror> Mirror::build(const ls_rig *rig, In<ls_mirror_desc> desc) noexcept {
    ls_mirror *out{};
    const ls_status outcome_ = ls_mirror_build(rig, desc, &out);
    return {outcome_, adopt<Mirror>(out)};
}

inline uint32_t Mirror::partner(uint32_t joint) const noexcept {
    return ls_mirror_partner(get(), joint);
}

inline Result<Inertializer> Inertializer::create(const ls_rig *rig) noexcept {
    ls_inertializer *out{};
    const ls_status outcome_ = ls_inertializer_create(rig, &out);
    return {outcome_, adopt<Inertializer>(out)};
}

inline Status Inertializer::start(double seconds) noexcept {
    return Status(ls_inertializer_start(get(), seconds));
}

inline Status Inertializer::apply(ls_pose *pose, double delta_seconds) noexcept {
    return Status(ls_inertializer_apply(get(), pose, delta_seconds));
}

inline bool Inertializer::is_active() const noexcept {
    return bool(ls_inertializer_is_active(get()));
}

inline Status Inertializer::reset() noexcept {
    return Status(ls_inertializer_reset(get()));
}

inline Result<Graph> Graph::parse(
    const ls_rig *rig,
    const char *graph_text,
    In<ls_graph_options> options) noexcept {
    ls_graph *out{};
    const ls_status outcome_ = ls_graph_parse(rig, graph_text, options, &out);
    return {outcome_, adopt<Graph>(out)};
}

inline Result<Graph> Graph::load(const ls_rig *rig, const char *path, In<ls_graph_options> options) noexcept {
    ls_graph *out{};
    const ls_status outcome_ = ls_graph_load(rig, path, options, &out);
    return {outcome_, adopt<Graph>(out)};
}

inline Result<Graph> Graph::load_memory(
    const ls_rig *rig,
    const char *name,
    const void *data,
    size_t size,
    In<ls_graph_options> options) noexcept {
    ls_graph *out{};
    const ls_status outcome_ = ls_graph_load_memory(rig, name, data, size, options, &out);
    return {outcome_, adopt<Graph>(out)};
}

inline Result<Graph> Graph::for_rig(const ls_rig *rig) const noexcept {
    ls_graph *out{};
    const ls_status outcome_ = ls_graph_for_rig(get(), rig, &out);
    return {outcome_, adopt<Graph>(out)};
}

inline Rig Graph::rig() const noexcept {
    return share<Rig>(ls_graph_rig(get()));
}

inline const char *Graph::text() const noexcept {
    return ls_graph_text(get());
}

inline Result<size_t> Graph::dump(Span<char> out) const noexcept {
    size_t out_size{};
    const ls_status outcome_ = ls_graph_dump(get(), out.data(), out.size(), &out_size);
    return {outcome_, out_size};
}

inline uint32_t Graph::parameter_count() const noexcept {
    return ls_graph_parameter_count(get());
}

inline uint32_t Graph::layer_count() const noexcept {
    return ls_graph_layer_count(get());
}

inline uint32_t Graph::state_count() const noexcept {
    return ls_graph_state_count(get());
}

inline uint32_t Graph::clip_count() const noexcept {
    return ls_graph_clip_count(get());
}

inline uint32_t Graph::event_count() const noexcept {
    return ls_graph_event_count(get());
}

inline Result<const char *> Graph::parameter_name(uint32_t parameter) const noexcept {
    const char *out{};
    const ls_status outcome_ = ls_graph_parameter_name(get(), parameter, &out);
    return {outcome_, out};
}

inline Result<uint32_t> Graph::parameter_kind(uint32_t parameter) const noexcept {
    uint32_t out{};
    const ls_status outcome_ = ls_graph_parameter_kind(get(), parameter, &out);
    return {outcome_, out};
}

inline Result<const char *> Graph::layer_name(uint32_t layer) const noexcept {
    const char *out{};
    const ls_status outcome_ = ls_graph_layer_name(get(), layer, &out);
    return {outcome_, out};
}

inline Result<const char *> Graph::state_name(uint32_t state) const noexcept {
    const char *out{};
    const ls_status outcome_ = ls_graph_state_name(get(), state, &out);
    return {outcome_, out};
}

inline Result<uint32_t> Graph::state_layer(uint32_t state) const noexcept {
    uint32_t out{};
    const ls_status outcome_ = ls_graph_state_layer(get(), state, &out);
    return {outcome_, out};
}

inline Result<const char *> Graph::event_name(uint32_t event) const noexcept {
    const char *out{};
    const ls_status outcome_ = ls_graph_event_name(get(), event, &out);
    return {outcome_, out};
}

inline Result<Clip> Graph::clip(uint32_t clip) const noexcept {
    const ls_clip *out{};
    const ls_status outcome_ = ls_graph_clip(get(), clip, &out);
    return {outcome_, share<Clip>(out)};
}

inline Result<uint32_t> Graph::find_parameter(const char *name) const noexcept {
    uint32_t out{};
    const ls_status outcome_ = ls_graph_find_parameter(get(), name, &out);
    return {outcome_, out};
}

inline Result<uint32_t> Graph::find_layer(const char *name) const noexcept {
    uint32_t out{};
    const ls_status outcome_ = ls_graph_find_layer(get(), name, &out);
    return {outcome_, out};
}

inline Result<uint32_t> Graph::find_state(uint32_t layer, const char *path) const noexcept {
    uint32_t out{};
    const ls_status outcome_ = ls_graph_find_state(get(), layer, path, &out);
    return {outcome_, out};
}

inline Result<uint32_t> Graph::find_event(const char *name) const noexcept {
    uint32_t out{};
    const ls_status outcome_ = ls_graph_find_event(get(), name, &out);
    return {outcome_, out};
}

inline Result<GraphBuilder> GraphBuilder::create() noexcept {
    ls_graph_builder *out{};
    const ls_status outcome_ = ls_graph_builder_create(&out);
    return {outcome_, adopt<GraphBuilder>(out)};
}

inline Result<Graph> GraphBuilder::build(const ls_rig *rig, In<ls_graph_options> options) const noexcept {
    ls_graph *out{};
    const ls_status outcome_ = ls_graph_builder_build(get(), rig, options, &out);
    return {outcome_, adopt<Graph>(out)};
}

inline Status GraphBuilder::add_clip(In<ls_graph_clip_desc> desc) noexcept {
    return Status(ls_graph_builder_add_clip(get(), desc));
}

inline Status GraphBuilder::add_layer(In<ls_layer_desc> desc) noexcept {
    return Status(ls_graph_builder_add_layer(get(), desc));
}

inline Status GraphBuilder::add_state(In<ls_state_desc> desc) noexcept {
    return Status(ls_graph_builder_add_state(get(), desc));
}

inline Status GraphBuilder::add_transition(In<ls_transition_desc> desc) noexcept {
    return Status(ls_graph_builder_add_transition(get(), desc));
}

inline Status GraphBuilder::add_text(const char *lines) noexcept {
    return Status(ls_graph_builder_add_text(get(), lines));
}

inline Status GraphBuilder::add_parameter(const char *parameter, uint32_t kind, double initial) noexcept {
    return Status(ls_graph_builder_add_parameter(get(), parameter, kind, initial));
}

inline Status GraphBuilder::add_mask(const char *mask) noexcept {
    return Status(ls_graph_builder_add_mask(get(), mask));
}

inline Status GraphBuilder::add_mask_subtree(const char *joint, float weight, uint32_t feather) noexcept {
    return Status(ls_graph_builder_add_mask_subtree(get(), joint, weight, feather));
}

inline Status GraphBuilder::add_mask_joint(const char *joint, float weight) noexcept {
    return Status(ls_graph_builder_add_mask_joint(get(), joint, weight));
}

inline Status GraphBuilder::add_mirror_sides(const char *left, const char *right) noexcept {
    return Status(ls_graph_builder_add_mirror_sides(get(), left, right));
}

inline Status GraphBuilder::add_mirror_pair(const char *left, const char *right) noexcept {
    return Status(ls_graph_builder_add_mirror_pair(get(), left, right));
}

inline Status GraphBuilder::add_mirror_normal(In<ls_vec3> normal) noexcept {
    return Status(ls_graph_builder_add_mirror_normal(get(), normal));
}

inline Status GraphBuilder::add_event(In<ls_cue> event) noexcept {
    return Status(ls_graph_builder_add_event(get(), event));
}

inline Status GraphBuilder::add_marker(const char *marker, double time) noexcept {
    return Status(ls_graph_builder_add_marker(get(), marker, time));
}

inline Status GraphBuilder::add_sync_group(const char *group, uint32_t by, ls_bool blends_pace) noexcept {
    return Status(ls_graph_builder_add_sync_group(get(), group, by, blends_pace));
}

inline Status GraphBuilder::add_point_1d(const char *clip, float x, double rate) noexcept {
    return Status(ls_graph_builder_add_point_1d(get(), clip, x, rate));
}

inline Status GraphBuilder::add_point_2d(const char *clip, float x, float y, double rate) noexcept {
    return Status(ls_graph_builder_add_point_2d(get(), clip, x, y, rate));
}

inline Result<Replay> Replay::create(const ls_rig *rig, const void *data, size_t size) noexcept {
    ls_replay *out{};
    const ls_status outcome_ = ls_replay_create(rig, data, size, &out);
    return {outcome_, adopt<Replay>(out)};
}

inline Result<Animator> Replay::start() noexcept {
    ls_animator *out{};
    const ls_status outcome_ = ls_replay_start(get(), &out);
    return {outcome_, adopt<Animator>(out)};
}

inline Result<ls_bool> Replay::step(ls_animator *animator) noexcept {
    ls_bool out_has_ticked{};
    const ls_status outcome_ = ls_replay_step(get(), animator, &out_has_ticked);
    return {outcome_, out_has_ticked};
}

inline Result<ls_database_info> Database::get_info() const noexcept {
    ls_database_info out = defaults<ls_database_info>();
    const ls_status outcome_ = ls_database_get_info(get(), &out);
    return {outcome_, out};
}

inline Result<uint32_t> Database::find_tag(const char *name) const noexcept {
    uint32_t out{};
    const ls_status outcome_ = ls_database_find_tag(get(), name, &out);
    return {outcome_, out};
}

inline Status Database::features(uint32_t frame, Span<float> out) const noexcept {
    return Status(ls_database_features(get(), frame, out.data(), out.size()));
}

inline Result<size_t> Database::search(
    Span<const float> query,
    uint32_t required_tags,
    uint32_t forbidden_tags,
    Span<ls_match> out) const noexcept {
    size_t out_count{};
    const ls_status outcome_ = ls_database_search(
        get(),
        query.data(),
        query.size(),
        required_tags,
        forbidden_tags,
        out.data(),
        out.size(),
        &out_count);
    return {outcome_, out_count};
}

inline Result<ls_match> Database::explain(Span<const float> query, uint32_t frame) const noexcept {
    ls_match out{};
    const ls_status outcome_ = ls_database_explain(get(), query.data(), query.size(), frame, &out);
    return {outcome_, out};
}

inline Result<Attachments> Attachments::create(
    const ls_rig *rig,
    In<ls_attachments_options> options) noexcept {
    ls_attachments *out{};
    const ls_status outcome_ = ls_attachments_create(rig, options, &out);
    return {outcome_, adopt<Attachments>(out)};
}

inline Result<ls_attachment_id> Attachments::add(In<ls_attachment_desc> desc) noexcept {
    ls_attachment_id out{};
    const ls_status outcome_ = ls_attachments_add(get(), desc, &out);
    return {outcome_, out};
}

inline Status Attachments::set(ls_attachment_id prop, In<ls_attachment_desc> desc) noexcept {
    return Status(ls_attachments_set(get(), prop, desc));
}

inline Status Attachments::remove(ls_attachment_id prop) noexcept {
    return Status(ls_attachments_remove(get(), prop));
}

inline Result<ls_mat4> Attachments::world_transform(
    ls_attachment_id prop,
    const ls_pose *pose,
    In<ls_mat4> world) const noexcept {
    ls_mat4 out{};
    const ls_status outcome_ = ls_attachments_world_transform(get(), prop, pose, world, &out);
    return {outcome_, out};
}

inline Result<Limits> Limits::build(const ls_rig *rig, Span<const ls_limit_desc> descs) noexcept {
    ls_limits *out{};
    const ls_status outcome_ = ls_limits_build(rig, descs.data(), descs.size(), &out);
    return {outcome_, adopt<Limits>(out)};
}

inline Result<uint32_t> Limits::apply(
    ls_pose *pose,
    ls_solver_state *state,
    double delta_seconds) const noexcept {
    uint32_t out_moved_count{};
    const ls_status outcome_ = ls_limits_apply(get(), pose, state, delta_seconds, &out_moved_count);
    return {outcome_, out_moved_count};
}

inline Result<SolverState> SolverState::create(const ls_rig *rig) noexcept {
    ls_solver_state *out{};
    const ls_status outcome_ = ls_solver_state_create(rig, &out);
    return {outcome_, adopt<SolverState>(out)};
}

inline Status SolverState::reset() noexcept {
    return Status(ls_solver_state_reset(get()));
}

inline Result<TagTrack> TagTrack::build(
    const ls_rig *rig,
    const ls_clip *clip,
    Span<const ls_tag_desc> descs) noexcept {
    ls_tag_track *out{};
    const ls_status outcome_ = ls_tag_track_build(rig, clip, descs.data(), descs.size(), &out);
    return {outcome_, adopt<TagTrack>(out)};
}

inline uint64_t TagTrack::id() const noexcept {
    return ls_tag_track_id(get());
}

inline uint32_t TagTrack::count() const noexcept {
    return ls_tag_track_count(get());
}

inline uint32_t Setup::shape_count(uint32_t lod) const noexcept {
    return ls_setup_shape_count(get(), lod);
}

inline Result<ls_shape_desc> Setup::shape(uint32_t lod, uint32_t shape) const noexcept {
    ls_shape_desc out = defaults<ls_shape_desc>();
    const ls_status outcome_ = ls_setup_shape(get(), lod, shape, &out);
    return {outcome_, out};
}

inline Result<ls_mat4> Setup::shape_transform(
    const ls_pose *pose,
    In<ls_mat4> world,
    uint32_t lod,
    uint32_t shape) const noexcept {
    ls_mat4 out{};
    const ls_status outcome_ = ls_setup_shape_transform(get(), pose, world, lod, shape, &out);
    return {outcome_, out};
}

inline Result<ls_mat4> Setup::surface_frame(
    const ls_pose *pose,
    In<ls_mat4> world,
    const char *shape,
    uint32_t face,
    float u,
    float v) const noexcept {
    ls_mat4 out{};
    const ls_status outcome_ = ls_setup_surface_frame(get(), pose, world, shape, face, u, v, &out);
    return {outcome_, out};
}

inline Result<ls_projection_result> Setup::project(
    const ls_pose *pose,
    In<ls_mat4> world,
    const char *shape,
    In<ls_vec3> point) const noexcept {
    ls_projection_result out = defaults<ls_projection_result>();
    const ls_status outcome_ = ls_setup_project(get(), pose, world, shape, point, &out);
    return {outcome_, out};
}

template <typename Callback>
inline Status Setup::audit(In<ls_audit_options> options, Callback &callback) const noexcept {
    return Status(ls_setup_audit(
        get(),
        options,
        lissom::callback<ls_finding_callback>(callback),
        lissom::user(callback)));
}

inline Result<Setup> Setup::build(const ls_rig *rig, const ls_setup *base, In<ls_setup_desc> desc) noexcept {
    ls_setup *out{};
    const ls_status outcome_ = ls_setup_build(rig, base, desc, &out);
    return {outcome_, adopt<Setup>(out)};
}

inline Result<Setup> Setup::parse(const ls_rig *rig, const ls_setup *base, const char *setup_text) noexcept {
    ls_setup *out{};
    const ls_status outcome_ = ls_setup_parse(rig, base, setup_text, &out);
    return {outcome_, adopt<Setup>(out)};
}

inline Result<Setup> Setup::load_memory(
    const ls_rig *rig,
    const ls_setup *base,
    const char *name,
    const void *data,
    size_t size) noexcept {
    ls_setup *out{};
    const ls_status outcome_ = ls_setup_load_memory(rig, base, name, data, size, &out);
    return {outcome_, adopt<Setup>(out)};
}

inline Result<Setup> Setup::load(const ls_rig *rig, const ls_setup *base, const char *path) noexcept {
    ls_setup *out{};
    const ls_status outcome_ = ls_setup_load(rig, base, path, &out);
    return {outcome_, adopt<Setup>(out)};
}

inline Limits Setup::limits() const noexcept {
    return share<Limits>(ls_setup_limits(get()));
}

inline Result<TagTrack> Setup::find_tag_track(const char *clip) const noexcept {
    const ls_tag_track *out{};
    const ls_status outcome_ = ls_setup_find_tag_track(get(), clip, &out);
    return {outcome_, share<TagTrack>(out)};
}

inline Result<uint32_t> Setup::find_leg(const char *name) const noexcept {
    uint32_t out{};
    const ls_status outcome_ = ls_setup_find_leg(get(), name, &out);
    return {outcome_, out};
}

inline Result<ls_socket_desc> Setup::find_socket(const char *name) const noexcept {
    ls_socket_desc out = defaults<ls_socket_desc>();
    const ls_status outcome_ = ls_setup_find_socket(get(), name, &out);
    return {outcome_, out};
}

inline Result<size_t> Setup::trajectory_key_count(const char *name) const noexcept {
    size_t out{};
    const ls_status outcome_ = ls_setup_trajectory_key_count(get(), name, &out);
    return {outcome_, out};
}

inline uint32_t Setup::ragdoll_body_count() const noexcept {
    return ls_setup_ragdoll_body_count(get());
}

inline Result<ls_ragdoll_body> Setup::ragdoll_body(uint32_t index) const noexcept {
    ls_ragdoll_body out = defaults<ls_ragdoll_body>();
    const ls_status outcome_ = ls_setup_ragdoll_body(get(), index, &out);
    return {outcome_, out};
}

inline Result<ls_shape_desc> Setup::ragdoll_shape(uint32_t body_index, uint32_t shape_index) const noexcept {
    ls_shape_desc out = defaults<ls_shape_desc>();
    const ls_status outcome_ = ls_setup_ragdoll_shape(get(), body_index, shape_index, &out);
    return {outcome_, out};
}

inline Result<ContactTrack> ContactTrack::detect(
    const ls_rig *rig,
    const ls_clip *clip,
    const ls_setup *setup) noexcept {
    ls_contact_track *out{};
    const ls_status outcome_ = ls_contact_track_detect(rig, clip, setup, &out);
    return {outcome_, adopt<ContactTrack>(out)};
}

inline uint32_t ContactTrack::count() const noexcept {
    return ls_contact_track_count(get());
}

inline Result<ls_contact_span> ContactTrack::span(uint32_t index) const noexcept {
    ls_contact_span out = defaults<ls_contact_span>();
    const ls_status outcome_ = ls_contact_track_span(get(), index, &out);
    return {outcome_, out};
}

inline Result<ls_vec3> ContactTrack::velocity() const noexcept {
    ls_vec3 out{};
    const ls_status outcome_ = ls_contact_track_velocity(get(), &out);
    return {outcome_, out};
}

inline Result<JointSet> JointSet::build(const ls_rig *rig, In<ls_joint_set_desc> desc) noexcept {
    ls_joint_set *out{};
    const ls_status outcome_ = ls_joint_set_build(rig, desc, &out);
    return {outcome_, adopt<JointSet>(out)};
}

inline uint32_t JointSet::kept_count() const noexcept {
    return ls_joint_set_kept_count(get());
}

inline uint32_t JointSet::stand_in(uint32_t joint) const noexcept {
    return ls_joint_set_stand_in(get(), joint);
}

inline Result<Lod> Lod::create(const ls_rig *rig) noexcept {
    ls_lod *out{};
    const ls_status outcome_ = ls_lod_create(rig, &out);
    return {outcome_, adopt<Lod>(out)};
}

inline Status Lod::set_rate(uint32_t interval, uint32_t phase, uint32_t between) noexcept {
    return Status(ls_lod_set_rate(get(), interval, phase, between));
}

inline Status Lod::set_joints(const ls_joint_set *set) noexcept {
    return Status(ls_lod_set_joints(get(), set));
}

inline Status Lod::reset() noexcept {
    return Status(ls_lod_reset(get()));
}

inline bool Lod::was_evaluated() const noexcept {
    return bool(ls_lod_was_evaluated(get()));
}

inline size_t Lod::largest_state_size() const noexcept {
    return ls_lod_largest_state_size(get());
}

inline Result<size_t> Lod::save_state(void *out, size_t capacity) const noexcept {
    size_t out_size{};
    const ls_status outcome_ = ls_lod_save_state(get(), out, capacity, &out_size);
    return {outcome_, out_size};
}

inline Status Lod::restore_state(const void *data, size_t size) noexcept {
    return Status(ls_lod_restore_state(get(), data, size));
}

inline Result<Governor> Governor::create(In<ls_governor_options> options) noexcept {
    ls_governor *out{};
    const ls_status outcome_ = ls_governor_create(options, &out);
    return {outcome_, adopt<Governor>(out)};
}

inline Result<ls_governor_report> Governor::update(
    Span<ls_constraints *const> stacks,
    uint32_t budget) noexcept {
    ls_governor_report out = defaults<ls_governor_report>();
    const ls_status outcome_ = ls_governor_update(get(), stacks.data(), stacks.size(), budget, &out);
    return {outcome_, out};
}

inline Result<Animator> Animator::create(const ls_graph *graph, In<ls_animator_options> options) noexcept {
    ls_animator *out{};
    const ls_status outcome_ = ls_animator_create(graph, options, &out);
    return {outcome_, adopt<Animator>(out)};
}

inline Status Animator::tick(double seconds) noexcept {
    return Status(ls_animator_tick(get(), seconds));
}

inline Status Animator::evaluate(ls_pose *pose, ls_constraints *constraints) noexcept {
    return Status(ls_animator_evaluate(get(), pose, constraints));
}

inline Status Animator::solve(ls_pose *pose, ls_constraints *constraints) noexcept {
    return Status(ls_animator_solve(get(), pose, constraints));
}

inline Status Animator::interpolate(float fraction, ls_pose *pose) noexcept {
    return Status(ls_animator_interpolate(get(), fraction, pose));
}

inline Status Animator::keep_pose(const ls_pose *pose) noexcept {
    return Status(ls_animator_keep_pose(get(), pose));
}

inline Status Animator::set_pose(const char *name, const ls_pose *pose) noexcept {
    return Status(ls_animator_set_pose(get(), name, pose));
}

inline Status Animator::set_bool(uint32_t parameter, ls_bool value) noexcept {
    return Status(ls_animator_set_bool(get(), parameter, value));
}

inline Status Animator::set_int(uint32_t parameter, int32_t value) noexcept {
    return Status(ls_animator_set_int(get(), parameter, value));
}

inline Status Animator::set_float(uint32_t parameter, float value) noexcept {
    return Status(ls_animator_set_float(get(), parameter, value));
}

inline Status Animator::fire(uint32_t parameter) noexcept {
    return Status(ls_animator_fire(get(), parameter));
}

inline Status Animator::set_rate(float rate) noexcept {
    return Status(ls_animator_set_rate(get(), rate));
}

inline Status Animator::play(uint32_t state, uint32_t how, double seconds, double start) noexcept {
    return Status(ls_animator_play(get(), state, how, seconds, start));
}

inline Status Animator::seek(uint32_t layer, double seconds) noexcept {
    return Status(ls_animator_seek(get(), layer, seconds));
}

inline Status Animator::set_location(In<ls_root_transform> location) noexcept {
    return Status(ls_animator_set_location(get(), location));
}

inline Status Animator::shift_origin(In<ls_vec3> origin) noexcept {
    return Status(ls_animator_shift_origin(get(), origin));
}

inline Status Animator::accept_root_motion(In<ls_root_transform> step) noexcept {
    return Status(ls_animator_accept_root_motion(get(), step));
}

inline Status Animator::start_warp(In<ls_warp_desc> desc) noexcept {
    return Status(ls_animator_start_warp(get(), desc));
}

inline Status Animator::cancel_warp() noexcept {
    return Status(ls_animator_cancel_warp(get()));
}

inline Status Animator::swap_graph(const ls_graph *graph, double seconds) noexcept {
    return Status(ls_animator_swap_graph(get(), graph, seconds));
}

inline Status Animator::swap_rig(const ls_rig *rig, double seconds) noexcept {
    return Status(ls_animator_swap_rig(get(), rig, seconds));
}

inline Graph Animator::graph() const noexcept {
    return share<Graph>(ls_animator_graph(get()));
}

inline Borrowed<const Curves> Animator::curves() const noexcept {
    return Borrowed<const Curves>(ls_animator_curves(get()));
}

inline Result<double> Animator::parameter(uint32_t parameter) const noexcept {
    double out{};
    const ls_status outcome_ = ls_animator_parameter(get(), parameter, &out);
    return {outcome_, out};
}

inline Result<ls_root_transform> Animator::root_motion() const noexcept {
    ls_root_transform out{};
    const ls_status outcome_ = ls_animator_root_motion(get(), &out);
    return {outcome_, out};
}

inline uint32_t Animator::event_count() const noexcept {
    return ls_animator_event_count(get());
}

inline Status Animator::events(Span<ls_event> out) const noexcept {
    return Status(ls_animator_events(get(), out.data(), out.size()));
}

inline Result<ls_animator_info> Animator::get_info() const noexcept {
    ls_animator_info out = defaults<ls_animator_info>();
    const ls_status outcome_ = ls_animator_get_info(get(), &out);
    return {outcome_, out};
}

inline Result<ls_active_state> Animator::current_state(uint32_t layer) const noexcept {
    ls_active_state out = defaults<ls_active_state>();
    const ls_status outcome_ = ls_animator_current_state(get(), layer, &out);
    return {outcome_, out};
}

inline uint32_t Animator::active_state_count() const noexcept {
    return ls_animator_active_state_count(get());
}

inline Result<ls_active_state> Animator::active_state(uint32_t index) const noexcept {
    ls_active_state out = defaults<ls_active_state>();
    const ls_status outcome_ = ls_animator_active_state(get(), index, &out);
    return {outcome_, out};
}

inline uint32_t Animator::active_clip_count() const noexcept {
    return ls_animator_active_clip_count(get());
}

inline Result<ls_active_clip> Animator::active_clip(uint32_t index) const noexcept {
    ls_active_clip out = defaults<ls_active_clip>();
    const ls_status outcome_ = ls_animator_active_clip(get(), index, &out);
    return {outcome_, out};
}

inline Result<size_t> Animator::state_size(const ls_constraints *constraints) const noexcept {
    size_t out{};
    const ls_status outcome_ = ls_animator_state_size(get(), constraints, &out);
    return {outcome_, out};
}

inline Result<size_t> Animator::save_state(
    const ls_constraints *constraints,
    void *out,
    size_t capacity) const noexcept {
    size_t out_size{};
    const ls_status outcome_ = ls_animator_save_state(get(), constraints, out, capacity, &out_size);
    return {outcome_, out_size};
}

inline Status Animator::restore_state(ls_constraints *constraints, const void *data, size_t size) noexcept {
    return Status(ls_animator_restore_state(get(), constraints, data, size));
}

inline Status Animator::start_capture(size_t capacity) noexcept {
    return Status(ls_animator_start_capture(get(), capacity));
}

inline Status Animator::stop_capture() noexcept {
    return Status(ls_animator_stop_capture(get()));
}

inline Result<size_t> Animator::capture_size() const noexcept {
    size_t out{};
    const ls_status outcome_ = ls_animator_capture_size(get(), &out);
    return {outcome_, out};
}

inline Status Animator::copy_capture(void *out, size_t capacity) const noexcept {
    return Status(ls_animator_copy_capture(get(), out, capacity));
}

inline Result<ls_play_id> Animator::play_slot(
    uint32_t slot,
    const char *name,
    In<ls_play_options> options) noexcept {
    ls_play_id out{};
    const ls_status outcome_ = ls_animator_play_slot(get(), slot, name, options, &out);
    return {outcome_, out};
}

inline ls_play_id Animator::slot_play(uint32_t slot) const noexcept {
    return ls_animator_slot_play(get(), slot);
}

inline Result<ls_play_info> Animator::get_play_info(ls_play_id play) const noexcept {
    ls_play_info out = defaults<ls_play_info>();
    const ls_status outcome_ = ls_animator_get_play_info(get(), play, &out);
    return {outcome_, out};
}

inline Status Animator::retime_play(ls_play_id play, float rate, double time) noexcept {
    return Status(ls_animator_retime_play(get(), play, rate, time));
}

inline Status Animator::set_next_section(ls_play_id play, const char *section) noexcept {
    return Status(ls_animator_set_next_section(get(), play, section));
}

inline Status Animator::stop_play(ls_play_id play, uint32_t how, double seconds) noexcept {
    return Status(ls_animator_stop_play(get(), play, how, seconds));
}

inline bool Animator::is_window_open(uint32_t id) const noexcept {
    return bool(ls_animator_is_window_open(get(), id));
}

inline Status Animator::set_movement(In<ls_movement> movement) noexcept {
    return Status(ls_animator_set_movement(get(), movement));
}

inline Result<ls_match_info> Animator::get_match_info() const noexcept {
    ls_match_info out = defaults<ls_match_info>();
    const ls_status outcome_ = ls_animator_get_match_info(get(), &out);
    return {outcome_, out};
}

inline Status Animator::match_query(Span<float> out) const noexcept {
    return Status(ls_animator_match_query(get(), out.data(), out.size()));
}

inline Result<size_t> Animator::match_candidates(Span<ls_match> out) const noexcept {
    size_t out_count{};
    const ls_status outcome_ = ls_animator_match_candidates(get(), out.data(), out.size(), &out_count);
    return {outcome_, out_count};
}

inline Status Animator::draw_match_gizmos(ls_gizmos *gizmos) const noexcept {
    return Status(ls_animator_draw_match_gizmos(get(), gizmos));
}

inline Result<Batch> Batch::create(In<ls_batch_options> options) noexcept {
    ls_batch *out{};
    const ls_status outcome_ = ls_batch_create(options, &out);
    return {outcome_, adopt<Batch>(out)};
}

inline Status Batch::run(Span<const ls_character> characters, In<ls_batch_frame> frame) noexcept {
    return Status(ls_batch_run(get(), characters.data(), characters.size(), frame));
}

inline Result<uint32_t> Batch::begin_frame(
    Span<const ls_character> characters,
    In<ls_batch_frame> frame) noexcept {
    uint32_t out_range_count{};
    const ls_status outcome_ = ls_batch_begin_frame(
        get(),
        characters.data(),
        characters.size(),
        frame,
        &out_range_count);
    return {outcome_, out_range_count};
}

inline Status Batch::run_range(uint32_t range) noexcept {
    return Status(ls_batch_run_range(get(), range));
}

inline Status Batch::end_frame() noexcept {
    return Status(ls_batch_end_frame(get()));
}

inline Status Batch::get_info(ls_batch_info *info) const noexcept {
    return Status(ls_batch_get_info(get(), info));
}

inline Status Batch::failures(Span<uint32_t> out) const noexcept {
    return Status(ls_batch_failures(get(), out.data(), out.size()));
}

inline Status Batch::character_status(uint32_t character) const noexcept {
    return Status(ls_batch_character_status(get(), character));
}

inline Status Batch::events(Span<ls_batch_event> out) const noexcept {
    return Status(ls_batch_events(get(), out.data(), out.size()));
}

inline Result<uint32_t> Batch::palette_of(uint32_t character) const noexcept {
    uint32_t out{};
    const ls_status outcome_ = ls_batch_palette_of(get(), character, &out);
    return {outcome_, out};
}

inline Result<ClipList> ClipList::load(const char *path, In<ls_load_options> options) noexcept {
    ls_clip_list *out{};
    const ls_status outcome_ = ls_clip_list_load(path, options, &out);
    return {outcome_, adopt<ClipList>(out)};
}

inline Result<ClipList> ClipList::load_memory(
    const char *name,
    const void *data,
    size_t size,
    In<ls_load_options> options) noexcept {
    ls_clip_list *out{};
    const ls_status outcome_ = ls_clip_list_load_memory(name, data, size, options, &out);
    return {outcome_, adopt<ClipList>(out)};
}

inline uint32_t ClipList::count() const noexcept {
    return ls_clip_list_count(get());
}

inline const ls_clip *const *ClipList::clips() const noexcept {
    return ls_clip_list_clips(get());
}

inline Result<Constraints> Constraints::create(
    const ls_rig *rig,
    In<ls_constraints_options> options) noexcept {
    ls_constraints *out{};
    const ls_status outcome_ = ls_constraints_create(rig, options, &out);
    return {outcome_, adopt<Constraints>(out)};
}

inline Status Constraints::solve(ls_pose *pose, double delta_seconds) noexcept {
    return Status(ls_constraints_solve(get(), pose, delta_seconds));
}

inline Status Constraints::solve_with(
    ls_pose *pose,
    double delta_seconds,
    In<ls_solve_options> options) noexcept {
    return Status(ls_constraints_solve_with(get(), pose, delta_seconds, options));
}

inline Status Constraints::reset() noexcept {
    return Status(ls_constraints_reset(get()));
}

inline Status Constraints::settle() noexcept {
    return Status(ls_constraints_settle(get()));
}

inline Status Constraints::set_world(In<ls_mat4> world) noexcept {
    return Status(ls_constraints_set_world(get(), world));
}

inline Status Constraints::shift_origin(In<ls_vec3> origin) noexcept {
    return Status(ls_constraints_shift_origin(get(), origin));
}

inline Status Constraints::set_limits(const ls_limits *limits) noexcept {
    return Status(ls_constraints_set_limits(get(), limits));
}

inline Status Constraints::set_lod(uint32_t lod) noexcept {
    return Status(ls_constraints_set_lod(get(), lod));
}

inline Status Constraints::set_interval(uint32_t frames) noexcept {
    return Status(ls_constraints_set_interval(get(), frames));
}

inline Status Constraints::set_frames_until_solve(uint32_t frames) noexcept {
    return Status(ls_constraints_set_frames_until_solve(get(), frames));
}

inline Status Constraints::set_importance(float importance) noexcept {
    return Status(ls_constraints_set_importance(get(), importance));
}

inline Result<ls_constraints_info> Constraints::get_info() const noexcept {
    ls_constraints_info out = defaults<ls_constraints_info>();
    const ls_status outcome_ = ls_constraints_get_info(get(), &out);
    return {outcome_, out};
}

inline Result<size_t> Constraints::state_size() const noexcept {
    size_t out{};
    const ls_status outcome_ = ls_constraints_state_size(get(), &out);
    return {outcome_, out};
}

inline Result<size_t> Constraints::save_state(void *out, size_t capacity) const noexcept {
    size_t out_size{};
    const ls_status outcome_ = ls_constraints_save_state(get(), out, capacity, &out_size);
    return {outcome_, out_size};
}

inline Status Constraints::restore_state(const void *data, size_t size) noexcept {
    return Status(ls_constraints_restore_state(get(), data, size));
}

inline Result<ls_goal_id> Constraints::add_goal(In<ls_goal_desc> desc) noexcept {
    ls_goal_id out{};
    const ls_status outcome_ = ls_constraints_add_goal(get(), desc, &out);
    return {outcome_, out};
}

inline Status Constraints::release_goal(ls_goal_id goal) noexcept {
    return Status(ls_constraints_release_goal(get(), goal));
}

inline Status Constraints::set_goal_weight(ls_goal_id goal, float weight) noexcept {
    return Status(ls_constraints_set_goal_weight(get(), goal, weight));
}

inline Status Constraints::set_goal_target(
    ls_goal_id goal,
    In<ls_vec3> position,
    In<ls_quat> rotation) noexcept {
    return Status(ls_constraints_set_goal_target(get(), goal, position, rotation));
}

inline Status Constraints::glide_goal_target(
    ls_goal_id goal,
    In<ls_vec3> position,
    In<ls_quat> rotation) noexcept {
    return Status(ls_constraints_glide_goal_target(get(), goal, position, rotation));
}

inline Status Constraints::set_goal_pole(ls_goal_id goal, In<ls_vec3> pole) noexcept {
    return Status(ls_constraints_set_goal_pole(get(), goal, pole));
}

inline Status Constraints::set_goal_phase(ls_goal_id goal, float phase) noexcept {
    return Status(ls_constraints_set_goal_phase(get(), goal, phase));
}

inline Status Constraints::suppress_label(const char *label, float surviving_share) noexcept {
    return Status(ls_constraints_suppress_label(get(), label, surviving_share));
}

inline Status Constraints::release_label(const char *label) noexcept {
    return Status(ls_constraints_release_label(get(), label));
}

inline Result<float> Constraints::label_share(const char *label) const noexcept {
    float out{};
    const ls_status outcome_ = ls_constraints_label_share(get(), label, &out);
    return {outcome_, out};
}

inline Result<size_t> Constraints::goals_with_label(const char *label, Span<ls_goal_id> out) const noexcept {
    size_t out_count{};
    const ls_status outcome_ = ls_constraints_goals_with_label(
        get(),
        label,
        out.data(),
        out.size(),
        &out_count);
    return {outcome_, out_count};
}

inline Status Constraints::bind(const char *slot, uint64_t entity, In<ls_mat4> transform) noexcept {
    return Status(ls_constraints_bind(get(), slot, entity, transform));
}

inline Status Constraints::bind_socket(const char *slot, const char *socket, In<ls_mat4> transform) noexcept {
    return Status(ls_constraints_bind_socket(get(), slot, socket, transform));
}

inline Status Constraints::unbind(const char *slot) noexcept {
    return Status(ls_constraints_unbind(get(), slot));
}

inline Status Constraints::provide_frame(const char *name, In<ls_mat4> transform) noexcept {
    return Status(ls_constraints_provide_frame(get(), name, transform));
}

inline Result<ls_goal_report> Constraints::goal_report(ls_goal_id goal) const noexcept {
    ls_goal_report out = defaults<ls_goal_report>();
    const ls_status outcome_ = ls_constraints_goal_report(get(), goal, &out);
    return {outcome_, out};
}

inline Result<ls_goal_report> Constraints::resolved_goal(uint32_t index) const noexcept {
    ls_goal_report out = defaults<ls_goal_report>();
    const ls_status outcome_ = ls_constraints_resolved_goal(get(), index, &out);
    return {outcome_, out};
}

inline Status Constraints::feed_tags(
    const ls_tag_track *track,
    const ls_playhead *playhead,
    float weight) noexcept {
    return Status(ls_constraints_feed_tags(get(), track, playhead, weight));
}

inline Status Constraints::feed_tags_at(const ls_tag_track *track, double time, float weight) noexcept {
    return Status(ls_constraints_feed_tags_at(get(), track, time, weight));
}

inline Result<ls_goal_report> Constraints::tag_report(
    const ls_tag_track *track,
    uint32_t index) const noexcept {
    ls_goal_report out = defaults<ls_goal_report>();
    const ls_status outcome_ = ls_constraints_tag_report(get(), track, index, &out);
    return {outcome_, out};
}

inline Status Constraints::set_root_options(In<ls_root_options> options) noexcept {
    return Status(ls_constraints_set_root_options(get(), options));
}

inline Result<ls_mat4> Constraints::root_suggestion() const noexcept {
    ls_mat4 out{};
    const ls_status outcome_ = ls_constraints_root_suggestion(get(), &out);
    return {outcome_, out};
}

inline Result<ls_mat4> Constraints::placement() const noexcept {
    ls_mat4 out{};
    const ls_status outcome_ = ls_constraints_placement(get(), &out);
    return {outcome_, out};
}

inline Status Constraints::accept_root() noexcept {
    return Status(ls_constraints_accept_root(get()));
}

inline Result<Constraints> Constraints::create_camera(In<ls_constraints_options> options) noexcept {
    ls_constraints *out{};
    const ls_status outcome_ = ls_constraints_create_camera(options, &out);
    return {outcome_, adopt<Constraints>(out)};
}

inline Result<ls_mat4> Constraints::solve_camera(In<ls_mat4> start, double delta_seconds) noexcept {
    ls_mat4 out{};
    const ls_status outcome_ = ls_constraints_solve_camera(get(), start, delta_seconds, &out);
    return {outcome_, out};
}

inline Status Constraints::draw_gizmos(const ls_pose *pose, ls_gizmos *gizmos) const noexcept {
    return Status(ls_constraints_draw_gizmos(get(), pose, gizmos));
}

template <typename Callback>
inline Status Constraints::set_frame_callback(Callback &callback) noexcept {
    return Status(ls_constraints_set_frame_callback(
        get(),
        lissom::callback<ls_frame_callback>(callback),
        lissom::user(callback)));
}

inline Status Constraints::set_arbiter(In<ls_arbiter> arbiter) noexcept {
    return Status(ls_constraints_set_arbiter(get(), arbiter));
}

inline Status Constraints::set_chain_solver(In<ls_chain_solver> solver) noexcept {
    return Status(ls_constraints_set_chain_solver(get(), solver));
}

inline Status Constraints::set_modifiers(Span<const ls_modifier> modifiers) noexcept {
    return Status(ls_constraints_set_modifiers(get(), modifiers.data(), modifiers.size()));
}

inline Status Constraints::foot_probe(
    const ls_pose *pose,
    uint32_t leg,
    ls_vec3 *out_heel,
    ls_vec3 *out_ball) const noexcept {
    return Status(ls_constraints_foot_probe(get(), pose, leg, out_heel, out_ball));
}

inline Status Constraints::foot_probe_ahead(
    const ls_pose *pose,
    uint32_t leg,
    ls_vec3 *out_heel,
    ls_vec3 *out_ball,
    ls_vec3 *out_ahead) const noexcept {
    return Status(ls_constraints_foot_probe_ahead(get(), pose, leg, out_heel, out_ball, out_ahead));
}

inline Status Constraints::set_ground(uint32_t leg, In<ls_ground_hit> hit) noexcept {
    return Status(ls_constraints_set_ground(get(), leg, hit));
}

inline Status Constraints::move_platform(uint64_t platform, In<ls_mat4> transform) noexcept {
    return Status(ls_constraints_move_platform(get(), platform, transform));
}

inline Status Constraints::feed_contact(uint32_t leg, float weight) noexcept {
    return Status(ls_constraints_feed_contact(get(), leg, weight));
}

inline Status Constraints::feed_contacts(
    const ls_contact_track *track,
    const ls_playhead *playhead,
    float weight) noexcept {
    return Status(ls_constraints_feed_contacts(get(), track, playhead, weight));
}

inline Status Constraints::feed_contacts_at(
    const ls_contact_track *track,
    double time,
    float weight) noexcept {
    return Status(ls_constraints_feed_contacts_at(get(), track, time, weight));
}

inline Result<ls_foot_report> Constraints::foot_report(uint32_t leg) const noexcept {
    ls_foot_report out = defaults<ls_foot_report>();
    const ls_status outcome_ = ls_constraints_foot_report(get(), leg, &out);
    return {outcome_, out};
}

inline Status Constraints::set_setup(const ls_setup *setup) noexcept {
    return Status(ls_constraints_set_setup(get(), setup));
}

inline Status Constraints::set_entity_setup(uint64_t entity, const ls_setup *setup) noexcept {
    return Status(ls_constraints_set_entity_setup(get(), entity, setup));
}

inline Result<ls_socket_report> Constraints::socket_report(
    const ls_pose *pose,
    const char *socket) const noexcept {
    ls_socket_report out = defaults<ls_socket_report>();
    const ls_status outcome_ = ls_constraints_socket_report(get(), pose, socket, &out);
    return {outcome_, out};
}

inline Status Constraints::set_spring_forces(In<ls_vec3> wind, In<ls_vec3> down) noexcept {
    return Status(ls_constraints_set_spring_forces(get(), wind, down));
}

inline Status Constraints::driven_blend_shapes(Span<float> weights) const noexcept {
    return Status(ls_constraints_driven_blend_shapes(get(), weights.data(), weights.size()));
}

inline Status Constraints::ragdoll_states(uint32_t source, Span<ls_body_state> out) const noexcept {
    return Status(ls_constraints_ragdoll_states(get(), source, out.data(), out.size()));
}

inline Status Constraints::set_ragdoll(Span<const ls_body_pose> bodies, float ease_seconds) noexcept {
    return Status(ls_constraints_set_ragdoll(get(), bodies.data(), bodies.size(), ease_seconds));
}

inline Result<ls_ragdoll_report> Constraints::ragdoll_report(const ls_pose *start) const noexcept {
    ls_ragdoll_report out = defaults<ls_ragdoll_report>();
    const ls_status outcome_ = ls_constraints_ragdoll_report(get(), start, &out);
    return {outcome_, out};
}

inline Status Constraints::bind_character(const char *slot, uint64_t entity) noexcept {
    return Status(ls_constraints_bind_character(get(), slot, entity));
}

inline const uint8_t *CookResult::package() const noexcept {
    return ls_cook_result_package(get());
}

inline size_t CookResult::package_size() const noexcept {
    return ls_cook_result_package_size(get());
}

inline const char *CookResult::table() const noexcept {
    return ls_cook_result_table(get());
}

inline uint32_t CookResult::clip_count() const noexcept {
    return ls_cook_result_clip_count(get());
}

inline Result<ls_cooked_clip> CookResult::clip(uint32_t index) const noexcept {
    ls_cooked_clip out = defaults<ls_cooked_clip>();
    const ls_status outcome_ = ls_cook_result_clip(get(), index, &out);
    return {outcome_, out};
}

inline Status FileSink::write(const void *data, size_t size) noexcept {
    return Status(ls_file_sink_write(get(), data, size));
}

inline Result<Retargeter> Retargeter::create(
    const ls_rig *source,
    const ls_rig *target,
    In<ls_retarget_options> options) noexcept {
    ls_retargeter *out{};
    const ls_status outcome_ = ls_retargeter_create(source, target, options, &out);
    return {outcome_, adopt<Retargeter>(out)};
}

inline const char *Retargeter::joint_map() const noexcept {
    return ls_retargeter_joint_map(get());
}

inline float Retargeter::scale() const noexcept {
    return ls_retargeter_scale(get());
}

inline Status Retargeter::pose(const ls_pose *source, ls_pose *target) noexcept {
    return Status(ls_retargeter_pose(get(), source, target));
}

inline Result<Clip> Retargeter::clip(const ls_clip *clip) noexcept {
    ls_clip *out{};
    const ls_status outcome_ = ls_retargeter_clip(get(), clip, &out);
    return {outcome_, adopt<Clip>(out)};
}

inline Result<Scheduler> Scheduler::create(In<ls_scheduler_options> options) noexcept {
    ls_scheduler *out{};
    const ls_status outcome_ = ls_scheduler_create(options, &out);
    return {outcome_, adopt<Scheduler>(out)};
}

inline Status Scheduler::claim(ls_constraints *constraints, uint64_t entity) noexcept {
    return Status(ls_scheduler_claim(get(), constraints, entity));
}

inline Status Scheduler::unclaim(ls_constraints *constraints) noexcept {
    return Status(ls_scheduler_unclaim(get(), constraints));
}

inline Status Scheduler::begin_frame() noexcept {
    return Status(ls_scheduler_begin_frame(get()));
}

inline Result<ls_schedule_report> Scheduler::solve(
    Span<const ls_member> members,
    double delta_seconds) noexcept {
    ls_schedule_report out = defaults<ls_schedule_report>();
    const ls_status outcome_ = ls_scheduler_solve(get(), members.data(), members.size(), delta_seconds, &out);
    return {outcome_, out};
}

inline Status Scheduler::solve_member(
    ls_constraints *constraints,
    ls_pose *pose,
    double delta_seconds) noexcept {
    return Status(ls_scheduler_solve_member(get(), constraints, pose, delta_seconds));
}

inline Status Scheduler::publish(const ls_constraints *constraints, const ls_pose *pose) noexcept {
    return Status(ls_scheduler_publish(get(), constraints, pose));
}

inline Status Scheduler::unpublish(uint64_t entity) noexcept {
    return Status(ls_scheduler_unpublish(get(), entity));
}

inline Result<ls_mat4> Scheduler::read(uint64_t entity, const char *socket) const noexcept {
    ls_mat4 out{};
    const ls_status outcome_ = ls_scheduler_read(get(), entity, socket, &out);
    return {outcome_, out};
}

inline Result<uint64_t> Scheduler::group_of(uint64_t entity) const noexcept {
    uint64_t out{};
    const ls_status outcome_ = ls_scheduler_group_of(get(), entity, &out);
    return {outcome_, out};
}

inline const char *last_error_message() noexcept {
    return ls_last_error_message();
}

inline uint32_t version() noexcept {
    return ls_version();
}

inline const char *version_string() noexcept {
    return ls_version_string();
}

inline bool version_is_compatible(uint32_t header_version) noexcept {
    return bool(ls_version_is_compatible(header_version));
}

inline bool simd_is_available(uint32_t level) noexcept {
    return bool(ls_simd_is_available(level));
}

inline Result<ls_ik_result> ik_reach(
    ls_pose *pose,
    In<ls_reach_desc> desc,
    In<ls_ik_options> options) noexcept {
    ls_ik_result out = defaults<ls_ik_result>();
    const ls_status outcome_ = ls_ik_reach(pose, desc, options, &out);
    return {outcome_, out};
}

inline Result<ls_ik_result> ik_aim(ls_pose *pose, In<ls_aim_desc> desc, In<ls_ik_options> options) noexcept {
    ls_ik_result out = defaults<ls_ik_result>();
    const ls_status outcome_ = ls_ik_aim(pose, desc, options, &out);
    return {outcome_, out};
}

inline Result<ls_ik_result> ik_full_body(
    ls_pose *pose,
    const ls_setup *setup,
    Span<const ls_effector> effectors,
    In<ls_ik_options> options) noexcept {
    ls_ik_result out = defaults<ls_ik_result>();
    const ls_status outcome_ = ls_ik_full_body(
        pose,
        setup,
        effectors.data(),
        effectors.size(),
        options,
        &out);
    return {outcome_, out};
}

inline Result<ls_limit_desc> limit_desc_hinge(
    uint32_t joint,
    In<ls_vec3> axis,
    float min,
    float max) noexcept {
    ls_limit_desc out = defaults<ls_limit_desc>();
    const ls_status outcome_ = ls_limit_desc_hinge(joint, axis, min, max, &out);
    return {outcome_, out};
}

inline Result<ls_limit_desc> limit_desc_cone(
    uint32_t joint,
    In<ls_vec3> axis,
    float half_angle,
    float twist_min,
    float twist_max) noexcept {
    ls_limit_desc out = defaults<ls_limit_desc>();
    const ls_status outcome_ = ls_limit_desc_cone(joint, axis, half_angle, twist_min, twist_max, &out);
    return {outcome_, out};
}

inline Result<ls_limit_desc> limit_desc_from_euler(
    uint32_t joint,
    In<ls_vec3> min,
    In<ls_vec3> max,
    uint32_t twist_axis) noexcept {
    ls_limit_desc out = defaults<ls_limit_desc>();
    const ls_status outcome_ = ls_limit_desc_from_euler(joint, min, max, twist_axis, &out);
    return {outcome_, out};
}

inline Status export_(const char *input, const char *output, In<ls_export_options> options) noexcept {
    return Status(ls_export(input, output, options));
}

inline Result<CookResult> cook(const char *input, const char *output, In<ls_cook_options> options) noexcept {
    ls_cook_result *out{};
    const ls_status outcome_ = ls_cook(input, output, options, &out);
    return {outcome_, adopt<CookResult>(out)};
}

inline Result<ls_quat48> quat_encode(ls_quat rotation) noexcept {
    ls_quat48 out{};
    const ls_status outcome_ = ls_quat_encode(rotation, &out);
    return {outcome_, out};
}

inline Result<ls_quat> quat_decode(ls_quat48 code) noexcept {
    ls_quat out{};
    const ls_status outcome_ = ls_quat_decode(code, &out);
    return {outcome_, out};
}

inline Status set_allocator(In<ls_allocator> allocator) noexcept {
    return Status(ls_set_allocator(allocator));
}

inline Status memory_get_info(ls_memory_info *info) noexcept {
    return Status(ls_memory_get_info(info));
}

} // namespace lissom
