// Random plays, cancels, seeks and swaps: every window and every play ends exactly once.

#include "action.h"

enum { SEEDS = 40, TICKS = 1500, LAYERS = 6, MOST_PLAYS = 4096 };

#define PARAMETERS                                                                                           \
    "parameter a trigger buffer 0.2\nparameter b trigger\nparameter x float damp 0.1\nparameter n int\n"
#define BEND "clip bend\n window hit 0.1 0.4\n window chain 0.4 0.8\n window seam 0.9 0.05\n"
#define COMBO                                                                                                \
    "slot action blend_in 0.1 blend_out 0.3\n"                                                               \
    " section combo/a clip bend to 0.6 next combo/b\n section combo/b clip bend from 0.6\n"                  \
    " section combo/c clip slow from 0.2 to 0.7 loop\n section combo/d clip slide inertialize 0.1 next "     \
    "combo/a\n"                                                                                              \
    " transition none -> combo fade 0.1 when a\n transition combo -> combo/c fade 0.2 when a and open "      \
    "chain\n"                                                                                                \
    " transition combo -> none inertialize 0.1 when b and not open hit\n"

// They share some names, and each lacks some of the others'.
static const char *const GRAPHS[] = {
    "version 2\n" PARAMETERS BEND
    "clip slow\n window hit 0.3 1.9\nclip slide root_motion planar\n window all 0 end\n"
    "layer body\n state idle blend1d x\n  point bend 0\n  point inner 1\n state swing clip slow ping_pong\n"
    " state pick select n\n  point bend 0\n  point slow 1 rate -1\n"
    " transition idle -> swing fade 0.3 when b\n transition swing -> pick inertialize 0.2 when not open hit\n"
    " transition pick -> previous fade 0.1 when a or time > 2\n transition swing -> idle when b\n" COMBO
    "machine inner\n state one clip slow\n state two random n once\n  point bend 1\n  point slide 1\n"
    " transition one -> two fade 0.2 when in action combo\n transition two -> one when finished\n"
    "layer top weight_by x\nslot other\n",
    PARAMETERS BEND "clip slide root_motion planar\nlayer body\n state swing clip bend rate -2\n" COMBO,
    "version 2\n" PARAMETERS "clip slow\n window hit 1 2\nlayer body\n state idle clip slow\nslot other\n",
    PARAMETERS "layer action\n state bend clip bend\n"};
static const char *const WINDOWS[] = {"hit", "chain", "seam", "all"};
static const char *const NAMES[] = {"combo", "combo/c", "combo/d", "bend", "slow", "slide", "sixty"};

static uint64_t random_state;

// From 0 up to 1.
static double share(void) {
    random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (double)(random_state >> 40) / (1 << 24);
}

static uint32_t below(size_t count) {
    return (uint32_t)(share() * (double)count);
}

// What the host has been told.
typedef struct ledger {
    int open[COUNT(WINDOWS)];
    int ends[MOST_PLAYS];
    ls_play_id newest;
} ledger;

// Windows that completed and were interrupted, and then plays.
static long totals[4];

static void read_events(actor hero, ledger *told) {
    ls_event events[256];
    CHECK_OK(ls_animator_events(hero.animator, events, COUNT(events)));
    for (uint32_t i = 0; i < ls_animator_event_count(hero.animator); i++) {
        const uint32_t flags = events[i].flags;
        const int is_interrupted = (flags & LS_EVENT_INTERRUPTED) != 0;
        CHECK(i == 0 || events[i].offset >= events[i - 1].offset);
        if (flags & (LS_EVENT_PLAY_END | LS_EVENT_SECTION)) {
            const ls_play_id id = (ls_play_id)events[i].value;
            CHECK(id > 0 && id < MOST_PLAYS);
            CHECK_EQUAL(told->ends[id], 0);
            told->newest = id > told->newest ? id : told->newest;
            told->ends[id] = (flags & LS_EVENT_PLAY_END) != 0;
            totals[2 + is_interrupted] += told->ends[id];
        }
        for (size_t name = 0; name < COUNT(WINDOWS); name++) {
            if (strcmp(events[i].name, WINDOWS[name]) == 0) {
                told->open[name] += flags & LS_EVENT_WINDOW_BEGIN ? 1 : -1;
                CHECK(told->open[name] >= 0);
                totals[is_interrupted] += (flags & LS_EVENT_WINDOW_END) != 0;
            }
        }
    }
    for (size_t name = 0; name < COUNT(WINDOWS); name++) {
        uint32_t id = LS_NO_INDEX;
        (void)ls_graph_find_event(ls_animator_graph(hero.animator), WINDOWS[name], &id);
        CHECK_EQUAL(ls_animator_is_window_open(hero.animator, id), told->open[name] > 0);
    }
}

