// Damped and buffered parameters, and conditions.

#include "action.h"

static const int RATES[] = {10, 30, 240};

static void damping_is_a_critically_damped_spring_at_any_rate(void) {
    for (size_t i = 0; i < COUNT(RATES); i++) {
        const actor hero = create_actor("parameter x float 2 damp 0.2\nstate a clip zero\n");
        set_float(hero, "x", 1);
        CHECK_NEAR(value_of(hero, "x"), 1, 0);
        tick(hero, 0.5);
        set_float(hero, "x", 5);
        timeline(hero, 0.3, RATES[i]);
        CHECK_NEAR(value_of(hero, "x"), 5 - 4 * (1 + 3) * exp(-3), 1e-12);
        timeline(hero, 2, RATES[i]);
        CHECK_NEAR(value_of(hero, "x"), 5, 0);
        destroy_actor(hero);
    }
}

static void an_angle_goes_the_short_way(void) {
    const actor hero = create_actor("parameter yaw float 170 damp 0.2 wrap 360\nstate a clip zero\n");
    tick(hero, 0.1);
    set_float(hero, "yaw", -150);
    tick(hero, 0.3);
    CHECK_NEAR(value_of(hero, "yaw"), -150 - 40 * (1 + 3) * exp(-3), 1e-9);
    destroy_actor(hero);
}

static void a_buffered_trigger_waits_for_its_time_and_is_used_once(void) {
    for (size_t at = 0; at < 2 * COUNT(RATES); at++) {
        const actor hero = create_actor("version 2\nparameter go trigger buffer 0.32\nparameter wait float\n"
                                        "state a clip zero on_enter again\n"
                                        "transition a -> a when go and time > wait\n");
        set_float(hero, "wait", at % 2 ? 0.33 : 0.31);
        fire(hero, "go");
        CHECK_TEXT(timeline(hero, 1, RATES[at / 2]), at % 2 ? "" : "again@310");
        CHECK_NEAR(value_of(hero, "go"), 0, 0);
        destroy_actor(hero);
    }
    const actor hero = create_actor("parameter go trigger buffer 9\nstate a clip zero on_enter again\n"
                                    "transition a -> a when go\n");
    fire(hero, "go");
    CHECK_TEXT(timeline(hero, 1, 10), "again@0");
    destroy_actor(hero);
}

static int is_taken(const char *condition, int bits) {
    char text[256];
    (void)snprintf(text, sizeof text,
                   "parameter a bool\nparameter b bool\nparameter c bool\nparameter \"v(m)\" float 2\n"
                   "parameter n int 3\nstate x clip zero\nstate y clip zero\ntransition x -> y when %s\n",
                   condition);
    const actor hero = create_actor(text);
    set_bool(hero, "a", bits & 1);
    set_bool(hero, "b", bits & 2);
    set_bool(hero, "c", bits & 4);
    tick(hero, 0.1);
    const int taken = current(hero, 0).state == 1;
    destroy_actor(hero);
    return taken;
}

static void parentheses_group_and_parameters_compare(void) {
    for (int bits = 0; bits < 8; bits++) {
        const int a = bits & 1;
        const int b = bits >> 1 & 1;
        const int c = bits >> 2;
        CHECK_EQUAL(is_taken("(a or b) and c", bits), (a || b) && c);
        CHECK_EQUAL(is_taken("not (a and (b or not c))", bits), !(a && (b || !c)));
        CHECK_EQUAL(is_taken("((a)) or !(b or c)", bits), a || !(b || c));
    }
    CHECK(is_taken("(v(m) < n) and (n > v(m))", 0));
    CHECK(!is_taken("v(m) >= n", 0));
}

static void a_fade_time_can_be_a_parameter(void) {
    const actor hero = create_actor("parameter seconds float 0.4\nstate a clip zero\nstate b clip sixty\n"
                                    "transition a -> b fade 1 duration_by seconds\n");
    tick(hero, 0.2);
    CHECK_NEAR(elbow(hero), 30, 1e-3);
    destroy_actor(hero);
}

static void a_transition_can_return_to_the_previous_state(void) {
    const actor hero =
        create_actor("version 2\nparameter hit trigger\nparameter low bool\n"
                     "state stand clip zero\nstate crouch clip thirty\nstate flinch clip bend once\n"
                     "transition stand -> crouch when low\ntransition any -> flinch restart when hit\n"
                     "transition flinch -> previous when finished\n");
    for (int low = 0; low < 2; low++) {
        set_bool(hero, "low", low);
        tick(hero, 0.1);
        set_bool(hero, "low", 0);
        for (int blow = 0; blow < 2; blow++) {
            fire(hero, "hit");
            tick(hero, 0.5);
        }
        tick(hero, 0.6);
        CHECK_TEXT(current(hero, 0).name, low ? "crouch" : "stand");
    }
    destroy_actor(hero);
}

static void mistakes_are_named(void) {
    CHECK_REFUSED("parameter n int damp 1\nstate a clip zero\n", "line 1: only a float can be damped");
    CHECK_REFUSED("parameter x float wrap 360\nstate a clip zero\n", "line 1: wrap must be given with damp");
    CHECK_REFUSED("parameter x bool buffer 1\nstate a clip zero\n", "line 1: only a trigger can be buffered");
    CHECK_REFUSED("parameter x float damp -1\nstate a clip zero\n", "line 1: damp, wrap and buffer must be");
    CHECK_REFUSED("parameter x bool\nstate a clip zero\ntransition a -> a when (x or x\n",
                  "line 3: expected 'and', 'or' or ')'");
    CHECK_REFUSED("parameter x bool\nstate a clip zero\ntransition a -> a when time > x\n",
                  "line 3: 'x' is not a number");
}

int main(void) {
    RUN(damping_is_a_critically_damped_spring_at_any_rate);
    RUN(an_angle_goes_the_short_way);
    RUN(a_buffered_trigger_waits_for_its_time_and_is_used_once);
    RUN(parentheses_group_and_parameters_compare);
    RUN(a_fade_time_can_be_a_parameter);
    RUN(a_transition_can_return_to_the_previous_state);
    RUN(mistakes_are_named);
    return 0;
}
