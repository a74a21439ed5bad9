// Scripted runs on the mannequin, compared with recorded poses. Unlike crowd.hash, it allows a change in the
// last bits. With the argument "record" it rewrites the recording: see docs/building.md.

#include "figure.h"

#include <stdlib.h>

#define FRAME_SECONDS (1.0 / 60)
// In metres for a position. For a unit axis it is about 0.03 degrees.
#define TOLERANCE 5e-4

static const char *const JOINTS[] = {"pelvis", "head", "hand_l", "hand_r", "toe_l", "toe_r"};
static const char *const COLUMNS =
    "# run, frame, joint; then its position, Y axis and Z axis in model space\n";

static FILE *recording;
static int is_recording;

static void record_joint(const char *label, const ls_vec3 *vectors) {
    fputs(label, recording);
    for (int i = 0; i < 3; ++i) {
        fprintf(recording, "  %7.4f %7.4f %7.4f", vectors[i].x, vectors[i].y, vectors[i].z);
    }
    fputs("\n", recording);
}

static void compare_joint(const char *label, const ls_vec3 *vectors) {
    char line[256];
    CHECK(fgets(line, sizeof line, recording));
    CHECK_CONTAINS(line, label);
    char *numbers = line + strlen(label);
    for (int i = 0; i < 3; ++i) {
        const double x = strtod(numbers, &numbers);
        const double y = strtod(numbers, &numbers);
        const double z = strtod(numbers, &numbers);
        check_vec3(place(__FILE__, __LINE__, label), vectors[i], vec3(x, y, z), TOLERANCE);
    }
}

static void check_pose(const char *run, int frame, const figure *body) {
    for (size_t i = 0; i < COUNT(JOINTS); ++i) {
        const uint32_t joint = joint_named(body->rig, JOINTS[i]);
        const ls_vec3 vectors[] = {model_position(body->pose, joint),
                                   model_axis(body->pose, joint, vec3(0, 1, 0)),
                                   model_axis(body->pose, joint, vec3(0, 0, 1))};
        char label[64];
        snprintf(label, sizeof label, "%-6s %3d %-6s", run, frame, JOINTS[i]);
        (is_recording ? record_joint : compare_joint)(label, vectors);
    }
}

static void a_blend_of_two_clips(void) {
    figure body = load_figure(mannequin_path(), "walk");
    ls_playhead *run = NULL;
    CHECK_OK(ls_playhead_create(body.rig, clip_named(body.rig, "run"), NULL, &run));
    for (int frame = 1; frame <= 75; ++frame) {
        CHECK_OK(ls_playhead_advance(body.playhead, FRAME_SECONDS));
        CHECK_OK(ls_playhead_advance(run, FRAME_SECONDS));
        CHECK_OK(ls_pose_set_blend(body.pose, body.playhead, run, (float)frame / 100));
        if (frame % 25 == 0) {
            check_pose("blend", frame, &body);
        }
    }
    ls_playhead_destroy(run);
    destroy_figure(&body);
}

static void layers_a_fade_and_an_inertialized_transition(void) {
    const char *text = "parameter speed float\n"
                       "parameter switch trigger\n"
                       "mask arm\n"
                       "  subtree clavicle_r\n"
                       "mask upper_body\n"
                       "  subtree spine\n"
                       "clip sway from run additive rest\n"
                       "layer base\n"
                       "  state move blend1d speed\n"
                       "    point walk 0\n"
                       "    point run 1\n"
                       "  state stand clip idle\n"
                       "  transition move -> stand fade 0.3 when switch\n"
                       "  transition stand -> move inertialize 0.3 when switch\n"
                       "layer greeting mask arm weight 0.7\n"
                       "  state wave clip wave\n"
                       "layer swaying additive mask upper_body weight 0.3\n"
                       "  state sway clip sway\n";
    figure body = load_figure(mannequin_path(), NULL);
    ls_graph *graph = NULL;
    ls_animator *animator = NULL;
    CHECK_OK(ls_graph_parse(body.rig, text, NULL, &graph));
    CHECK_OK(ls_animator_create(graph, NULL, &animator));
    CHECK_OK(ls_animator_set_float(animator, 0, 0.4F));
    // The checks fall before the fade, in it, after it, in the inertialized transition, and after that.
    for (int frame = 1; frame <= 100; ++frame) {
        if (frame == 32 || frame == 74) {
            CHECK_OK(ls_animator_fire(animator, 1));
        }
        CHECK_OK(ls_animator_tick(animator, FRAME_SECONDS));
        CHECK_OK(ls_animator_evaluate(animator, body.pose, NULL));
        if (frame % 20 == 0) {
            check_pose("layers", frame, &body);
        }
    }
    ls_animator_destroy(animator);
    ls_graph_release(graph);
    destroy_figure(&body);
}

