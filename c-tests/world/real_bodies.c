// One interaction on real humans of other sizes, and two of them holding hands.

#include "bodies.h"

enum { JOINTS = 53 };
#define STEP (1.0 / 60)

// The back of the left hand faces its -X, and that of the right its +X.
static const char INTERACTION[] =
    "tag idle 0 end grip palm_l surface hips left 0.5 0.5 at 0 0 0.01 metric turn 0 0 180\n"
    "tag idle 0 end grip palm_r surface post side 0.75 0.5 of prop turn 0 0 -90\n";

static void scale_bones(ls_transform *locals, double size) {
    for (size_t joint = 0; joint < JOINTS; ++joint) {
        locals[joint].translation = scaled(locals[joint].translation, size);
    }
}

// Another skeleton, with longer or shorter bones.
static figure resized(const figure *human, double size) {
    const char *paths[JOINTS];
    ls_transform rest[JOINTS];
    CHECK_OK(ls_pose_local_transforms(human->pose, rest, JOINTS));
    scale_bones(rest, size);
    for (uint32_t joint = 0; joint < JOINTS; ++joint) {
        CHECK_OK(ls_rig_joint_path(human->rig, joint, &paths[joint]));
    }
    return make_figure(build_rig(paths, rest, JOINTS));
}

static ls_setup *body_setup(const ls_rig *rig, double size, double width) {
    char text[256];
    snprintf(text, sizeof text,
             "shape hips box %f %f %f on DEF_hips\n"
             "socket palm_l on DEF_hand_L at %f %f 0 turn 0 -90 0\n"
             "socket palm_r on DEF_hand_R at %f %f 0 turn 0 90 0\n",
             0.3 * size * width, 0.2 * size, 0.2 * size, 0.02 * size, 0.07 * size, -0.02 * size, 0.07 * size);
    return parse_setup(rig, NULL, text);
}

static void check_interaction(double size, double width) {
    figure human = load_human("idle");
    figure body = resized(&human, size);
    ls_setup *shapes = body_setup(body.rig, size, width);
    ls_setup *setup = parse_setup(human.rig, shapes, INTERACTION);
    ls_setup *post = parse_setup(NULL, NULL, "shape post cylinder 0.02 0.3");
    const ls_tag_track *track = NULL;
    const ls_mat4 prop = translation(-0.15 * size, 1.2 * size, 0.3 * size);
    CHECK_OK(ls_setup_find_tag_track(setup, "idle", &track));
    CHECK_OK(ls_constraints_set_setup(body.stack, setup));
    CHECK_OK(ls_constraints_set_entity_setup(body.stack, 5, post));
    CHECK_OK(ls_constraints_bind(body.stack, "prop", 5, &prop));
    CHECK_OK(ls_constraints_settle(body.stack));
    for (int frame = 0; frame < 150; ++frame) {
        ls_transform locals[JOINTS];
        animate(&human, STEP);
        CHECK_OK(ls_pose_local_transforms(human.pose, locals, JOINTS));
        scale_bones(locals, size);
        CHECK_OK(ls_pose_set_local_transforms(body.pose, locals, JOINTS));
        CHECK_OK(ls_constraints_feed_tags(body.stack, track, human.playhead, 1));
        step(&body, STEP);

        const ls_mat4 hips = model_transform(body.pose, joint_named(body.rig, "DEF_hips"));
        const ls_mat4 left = model_transform(body.pose, joint_named(body.rig, "DEF_hand_L"));
        const ls_mat4 right = model_transform(body.pose, joint_named(body.rig, "DEF_hand_R"));
        CHECK_VEC3(transform_point(left, scaled(vec3(0.02, 0.07, 0), size)),
                   transform_point(hips, vec3(0.15 * size * width + 0.01, 0, 0)), 5e-3);
        CHECK_VEC3(transform_vector(left, vec3(-1, 0, 0)), transform_vector(hips, vec3(1, 0, 0)), 1e-2);
        CHECK_VEC3(transform_point(right, scaled(vec3(-0.02, 0.07, 0), size)),
                   transform_point(prop, vec3(-0.02, 0, 0)), 5e-3);
        CHECK_VEC3(transform_vector(right, vec3(0, 1, 0)), vec3(0, 0, 1), 1e-2);
    }
    ls_setup_release(post);
    ls_setup_release(setup);
    ls_setup_release(shapes);
    destroy_figure(&body);
    destroy_figure(&human);
}

