// Event windows: each begin has one end.

#include "action.h"

static const int RATES[] = {1, 10, 30, 240};

#define SWING "version 2\nparameter go trigger\nclip bend\n window hit 0.25 0.55 value 7\n"

static void edges_come_at_their_times_in_each_playback(void) {
    static const char *const cases[][2] = {
        {SWING "state a clip bend once\n", "hit(@250 hit)@550"},
        {SWING "state a clip bend\n", "hit(@250 hit)@550 hit(@1250 hit)@1550"},
        {SWING "state a clip bend rate -1\n", "hit(@450 hit)@750 hit(@1450 hit)@1750"},
        {SWING "state a clip bend ping_pong\n", "hit(@250 hit)@550 hit(@1450 hit)@1750"},
        {SWING "state a clip bend once start 0.4\n", "hit(@0 hit)@150"},
        {"clip bend\n window seam 0.85 0.15\nstate a clip bend\n",
         "seam(@0 seam)@150 seam(@850 seam)@1150 seam(@1850"},
        {"clip bend\n window a 0 0.45\n window a 0.45 end\nstate a clip bend once\n",
         "a(@0 a)@450 a(@450 a)@1000"}};
    for (size_t at = 0; at < COUNT(cases) * COUNT(RATES); at++) {
        const actor hero = create_actor(cases[at / COUNT(RATES)][0]);
        CHECK_TEXT(timeline(hero, 2, RATES[at % COUNT(RATES)]), cases[at / COUNT(RATES)][1]);
        destroy_actor(hero);
    }
}

static void leaving_a_state_interrupts_its_window(void) {
    static const char *const graphs[] = {
        SWING "state a clip bend\nstate b clip zero\ntransition a -> b when go\n",
        SWING "state a clip bend\nstate b clip zero\ntransition a -> b fade 0.5 when go\n",
        SWING "state a clip bend\nstate b clip zero\ntransition a -> b inertialize 0.5 when go\n"};
    for (size_t i = 0; i < COUNT(graphs); i++) {
        const actor hero = create_actor(graphs[i]);
        tick(hero, 0.3);
        ls_event begin;
        CHECK_OK(ls_animator_events(hero.animator, &begin, 1));
        CHECK_NEAR(begin.value, 7, 0);
        CHECK(is_open(hero, "hit"));
        fire(hero, "go");
        CHECK_TEXT(timeline(hero, 1, 10), "hit)!@0");
        CHECK(!is_open(hero, "hit"));
        destroy_actor(hero);
    }
}

static void seeks_and_reversal_keep_the_pairs(void) {
    const actor hero = create_actor(SWING "state a clip bend\n");
    CHECK_OK(ls_animator_seek(hero.animator, 0, 0.3));
    tick(hero, 0.01);
    CHECK_TEXT(story(hero), "hit(");
    CHECK_OK(ls_animator_seek(hero.animator, 0, 0.5));
    tick(hero, 0.01);
    CHECK_TEXT(story(hero), "");
    tick(hero, -0.3);
    CHECK_TEXT(story(hero), "hit)");
    tick(hero, 0.1);
    CHECK_OK(ls_animator_seek(hero.animator, 0, 0.9));
    CHECK(is_open(hero, "hit"));
    tick(hero, 0);
    CHECK_TEXT(story(hero), "hit)!");
    destroy_actor(hero);
}

static void a_step_that_overflows_changes_nothing(void) {
    const actor hero = create_actor(SWING "state a clip bend\n");
    tick(hero, 0.3);
    const checkpoint before = save(hero, NULL);
    CHECK_FAILS(ls_animator_tick(hero.animator, 20), LS_ERROR_EVENT_OVERFLOW, "40 gameplay events");
    CHECK_FAILS(ls_animator_tick(hero.animator, 1e9), LS_ERROR_EVENT_OVERFLOW, "2000000000");
    const checkpoint after = save(hero, NULL);
    CHECK(are_equal(&before, &after));
    tick(hero, 2.5);
    CHECK_TEXT(story(hero), "hit) hit( hit) hit( hit)");
    destroy_actor(hero);
}

