// Shapes, their surfaces, the coarse set and the audit.

#include "bodies.h"

#define EXACT 1e-5

static const char SOLIDS[] = "shape box box 2 4 6\n"
                             "shape wedge tapered-box 8 4 2 2 2\n"
                             "shape ball sphere 2\n"
                             "shape pill capsule 1 4\n"
                             "shape club tapered-capsule 4 1 5\n"
                             "shape pipe cylinder 1 4\n"
                             "shape horn cone 3 4\n";

static ls_mat4 surface_frame(const ls_setup *setup, const ls_mat4 *world, const char *shape, uint32_t face,
                             double u, double v) {
    ls_mat4 frame;
    CHECK_OK(ls_setup_surface_frame(setup, NULL, world, shape, face, (float)u, (float)v, &frame));
    return frame;
}

static ls_projection_result project(const ls_setup *setup, const ls_mat4 *world, const char *shape,
                                    ls_vec3 point) {
    ls_projection_result result;
    ls_projection_result_init(&result, sizeof result);
    CHECK_OK(ls_setup_project(setup, NULL, world, shape, &point, &result));
    return result;
}

static void every_kind_has_its_points_and_normals(void) {
    const double h = sqrt(0.5);
    const struct {
        const char *shape;
        uint32_t face;
        double u, v;
        ls_vec3 position, normal;
    } cases[] = {
        {"box", LS_FACE_FRONT, 1, 0.75, vec3(1, 1, 3), vec3(0, 0, 1)},
        {"box", LS_FACE_LEFT, 0, 0.5, vec3(1, 0, 3), vec3(1, 0, 0)},
        {"box", LS_FACE_TOP, 0.5, 1, vec3(0, 2, -3), vec3(0, 1, 0)},
        {"box", LS_FACE_BOTTOM, 0.5, 1, vec3(0, -2, 3), vec3(0, -1, 0)},
        {"wedge", LS_FACE_RIGHT, 0.5, 0.5, vec3(-2.5, 0, 0), vec3(-0.8, 0.6, 0)},
        {"wedge", LS_FACE_BACK, 0, 0.5, vec3(2.5, 0, -1), vec3(0, 0, -1)},
        {"ball", LS_FACE_SIDE, 0.25, 0.75, vec3(2 * h, 2 * h, 0), vec3(h, h, 0)},
        {"pill", LS_FACE_SIDE, 0.5, 0.25, vec3(0, -1, -1), vec3(0, 0, -1)},
        {"pill", LS_FACE_TOP, 0, 0.5, vec3(0, 2 + h, h), vec3(0, h, h)},
        // The radii differ by 3 over 5, so the side's normal rises by 0.6.
        {"club", LS_FACE_SIDE, 0, 0, vec3(0, -2.5 + 2.4, 3.2), vec3(0, 0.6, 0.8)},
        {"pipe", LS_FACE_BOTTOM, 0.75, 0.5, vec3(-0.5, -2, 0), vec3(0, -1, 0)},
        {"horn", LS_FACE_SIDE, 1.25, 0.5, vec3(1.5, 0, 0), vec3(0.8, 0.6, 0)},
    };
    ls_setup *setup = parse_setup(NULL, NULL, SOLIDS);
    for (size_t i = 0; i < COUNT(cases); ++i) {
        const ls_mat4 frame =
            surface_frame(setup, NULL, cases[i].shape, cases[i].face, cases[i].u, cases[i].v);
        CHECK_VEC3(origin_of(frame), cases[i].position, EXACT);
        CHECK_VEC3(transform_vector(frame, vec3(0, 0, 1)), cases[i].normal, EXACT);
    }
    CHECK_MAT4(surface_frame(setup, NULL, "pipe", LS_FACE_SIDE, 0, 0.5), translation(0, 0, 1), EXACT);
    ls_mat4 frame;
    CHECK_FAILS(ls_setup_surface_frame(setup, NULL, NULL, "horn", LS_FACE_TOP, 0, 0, &frame),
                LS_ERROR_INVALID_ARGUMENT, "face");
    CHECK_FAILS(ls_setup_surface_frame(setup, NULL, NULL, "hat", 0, 0, 0, &frame), LS_ERROR_NAME_NOT_FOUND,
                "hat");
    ls_setup_release(setup);
}

