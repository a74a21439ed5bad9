#include "walk.h"

#include <limits.h>

enum { SECONDS = 6 };
// In this time the feet fade in.
#define WARM_UP 0.3

walker biped(figure body, const char *left_ankle, const char *right_ankle) {
    const walker self = {.body = body,
                         .size = 1,
                         .leg_count = 2,
                         .ankles = {left_ankle, right_ankle},
                         .rate = 60,
                         .frames_a_ray = 1};
    return self;
}

ls_foot_report foot_report(const figure *body, uint32_t leg) {
    ls_foot_report report;
    ls_foot_report_init(&report, sizeof report);
    CHECK_OK(ls_constraints_foot_report(body->stack, leg, &report));
    return report;
}

void step_on_ground(figure *body, double level, double seconds) {
    step_on_levels(body, level, level, seconds);
}

void step_on_levels(figure *body, double left, double right, double seconds) {
    animate(body, seconds);
    ls_ground_hit hit;
    ls_ground_hit_init(&hit, sizeof hit);
    for (uint32_t leg = 0; leg < 2; ++leg) {
        ls_vec3 ball;
        CHECK_OK(ls_constraints_foot_probe(body->stack, body->pose, leg, &hit.position, &ball));
        hit.position.y = (float)(leg == 0 ? left : right);
        CHECK_OK(ls_constraints_set_ground(body->stack, leg, &hit));
    }
    CHECK_OK(ls_constraints_solve(body->stack, body->pose, seconds));
}

// Along the walk, and across it.
static ls_vec3 gradient(terrain ground) {
    const double steep = tan(radians(25));
    return ground == SLOPE_ACROSS ? vec3(steep, 0, 0)
                                  : vec3(0, 0,
                                         ground == SLOPE_UP     ? steep
                                         : ground == SLOPE_DOWN ? -steep
                                                                : 0);
}

// In the platform's space. With `is_smooth`, stairs are the ramp that a character controller would follow.
static double height(const walker *self, terrain ground, ls_vec3 at, int is_smooth) {
    if (ground > STAIRS_DOWN) {
        return dot(gradient(ground), at);
    }
    const double steps = at.z / (0.3 * self->size);
    return (ground == STAIRS_UP ? 0.17 : -0.17) * self->size * (is_smooth ? steps - 0.5 : floor(steps));
}

// The platform rises, drifts and turns by 40 degrees a second.
static double platform_heading(terrain ground, double time) {
    return ground == PLATFORM ? 40 * time : 0;
}

static ls_mat4 platform_at(terrain ground, double time) {
    return heading(platform_heading(ground, time),
                   ground == PLATFORM ? vec3(0.8 * time, 0.5 * sin(2 * time), 3) : vec3(0, 0, 0));
}

static ls_vec3 onto_platform(terrain ground, double time, ls_vec3 point) {
    return transform_vector(heading(-platform_heading(ground, time), vec3(0, 0, 0)),
                            minus(point, origin_of(platform_at(ground, time))));
}

// The higher of the ground under the heel and under the ball.
static ls_ground_hit cast_rays(const walker *self, terrain ground, double time, uint32_t leg) {
    ls_vec3 points[3] = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    const figure *body = &self->body;
    if (self->looks_ahead) {
        CHECK_OK(
            ls_constraints_foot_probe_ahead(body->stack, body->pose, leg, points, points + 1, points + 2));
    } else {
        CHECK_OK(ls_constraints_foot_probe(body->stack, body->pose, leg, points, points + 1));
    }
    for (size_t i = 0; i < COUNT(points); ++i) {
        points[i] = onto_platform(ground, time, points[i]);
        points[i].y = (float)height(self, ground, points[i], 0);
    }
    ls_ground_hit hit;
    ls_ground_hit_init(&hit, sizeof hit);
    hit.platform = ground == PLATFORM ? 7 : 0;
    hit.platform_transform = platform_at(ground, time);
    hit.position = transform_point(hit.platform_transform, points[points[0].y > points[1].y ? 0 : 1]);
    hit.ahead = transform_point(hit.platform_transform, points[2]);
    hit.has_ahead = (ls_bool)self->looks_ahead;
    hit.normal = minus(vec3(0, 1, 0), gradient(ground));
    return hit;
}

// What is measured of one foot. The heel is under the ankle at rest, and the ball under the toe.
typedef struct sole {
    uint32_t ankle;
    uint32_t toe;
    ls_vec3 points[2];
    // On the platform: where each point touched down, and where the ankle and the knee last were.
    ls_vec3 touched[2];
    int is_touching[2];
    ls_vec3 last_places[2];
    int planted_frames;
    int plants;
    uint32_t contact;
    // Whether the animated foot is down, and has not been planted since it came down.
    int is_in_stance;
    int awaits_lock;
} sole;

