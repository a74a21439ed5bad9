// The ragdoll hand-over, with scripted bodies in the place of a physics engine.

#include "hero.h"

enum { BODIES = 15 };

static figure man;
static const ls_setup *setup;
static ls_body_state states[BODIES];
static ls_body_pose poses[BODIES];

static ls_ragdoll_body body(uint32_t index) {
    ls_ragdoll_body self;
    ls_ragdoll_body_init(&self, sizeof self);
    CHECK_OK(ls_setup_ragdoll_body(setup, index, &self));
    return self;
}

static uint32_t body_of(const char *joint) {
    uint32_t index = 0;
    while (body(index).joint != joint_named(man.rig, joint)) {
        ++index;
    }
    return index;
}

static void read_states(uint32_t source) {
    CHECK_OK(ls_constraints_ragdoll_states(man.stack, source, states, BODIES));
}

// Takes the shown bodies, turned about the world's origin and then shifted.
static void move_bodies(ls_quat rotation, ls_vec3 shift, float weight) {
    read_states(LS_BODIES_SHOWN);
    for (int at = 0; at < BODIES; ++at) {
        poses[at] = (ls_body_pose){plus(rotated(rotation, states[at].position), shift),
                                   product(rotation, states[at].rotation), weight};
    }
}

static ls_ragdoll_report report(const ls_pose *start) {
    ls_ragdoll_report self;
    ls_ragdoll_report_init(&self, sizeof self);
    CHECK_OK(ls_constraints_ragdoll_report(man.stack, start, &self));
    return self;
}

static void bodies_have_the_mass_and_inertia_of_their_shapes(void) {
    man = make_figure(build_arm());
    setup = dress(&man, NULL,
                  "shape a box 1 0.2 0.1 on Shoulder at 0.5 0 0\nshape b sphere 0.1 on Hand\nshape c sphere "
                  "0.1 on Hand at 0.4 0 0\n"
                  "limit Hand cone 1 0 0 30 twist -10 20\nragdoll");
    CHECK_EQUAL(ls_setup_ragdoll_body_count(setup), 2);
    CHECK(body(0).parent == LS_NO_JOINT && body(1).parent == 0 && body(1).joint == ARM_HAND &&
          body(1).shape_count == 2);
    CHECK_NEAR(body(0).mass, 20, 1e-3);
    CHECK_VEC3(body(0).inertia, scaled(vec3(0.05, 1.01, 1.04), 20.0 / 12), 1e-3);
    const double balls = 2 * 1000 * 4 * PI / 3 * 1e-3;
    CHECK_NEAR(body(1).mass, balls, 1e-3);
    CHECK_VEC3(body(1).inertia, scaled(vec3(0.004, 0.044, 0.044), balls), 1e-4);
    CHECK_VEC3(body(1).pivot, vec3(-0.2, 0, 0), 1e-5);
    CHECK_VEC3(vec3(body(1).twist_min, body(1).twist_max, body(1).swing[0]),
               vec3(radians(-10), radians(20), radians(30)), 1e-6);
    ls_shape_desc shape;
    ls_shape_desc_init(&shape, sizeof shape);
    CHECK_OK(ls_setup_ragdoll_shape(setup, 1, 1, &shape));
    CHECK_TEXT(shape.name, "c");
    CHECK_VEC3(shape.position, vec3(0.2, 0, 0), 1e-5);
    CHECK_FAILS(ls_setup_ragdoll_shape(setup, 0, 1, &shape), LS_ERROR_BAD_INDEX, "shape 1");

    setup = dress(&man, setup, "ragdoll mass 10\nragdoll-mass Hand 3");
    CHECK(body(1).mass == 3);
    CHECK_NEAR(body(0).mass, 7, 1e-5);
    check_refused(man.rig, "\nragdoll", "line 2: a ragdoll must be given shapes that are on joints");
    check_refused(man.rig, "shape a sphere 1 on Hand\nragdoll-mass Elbow 2",
                  "line 2: joint 'Elbow' has a ragdoll-mass, but no shape");
    destroy_figure(&man);
}

static void on_entry_bodies_have_their_velocities_and_their_joints_are_closed(void) {
    man = load_mannequin("run", "ragdoll", &setup);
    CHECK_FAILS(ls_constraints_ragdoll_states(man.stack, LS_BODIES_SHOWN, states, BODIES),
                LS_ERROR_INVALID_ARGUMENT, "solved");
    step(&man, 0.2);
    const ls_vec3 before = position_of(&man, "shin_l");
    const ls_mat4 world = heading(5, vec3(0, 0, 0.06));
    stand_at(&man, world);
    step(&man, FRAME);
    read_states(LS_BODIES_SHOWN);
    for (uint32_t at = 0; at < BODIES; ++at) {
        const ls_vec3 pivot = plus(states[at].position, rotated(states[at].rotation, body(at).pivot));
        CHECK_VEC3(pivot, transform_point(world, model_position(man.pose, body(at).joint)), 1e-5);
        if (at > 0) {
            const ls_body_state *parent = &states[body(at).parent];
            CHECK_VEC3(plus(parent->position, rotated(parent->rotation, states[at].parent_pivot)), pivot,
                       1e-5);
            CHECK_QUAT(product(product(parent->rotation, states[at].parent_pivot_rotation),
                               states[at].joint_rotation),
                       product(states[at].rotation, body(at).pivot_rotation), 1e-5);
        }
    }
    const ls_body_state *shin = &states[body_of("shin_l")];
    const ls_vec3 lever = rotated(shin->rotation, body(body_of("shin_l")).pivot);
    CHECK_VEC3(plus(shin->linear_velocity, cross(shin->angular_velocity, lever)),
               scaled(minus(transform_point(world, position_of(&man, "shin_l")), before), 60), 0.15);
    // The knee is bent by 10 degrees at rest.
    CHECK_QUAT(product(shin->joint_rotation, turn(1, 0, 0, 10)),
               local_transform(man.pose, joint_named(man.rig, "shin_l")).rotation, 1e-4);

    // Taking the same bodies back shows the same pose, whatever the animation does meanwhile.
    const ls_vec3 hand = position_of(&man, "hand_r");
    move_bodies(no_turn(), vec3(0, 0, 0), 1);
    CHECK_OK(ls_constraints_set_ragdoll(man.stack, poses, BODIES, 0));
    step(&man, 0.15);
    CHECK_VEC3(position_of(&man, "hand_r"), hand, 1e-5);
    read_states(LS_BODIES_ANIMATED);
    CHECK(distance(states[body_of("hand_r")].position, poses[body_of("hand_r")].position) > 0.1);
    CHECK_EQUAL(count_gizmo_lines(&man, LS_GIZMO_BODY), 3 * BODIES + 2 * (BODIES - 1));
    destroy_figure(&man);
}

