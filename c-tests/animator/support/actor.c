#include "actor.h"

ls_clip *arm_clip(const char *name, const ls_track_desc *tracks, size_t track_count) {
    static const char *const paths[] = {"Shoulder", "Shoulder/Elbow", "Shoulder/Elbow/Hand"};
    ls_clip_desc desc;
    ls_clip_desc_init(&desc, sizeof desc);
    desc.name = name;
    desc.keep_exact_keys = 1;
    desc.joint_paths = paths;
    desc.joint_count = COUNT(paths);
    desc.tracks = tracks;
    desc.track_count = track_count;
    ls_clip *clip = NULL;
    CHECK_OK(ls_clip_build(&desc, &clip));
    return clip;
}

ls_clip *arm_turn(const char *name, uint32_t joint, ls_quat from, ls_quat to, double seconds) {
    const double times[] = {0, seconds};
    const float values[] = {from.x, from.y, from.z, from.w, to.x, to.y, to.z, to.w};
    const ls_track_desc turning = track(LS_CHANNEL_ROTATION, joint, times, 2, values);
    return arm_clip(name, &turning, 1);
}

ls_rig *with_clip(ls_rig *rig, ls_clip *clip) {
    const ls_clip *clips[] = {clip};
    ls_rig *larger = NULL;
    CHECK_OK(ls_rig_with_clips(rig, clips, 1, NULL, &larger));
    ls_clip_release(clip);
    ls_rig_release(rig);
    return larger;
}

ls_rig *arm_with_clips(void) {
    static const struct {
        const char *name;
        double from, to, seconds;
    } turns[] = {{"zero", 0, 0, 1},     {"thirty", 30, 30, 1}, {"sixty", 60, 60, 1},
                 {"ninety", 90, 90, 1}, {"bend", 0, 90, 1},    {"slow", 0, 90, 2}};
    ls_rig *rig = build_arm();
    for (size_t i = 0; i < COUNT(turns); i++) {
        rig = with_clip(rig, arm_turn(turns[i].name, ARM_ELBOW, turn(0, 0, 1, turns[i].from),
                                      turn(0, 0, 1, turns[i].to), turns[i].seconds));
    }
    const double times[] = {0, 1};
    const float rising[] = {0, 1, 0, 2, 2, 0};
    const float level[] = {0, 1, 0, 1, 1, 0};
    const float quarter[] = {0, 0, 0, 1, 0, 1, 0, 1};
    const float closing[] = {0, 1};
    const ls_track_desc slide = track(LS_CHANNEL_TRANSLATION, ARM_SHOULDER, times, 2, rising);
    const ls_track_desc veer[] = {track(LS_CHANNEL_TRANSLATION, ARM_SHOULDER, times, 2, level),
                                  track(LS_CHANNEL_ROTATION, ARM_SHOULDER, times, 2, quarter)};
    ls_track_desc lid = track(LS_CHANNEL_CURVE, 0, times, 2, closing);
    lid.curve_name = "lid";
    lid.value_count = COUNT(closing);
    rig = with_clip(with_clip(rig, arm_clip("slide", &slide, 1)), arm_clip("veer", veer, 2));
    return with_clip(rig, arm_clip("blink", &lid, 1));
}

ls_graph *parse_graph(const ls_rig *rig, const char *text) {
    ls_graph *graph = NULL;
    CHECK_OK(ls_graph_parse(rig, text, NULL, &graph));
    return graph;
}

actor create_actor_on(const ls_rig *rig, const char *text, const ls_animator_options *options) {
    ls_graph *graph = parse_graph(rig, text);
    actor made = {NULL, rest_pose(rig)};
    CHECK_OK(ls_animator_create(graph, options, &made.animator));
    ls_graph_release(graph);
    return made;
}

actor create_actor(const char *text) {
    ls_rig *rig = arm_with_clips();
    const actor made = create_actor_on(rig, text, NULL);
    ls_rig_release(rig);
    return made;
}

void destroy_actor(actor actor) {
    ls_animator_destroy(actor.animator);
    ls_pose_destroy(actor.pose);
}

uint32_t parameter(actor actor, const char *name) {
    uint32_t index = 0;
    CHECK_OK(ls_graph_find_parameter(ls_animator_graph(actor.animator), name, &index));
    return index;
}

void set_float(actor actor, const char *name, double value) {
    CHECK_OK(ls_animator_set_float(actor.animator, parameter(actor, name), (float)value));
}

void set_bool(actor actor, const char *name, int value) {
    CHECK_OK(ls_animator_set_bool(actor.animator, parameter(actor, name), (ls_bool)value));
}

void fire(actor actor, const char *name) {
    CHECK_OK(ls_animator_fire(actor.animator, parameter(actor, name)));
}

void tick(actor actor, double seconds) {
    CHECK_OK(ls_animator_tick(actor.animator, seconds));
}

ls_pose *posed(actor actor) {
    CHECK_OK(ls_animator_evaluate(actor.animator, actor.pose, NULL));
    return actor.pose;
}

double degrees(const ls_pose *pose, uint32_t joint) {
    const ls_quat rotation = local_transform(pose, joint).rotation;
    return remainder(atan2((double)rotation.z, (double)rotation.w) * 360 / PI, 360);
}

double elbow(actor actor) {
    return degrees(posed(actor), ARM_ELBOW);
}

ls_active_state current(actor actor, uint32_t layer) {
    ls_active_state state;
    ls_active_state_init(&state, sizeof state);
    CHECK_OK(ls_animator_current_state(actor.animator, layer, &state));
    return state;
}

ls_active_clip active_clip(actor actor, uint32_t index) {
    ls_active_clip clip;
    ls_active_clip_init(&clip, sizeof clip);
    CHECK_OK(ls_animator_active_clip(actor.animator, index, &clip));
    return clip;
}

ls_animator_info info(actor actor) {
    ls_animator_info report;
    ls_animator_info_init(&report, sizeof report);
    CHECK_OK(ls_animator_get_info(actor.animator, &report));
    return report;
}

ls_root_transform root_motion(actor actor) {
    ls_root_transform step;
    CHECK_OK(ls_animator_root_motion(actor.animator, &step));
    return step;
}

const char *event_names(actor actor) {
    static char names[1024];
    ls_event events[32];
    CHECK_OK(ls_animator_events(actor.animator, events, COUNT(events)));
    size_t length = 0;
    names[0] = '\0';
    for (uint32_t i = 0; i < ls_animator_event_count(actor.animator); i++) {
        length +=
            (size_t)snprintf(names + length, sizeof names - length, "%s%s", i ? " " : "", events[i].name);
    }
    return names;
}

checkpoint save(actor actor, const ls_constraints *constraints) {
    checkpoint saved = {{0}, 0};
    CHECK_OK(
        ls_animator_save_state(actor.animator, constraints, saved.bytes, sizeof saved.bytes, &saved.size));
    return saved;
}

int are_equal(const checkpoint *a, const checkpoint *b) {
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}