static double slope_height(double x, double z) {
    return 0.1 * x + 0.2 * z;
}

static void feet_and_a_look_at_on_a_slope(void) {
    figure body = load_figure(mannequin_path(), "walk");
    ls_setup *setup = NULL;
    CHECK_OK(ls_setup_parse(body.rig, NULL, "leg left foot_l\nleg right foot_r", &setup));
    CHECK_OK(ls_constraints_set_setup(body.stack, setup));
    ls_goal_desc look = aim_goal(joint_named(body.rig, "head"), vec3(0, 0, 1), vec3(3, 2.5, 6));
    look.chain.root = joint_named(body.rig, "chest");
    add_goal(&body, &look);
    ls_ground_hit hit;
    ls_ground_hit_init(&hit, sizeof hit);
    hit.normal = unit(vec3(-slope_height(1, 0), 1, -slope_height(0, 1)));
    for (int frame = 1; frame <= 100; ++frame) {
        const double travelled = 1.3 * frame * FRAME_SECONDS;
        const ls_mat4 world = translation(0, slope_height(0, travelled), travelled);
        CHECK_OK(ls_constraints_set_world(body.stack, &world));
        animate(&body, FRAME_SECONDS);
        for (uint32_t leg = 0; leg < 2; ++leg) {
            ls_vec3 heel;
            ls_vec3 ball;
            CHECK_OK(ls_constraints_foot_probe(body.stack, body.pose, leg, &heel, &ball));
            hit.position = vec3(heel.x, slope_height(heel.x, heel.z), heel.z);
            CHECK_OK(ls_constraints_set_ground(body.stack, leg, &hit));
        }
        CHECK_OK(ls_constraints_solve(body.stack, body.pose, FRAME_SECONDS));
        if (frame % 25 == 0) {
            check_pose("slope", frame, &body);
        }
    }
    ls_setup_release(setup);
    destroy_figure(&body);
}

static void a_two_bone_goal_with_an_orientation(void) {
    figure body = load_figure(mannequin_path(), "idle");
    const uint32_t hand = joint_named(body.rig, "hand_l");
    const ls_goal_desc position = position_goal(hand, vec3(0.25, 1.3, 0.35));
    const ls_goal_desc orientation = orientation_goal(hand, turn(1, 0, 0, -80));
    add_goal(&body, &position);
    add_goal(&body, &orientation);
    // The first check falls in the goals' fade.
    for (int frame = 1; frame <= 40; ++frame) {
        step(&body, FRAME_SECONDS);
        if (frame == 5 || frame == 40) {
            check_pose("reach", frame, &body);
        }
    }
    destroy_figure(&body);
}

int main(int count, char **arguments) {
    char line[256];
    is_recording = count > 1 && strcmp(arguments[1], "record") == 0;
    recording = fopen(source_path("tests/fixtures/reference_poses.txt"), is_recording ? "wb" : "rb");
    CHECK(recording);
    if (is_recording) {
        fputs(COLUMNS, recording);
    } else {
        CHECK(fgets(line, sizeof line, recording));
    }
    RUN(a_blend_of_two_clips);
    RUN(layers_a_fade_and_an_inertialized_transition);
    RUN(feet_and_a_look_at_on_a_slope);
    RUN(a_two_bone_goal_with_an_orientation);
    CHECK(is_recording || !fgets(line, sizeof line, recording));
    CHECK_EQUAL(fclose(recording), 0);
    return 0;
}