// Some calls do not suit the graph or the play. Those must fail without a trace.
static ls_status act(actor hero, ls_graph *const *graphs, ledger *told) {
    const uint32_t layer = below(2) ? 1 : below(LAYERS);
    const ls_play_id playing = ls_animator_slot_play(hero.animator, layer);
    const uint32_t how = below(2);
    const double seconds = below(3) == 0 ? 0 : 0.4 * share();
    const float rate = below(5) == 0 ? (float)below(2) - 1 : 0.5F + 3 * (float)share();
    switch (below(12)) {
    case 0:
    case 1:
    case 2: {
        ls_play_options options = play_options(seconds, below(4) == 0 ? 0 : share());
        options.how = how;
        options.rate = rate;
        options.start = below(2) * share();
        options.loop_count = below(4);
        return ls_animator_play_slot(hero.animator, layer, NAMES[below(COUNT(NAMES))], &options,
                                     &told->newest);
    }
    case 3:
        return ls_animator_stop_play(hero.animator, playing, how, seconds);
    case 4:
        return ls_animator_retime_play(hero.animator, playing, rate, 2 * share() - 1);
    case 5:
        return ls_animator_set_next_section(hero.animator, playing, how ? NAMES[below(3)] : NULL);
    case 6:
        return ls_animator_seek(hero.animator, layer, 2 * share());
    case 7:
        return ls_animator_fire(hero.animator, how);
    case 8:
        return how ? ls_animator_set_int(hero.animator, 3, (int32_t)below(2))
                   : ls_animator_set_float(hero.animator, 2, (float)below(3) / 2);
    case 9:
        return ls_animator_play(hero.animator, below(12), how, seconds, -1);
    case 10:
        return ls_animator_set_rate(hero.animator, below(3) == 0 ? rate : 1);
    default:
        return ls_animator_swap_graph(hero.animator, graphs[how ? 0 : below(COUNT(GRAPHS))], seconds);
    }
}

static void play_at_random(const ls_rig *rig, ls_graph *const *graphs, uint64_t seed) {
    static ledger told;
    memset(&told, 0, sizeof told);
    random_state = seed * 0x9e3779b97f4a7c15ULL;
    ls_animator_options options;
    ls_animator_options_init(&options, sizeof options);
    options.event_capacity = 256;
    const actor hero = create_actor_on(rig, GRAPHS[0], &options);
    const double step = 1 / (10 + 230 * (double)seed / (SEEDS - 1));
    for (int frame = 0; frame < TICKS; frame++) {
        while (share() < 0.1 + 3 * step) {
            const checkpoint before = save(hero, NULL);
            const ls_status status = act(hero, graphs, &told);
            const checkpoint after = save(hero, NULL);
            CHECK(status == LS_OK || (status != LS_ERROR_INTERNAL && are_equal(&before, &after)));
            CHECK(after.size <= info(hero).largest_state_size);
            CHECK_OK(ls_animator_restore_state(hero.animator, NULL, after.bytes, after.size));
        }
        const ls_status status = ls_animator_tick(hero.animator, below(100) == 0 ? 20 * share() : step);
        if (status != LS_ERROR_EVENT_OVERFLOW) {
            CHECK_OK(status);
            read_events(hero, &told);
            CHECK(isfinite(elbow(hero)));
        }
    }
    CHECK_OK(ls_animator_swap_graph(hero.animator, graphs[COUNT(GRAPHS) - 1], 0));
    tick(hero, step);
    read_events(hero, &told);
    for (ls_play_id id = 1; id <= told.newest; id++) {
        CHECK_EQUAL(told.ends[id], 1);
    }
    destroy_actor(hero);
}

int main(void) {
    ls_rig *rig = arm_with_clips();
    ls_graph *graphs[COUNT(GRAPHS)];
    for (size_t i = 0; i < COUNT(GRAPHS); i++) {
        graphs[i] = parse_graph(rig, GRAPHS[i]);
    }
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        play_at_random(rig, graphs, seed);
    }
    printf("%ld windows completed and %ld were interrupted; %ld plays completed and %ld were interrupted\n",
           totals[0], totals[1], totals[2], totals[3]);
    for (size_t i = 0; i < COUNT(totals); i++) {
        CHECK(totals[i] > 100);
    }
    for (size_t i = 0; i < COUNT(GRAPHS); i++) {
        ls_graph_release(graphs[i]);
    }
    ls_rig_release(rig);
    return 0;
}
