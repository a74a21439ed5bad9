// Spring bones: one bone against hand calculations, and the hero's outfit at a run.

#include "hero.h"

static figure rod;

// A bone of half a metre, from (0, 1, 0) in a direction.
static void set_up(ls_vec3 direction, const char *text) {
    static const char *const paths[] = {"base", "base/rod", "base/rod/tip", "base/rod/twig",
                                        "base/rod/twig/bud"};
    const ls_transform bone = transform(scaled(direction, 0.5), no_turn());
    const ls_transform rest[] = {transform(vec3(0, 1, 0), no_turn()), transform(vec3(0, 0, 0), no_turn()),
                                 bone, bone, transform(vec3(0, 0, 0.2), no_turn())};
    rod = make_figure(build_rig(paths, rest, COUNT(paths)));
    dress(&rod, NULL, text);
}

static void play(int frames) {
    for (int frame = 0; frame < frames; ++frame) {
        step(&rod, FRAME);
    }
}

static ls_vec3 bone(void) {
    return minus(position_of(&rod, "tip"), position_of(&rod, "rod"));
}

static double degrees_from_down(void) {
    return degrees_between(bone(), vec3(0, -1, 0));
}

#define LEVEL vec3(1, 0, 0)
#define DOWN vec3(0, -1, 0)

static void it_starts_at_rest_where_gravity_and_stiffness_balance(void) {
    set_up(LEVEL, "spring rod to tip stiffness 1");
    play(1);
    const ls_vec3 first = bone();
    CHECK_VEC3(first, scaled(unit(vec3(4 * PI * PI * 0.5, -9.81, 0)), 0.5), 2e-4);
    play(60);
    CHECK_VEC3(bone(), first, 2e-4);

    // With gravity along the bone, it does not sag.
    const ls_vec3 calm = vec3(0, 0, 0);
    const ls_vec3 sideways = LEVEL;
    CHECK_OK(ls_constraints_set_spring_forces(rod.stack, &calm, &sideways));
    play(200);
    CHECK_VEC3(bone(), vec3(0.5, 0, 0), 1e-3);
    destroy_figure(&rod);
}

static void a_pendulum_has_its_period_and_loses_its_swing_by_the_damping(void) {
    set_up(DOWN, "spring rod to tip stiffness 0 damping 0.5 drag 0 rate 240");
    play(3);
    stand_at(&rod, translation(0.05, 0, 0));
    play(1);
    const double first = bone().x;
    CHECK(first < -0.04);
    // A period of 2 pi sqrt(0.5 / 9.81) is 85 frames. Keeping the length adds a damping of g / length / rate.
    play(85);
    CHECK_NEAR(bone().x, first * exp(-0.5 * (0.5 + 9.81 / 0.5 / 240) * 85 * FRAME), 3e-4);
    destroy_figure(&rod);
}

static void wind_and_the_characters_own_speed_blow_it_aside_alike(void) {
    // A drag of 2 in a wind of 3 m/s pushes with 6 m/s².
    const double expected = atan(6 / 9.81) * 180 / PI;
    const ls_vec3 wind = vec3(3, 0, 0);
    set_up(DOWN, "spring rod to tip stiffness 0 drag 2");
    CHECK_OK(ls_constraints_set_spring_forces(rod.stack, &wind, NULL));
    play(200);
    CHECK(bone().x > 0);
    CHECK_NEAR(degrees_from_down(), expected, 0.6);
    destroy_figure(&rod);

    static const char *const texts[] = {"spring rod to tip stiffness 0 drag 2",
                                        "spring rod to tip stiffness 0 drag 4 inertia 0.5",
                                        "spring rod to tip stiffness 0 drag 2 inertia 0",
                                        "spring rod to tip stiffness 0 drag 2 max-angle 10"};
    const double angles[] = {expected, expected, 0, 10};
    for (size_t at = 0; at < COUNT(texts); ++at) {
        set_up(DOWN, texts[at]);
        for (int frame = 0; frame < 300; ++frame) {
            stand_at(&rod, translation(-3 * FRAME * frame, 0, 0));
            play(1);
        }
        CHECK_NEAR(degrees_from_down(), angles[at], 1);
        destroy_figure(&rod);
    }
}

static void a_character_that_starts_at_speed_gives_no_kick(void) {
    set_up(DOWN, "spring rod drag 0");
    for (int frame = 0; frame < 30; ++frame) {
        stand_at(&rod, translation(8 * FRAME * frame, 0, 0));
        play(1);
        CHECK(degrees_from_down() < 0.1);
    }
    // A hitch of ten seconds at the same speed, a reset, and a teleport without one.
    stand_at(&rod, translation(8 * FRAME * 29 + 80, 0, 0));
    step(&rod, 10);
    CHECK(degrees_from_down() < 0.1);
    CHECK_OK(ls_constraints_reset(rod.stack));
    for (int frame = 0; frame < 10; ++frame) {
        stand_at(&rod, translation(0, 0, frame < 5 ? 0 : 500));
        play(1);
        CHECK(degrees_from_down() < 0.1);
    }
    const ls_vec3 origin = vec3(1, 0, 0);
    CHECK_OK(ls_constraints_shift_origin(rod.stack, &origin));
    play(2);
    CHECK(degrees_from_down() < 0.1);
    destroy_figure(&rod);
}