static ls_mat4 placement_of(const ls_rig *rig) {
    ls_rig_info info;
    ls_rig_info_init(&info, sizeof info);
    CHECK_OK(ls_rig_get_info(rig, &info));
    return info.placement;
}

static sole sole_at_rest(const ls_rig *rig, const char *ankle) {
    sole self;
    memset(&self, 0, sizeof self);
    self.ankle = joint_named(rig, ankle);
    ls_pose *rest = rest_pose(rig);
    const ls_mat4 model = model_transform(rest, self.ankle);
    uint32_t parent = LS_NO_JOINT;
    const int has_toe = ls_rig_joint_parent(rig, self.ankle + 1, &parent) == LS_OK && parent == self.ankle;
    self.toe = self.ankle + (uint32_t)has_toe;
    for (int point = 0; point < 2; ++point) {
        const ls_vec3 above = placed_position(rest, point ? self.toe : self.ankle);
        const ls_vec3 way = minus(vec3(above.x, 0, above.z), placed_position(rest, self.ankle));
        float along[3];
        for (int axis = 0; axis < 3; ++axis) {
            const ls_vec3 placed = transform_vector(
                placement_of(rig), transform_vector(model, vec3(axis == 0, axis == 1, axis == 2)));
            along[axis] = (float)(dot(way, placed) / dot(placed, placed));
        }
        self.points[point] = vec3(along[0], along[1], along[2]);
    }
    ls_pose_destroy(rest);
    return self;
}

// The heel or the ball in character space.
static ls_vec3 sole_point(const figure *body, const sole *foot, int point) {
    return transform_point(placement_of(body->rig),
                           transform_point(model_transform(body->pose, foot->ankle), foot->points[point]));
}

// Reads the animated pose. A stance lasts from under 2 cm to over 5.
static void count_stances(const figure *body, double time, sole *foot, walk_result *result) {
    const double lift = fmin(sole_point(body, foot, 0).y, sole_point(body, foot, 1).y);
    if (!foot->is_in_stance && lift < 0.02) {
        foot->is_in_stance = 1;
        foot->awaits_lock = time > WARM_UP;
    } else if (foot->is_in_stance && lift > 0.05) {
        foot->is_in_stance = 0;
        result->stances += 1;
        result->missed_stances += foot->awaits_lock;
    }
}

// `root` is the character on its platform.
static void measure_joints(const walker *self, terrain ground, ls_mat4 root, sole *foot,
                           walk_result *result) {
    uint32_t joints[2] = {foot->ankle, 0};
    CHECK_OK(ls_rig_joint_parent(self->body.rig, foot->ankle, &joints[1]));
    for (int i = 0; i < 2; ++i) {
        const ls_vec3 now = transform_point(root, placed_position(self->body.pose, joints[i]));
        const double speed = foot->plants ? distance(now, foot->last_places[i]) * self->rate : 0;
        result->speed = fmax(result->speed, speed);
        result->ankle_speed = fmax(result->ankle_speed, i == 0 ? speed : 0);
        foot->last_places[i] = now;
    }
    const ls_vec3 toe = transform_point(root, placed_position(self->body.pose, foot->toe));
    result->toe_depth = fmax(result->toe_depth, foot->plants ? height(self, ground, toe, 0) - toe.y : 0);
}

static void measure_sole(const walker *self, terrain ground, ls_mat4 root, uint32_t leg, sole *foot,
                         walk_result *result) {
    const uint32_t contact = foot_report(&self->body, leg).contact;
    const int is_planted = contact == LS_CONTACT_PLANTED;
    foot->plants += is_planted && foot->contact != LS_CONTACT_PLANTED;
    foot->planted_frames += is_planted;
    foot->awaits_lock &= !is_planted;
    foot->contact = contact;

    ls_vec3 points[2];
    double tread = -INFINITY;
    double lowest = INFINITY;
    for (int i = 0; i < 2; ++i) {
        points[i] = transform_point(root, sole_point(&self->body, foot, i));
        tread = fmax(tread, height(self, ground, points[i], 0));
    }
    for (int i = 0; i < 2; ++i) {
        // A foot across the edge of a stair stands on the higher tread.
        const double gap = points[i].y - (ground <= STAIRS_DOWN ? tread : height(self, ground, points[i], 0));
        const int is_touching = is_planted && gap < 1e-3;
        if (is_touching && !foot->is_touching[i]) {
            foot->touched[i] = points[i];
        }
        foot->is_touching[i] = is_touching;
        result->slide = fmax(result->slide, is_touching ? distance(points[i], foot->touched[i]) : 0);
        lowest = fmin(lowest, gap);
    }
    result->sink = fmax(result->sink, is_planted ? -lowest : 0);
    result->hover = fmax(result->hover, is_planted && ground > STAIRS_DOWN ? lowest : 0);
}

