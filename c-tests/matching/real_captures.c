// The glTF humanoid with its own idles and a capture: how it settles, backpedals and bends its knees.

#include "figure.h"
#include "runner.h"

#include <stdio.h>

static ls_rig *rig;

// The project is written beside the program.
static ls_rig *cook_humanoid(const char *program) {
    const char *humanoid = corpus_path("gltf/quaternius/human-base-animations.glb");
    const char *capture = corpus_path("../mocap/o3de/WalkStopTurn1.fbx");
    char path[1024];
    snprintf(path, sizeof path, "%s.cook", program);
    FILE *project = fopen(path, "wb");
    CHECK(project != NULL);
    fprintf(project,
            "rig \"%s\"\nskip\nclip Idle_Loop\nkeep\nclip Crouch_Idle_Loop\nkeep\n"
            "database locomotion Idle_Loop Crouch_Idle_Loop from \"%s\"\n"
            "mirror false\nrange Crouch* tag crouched\n",
            humanoid, capture);
    CHECK(fclose(project) == 0);
    ls_cook_result *result = NULL;
    ls_rig *cooked = NULL;
    CHECK_OK(ls_cook(path, NULL, NULL, &result));
    remove(path);
    CHECK_CONTAINS(ls_cook_result_table(result), "'WalkStopTurn1 reversed' plays");
    CHECK_OK(ls_rig_load_memory("humanoid.lsr", ls_cook_result_package(result),
                                ls_cook_result_package_size(result), NULL, &cooked));
    ls_cook_result_destroy(result);
    return cooked;
}

typedef struct walker {
    actor body;
    ls_constraints *legs;
    // Each knee in the last four frames, the newest first.
    ls_vec3 knees[2][4];
    int frames;
    // The furthest that a knee's step has been from lying between the steps before and after it.
    double snap;
} walker;

static walker create_walker(void) {
    const walker self = {.body = create_actor_on(rig, MATCH_GRAPH, NULL), .legs = create_legs(rig)};
    CHECK_OK(ls_constraints_settle(self.legs));
    return self;
}

static void destroy_walker(walker *self) {
    ls_constraints_destroy(self->legs);
    destroy_actor(self->body);
}

static double distance_to_segment(ls_vec3 point, ls_vec3 from, ls_vec3 to) {
    const ls_vec3 way = minus(to, from);
    const double share = dot(minus(point, from), way) / fmax(dot(way, way), 1e-20);
    return distance(point, plus(from, scaled(way, fmin(fmax(share, 0), 1))));
}

static void solve_on_floor(walker *self) {
    const ls_mat4 world = heading(heading_degrees(self->body), whereabouts(self->body));
    const ls_pose *pose = posed(self->body);
    CHECK_OK(ls_constraints_set_world(self->legs, &world));
    for (uint32_t leg = 0; leg < 2; leg++) {
        ls_ground_hit hit;
        ls_vec3 heel;
        ls_ground_hit_init(&hit, sizeof hit);
        CHECK_OK(ls_constraints_foot_probe(self->legs, pose, leg, &heel, &hit.position));
        hit.position.y = 0;
        CHECK_OK(ls_constraints_set_ground(self->legs, leg, &hit));
    }
    CHECK_OK(ls_animator_solve(self->body.animator, self->body.pose, self->legs));
}

// At 60 Hz.
static void walk(walker *self, ls_movement movement, int seconds) {
    const uint32_t joints[] = {joint_named(rig, "DEF-shin.L"), joint_named(rig, "DEF-shin.R")};
    CHECK_OK(ls_animator_set_movement(self->body.animator, &movement));
    for (int frame = 0; frame < 60 * seconds; frame++, self->frames++) {
        tick(self->body, 1.0 / 60);
        solve_on_floor(self);
        for (int leg = 0; leg < 2; leg++) {
            ls_vec3 *at = self->knees[leg];
            memmove(at + 1, at, 3 * sizeof *at);
            at[0] = placed_position(self->body.pose, joints[leg]);
            const double snap =
                distance_to_segment(minus(at[1], at[2]), minus(at[0], at[1]), minus(at[2], at[3]));
            self->snap = self->frames < 3 ? 0 : fmax(self->snap, snap);
        }
    }
}

static ls_movement upright(const walker *self, double x, double z) {
    ls_movement movement = stick(x, z);
    CHECK_OK(ls_database_find_tag(match_info(self->body).database, "crouched", &movement.forbidden_tags));
    return movement;
}

static void it_backpedals_on_a_reversed_walk_and_settles_into_its_idle(void) {
    walker self = create_walker();
    ls_movement back = upright(&self, 0, -0.9);
    back.facing = vec3(0, 0, 1);
    hold(self.body, back, 4, 60);
    CHECK_TEXT(playing(self.body).clip, "WalkStopTurn1 reversed");
    CHECK_VEC3(whereabouts(self.body), vec3(0, 0, -0.9 * 3.7), 0.05);
    hold(self.body, upright(&self, 0, 0), 3, 60);
    CHECK_VEC3(whereabouts(self.body), vec3(0, 0, -0.9 * 4), 0.03);
    CHECK_TEXT(playing(self.body).clip, "Idle_Loop");

    hold(self.body, upright(&self, 0, 1), 3, 60);
    CHECK_TEXT(playing(self.body).clip, "WalkStopTurn1");
    hold(self.body, upright(&self, 0, 0), 2, 60);
    CHECK_TEXT(playing(self.body).clip, "Idle_Loop");
    const uint64_t jumps = match_info(self.body).jump_count;
    hold(self.body, upright(&self, 0, 0), 10, 60);
    CHECK_EQUAL(match_info(self.body).jump_count, jumps);
    destroy_walker(&self);
}

static void no_knee_snaps_in_a_creep_a_crouch_or_on_a_path(void) {
    walker self = create_walker();
    walk(&self, upright(&self, 0, 0.15), 6);
    CHECK_NEAR(self.snap, 0, 0.015);

    ls_movement crouch = stick(0, 0);
    crouch.required_tags = upright(&self, 0, 0).forbidden_tags;
    walk(&self, crouch, 2);
    CHECK_TEXT(playing(self.body).clip, "Crouch_Idle_Loop");
    walk(&self, upright(&self, 0, 0), 2);
    CHECK_NEAR(self.snap, 0, 0.015);

    const ls_path_point path[] = {
        {2, {0, 0, 3}, {0, 0, 0}}, {4, {1.8F, 0, 4}, {0, 0, 0}}, {6, {3, 0, 2.5F}, {0, 0, 0}}};
    ls_movement along = upright(&self, 0, 0);
    along.path = path;
    along.path_count = COUNT(path);
    walk(&self, along, 8);
    CHECK_NEAR(self.snap, 0, 0.015);
    destroy_walker(&self);
}

int main(int count, char **arguments) {
    CHECK(count > 0);
    rig = cook_humanoid(arguments[0]);
    RUN(it_backpedals_on_a_reversed_walk_and_settles_into_its_idle);
    RUN(no_knee_snaps_in_a_creep_a_crouch_or_on_a_path);
    ls_rig_release(rig);
    return 0;
}
