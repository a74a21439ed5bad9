// Building, checking, dumping and swapping graphs, and interpolating between ticks.

#include "actor.h"

static void add_state(ls_graph_builder *builder, const char *path, const char *clip, const char *blend_x) {
    ls_state_desc state;
    ls_state_desc_init(&state, sizeof state);
    state.path = path;
    state.clip = clip;
    state.blend_x = blend_x;
    state.sync = blend_x ? "gait" : NULL;
    CHECK_OK(ls_graph_builder_add_state(builder, &state));
}

static ls_graph_builder *build_by_calls(void) {
    ls_graph_builder *builder = NULL;
    CHECK_OK(ls_graph_builder_create(&builder));
    CHECK_OK(ls_graph_builder_add_parameter(builder, "speed", LS_PARAMETER_FLOAT, 0.5));
    CHECK_OK(ls_graph_builder_add_mask(builder, "arm"));
    CHECK_OK(ls_graph_builder_add_mask_subtree(builder, "Elbow", 1, 1));
    CHECK_OK(ls_graph_builder_add_mask_joint(builder, "Hand", 0));
    ls_graph_clip_desc clip;
    ls_graph_clip_desc_init(&clip, sizeof clip);
    clip.name = "go on";
    clip.source = "slide";
    clip.extracts_root_motion = 1;
    CHECK_OK(ls_graph_builder_add_clip(builder, &clip));
    ls_cue event;
    ls_cue_init(&event, sizeof event);
    event.name = "step";
    event.time = 0.25;
    CHECK_OK(ls_graph_builder_add_event(builder, &event));
    CHECK_OK(ls_graph_builder_add_marker(builder, "left", 0.25));
    CHECK_OK(ls_graph_builder_add_sync_group(builder, "gait", LS_SYNC_BY_MARKERS, 0));
    add_state(builder, "move", NULL, "speed");
    CHECK_OK(ls_graph_builder_add_point_1d(builder, "go on", 0, 1));
    CHECK_OK(ls_graph_builder_add_point_1d(builder, "zero", 1, 1));
    ls_layer_desc layer;
    ls_layer_desc_init(&layer, sizeof layer);
    layer.name = "top";
    layer.mask = "arm";
    CHECK_OK(ls_graph_builder_add_layer(builder, &layer));
    add_state(builder, "none", NULL, NULL);
    add_state(builder, "up", "ninety", NULL);
    ls_transition_desc transition;
    ls_transition_desc_init(&transition, sizeof transition);
    transition.to = "up";
    transition.seconds = 0.2;
    transition.when = "speed > 0.25";
    CHECK_OK(ls_graph_builder_add_transition(builder, &transition));
    return builder;
}

static void calls_build_a_graph_that_is_also_its_text(void) {
    ls_rig *rig = arm_with_clips();
    ls_graph_builder *builder = build_by_calls();
    ls_graph *graph = NULL;
    CHECK_OK(ls_graph_builder_build(builder, rig, NULL, &graph));
    const actor actor = create_actor_on(rig, ls_graph_text(graph), NULL);
    tick(actor, 0.5);
    CHECK_NEAR(elbow(actor), 45, 1e-4);
    CHECK_TEXT(event_names(actor), "step");
    CHECK_VEC3(root_motion(actor).translation, vec3(0.5, 0, 0), 1e-6);

    const char *name = NULL;
    uint32_t index = 0;
    CHECK(ls_graph_layer_count(graph) == 2 && ls_graph_state_count(graph) == 3 &&
          ls_graph_clip_count(graph) == 3);
    CHECK_OK(ls_graph_find_state(graph, 1, "up", &index));
    CHECK_OK(ls_graph_state_name(graph, index, &name));
    CHECK_TEXT(name, "up");
    CHECK_FAILS(ls_graph_find_state(graph, 0, "up", &index), LS_ERROR_NAME_NOT_FOUND, "state named 'up'");
    char dump[2048];
    size_t size = 0;
    CHECK_OK(ls_graph_dump(graph, NULL, 0, &size));
    CHECK_FAILS(ls_graph_dump(graph, dump, size - 1, &size), LS_ERROR_BUFFER_TOO_SMALL, "bytes");
    CHECK_OK(ls_graph_dump(graph, dump, sizeof dump, &size));
    CHECK_EQUAL(strlen(dump) + 1, size);
    CHECK_CONTAINS(dump, "to state 2, fade 0.2: speed > 0.25");

    add_state(builder, "lost", "zero", NULL);
    CHECK_FAILS(ls_graph_builder_build(builder, rig, NULL, &graph), LS_ERROR_INVALID_GRAPH,
                "line 16: state 'lost' is unreachable");
    destroy_actor(actor);
    ls_graph_release(graph);
    ls_graph_builder_destroy(builder);
    ls_rig_release(rig);
}

