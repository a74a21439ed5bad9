// What a graph and a clip tell of themselves, and the calls that stop what another has started.

#include "actor.h"

static ls_rig *rig;

static const char TEXT[] = "parameter mix float\n"
                           "parameter go trigger\n"
                           "clip bend\n"
                           "  event click 0.25 value 3 cosmetic\n"
                           "layer body\n"
                           "  state work clip bend\n"
                           "layer face\n"
                           "  state wink clip blink\n";

static void a_graph_lists_its_parts(void) {
    ls_graph *graph = parse_graph(rig, TEXT);
    const char *name = NULL;
    uint32_t found = 0;
    CHECK(ls_graph_rig(graph) == rig);
    CHECK_EQUAL(ls_graph_parameter_count(graph), 2);
    CHECK_OK(ls_graph_parameter_name(graph, 1, &name));
    CHECK_TEXT(name, "go");
    CHECK_OK(ls_graph_parameter_kind(graph, 1, &found));
    CHECK_EQUAL(found, LS_PARAMETER_TRIGGER);
    CHECK_FAILS(ls_graph_parameter_kind(graph, 2, &found), LS_ERROR_BAD_INDEX, "parameter");
    CHECK_OK(ls_graph_layer_name(graph, 0, &name));
    CHECK_TEXT(name, "body");
    CHECK_OK(ls_graph_find_layer(graph, "face", &found));
    CHECK_EQUAL(found, 1);
    CHECK_FAILS(ls_graph_find_layer(graph, "legs", &found), LS_ERROR_NAME_NOT_FOUND, "legs");
    CHECK_OK(ls_graph_state_layer(graph, 0, &found));
    CHECK_EQUAL(found, 0);
    CHECK_EQUAL(ls_graph_event_count(graph), 1);
    CHECK_OK(ls_graph_event_name(graph, 0, &name));
    CHECK_TEXT(name, "click");

    const ls_clip *clip = NULL;
    ls_cue event;
    ls_cue_init(&event, sizeof event);
    CHECK_OK(ls_graph_clip(graph, 0, &clip));
    CHECK_OK(ls_clip_event(clip, 0, &event));
    CHECK_TEXT(event.name, "click");
    CHECK(event.time == 0.25 && event.value == 3 && event.is_cosmetic);
    CHECK_FAILS(ls_clip_event(clip, 1, &event), LS_ERROR_BAD_INDEX, "event");
    ls_graph_release(graph);
}

static void a_graph_is_compiled_again_for_another_rig(void) {
    ls_graph *graph = parse_graph(rig, TEXT);
    ls_rig *other = arm_with_clips();
    ls_rig *bare = build_arm();
    ls_graph *again = NULL;
    CHECK_FAILS(ls_graph_for_rig(graph, bare, &again), LS_ERROR_INVALID_GRAPH, "bend");
    CHECK_OK(ls_graph_for_rig(graph, other, &again));
    CHECK(ls_graph_rig(again) == other);
    CHECK_TEXT(ls_graph_text(again), TEXT);
    ls_graph_release(again);
    ls_rig_release(bare);
    ls_rig_release(other);
    ls_graph_release(graph);
}

static void the_builder_writes_mirrors_and_2d_points(void) {
    ls_graph_builder *builder = NULL;
    ls_graph *graph = NULL;
    const ls_vec3 normal = vec3(0, 0, 1);
    const char *const paths[] = {"Shoulder", "Shoulder/Elbow", "wing_l", "wing_r"};
    const ls_transform rest[] = {transform(vec3(0, 1, 0), no_turn()), transform(vec3(1, 0, 0), no_turn()),
                                 transform(vec3(0, 0, 1), no_turn()), transform(vec3(0, 0, -1), no_turn())};
    ls_rig *winged = with_clip(build_rig(paths, rest, COUNT(paths)),
                               build_turning_clip("flap", "wing_l", no_turn(), turn(1, 0, 0, 30), 1));
    CHECK_OK(ls_graph_builder_create(&builder));
    CHECK_OK(ls_graph_builder_add_mirror_sides(builder, "_l", "_r"));
    CHECK_OK(ls_graph_builder_add_mirror_pair(builder, "wing_l", "wing_r"));
    CHECK_OK(ls_graph_builder_add_mirror_normal(builder, &normal));
    CHECK_OK(ls_graph_builder_add_text(builder, "parameter x float\nstate a blend2d x x"));
    CHECK_OK(ls_graph_builder_add_point_2d(builder, "flap", 0, 0, 1));
    CHECK_OK(ls_graph_builder_add_point_2d(builder, "flap", 1, 0, 1));
    CHECK_OK(ls_graph_builder_add_point_2d(builder, "flap", 0, -2, 1.5));
    CHECK_OK(ls_graph_builder_build(builder, winged, NULL, &graph));
    CHECK_CONTAINS(ls_graph_text(graph),
                   "mirror sides _l _r\nmirror pair wing_l wing_r\nmirror normal 0 0 1\n");
    CHECK_CONTAINS(ls_graph_text(graph), "point flap 0 -2 rate 1.5\n");
    ls_graph_release(graph);
    ls_rig_release(winged);
    ls_graph_builder_destroy(builder);
}

