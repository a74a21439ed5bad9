"""What the header says only in comments: which integers are enums, and which pointers may be NULL.

An entry is OWNER.NAME without `ls_`, where the owner is a struct, function or callback, and the name is a
field, a parameter or `return`. Without an entry, a binding has a plain integer or a required argument.
"""

from __future__ import annotations

from header import Header

ENUM_USES = {
    "additive_reference": "additive_options.reference graph_clip_desc.reference",
    "anchor": "attachment_desc.anchor",
    "attribute_rate": "mesh_desc.normal_rate mesh_desc.uv_rate",
    "batch_stage": "batch_callback.stage",
    "between": "lod_set_rate.between",
    "body_source": "constraints_ragdoll_states.source",
    "bone_lengths": "retarget_options.bone_lengths",
    "channel": "track_desc.channel",
    "contact": "foot_report.contact",
    "cook_profile": "cook_options.profile",
    "cook_stage": "cook_progress_callback.stage",
    "document_kind": "rig_document_count.kind rig_document_name.kind rig_document_text.kind",
    "face": "goal_desc.face projection_result.face setup_surface_frame.face",
    "finding_kind": "finding_callback.kind",
    "frame_kind": "goal_desc.frame",
    "freedom": "goal_report.freedom arbitrate_callback.freedom rank_callback.freedom",
    "gizmo_kind": "gizmo_line.kind gizmo_label.kind gizmos.kinds",
    "goal_kind": "goal_desc.kind",
    "goal_source": "goal_report.source claim.source",
    "handover": "transition_desc.handover play_options.how animator_play.how animator_stop_play.how",
    "interpolation": "track_desc.interpolation",
    "layer_mode": "layer_desc.mode mixer_layer.mode",
    "lens": "goal_desc.lens",
    "limit_shape": "limit_desc.shape",
    "method": "chain.method",
    "name_rule": "load_options.name_rules clip_suggest_name_rules.out",
    "outcome": "ik_result.outcome goal_report.outcome chain_callback.outcome",
    "palette_format": "batch_frame.palette_format",
    "parameter_kind": "graph_parameter_kind.out graph_builder_add_parameter.kind",
    "play_mode": "playhead_options.mode playhead_set_mode.mode",
    "playback": "state_desc.playback",
    "pole_kind": "reach_desc.pole_kind aim_desc.pole_kind goal_desc.pole_kind",
    "pole_space": "goal_desc.pole_space",
    "projection": "limit_desc.projection",
    "root_freedom": "root_options.freedoms",
    "root_mode": "graph_clip_desc.root_mode clip_make_with_root_motion.mode",
    "root_verdict": "root_callback.return",
    "rotation_blend": "pose_options.rotation_blend animator_options.rotation_blend",
    "service": "constraints_info.service",
    "shape_kind": "shape_desc.kind",
    "sharing": "batch_options.sharing",
    "simd_level": """pose_options.simd_level skin_options.simd_level batch_options.simd_level
        batch_info.simd_level simd_is_available.level pose_simd_level.return""",
    "skin_frame": """skin_matrices.frame skin_matrices_3x4.frame skin_dual_quaternions.frame
        skin_target_weights.frame skin_bounds.frame skin_vertices.frame""",
    "skinning_method": "mesh_info.method mesh_desc.method skin_options.method",
    "stage": "modifier.stage",
    "status": "read_callback.return",
    "streaming": "batch_options.streaming",
    "subject": "goal_desc.subject goal_report.subject claim.subject",
    "switch": "layer_desc.moves_root",
    "sync_by": "graph_builder_add_sync_group.by",
    "up_axis": "load_options.convert_up_axis rig_desc.up_axis rig_info.up_axis",
    "warning_code": "warning_callback.code",
    "warp_status": "animator_info.warp_status",
}
ENUM_OF = {f"ls_{use}": f"ls_{enum}" for enum, uses in ENUM_USES.items() for use in uses.split()}

FLAGS = {"ls_name_rule", "ls_root_freedom", "ls_gizmo_kind"}

# Beside these, every parameter named `options` may be NULL.
NULLABLE_USES = """
    animator_evaluate.constraints animator_set_pose.pose animator_state_size.constraints
    animator_save_state.constraints animator_restore_state.constraints animator_set_next_section.section
    attachments_world_transform.world constraints_set_limits.limits constraints_set_goal_target.position
    constraints_set_goal_target.rotation constraints_glide_goal_target.position
    constraints_glide_goal_target.rotation constraints_solve_camera.start constraints_set_arbiter.arbiter
    constraints_set_chain_solver.solver constraints_set_frame_callback.callback constraints_set_ground.hit
    constraints_set_setup.setup constraints_set_entity_setup.setup constraints_set_spring_forces.wind
    constraints_set_spring_forces.down constraints_ragdoll_report.start cook.output export.input
    limits_apply.state lod_set_joints.set pose_encode.encoding rig_default_clip.return
    rig_document_name.return
    rig_document_text.name rig_find_database.name rig_graph.name rig_setup.name set_allocator.allocator
    setup_build.rig setup_build.base setup_parse.rig setup_parse.base setup_load.rig setup_load.base
    setup_load_memory.rig setup_load_memory.base setup_limits.return setup_project.pose setup_project.world
    setup_project.shape setup_shape_transform.pose setup_shape_transform.world setup_surface_frame.pose
    setup_surface_frame.world
"""
NULLABLE = {f"ls_{use}" for use in NULLABLE_USES.split()}


def is_nullable(owner: str, name: str) -> bool:
    return name == "options" or f"{owner}.{name}" in NULLABLE


def faults(header: Header) -> list[str]:
    """The entries that the header lacks, and the enums that have no entry."""
    functions = header.functions + header.callbacks
    known = {f"{struct.name}.{field.name}" for struct in header.structs for field in struct.fields}
    known |= {f"{f.name}.{name}" for f in functions for name in ["return", *(p.name for p in f.parameters)]}
    found = [f"names {use}, which the header lacks" for use in sorted({*ENUM_OF, *NULLABLE} - known)]
    found += [f"lists no use of {enum.name}" for enum in header.enums if enum.name not in ENUM_OF.values()]
    return [f"scripts/api/hints.py {fault}" for fault in found]