static void a_hand_on_the_hip_and_a_grip_hold_on_bodies_of_three_sizes(void) {
    check_interaction(0.7, 1);
    check_interaction(1, 1);
    check_interaction(1.4, 1);
    check_interaction(1, 1.5);
}

// Two walk side by side and out of step, drifting apart and together. Returns a hash of all their poses.
static uint64_t hold_hands(int is_reversed, int are_entities_swapped) {
    const char *const palms[] = {"palm_l", "palm_r"};
    figure pair[2];
    ls_member members[2];
    ls_scheduler *scheduler = NULL;
    CHECK_OK(ls_scheduler_create(NULL, &scheduler));
    for (int created = 0; created < 2; ++created) {
        const int i = created ^ is_reversed;
        pair[i] = load_human("walk");
        ls_setup *setup = body_setup(pair[i].rig, 1, 1);
        ls_goal_desc desc = socket_goal(setup, palms[i]);
        desc.frame = LS_FRAME_SLOT;
        desc.frame_name = "partner";
        desc.frame_site = palms[1 - i];
        add_goal(&pair[i], &desc);
        CHECK_OK(ls_playhead_seek(pair[i].playhead, 0.4 * i));
        CHECK_OK(ls_constraints_set_setup(pair[i].stack, setup));
        CHECK_OK(ls_constraints_bind_character(pair[i].stack, "partner", (1 - i) ^ are_entities_swapped));
        CHECK_OK(ls_scheduler_claim(scheduler, pair[i].stack, i ^ are_entities_swapped));
        members[created].constraints = pair[i].stack;
        members[created].pose = pair[i].pose;
        ls_setup_release(setup);
    }
    uint64_t hash = 0;
    for (int frame = 0; frame < 180; ++frame) {
        ls_vec3 places[2];
        ls_mat4 worlds[2];
        for (int i = 0; i < 2; ++i) {
            worlds[i] = heading(5 * i, vec3(i * (0.95 + 0.2 * sin(0.05 * frame)), 0, frame * STEP));
            place_figure(&pair[i], worlds[i]);
            animate(&pair[i], STEP);
        }
        CHECK_OK(ls_scheduler_begin_frame(scheduler));
        CHECK_OK(ls_scheduler_solve(scheduler, members, 2, STEP, NULL));
        for (int i = 0; i < 2; ++i) {
            const ls_mat4 hand =
                model_transform(pair[i].pose, joint_named(pair[i].rig, i ? "DEF_hand_R" : "DEF_hand_L"));
            places[i] = transform_point(worlds[i], transform_point(hand, vec3(i ? -0.02 : 0.02, 0.07, 0)));
            hash = hash * 31 + pose_hash(pair[i].pose);
        }
        CHECK(frame < 9 || distance(places[0], places[1]) < 5e-3);
        CHECK(frame > 0 || distance(places[0], places[1]) > 0.2);
    }
    ls_scheduler_destroy(scheduler);
    destroy_figure(&pair[0]);
    destroy_figure(&pair[1]);
    return hash;
}

static void two_walkers_hold_hands_whichever_was_created_first(void) {
    CHECK(hold_hands(0, 0) == hold_hands(1, 0));
    hold_hands(0, 1);
}

int main(void) {
    RUN(a_hand_on_the_hip_and_a_grip_hold_on_bodies_of_three_sizes);
    RUN(two_walkers_hold_hands_whichever_was_created_first);
    return 0;
}