static void it_rests_on_planes_and_on_each_kind_of_shape(void) {
    // Each has its top 0.7 m high where the tip comes down, 0.42 m out. The tip is a ball of 3 cm.
    static const char *const colliders[] = {
        "plane it at 0 0.7 0",
        "shape it box 2 0.2 2 on base at 0 -0.4 0",
        "shape it tapered-box 3 0.2 3 2 2 at 0 0.6 0",
        "shape it cylinder 1 0.4 at 0 0.5 0",
        "shape it capsule 0.2 2 at 0 0.5 0 turn 0 0 90",
        "shape it sphere 0.2 at 0.4208 0.5 0",
    };
    for (size_t at = 0; at < COUNT(colliders); ++at) {
        char text[200];
        snprintf(text, sizeof text, "spring rod to tip stiffness 0 radius 0.03 collide it\n%s",
                 colliders[at]);
        set_up(LEVEL, text);
        play(60);
        CHECK_NEAR(position_of(&rod, "tip").y, 0.73, 2e-3);
        destroy_figure(&rod);
    }
    set_up(LEVEL,
           "shape it sphere 0.3 at 0.5 1 0\nspring rod to tip stiffness 0 radius 0.05 collide inside it");
    play(60);
    CHECK_NEAR(distance(position_of(&rod, "tip"), vec3(0.5, 1, 0)), 0.25, 1e-3);
    destroy_figure(&rod);
}

static void branches_swing_too_and_settings_vary_along_a_chain(void) {
    set_up(LEVEL, "spring rod stiffness 1000 0");
    play(200);
    CHECK_VEC3(bone(), vec3(0.5, 0, 0), 1e-3);
    CHECK_VEC3(position_of(&rod, "bud"), vec3(0.5, 0.8, 0), 1e-3);
    CHECK_EQUAL(count_gizmo_lines(&rod, LS_GIZMO_SPRING), 2);
    destroy_figure(&rod);
}

static void it_fades_by_weight_label_and_lod(void) {
    set_up(LEVEL, "spring rod to tip stiffness 0 gravity 30 label tail max-lod 1 ease 0.5");
    play(60);
    CHECK_NEAR(degrees_from_down(), 0, 0.1);
    CHECK_OK(ls_constraints_suppress_label(rod.stack, "tail", 0.5F));
    play(60);
    CHECK_NEAR(degrees_from_down(), 45, 0.1);
    CHECK_OK(ls_constraints_set_lod(rod.stack, 2));
    play(1);
    CHECK_NEAR(degrees_from_down(), 46, 1);
    play(30);
    CHECK_VEC3(bone(), vec3(0.5, 0, 0), 0);
    destroy_figure(&rod);
}

// A run at 3.5 m/s along a bend.
static void run_to(figure *hero, double time, double seconds, double units_per_metre) {
    const double angle = 0.3 * time;
    ls_mat4 world = heading(angle * 180 / PI, scaled(vec3(1 - cos(angle), 0, sin(angle)), 3.5 / 0.3));
    for (int at = 0; at < 15; ++at) {
        world.m[at] *= (float)units_per_metre;
    }
    stand_at(hero, world);
    step(hero, seconds);
}

static void run_on_a_bend(figure *hero, double time, double seconds) {
    run_to(hero, time, seconds, 1);
}

// It swerves at up to 5 m/s², from the first frame on, while its speed rises and falls.
static void weave(figure *hero, double time, double seconds) {
    stand_at(hero, heading(35 * sin(2.5 * time),
                           vec3(0.8 * (1 - cos(2.5 * time)), 0, 3.5 * time + 0.5 * sin(2 * time))));
    step(hero, seconds);
}

static void compare_frame_rates(void (*move)(figure *, double time, double seconds)) {
    static const int frames_in_a_sixth[] = {10, 5, 40, 24};
    figure heroes[COUNT(frames_in_a_sixth)];
    double worst[COUNT(heroes)] = {0};
    for (size_t at = 0; at < COUNT(heroes); ++at) {
        heroes[at] = load_hero("run", "", NULL);
        move(&heroes[at], 0, 0);
    }
    for (int sixth = 0; sixth < 18; ++sixth) {
        for (size_t at = 0; at < COUNT(heroes); ++at) {
            const int frames = frames_in_a_sixth[at];
            for (int frame = 1; frame <= frames; ++frame) {
                move(&heroes[at], (sixth + (double)frame / frames) / 6, 1.0 / (6 * frames));
            }
            worst[at] = fmax(worst[at], largest_distance(heroes[0].pose, heroes[at].pose));
        }
    }
    printf("From 60 Hz: %.2f mm at 30, %.2f mm at 240, %.2f mm at 144\n", 1e3 * worst[1], 1e3 * worst[2],
           1e3 * worst[3]);
    CHECK(worst[1] < 2e-3 && worst[2] < 2e-3);
    for (size_t at = 0; at < COUNT(heroes); ++at) {
        destroy_figure(&heroes[at]);
    }
}