static void faults_are_reported_by_line(void) {
    static const char *const faults[][2] = {
        {"\nstate s clip wlak", "line 2: there is no clip named 'wlak'"},
        {"state s clip zero\ntransition s -> s when go", "line 2: there is no parameter named 'go'"},
        {"state s clip zero\nstate t clip zero", "line 2: state 't' is unreachable"},
        {"state s clip zero\nstate t clip zero\ntransition s -> t\ntransition t -> s",
         "line 4: zero-time cycle"},
        {"parameter x float\nstate s blend2d x x\npoint zero 0 0\npoint sixty 1 1\npoint bend 2 2",
         "line 2: degenerate"}};
    ls_rig *rig = arm_with_clips();
    ls_graph *graph = NULL;
    for (size_t i = 0; i < COUNT(faults); i++) {
        CHECK_FAILS(ls_graph_parse(rig, faults[i][0], NULL, &graph), LS_ERROR_INVALID_GRAPH, faults[i][1]);
    }
    CHECK_FAILS(ls_graph_load_memory(rig, "g", "state", 5, NULL, &graph), LS_ERROR_INVALID_GRAPH,
                "g: line 1");
    CHECK_FAILS(ls_graph_load(rig, "no/such.graph", NULL, &graph), LS_ERROR_FILE_NOT_FOUND, "no/such.graph");
    CHECK_FAILS(ls_animator_tick(NULL, 0), LS_ERROR_NULL_ARGUMENT, "the animator");
    CHECK(graph == NULL);
    ls_rig_release(rig);
}

static void a_clips_own_events_markers_and_travel_reach_the_animator(void) {
    ls_rig *rig = arm_with_clips();
    ls_cue cue;
    ls_cue_init(&cue, sizeof cue);
    cue.name = "clap";
    cue.time = 0.5;
    const ls_vec3 velocity = vec3(0, 0, 2);
    ls_clip *clips[3];
    CHECK_OK(ls_clip_make_with_cues(clip_named(rig, "bend"), &cue, 1, &cue, 1, &clips[0]));
    CHECK_OK(ls_clip_make_with_travel(clips[0], &velocity, &clips[1]));
    CHECK_OK(ls_clip_make_renamed(clips[1], "cued", &clips[2]));
    CHECK(ls_clip_event_count(clips[2]) == 1 && ls_clip_marker_count(clips[2]) == 1);
    CHECK_OK(ls_clip_marker(clips[2], 0, &cue));
    CHECK(strcmp(cue.name, "clap") == 0 && cue.time == 0.5 && ls_clip_has_root_motion(clips[2]));
    rig = with_clip(rig, clips[2]);
    const actor actor = create_actor_on(rig, "state s clip cued", NULL);
    tick(actor, 0.5);
    CHECK_TEXT(event_names(actor), "clap");
    CHECK_VEC3(root_motion(actor).translation, vec3(0, 0, 1), 1e-6);
    destroy_actor(actor);
    ls_clip_release(clips[0]);
    ls_clip_release(clips[1]);
    ls_rig_release(rig);
}

static void a_swap_keeps_what_has_the_same_name_and_hides_the_rest(void) {
    ls_rig *rig = arm_with_clips();
    const actor actor = create_actor_on(
        rig, "parameter x float\nstate a clip zero\nstate b clip bend\ntransition a -> b", NULL);
    set_float(actor, "x", 3);
    tick(actor, 0.5);
    ls_graph *other =
        parse_graph(rig, "parameter new bool\nparameter x float\nstate b clip slow\n"
                         "clip more from thirty additive rest\nlayer more additive\nstate s clip more");
    CHECK_OK(ls_animator_swap_graph(actor.animator, other, 0.25));
    ls_graph_release(other);
    double x = 0;
    CHECK_OK(ls_animator_parameter(actor.animator, 1, &x));
    CHECK(x == 3 && info(actor).is_inertializing);
    CHECK_NEAR(active_clip(actor, 0).time, 1, 1e-9);
    CHECK_NEAR(elbow(actor), 45, 0.01);
    tick(actor, 0.25);
    CHECK_NEAR(elbow(actor), 56.25 + 30, 1e-3);
    destroy_actor(actor);
    ls_rig_release(rig);
}