static void projection_onto_a_surface_and_back_round_trips(void) {
    ls_setup *setup = parse_setup(NULL, NULL, SOLIDS);
    const ls_mat4 world = heading(30, vec3(1, 2, 3));
    int faces = 0;
    for (uint32_t shape = 0; shape < ls_setup_shape_count(setup, 0); ++shape) {
        ls_shape_desc desc;
        ls_shape_desc_init(&desc, sizeof desc);
        CHECK_OK(ls_setup_shape(setup, 0, shape, &desc));
        CHECK_EQUAL(desc.kind, shape);
        for (uint32_t face = 0; face <= LS_FACE_RIGHT; ++face) {
            ls_mat4 frame;
            if (ls_setup_surface_frame(setup, NULL, NULL, desc.name, face, 0, 0, &frame) != LS_OK) {
                continue;
            }
            ++faces;
            for (int i = 0; i < 50; ++i) {
                const double u = 0.5 + 0.45 * sin(1.7 * i);
                const double v = 0.5 + 0.45 * cos(2.9 * i);
                const double gap = i % 2 ? 0.5 : -0.01;
                frame = surface_frame(setup, &world, desc.name, face, u, v);
                const ls_projection_result found =
                    project(setup, &world, desc.name, transform_point(frame, vec3(0, 0, gap)));
                CHECK_EQUAL(found.face, face);
                CHECK_VEC3(vec3(found.uv[0], found.uv[1], found.distance), vec3(u, v, gap), 1e-4);
                CHECK_VEC3(found.position, origin_of(frame), 1e-4);
            }
        }
    }
    CHECK_EQUAL(faces, 6 + 6 + 1 + 3 + 3 + 3 + 2);
    // Past a corner, past a slanted edge, and past a rim.
    CHECK_NEAR(project(setup, NULL, "box", vec3(2, 4, 5)).distance, 3, EXACT);
    CHECK_VEC3(project(setup, NULL, "wedge", vec3(2.5 + 0.8, 0.6, 3)).position, vec3(2.5, 0, 1), EXACT);
    CHECK_VEC3(project(setup, NULL, "pipe", vec3(4, 6, 0)).position, vec3(1, 2, 0), EXACT);
    ls_setup_release(setup);
}

// Three large shapes, and three small ones that join them in the coarse set.
static const char LARGE_AND_SMALL[] = "shape palm box 0.1 0.1 0.1 on hand_l\n"
                                      "shape arm capsule 0.04 0.2 on forearm_l at 0 -0.1 0\n"
                                      "shape finger sphere 0.005 on hand_l at 0.02 -0.1 0 tags tip\n"
                                      "shape ring sphere 0.005 on hand_l at 0 0.06 0\n"
                                      "shape wart sphere 0.005 on toe_l\n"
                                      "shape foot sphere 0.08 on foot_l\n"
                                      "coarse-lod 1\n";

static void the_lod_selects_the_coarse_set(void) {
    figure body = load_figure(mannequin_path(), NULL);
    const ls_setup *setup = apply_setup(&body, LARGE_AND_SMALL);
    CHECK_EQUAL(ls_setup_shape_count(setup, 0), 6);
    CHECK_EQUAL(ls_setup_shape_count(setup, 1), 3);
    ls_shape_desc palm;
    ls_shape_desc_init(&palm, sizeof palm);
    CHECK_OK(ls_setup_shape(setup, 1, 0, &palm));
    CHECK_TEXT(palm.name, "palm");
    CHECK_VEC3(palm.size, vec3(0.1, 0.17, 0.1), EXACT);
    CHECK_VEC3(palm.position, vec3(0, -0.02, 0), EXACT);

    // A point near the finger's end moves to the bottom of the box that stands in for it.
    ls_goal_desc desc = position_goal(joint_named(body.rig, "hand_r"), vec3(0, 0, 0));
    desc.frame = LS_FRAME_SURFACE;
    desc.frame_site = "tip";
    desc.uv[0] = 0;
    const ls_goal_id goal = add_goal(&body, &desc);
    const ls_mat4 hand = model_transform(body.pose, joint_named(body.rig, "hand_l"));
    settle(&body);
    CHECK_VEC3(goal_report(&body, goal).target, transform_point(hand, vec3(0.02, -0.1, 0.005)), EXACT);
    CHECK_OK(ls_constraints_set_lod(body.stack, 1));
    step(&body, 0.075);
    CHECK_VEC3(goal_report(&body, goal).target, transform_point(hand, vec3(0.02, -0.1025, 0.005)), EXACT);
    step(&body, 0.075);
    CHECK_VEC3(goal_report(&body, goal).target, transform_point(hand, vec3(0.02, -0.105, 0.005)), EXACT);
    destroy_figure(&body);
}