static void the_motion_is_the_same_at_any_frame_rate(void) {
    compare_frame_rates(run_on_a_bend);
    compare_frame_rates(weave);
}

static void a_rig_and_a_world_in_centimetres_move_alike(void) {
    ls_load_options options;
    ls_load_options_init(&options, sizeof options);
    options.convert = 1;
    options.convert_metres_per_unit = 0.01;
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load(source_path("assets/hero.usda"), &options, &rig));
    figure twins[] = {load_figure(source_path("assets/hero.usda"), "run"), make_figure(rig)};
    CHECK_OK(ls_playhead_create(rig, clip_named(rig, "run"), NULL, &twins[1].playhead));
#define SPRINGS                                                                                              \
    "\nspring hair_0 radius 0.04 collide head\nspring cape0_0\nspring cape1_0\nlink chains cape0_0 cape1_0"
    dress(&twins[0], NULL, "shape head sphere 0.1 on head at 0 0.085 0" SPRINGS);
    dress(&twins[1], NULL, "shape head sphere 10 on head at 0 8.5 0" SPRINGS);
    double worst = 0;
    for (int frame = 0; frame < 120; ++frame) {
        run_to(&twins[0], frame * FRAME, FRAME, 1);
        run_to(&twins[1], frame * FRAME, FRAME, 100);
        worst = fmax(worst, largest_distance(twins[0].pose, twins[1].pose));
    }
    printf("In centimetres: %.3f mm\n", 1e3 * worst);
    CHECK(worst < 2e-3);
    destroy_figure(&twins[0]);
    destroy_figure(&twins[1]);
}

static void fast_legs_stay_inside_the_skirt(void) {
    figure hero = load_hero("run", "", NULL);
    CHECK_OK(ls_playhead_set_rate(hero.playhead, 2));
    skirt_fit fit = {0, INFINITY};
    for (int frame = 0; frame < 150; ++frame) {
        run_to(&hero, 2 * frame * FRAME, FRAME, 1);
        measure_skirt(&hero, &fit);
    }
    printf("At 7 m/s: %d escapes, %.0f mm from a thigh's axis\n", fit.escapes, 1e3 * fit.clearance);
    // A thigh's radius is 53 mm at the knee.
    CHECK(fit.escapes == 0 && fit.clearance > 0.05);
    destroy_figure(&hero);
}

static void bad_text_names_its_cause(void) {
    set_up(DOWN, "");
    check_refused(rod.rig, "\nspring rod collide nothing",
                  "line 2: there is no shape, tag or plane named 'nothing'");
    check_refused(rod.rig, "spring tip", "given a bone");
    check_refused(rod.rig, "spring twig to tip", "the joint after `to` must be below");
    check_refused(rod.rig, "spring rod damping 1 -1", "from 0 to 10000");
    check_refused(rod.rig, "spring rod rate 5", "from 10 to 1000");
    check_refused(rod.rig, "spring twig\nlink chains twig tip",
                  "line 2: spring 'tip': it is linked, but no spring covers it");
    check_refused(rod.rig, "spring twig\nspring tip tip 0.1 label other\nlink chains twig tip",
                  "line 3: spring 'tip': linked chains must");
    check_refused(rod.rig, "spring rod\nspring tip tip 0.1\nlink chains twig tip\n\nlink chains tip twig",
                  "line 5: spring 'tip': it is linked twice");
    const ls_vec3 zero = vec3(0, 0, 0);
    CHECK_FAILS(ls_constraints_set_spring_forces(rod.stack, &zero, &zero), LS_ERROR_INVALID_ARGUMENT,
                "gravity");
    destroy_figure(&rod);
}

int main(void) {
    RUN(it_starts_at_rest_where_gravity_and_stiffness_balance);
    RUN(a_pendulum_has_its_period_and_loses_its_swing_by_the_damping);
    RUN(wind_and_the_characters_own_speed_blow_it_aside_alike);
    RUN(a_character_that_starts_at_speed_gives_no_kick);
    RUN(it_rests_on_planes_and_on_each_kind_of_shape);
    RUN(branches_swing_too_and_settings_vary_along_a_chain);
    RUN(it_fades_by_weight_label_and_lod);
    RUN(the_motion_is_the_same_at_any_frame_rate);
    RUN(a_rig_and_a_world_in_centimetres_move_alike);
    RUN(fast_legs_stay_inside_the_skirt);
    RUN(bad_text_names_its_cause);
    return 0;
}