static void a_hit_moves_only_the_bodies_that_have_weight(void) {
    man = load_mannequin(NULL, "ragdoll", &setup);
    step(&man, FRAME);
    const ls_vec3 elbow = position_of(&man, "forearm_l");
    move_bodies(no_turn(), vec3(0, 0, 0), 0);
    ls_body_pose *forearm = &poses[body_of("forearm_l")];
    forearm->rotation = product(forearm->rotation, turn(1, 0, 0, -60));
    forearm->weight = 0.5F;
    CHECK_OK(ls_constraints_set_ragdoll(man.stack, poses, BODIES, 0));
    step(&man, FRAME);
    CHECK_VEC3(position_of(&man, "forearm_l"), elbow, 0);
    CHECK_QUAT(local_transform(man.pose, joint_named(man.rig, "forearm_l")).rotation, turn(1, 0, 0, -42),
               1e-5);
    CHECK_QUAT(local_transform(man.pose, joint_named(man.rig, "hand_l")).rotation, no_turn(), 0);

    const uint64_t hit = pose_hash(man.pose);
    poses[0].weight = 1;
    poses[BODIES - 1].position.x = NAN;
    CHECK_FAILS(ls_constraints_set_ragdoll(man.stack, poses, BODIES, 0), LS_ERROR_NOT_FINITE, "position");
    CHECK_FAILS(ls_constraints_set_ragdoll(man.stack, poses, 3, 0), LS_ERROR_INVALID_ARGUMENT,
                "number of bodies");
    step(&man, FRAME);
    CHECK_EQUAL(pose_hash(man.pose), hit);
    CHECK_OK(ls_constraints_reset(man.stack));
    step(&man, FRAME);
    CHECK(report(NULL).weight == 0);
    destroy_figure(&man);
}

// `side` is 1 for a fall on the back, and -1 for one on the front.
static void get_up(double side, const char *clip) {
    man = load_hero(NULL, "", &setup);
    step(&man, FRAME);
    move_bodies(product(turn(0, 1, 0, 70), turn(1, 0, 0, -90 * side)), vec3(3, 0.11, 1), 1);
    CHECK_OK(ls_constraints_set_ragdoll(man.stack, poses, BODIES, 0));
    step(&man, FRAME);
    const ls_vec3 pelvis = position_of(&man, "pelvis");
    CHECK_NEAR(report(NULL).facing, side, 1e-4);
    CHECK_VEC3(report(NULL).root_position, pelvis, 1e-5);
    CHECK_MAT4(report(NULL).world, heading(70, vec3(pelvis.x, 0, pelvis.z)), 1e-4);

    man.playhead = playhead_at(man.rig, clip_named(man.rig, clip), 0);
    ls_pose *start = rest_pose(man.rig);
    CHECK_OK(ls_pose_set_sample(start, man.playhead));
    const ls_mat4 world = report(start).world;
    const ls_vec3 head = position_of(&man, "head");
    CHECK_VEC3(transform_point(world, model_position(start, joint_named(man.rig, "head"))), head, 0.05);
    stand_at(&man, world);
    CHECK_OK(ls_constraints_set_ragdoll(man.stack, NULL, 0, 0.4F));
    step(&man, FRAME);
    CHECK_VEC3(transform_point(world, position_of(&man, "head")), head, 1e-3);
    step(&man, 0.4);
    CHECK_OK(ls_pose_set_sample(start, man.playhead));
    CHECK_VEC3(position_of(&man, "hand_l"), model_position(start, joint_named(man.rig, "hand_l")), 1e-6);
    ls_pose_destroy(start);
    destroy_figure(&man);
}

static void a_clip_for_getting_up_starts_where_the_body_lies(void) {
    get_up(1, "up_from_back");
    get_up(-1, "up_from_front");
}

int main(void) {
    RUN(bodies_have_the_mass_and_inertia_of_their_shapes);
    RUN(on_entry_bodies_have_their_velocities_and_their_joints_are_closed);
    RUN(a_hit_moves_only_the_bodies_that_have_weight);
    RUN(a_clip_for_getting_up_starts_where_the_body_lies);
    return 0;
}
