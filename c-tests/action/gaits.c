// Speed matching, stride warping and orientation warping.

#include "hero.h"

#define LEGS "leg thigh_l shin_l foot_l\nleg thigh_r shin_r foot_r\n"
#define WALK "parameter v float\nparameter way float\nclip walk travel 0 0 1.3\n"

static body mannequin;

static void the_rate_and_the_stride_share_a_speed_within_their_bounds(void) {
    // The share of the clip's speed that is asked for, then the rate and the stride.
    static const double cases[][3] = {{1, 1, 1},      {0.64, 0.8, 0.8}, {0.3, 0.6, 0.5},
                                      {0, 0.6, 0.25}, {1.8, 1.5, 1.2},  {9, 2, 1.2}};
    const actor hero = create_actor_on(
        mannequin.rig, LEGS WALK "state go clip walk speed_by v rate_range 0.6 2 stride_range 0.25 1.2\n",
        NULL);
    for (size_t i = 0; i < COUNT(cases); i++) {
        set_float(hero, "v", 1.3 * cases[i][0]);
        tick(hero, 0.5);
        CHECK_NEAR(current(hero, 0).rate, cases[i][1], 2e-4);
        CHECK_NEAR(current(hero, 0).stride, cases[i][2], 2e-4);
        CHECK_NEAR(root_motion(hero).translation.z, 0.5 * 1.3 * cases[i][1] * cases[i][2], 2e-4);
    }
    destroy_actor(hero);
}

static void without_legs_the_rate_alone_follows(void) {
    const actor hero = create_actor_on(mannequin.rig, WALK "state go clip walk speed_by v\n", NULL);
    set_float(hero, "v", 1.95);
    tick(hero, 0.4);
    CHECK_NEAR(active_clip(hero, 0).time, 0.6, 1e-6);
    destroy_actor(hero);
}

static void a_blend_space_follows_a_speed_outside_its_points(void) {
    static const double speeds[] = {0.3, 1.3, 2.4, 3.5, 6};
    const actor hero = create_actor_on(
        mannequin.rig,
        LEGS WALK "clip run travel 0 0 3.5\nstate go blend1d v speed_by v\n point walk 1.3\n point run 3.5\n",
        NULL);
    for (size_t i = 0; i < COUNT(speeds); i++) {
        set_float(hero, "v", speeds[i]);
        tick(hero, 0.1);
        CHECK_NEAR(root_motion(hero).translation.z, 0.1 * speeds[i], 1e-4);
    }
    destroy_actor(hero);
}

static void the_legs_do_not_flip_as_the_direction_passes_behind(void) {
    const actor hero =
        create_actor_on(mannequin.rig, LEGS WALK "state go clip walk direction_by way max_angle 90\n", NULL);
    static const double cases[][2] = {{60, 60}, {135, 45}, {179, 1}, {181, -1}, {270, -90}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        set_float(hero, "way", cases[i][0] * PI / 180);
        tick(hero, 0.2);
        CHECK_NEAR(current(hero, 0).warp_angle * 180 / PI, cases[i][1], 0.01);
    }
    destroy_actor(hero);
}

static void the_warp_fades_with_the_blends_own_travel(void) {
    const actor hero = create_actor_on(mannequin.rig,
                                       LEGS WALK "parameter fast float 9\n"
                                                 "state go blend1d v speed_by fast direction_by way\n"
                                                 " point idle 0\n point walk 1.3\n",
                                       NULL);
    // The blend's speed, and 3t^2 - 2t^3 of its share of 0.25 m/s.
    static const double cases[][2] = {{0, 0}, {0.0025, 0.000298}, {0.125, 0.5}, {0.3, 1}, {0, 0}};
    set_float(hero, "way", 1.5);
    for (size_t i = 0; i < COUNT(cases); i++) {
        set_float(hero, "v", cases[i][0]);
        tick(hero, 0.2);
        CHECK_NEAR(current(hero, 0).warp_angle, 1.5 * cases[i][1], 2e-4);
        CHECK_NEAR(current(hero, 0).stride, 1 + 0.25 * cases[i][1], 2e-4);
    }
    destroy_actor(hero);
}

