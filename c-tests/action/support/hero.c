#include "hero.h"

#include "figure.h"

static body load(const char *file, const char *clips, const char *graph, const char *setup,
                 const char *const joints[3]) {
    body loaded = {NULL, NULL, NULL, 0, {0, 0}};
    ls_load_options options;
    ls_load_options_init(&options, sizeof options);
    options.clip_files = &clips;
    options.clip_file_count = clips != NULL;
    CHECK_OK(ls_rig_load(file, &options, &loaded.rig));
    CHECK_OK(ls_graph_load(loaded.rig, source_path(graph), NULL, &loaded.graph));
    CHECK_OK(ls_setup_load(loaded.rig, NULL, source_path(setup), &loaded.setup));
    loaded.chest = joint_named(loaded.rig, joints[0]);
    loaded.ankles[0] = joint_named(loaded.rig, joints[1]);
    loaded.ankles[1] = joint_named(loaded.rig, joints[2]);
    return loaded;
}

body load_mannequin(void) {
    static const char *const joints[] = {"chest", "foot_l", "foot_r"};
    return load(mannequin_path(), source_path("assets/action.usda"), "assets/action.graph",
                "assets/mannequin.setup", joints);
}

body load_humanoid(void) {
    static const char *const joints[] = {"DEF-spine.003", "DEF-foot.L", "DEF-foot.R"};
    return load(corpus_path("gltf/quaternius/human-base-animations.glb"), NULL,
                "assets/action_humanoid.graph", "tests/fixtures/humanoid.setup", joints);
}

void release_body(body body) {
    ls_setup_release(body.setup);
    ls_graph_release(body.graph);
    ls_rig_release(body.rig);
}

actor create_hero(body body) {
    actor hero = {NULL, rest_pose(body.rig)};
    CHECK_OK(ls_animator_create(body.graph, NULL, &hero.animator));
    return hero;
}

ls_constraints *create_feet(body body) {
    ls_constraints *stack = NULL;
    CHECK_OK(ls_constraints_create(body.rig, NULL, &stack));
    CHECK_OK(ls_constraints_set_setup(stack, body.setup));
    return stack;
}

ls_mat4 world_of(actor hero) {
    const ls_root_transform location = info(hero).location;
    return heading(atan2((double)location.rotation.y, (double)location.rotation.w) * 360 / PI,
                   location.translation);
}

void pose_on_ground(actor hero, ls_constraints *stack) {
    const ls_mat4 world = world_of(hero);
    CHECK_OK(ls_constraints_set_world(stack, &world));
    posed(hero);
    for (uint32_t leg = 0; leg < 2; leg++) {
        ls_ground_hit hit;
        ls_ground_hit_init(&hit, sizeof hit);
        ls_vec3 heel;
        CHECK_OK(ls_constraints_foot_probe(stack, hero.pose, leg, &heel, &hit.position));
        hit.position.y = 0;
        CHECK_OK(ls_constraints_set_ground(stack, leg, &hit));
    }
    CHECK_OK(ls_animator_solve(hero.animator, hero.pose, stack));
}

// Whether the clip that plays has a foot in a stance, by the contacts that are detected in it alone. Those
// begin while the foot still skims the ground and end as it pushes off, so a share of each end can be left
// out.
static int is_in_stance(actor hero, const ls_contact_track *contacts, uint32_t leg, double margin) {
    const ls_active_clip playing = active_clip(hero, 0);
    const double duration = ls_clip_duration(playing.clip);
    for (uint32_t index = 0; index < ls_contact_track_count(contacts); index++) {
        ls_contact_span span;
        ls_contact_span_init(&span, sizeof span);
        CHECK_OK(ls_contact_track_span(contacts, index, &span));
        const double share = fmod(playing.time - span.start + duration, duration) /
                             fmod(span.end - span.start + duration, duration);
        if (span.leg == leg && share >= margin && share <= 1 - margin) {
            return 1;
        }
    }
    return 0;
}

// Follows one foot's heel and ball. A foot may roll about either, so in each frame the one that has moved
// less has slid, as in lissom check.
typedef struct sole {
    ls_vec3 points[2];
    ls_vec3 last[2];
    int was_down;
    double slid;
    double worst;
    int stances;
} sole;

static sole sole_at_rest(body body, uint32_t leg) {
    ls_constraints *stack = create_feet(body);
    ls_pose *rest = rest_pose(body.rig);
    ls_rig_info rig;
    ls_rig_info_init(&rig, sizeof rig);
    CHECK_OK(ls_rig_get_info(body.rig, &rig));
    sole made = {{{0, 0, 0}, {0, 0, 0}}, {{0, 0, 0}, {0, 0, 0}}, 0, 0, 0, 0};
    CHECK_OK(ls_constraints_foot_probe(stack, rest, leg, &made.points[0], &made.points[1]));
    for (int at = 0; at < 2; at++) {
        const ls_vec3 offset = minus(made.points[at], placed_position(rest, body.ankles[leg]));
        const ls_mat4 ankle = model_transform(rest, body.ankles[leg]);
        double parts[3];
        for (int axis = 0; axis < 3; axis++) {
            const ls_vec3 along = transform_vector(
                rig.placement, transform_vector(ankle, vec3(axis == 0, axis == 1, axis == 2)));
            parts[axis] = dot(offset, along) / dot(along, along);
        }
        made.points[at] = vec3(parts[0], parts[1], parts[2]);
    }
    ls_pose_destroy(rest);
    ls_constraints_destroy(stack);
    return made;
}