// Animates the figure, and moves it on from `root`, its transform on the platform.
static ls_mat4 move(walker *self, terrain ground, double time, ls_mat4 root) {
    const double seconds = 1.0 / self->rate;
    const double degrees = self->animator ? 60 * sin(2 * time) : 0;
    ls_root_transform motion = {vec3(0, 0, self->speed * seconds), no_turn()};
    if (self->animator) {
        CHECK_OK(ls_animator_set_float(self->animator, 0, time < 2.8 || time > 4 ? 1.0F : 0.0F));
        CHECK_OK(ls_animator_tick(self->animator, seconds));
        CHECK_OK(ls_animator_evaluate(self->animator, self->body.pose, NULL));
        CHECK_OK(ls_animator_root_motion(self->animator, &motion));
    } else {
        animate(&self->body, seconds);
    }
    ls_vec3 position = transform_point(heading(degrees, origin_of(root)), motion.translation);
    position.y = (float)height(self, ground, position, 1);
    const ls_mat4 platform = platform_at(ground, time);
    place_figure(&self->body,
                 heading(degrees + platform_heading(ground, time), transform_point(platform, position)));
    CHECK_OK(ls_constraints_move_platform(self->body.stack, 7, &platform));
    return heading(degrees, position);
}

walk_result walk(walker *self, terrain ground) {
    ls_constraints *stack = self->body.stack;
    const double seconds = 1.0 / self->rate;
    sole soles[MOST_LEGS];
    ls_ground_hit in_flight[MOST_LEGS];
    walk_result result = {.plants = INT_MAX, .planted_share = 1};
    ls_mat4 root = translation(0.5, 0, self->start);
    for (size_t leg = 0; leg < self->leg_count; ++leg) {
        soles[leg] = sole_at_rest(self->body.rig, self->ankles[leg]);
    }
    CHECK_OK(ls_constraints_reset(stack));
    for (int frame = 0; frame < SECONDS * self->rate; ++frame) {
        const double time = frame * seconds;
        root = move(self, ground, time, root);
        for (uint32_t leg = 0; leg < self->leg_count; ++leg) {
            count_stances(&self->body, time, &soles[leg], &result);
            if (frame % self->frames_a_ray == 0) {
                in_flight[leg] = cast_rays(self, ground, time, leg);
            }
            if (self->frames_a_ray == 1 || frame % self->frames_a_ray == 1) {
                in_flight[leg].age = self->frames_a_ray == 1 ? 0 : (float)seconds;
                CHECK_OK(ls_constraints_set_ground(stack, leg, &in_flight[leg]));
            }
        }
        if (self->contacts) {
            CHECK_OK(ls_constraints_feed_contacts(stack, self->contacts, self->body.playhead, 1));
        }
        const double last_drop = foot_report(&self->body, 0).pelvis_drop;
        CHECK_OK(ls_constraints_solve(stack, self->body.pose, seconds));
        const double drop = foot_report(&self->body, 0).pelvis_drop;
        result.drop = fmax(result.drop, drop);
        result.drop_speed = fmax(result.drop_speed, fabs(drop - last_drop) * self->rate);
        for (uint32_t leg = 0; leg < self->leg_count; ++leg) {
            measure_joints(self, ground, root, &soles[leg], &result);
            measure_sole(self, ground, root, leg, &soles[leg], &result);
        }
    }
    for (size_t leg = 0; leg < self->leg_count; ++leg) {
        result.plants = soles[leg].plants < result.plants ? soles[leg].plants : result.plants;
        result.planted_share = fmin(result.planted_share, soles[leg].planted_frames * seconds / SECONDS);
    }
    printf(
        "  terrain %d, %3d Hz: slide %.2f mm, sink %.2f mm, hover %.2f mm, toe %3.0f mm deep, leg %4.1f m/s, "
        "drop %.2f m at %.1f m/s, %d of %d stances missed\n",
        ground, self->rate, 1e3 * result.slide, 1e3 * result.sink, 1e3 * result.hover, 1e3 * result.toe_depth,
        result.speed, result.drop, result.drop_speed, result.missed_stances, result.stances);
    return result;
}

walk_result check_walk(walker *self, terrain ground) {
    const walk_result result = walk(self, ground);
    CHECK_NEAR(result.slide, 0, 2e-3);
    CHECK_NEAR(result.sink, 0, 5e-3);
    CHECK_NEAR(result.hover, 0, 2e-3);
    // A swinging foot moves at some four times the body's speed; a stair taken in one frame would be 10 m/s.
    CHECK(result.speed < 8 * fmax(self->speed, self->size));
    CHECK(result.plants >= 3 && result.planted_share > 1.0 / 6);
    return result;
}