static void of_120_shapes_only_the_two_that_goals_ask_for_are_posed(void) {
    figure body = load_figure(mannequin_path(), "walk");
    static char names[120][8];
    static ls_shape_desc shapes[120];
    for (uint32_t i = 0; i < COUNT(shapes); ++i) {
        snprintf(names[i], sizeof names[i], "s%u", i);
        ls_shape_desc_init(&shapes[i], sizeof shapes[i]);
        shapes[i].name = names[i];
        shapes[i].kind = LS_SHAPE_SPHERE;
        shapes[i].radius = 0.1F;
        shapes[i].joint = i % ls_rig_joint_count(body.rig);
    }
    ls_setup_desc desc;
    ls_setup_desc_init(&desc, sizeof desc);
    desc.shapes = shapes;
    desc.shape_count = COUNT(shapes);
    ls_setup *setup = NULL;
    CHECK_OK(ls_setup_build(body.rig, NULL, &desc, &setup));
    CHECK_OK(ls_constraints_set_setup(body.stack, setup));
    for (uint32_t i = 0; i < 2; ++i) {
        ls_goal_desc goal = position_goal(joint_named(body.rig, i ? "hand_l" : "hand_r"), vec3(0, 0, 0));
        goal.frame = LS_FRAME_SURFACE;
        goal.frame_site = names[2 + i];
        goal.uv[0] = 0;
        add_goal(&body, &goal);
    }
    settle(&body);
    CHECK_EQUAL(stack_info(&body).posed_shape_count, 2);
    const ls_vec3 on_chest = transform_point(model_transform(body.pose, 3), vec3(0, 0, 0.1));
    CHECK_VEC3(model_position(body.pose, joint_named(body.rig, "hand_l")), on_chest, 1e-4);

    ls_setup *broken = NULL;
    CHECK_FAILS(ls_setup_load_memory(NULL, NULL, "hat.setup", "\nshape hat cone 1 2", 17, &broken),
                LS_ERROR_INVALID_SETUP, "hat.setup: line 2: expected a length");
    shapes[7].radius = 0;
    CHECK_FAILS(ls_setup_build(body.rig, NULL, &desc, &broken), LS_ERROR_INVALID_SETUP, "shape 's7'");
    shapes[7] = shapes[6];
    CHECK_FAILS(ls_setup_build(body.rig, NULL, &desc, &broken), LS_ERROR_INVALID_SETUP,
                "more than one shape 's6'");
    ls_setup_release(setup);
    destroy_figure(&body);
}

enum { LOG_SIZE = 1024 };

static void log_finding(void *user, uint32_t kind, const char *subject, const char *message) {
    char *log = user;
    snprintf(log + strlen(log), LOG_SIZE - strlen(log), "%u %s: %s\n", kind, subject, message);
}

static void the_audit_finds_overlaps_motionless_shapes_and_missing_names(void) {
    figure body = load_figure(mannequin_path(), NULL);
    ls_setup *setup = parse_setup(body.rig, NULL,
                                  "shape skull sphere 0.1 on head\n"
                                  "shape hat box 0.1 0.1 0.1 on head at 0 0.12 0 turn 0 20 0 tags brim\n"
                                  "shape throat sphere 0.05 on neck\n"
                                  "shape plinth sphere 0.1 on root\n");
    ls_setup *other = parse_setup(
        NULL, NULL, "shape skull box 1 1 1\nshape hat box 1 1 1 tags throat plinth\nsocket grip\n");
    char log[LOG_SIZE] = "";
    ls_audit_options options;
    ls_audit_options_init(&options, sizeof options);
    options.rig = body.rig;
    options.other = other;
    CHECK_OK(ls_setup_audit(setup, &options, log_finding, log));
    CHECK_TEXT(log, "0 skull: shapes 'skull' and 'hat' overlap by 30 mm at rest\n"
                    "1 plinth: no clip moves shape 'plinth'\n"
                    "2 grip: this body lacks a socket 'grip'\n"
                    "3 brim: the other body lacks a shape or tag 'brim'\n"
                    "4 plinth: 'plinth' is round on one body and a box on the other\n"
                    "4 skull: 'skull' is round on one body and a box on the other\n"
                    "4 throat: 'throat' is round on one body and a box on the other\n");
    options.includes_neighbours = 1;
    log[0] = '\0';
    CHECK_OK(ls_setup_audit(setup, &options, log_finding, log));
    CHECK_CONTAINS(log, "'skull' and 'throat' overlap by 50 mm");
    ls_setup_release(other);
    ls_setup_release(setup);
    destroy_figure(&body);
}

int main(void) {
    RUN(every_kind_has_its_points_and_normals);
    RUN(projection_onto_a_surface_and_back_round_trips);
    RUN(the_lod_selects_the_coarse_set);
    RUN(of_120_shapes_only_the_two_that_goals_ask_for_are_posed);
    RUN(the_audit_finds_overlaps_motionless_shapes_and_missing_names);
    return 0;
}