static void a_blend_keeps_a_window_open_when_its_leader_changes(void) {
    const actor hero = create_actor(SWING "parameter x float\nclip slow\n window hit 0.6 1.6\n"
                                          "state a blend1d x\n point bend 0\n point slow 1\n");
    tick(hero, 0.4);
    CHECK_TEXT(story(hero), "hit(");
    set_float(hero, "x", 1);
    CHECK_TEXT(timeline(hero, 1, 4), "hit)@800");
    destroy_actor(hero);
}

static void another_layer_can_wait_for_a_window(void) {
    for (size_t i = 0; i < COUNT(RATES); i++) {
        const actor hero = create_actor(SWING "state a clip bend once\nlayer top weight 0.5\n"
                                              "state off empty\nstate on clip zero on_enter on on_exit off\n"
                                              "transition off -> on when open hit\n"
                                              "transition on -> off when not open hit\n");
        CHECK_TEXT(timeline(hero, 1, RATES[i]), "hit(@250 on@250 hit)@550 off@550");
        destroy_actor(hero);
    }
}

static void swap_to(actor hero, const char *text) {
    ls_graph *graph = parse_graph(ls_graph_rig(ls_animator_graph(hero.animator)), text);
    CHECK_OK(ls_animator_swap_graph(hero.animator, graph, 0.1));
    ls_graph_release(graph);
}

static void a_swap_carries_windows_and_plays_or_ends_them(void) {
    const actor hero = create_actor(SWING "state a clip zero\nslot action\n");
    const ls_play_id id = play(hero, "bend", NULL);
    tick(hero, 0.3);
    swap_to(
        hero,
        "clip bend\n event other 0.9\n window hit 0.1 0.45\nstate b clip zero\nslot first\nslot action\n");
    CHECK(is_open(hero, "hit"));
    CHECK_NEAR(play_info(hero, id).time, 0.3, 1e-9);
    CHECK_TEXT(timeline(hero, 0.2, 10), "hit)@150");
    CHECK_OK(ls_animator_retime_play(hero.animator, id, 1, 0.2));
    tick(hero, 0.1);
    swap_to(hero, "state c clip zero\n");
    swap_to(hero, "state d clip zero\n");
    tick(hero, 0.1);
    CHECK_TEXT(story(hero), "hit)! action.!");
    ls_event ends[2];
    CHECK_OK(ls_animator_events(hero.animator, ends, 2));
    CHECK_EQUAL(ends[0].id, LS_NO_INDEX);
    CHECK_EQUAL(ends[1].value, id);
    CHECK_TEXT(timeline(hero, 1, 10), "");
    destroy_actor(hero);
}

static void mistakes_are_named(void) {
    CHECK_REFUSED("window hit 0 1\nstate a clip bend\n", "line 1: a window must follow its clip");
    CHECK_REFUSED("clip bend\n window hit 0 2\nstate a clip bend\n",
                  "line 2: window 'hit' has an edge at 2 s");
    CHECK_REFUSED("clip bend\n window hit 0.5 0.5\nstate a clip bend\n",
                  "line 2: window 'hit' has no length");
    CHECK_REFUSED(SWING " window hit 0.5 0.7\nstate a clip bend\n", "line 5: window 'hit' overlaps");
    CHECK_REFUSED(SWING "state a clip bend\ntransition a -> a when open hat\n",
                  "line 6: there is no window named 'hat'");
}

int main(void) {
    RUN(edges_come_at_their_times_in_each_playback);
    RUN(leaving_a_state_interrupts_its_window);
    RUN(seeks_and_reversal_keep_the_pairs);
    RUN(a_step_that_overflows_changes_nothing);
    RUN(a_blend_keeps_a_window_open_when_its_leader_changes);
    RUN(another_layer_can_wait_for_a_window);
    RUN(a_swap_carries_windows_and_plays_or_ends_them);
    RUN(mistakes_are_named);
    return 0;
}
