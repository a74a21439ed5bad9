// Arguments that alias each other, and numbers that a graph cannot hold.

#include "harness.h"

static void one_matrix_may_be_the_world_and_the_output(void) {
    ls_rig *rig = build_arm();
    ls_pose *pose = rest_pose(rig);
    ls_setup *setup = NULL;
    CHECK_OK(ls_setup_parse(rig, NULL, "shape fist box 1 1 1 on Hand", &setup));
    ls_mat4 matrix = translation(10, 0, 0);
    CHECK_OK(ls_setup_shape_transform(setup, pose, &matrix, 0, 0, &matrix));
    CHECK_MAT4(matrix, translation(12, 1, 0), 1e-6);
    CHECK_OK(ls_setup_surface_frame(setup, pose, &matrix, "fist", LS_FACE_FRONT, 0.5F, 0.5F, &matrix));
    CHECK_MAT4(matrix, translation(14, 2, 0.5), 1e-6);

    ls_attachments *attachments = NULL;
    ls_attachment_id prop = 0;
    ls_attachment_desc desc;
    ls_attachment_desc_init(&desc, sizeof desc);
    desc.anchor = LS_ANCHOR_JOINT;
    desc.joint = ARM_ELBOW;
    CHECK_OK(ls_attachments_create(rig, NULL, &attachments));
    CHECK_OK(ls_attachments_add(attachments, &desc, &prop));
    CHECK_OK(ls_attachments_world_transform(attachments, prop, pose, &matrix, &matrix));
    CHECK_MAT4(matrix, translation(15, 3, 0.5), 1e-6);
    ls_attachments_destroy(attachments);
    ls_setup_release(setup);
    ls_pose_destroy(pose);
    ls_rig_release(rig);
}

#define CHECK_NOT_FINITE(call) CHECK_FAILS(call, LS_ERROR_NOT_FINITE, "finite")

static void refuse_descs(ls_graph_builder *builder, float bad) {
    ls_graph_clip_desc clip;
    ls_graph_clip_desc_init(&clip, sizeof clip);
    clip.name = "bend";
    clip.travel.y = bad;
    CHECK_NOT_FINITE(ls_graph_builder_add_clip(builder, &clip));
    ls_layer_desc layer;
    ls_layer_desc_init(&layer, sizeof layer);
    layer.name = "arms";
    layer.weight = bad;
    CHECK_NOT_FINITE(ls_graph_builder_add_layer(builder, &layer));
    ls_state_desc state;
    ls_state_desc_init(&state, sizeof state);
    state.path = "other";
    state.rate = bad;
    CHECK_NOT_FINITE(ls_graph_builder_add_state(builder, &state));
    ls_transition_desc transition;
    ls_transition_desc_init(&transition, sizeof transition);
    transition.to = "still";
    transition.start = bad;
    CHECK_NOT_FINITE(ls_graph_builder_add_transition(builder, &transition));
    ls_cue event;
    ls_cue_init(&event, sizeof event);
    event.name = "step";
    event.value = bad;
    CHECK_NOT_FINITE(ls_graph_builder_add_event(builder, &event));
}

static void the_graph_builder_refuses_numbers_that_are_not_finite(void) {
    ls_graph_builder *builder = NULL;
    CHECK_OK(ls_graph_builder_create(&builder));
    CHECK_OK(ls_graph_builder_add_text(builder, "state still empty"));
    const float numbers[] = {NAN, INFINITY};
    for (size_t i = 0; i < COUNT(numbers); i++) {
        const float bad = numbers[i];
        const ls_vec3 normal = vec3(1, bad, 0);
        CHECK_NOT_FINITE(ls_graph_builder_add_parameter(builder, "on", LS_PARAMETER_BOOL, bad));
        CHECK_NOT_FINITE(ls_graph_builder_add_mask_subtree(builder, "Elbow", bad, 0));
        CHECK_NOT_FINITE(ls_graph_builder_add_mask_joint(builder, "Elbow", bad));
        CHECK_NOT_FINITE(ls_graph_builder_add_mirror_normal(builder, &normal));
        // Positive infinity is a clip's end.
        CHECK_NOT_FINITE(ls_graph_builder_add_marker(builder, "left", -bad));
        CHECK_NOT_FINITE(ls_graph_builder_add_point_1d(builder, "bend", 0, bad));
        CHECK_NOT_FINITE(ls_graph_builder_add_point_2d(builder, "bend", 0, bad, 1));
        refuse_descs(builder, bad);
    }
    ls_rig *rig = build_arm();
    ls_graph *graph = NULL;
    CHECK_OK(ls_graph_builder_build(builder, rig, NULL, &graph));
    CHECK_TEXT(ls_graph_text(graph), "state still empty\n");
    ls_graph_release(graph);
    ls_rig_release(rig);
    ls_graph_builder_destroy(builder);
}

int main(void) {
    RUN(one_matrix_may_be_the_world_and_the_output);
    RUN(the_graph_builder_refuses_numbers_that_are_not_finite);
    return 0;
}