static void extracted_root_motion_can_be_warped_and_the_warp_cancelled(void) {
    ls_clip *extracted = NULL;
    ls_clip *renamed = NULL;
    CHECK_OK(ls_clip_make_with_root_motion(clip_named(rig, "slide"), rig, LS_NO_JOINT, LS_ROOT_PLANAR,
                                           &extracted));
    CHECK_OK(ls_clip_make_renamed(extracted, "travel", &renamed));
    ls_clip_release(extracted);
    ls_rig *travelling = with_clip(ls_rig_retain(rig), renamed);
    const actor self = create_actor_on(travelling, "state a clip travel", NULL);
    ls_warp_desc warp;
    ls_warp_desc_init(&warp, sizeof warp);
    warp.target.translation = vec3(2, 0, 1);
    warp.end = 1;
    warp.max_shift = 2;
    CHECK_OK(ls_animator_start_warp(self.animator, &warp));
    CHECK_OK(ls_animator_cancel_warp(self.animator));
    CHECK_EQUAL(info(self).warp_status, LS_WARP_CANCELLED);
    tick(self, 0.25);
    CHECK_VEC3(root_motion(self).translation, vec3(0.5, 0, 0), 1e-5);
    destroy_actor(self);
    ls_rig_release(travelling);
}

static void an_animator_names_its_curves_and_stops_capturing(void) {
    const actor self = create_actor(TEXT);
    const char *name = NULL;
    CHECK_OK(ls_curves_name(ls_animator_curves(self.animator), 0, &name));
    CHECK_TEXT(name, "lid");
    CHECK_OK(ls_animator_start_capture(self.animator, 4096));
    CHECK(info(self).is_capturing);
    CHECK_OK(ls_animator_stop_capture(self.animator));
    CHECK(!info(self).is_capturing);
    destroy_actor(self);
}

static void resetting_an_inertializer_drops_its_offset(void) {
    ls_inertializer *inertializer = NULL;
    ls_pose *pose = rest_pose(rig);
    ls_playhead *bent = playhead_at(rig, clip_named(rig, "ninety"), 0);
    CHECK_OK(ls_inertializer_create(rig, &inertializer));
    CHECK_OK(ls_inertializer_apply(inertializer, pose, 0.01));
    CHECK_OK(ls_inertializer_start(inertializer, 1));
    CHECK_OK(ls_pose_set_sample(pose, bent));
    CHECK_OK(ls_inertializer_apply(inertializer, pose, 0.01));
    CHECK(degrees(pose, ARM_ELBOW) < 10);
    CHECK_OK(ls_inertializer_reset(inertializer));
    CHECK_OK(ls_pose_set_sample(pose, bent));
    CHECK_OK(ls_inertializer_apply(inertializer, pose, 0.01));
    CHECK_NEAR(degrees(pose, ARM_ELBOW), 90, 1e-3);
    ls_inertializer_destroy(inertializer);
    ls_playhead_destroy(bent);
    ls_pose_destroy(pose);
}

int main(void) {
    rig = arm_with_clips();
    RUN(a_graph_lists_its_parts);
    RUN(a_graph_is_compiled_again_for_another_rig);
    RUN(the_builder_writes_mirrors_and_2d_points);
    RUN(extracted_root_motion_can_be_warped_and_the_warp_cancelled);
    RUN(an_animator_names_its_curves_and_stops_capturing);
    RUN(resetting_an_inertializer_drops_its_offset);
    ls_rig_release(rig);
    return 0;
}