static void a_swap_eases_the_roots_speed(void) {
    ls_rig *rig = arm_with_clips();
    const actor actor = create_actor_on(rig, "clip zero travel 0 0 3\nstate s clip zero", NULL);
    tick(actor, 1);
    ls_graph *slower = parse_graph(rig, "clip zero travel 0 0 1\nstate s clip zero");
    CHECK_OK(ls_animator_swap_graph(actor.animator, slower, 0.3));
    ls_graph_release(slower);
    tick(actor, 1);
    // The gap of 2 m/s adds a third of 0.3 s of it.
    CHECK_VEC3(info(actor).location.translation, vec3(0, 0, 3 + 1 + 0.2), 1e-4);
    destroy_actor(actor);
    ls_rig_release(rig);
}

static void a_rig_is_swapped_while_running_and_a_failed_swap_changes_nothing(void) {
    actor actor = create_actor("state s clip bend");
    tick(actor, 0.5);
    const char *const paths[] = {"Shoulder", "Shoulder/Elbow"};
    const ls_transform rest[] = {transform(vec3(0, 0, 0), no_turn()), transform(vec3(3, 0, 0), no_turn())};
    ls_rig *stump = build_rig(paths, rest, 2);
    const checkpoint before = save(actor, NULL);
    CHECK_FAILS(ls_animator_swap_rig(actor.animator, stump, 0.2), LS_ERROR_INVALID_GRAPH,
                "no clip named 'bend'");
    const checkpoint after = save(actor, NULL);
    CHECK(are_equal(&before, &after));
    CHECK_NEAR(elbow(actor), 45, 1e-3);

    stump = with_clip(stump, arm_turn("bend", ARM_ELBOW, no_turn(), turn(0, 0, 1, -80), 4));
    CHECK_OK(ls_animator_swap_rig(actor.animator, stump, 0.2));
    CHECK_FAILS(ls_animator_evaluate(actor.animator, actor.pose, NULL), LS_ERROR_WRONG_RIG, "animator");
    CHECK_FAILS(ls_animator_restore_state(actor.animator, NULL, before.bytes, before.size),
                LS_ERROR_INVALID_ARGUMENT, "the same graph");
    ls_pose_destroy(actor.pose);
    actor.pose = rest_pose(stump);
    ls_rig_release(stump);
    tick(actor, 1);
    CHECK_NEAR(elbow(actor), -60, 1e-3);
    destroy_actor(actor);
}

static void rendering_interpolates_between_the_last_two_ticks(void) {
    ls_rig *rig = arm_with_clips();
    ls_animator_options options;
    ls_animator_options_init(&options, sizeof options);
    options.keeps_poses = 1;
    const actor actor = create_actor_on(rig, "state s clip bend", &options);
    CHECK_FAILS(ls_animator_interpolate(actor.animator, 0, actor.pose), LS_ERROR_INVALID_ARGUMENT,
                "evaluated");
    uint64_t hashes[3];
    for (size_t i = 0; i < COUNT(hashes); i++) {
        tick(actor, 0.2);
        hashes[i] = pose_hash(posed(actor));
        posed(actor);
    }
    for (size_t i = 0; i < 2; i++) {
        CHECK_OK(ls_animator_interpolate(actor.animator, (float)i, actor.pose));
        CHECK(pose_hash(actor.pose) == hashes[1 + i]);
    }
    CHECK_OK(ls_animator_interpolate(actor.animator, 0.5F, actor.pose));
    CHECK_NEAR(degrees(actor.pose, ARM_ELBOW), 45, 1e-3);
    CHECK_OK(ls_pose_set_rest(actor.pose));
    CHECK_OK(ls_animator_keep_pose(actor.animator, actor.pose));
    CHECK_OK(ls_animator_interpolate(actor.animator, 0.5F, actor.pose));
    CHECK_NEAR(degrees(actor.pose, ARM_ELBOW), 18, 1e-3);

    CHECK_OK(ls_animator_seek(actor.animator, 0, 0.9));
    posed(actor);
    CHECK_OK(ls_animator_interpolate(actor.animator, 0, actor.pose));
    CHECK_NEAR(degrees(actor.pose, ARM_ELBOW), 81, 1e-3);
    destroy_actor(actor);
    ls_rig_release(rig);
}

int main(void) {
    RUN(calls_build_a_graph_that_is_also_its_text);
    RUN(faults_are_reported_by_line);
    RUN(a_clips_own_events_markers_and_travel_reach_the_animator);
    RUN(a_swap_keeps_what_has_the_same_name_and_hides_the_rest);
    RUN(a_swap_eases_the_roots_speed);
    RUN(a_rig_is_swapped_while_running_and_a_failed_swap_changes_nothing);
    RUN(rendering_interpolates_between_the_last_two_ticks);
    return 0;
}