static void follow_sole(sole *foot, actor hero, body body, uint32_t leg, int is_down) {
    ls_rig_info rig;
    ls_rig_info_init(&rig, sizeof rig);
    CHECK_OK(ls_rig_get_info(body.rig, &rig));
    double least = INFINITY;
    for (int at = 0; at < 2; at++) {
        const ls_vec3 model = transform_point(model_transform(hero.pose, body.ankles[leg]), foot->points[at]);
        const ls_vec3 now = transform_point(world_of(hero), transform_point(rig.placement, model));
        least = fmin(least, hypot((double)now.x - foot->last[at].x, (double)now.z - foot->last[at].z));
        foot->last[at] = now;
    }
    foot->stances += is_down && !foot->was_down;
    foot->slid = is_down && foot->was_down ? foot->slid + least : 0;
    foot->was_down = is_down;
    foot->worst = fmax(foot->worst, foot->slid);
}

typedef struct gait {
    double speed_error;
    // Before foot locking and after it: in the middle 70% of a contact, and then in all of it.
    double slides[4];
    int stances;
} gait;

static gait measure_gait(body body, double speed, double angle, int rate) {
    const actor hero = create_hero(body);
    const actor ahead = create_hero(body);
    ls_constraints *stack = create_feet(body);
    sole soles[8];
    for (uint32_t at = 0; at < 8; at++) {
        soles[at] = sole_at_rest(body, at % 2);
    }
    set_float(ahead, "speed", speed);
    set_float(hero, "speed", speed);
    set_float(hero, "direction", radians(angle));
    timeline(hero, 0.5, 10);
    timeline(ahead, 0.5, 10);
    CHECK_EQUAL(ls_animator_active_clip_count(hero.animator), 1);
    ls_contact_track *contacts = NULL;
    CHECK_OK(ls_contact_track_detect(body.rig, active_clip(hero, 0).clip, body.setup, &contacts));
    gait found = {0, {0}, 0};
    for (int frame = -rate; frame < 5 * rate / 2; frame++) {
        tick(hero, 1.0 / rate);
        tick(ahead, 1.0 / rate);
        posed(hero);
        for (uint32_t at = 0; at < 8; at++) {
            if (at == 4) {
                pose_on_ground(hero, stack);
            }
            if (frame >= 0) {
                follow_sole(&soles[at], hero, body, at % 2,
                            is_in_stance(hero, contacts, at % 2, at & 2 ? 0 : 0.15));
            }
        }
        if (frame >= 0) {
            const ls_vec3 wanted = vec3(speed * sin(radians(angle)), 0, speed * cos(radians(angle)));
            found.speed_error = fmax(found.speed_error,
                                     distance(scaled(root_motion(hero).translation, rate), wanted) / speed);
            const ls_vec3 facing = vec3(0, 0, 1);
            CHECK_VEC3(model_axis(hero.pose, body.chest, facing),
                       model_axis(posed(ahead), body.chest, facing), 1e-4);
        }
    }
    for (int at = 0; at < 8; at++) {
        const int kind = at / 4 + (at & 2);
        found.slides[kind] = fmax(found.slides[kind], soles[at].worst);
    }
    found.stances = soles[2].stances + soles[3].stances;
    ls_contact_track_release(contacts);
    ls_constraints_destroy(stack);
    destroy_actor(hero);
    destroy_actor(ahead);
    return found;
}

void check_gaits(body body) {
    static const double speeds[] = {0.3, 0.7, 1.05, 1.3, 1.8, 2.2, 3.5, 4.5, 6};
    static const double angles[] = {0, 45, -90, 90};
    static const int rates[] = {30, 60, 240};
    gait worst = {0, {0}, 0};
    for (size_t speed = 0; speed < COUNT(speeds); speed++) {
        gait most = {0, {0}, 0};
        for (size_t at = 0; at < 6; at++) {
            const gait found = measure_gait(body, speeds[speed], angles[at % COUNT(angles)],
                                            rates[(at + speed) % COUNT(rates)]);
            most.speed_error = fmax(most.speed_error, found.speed_error);
            for (size_t kind = 0; kind < COUNT(most.slides); kind++) {
                most.slides[kind] = fmax(most.slides[kind], found.slides[kind]);
            }
            most.stances += found.stances;
        }
        printf("%.1f m/s: velocity off by %.3f%%; in %d stances a foot slides %.1f mm, and %.1f mm before "
               "locking; over whole contacts %.1f and %.1f mm\n",
               speeds[speed], 100 * most.speed_error, most.stances, 1000 * most.slides[1],
               1000 * most.slides[0], 1000 * most.slides[3], 1000 * most.slides[2]);
        CHECK(most.stances >= 12);
        worst.speed_error = fmax(worst.speed_error, most.speed_error);
        worst.slides[0] = fmax(worst.slides[0], most.slides[0]);
        worst.slides[1] = fmax(worst.slides[1], most.slides[1]);
    }
    CHECK_NEAR(worst.speed_error, 0, 0.02);
    CHECK_NEAR(worst.slides[0], 0, 0.05);
    CHECK_NEAR(worst.slides[1], 0, 0.01);
}