static void the_legs_turn_at_a_limited_rate_when_the_travel_reverses(void) {
    static const int rates[] = {10, 30, 240};
    for (size_t i = 0; i < COUNT(rates); i++) {
        const actor hero = create_actor_on(mannequin.rig,
                                           LEGS WALK "state go blend1d v direction_by way\n"
                                                     " point walk -1 rate -1\n point walk 1\n",
                                           NULL);
        set_float(hero, "way", 1.5);
        set_float(hero, "v", 1);
        tick(hero, 1.0 / rates[i]);
        CHECK_NEAR(current(hero, 0).warp_angle, 1.5, 2e-4);
        set_float(hero, "v", -1);
        timeline(hero, 0.1, rates[i]);
        CHECK_NEAR(current(hero, 0).warp_angle, 0.5, 3e-3);
        timeline(hero, 0.3, rates[i]);
        CHECK_NEAR(current(hero, 0).warp_angle, 1.5 - PI, 2e-4);
        destroy_actor(hero);
    }
}

static void the_hero_falls_on_after_missing_a_ledge(void) {
    static const struct {
        double height;
        const char *state;
        double on_ground;
    } steps[] = {{2, "air/fall", 0}, {0.5, "land", 1}, {20, "air/fall", 0}, {0.5, "land", 1}};
    const actor hero = create_hero(mannequin);
    set_bool(hero, "grounded", 0);
    set_bool(hero, "falling", 1);
    for (size_t i = 0; i < COUNT(steps); i++) {
        set_float(hero, "height", steps[i].height);
        timeline(hero, 0.5, 30);
        CHECK_TEXT(current(hero, 0).name, steps[i].state);
        CHECK_NEAR(value_of(hero, "on_ground"), steps[i].on_ground, 1e-6);
    }
    destroy_actor(hero);
}

static void a_curve_lifts_and_plants_a_foot(void) {
    const actor hero = create_actor_on(mannequin.rig,
                                       "parameter down float from curve down\ncontact 0 down\nclip idle\n "
                                       "curve down 0 0 1 0 1.1 1\nstate stand clip idle\n",
                                       NULL);
    ls_constraints *stack = create_feet(mannequin);
    for (uint32_t frame = 1; frame <= 48; frame++) {
        tick(hero, 1.0 / 30);
        pose_on_ground(hero, stack);
        for (uint32_t leg = 0; leg < 2 && frame % 24 == 0; leg++) {
            ls_foot_report foot;
            ls_foot_report_init(&foot, sizeof foot);
            CHECK_OK(ls_constraints_foot_report(stack, leg, &foot));
            CHECK_EQUAL(foot.contact, leg == 0 && frame == 24 ? LS_CONTACT_FREE : LS_CONTACT_PLANTED);
        }
    }
    ls_constraints_destroy(stack);
    destroy_actor(hero);
}

static void the_feet_follow_the_movement(void) {
    check_gaits(mannequin);
}

static void check_refused(const char *text, const char *part) {
    ls_graph *graph = NULL;
    CHECK_FAILS(ls_graph_parse(mannequin.rig, text, NULL, &graph), LS_ERROR_INVALID_GRAPH, part);
}

static void mistakes_are_named(void) {
    check_refused(WALK "state go clip idle speed_by v\n", "line 4: no clip of the state travels");
    check_refused(WALK "state go clip walk direction_by way\n", "line 4: direction_by and stride_range need");
    check_refused(WALK "state go clip walk speed_by v rate_range 2 1\n", "line 4: rate_range must run");
    check_refused("leg shin_l thigh_l foot_l\nstate go clip walk\n", "line 1: a leg's knee must lie below");
    check_refused(LEGS "chest shin_l\nstate go clip walk\n", "line 3: the chest must be on a branch");
}

int main(void) {
    mannequin = load_mannequin();
    RUN(the_rate_and_the_stride_share_a_speed_within_their_bounds);
    RUN(without_legs_the_rate_alone_follows);
    RUN(a_blend_space_follows_a_speed_outside_its_points);
    RUN(the_legs_do_not_flip_as_the_direction_passes_behind);
    RUN(the_warp_fades_with_the_blends_own_travel);
    RUN(the_legs_turn_at_a_limited_rate_when_the_travel_reverses);
    RUN(the_hero_falls_on_after_missing_a_ledge);
    RUN(a_curve_lifts_and_plants_a_foot);
    RUN(mistakes_are_named);
    RUN(the_feet_follow_the_movement);
    release_body(mannequin);
    return 0;
}
