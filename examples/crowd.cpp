// A crowd on the host's threads. Each walker has an animator; the further off it is, the less often it is
// posed and the fewer joints it keeps. One batch writes all palettes into one buffer, and merges the
// footsteps.

#include "support/handles.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace {

// Stands in for an engine's job system. Its threads take ranges until none is left.
class JobSystem {
public:
    explicit JobSystem(unsigned thread_count) {
        for (unsigned i = 0; i < thread_count; ++i) {
            threads.emplace_back([this] { work(); });
        }
    }

    JobSystem(const JobSystem &) = delete;
    JobSystem &operator=(const JobSystem &) = delete;

    ~JobSystem() {
        {
            const std::scoped_lock lock(mutex);
            is_closing = true;
        }
        changed.notify_all();
        for (std::thread &thread : threads) {
            thread.join();
        }
    }

    // An ls_parallel_for.
    static void parallel_for(void *user, ls_batch *batch, uint32_t range_count) {
        JobSystem &self = *static_cast<JobSystem *>(user);
        std::unique_lock lock(self.mutex);
        self.batch = batch;
        self.waiting = self.unfinished = range_count;
        self.changed.notify_all();
        self.changed.wait(lock, [&self] { return self.unfinished == 0; });
    }

private:
    std::mutex mutex;
    std::condition_variable changed;
    ls_batch *batch = nullptr;
    uint32_t waiting = 0;
    uint32_t unfinished = 0;
    bool is_closing = false;
    std::vector<std::thread> threads;

    void work() {
        std::unique_lock lock(mutex);
        while (true) {
            changed.wait(lock, [this] { return waiting > 0 || is_closing; });
            if (is_closing) {
                return;
            }
            const uint32_t range = --waiting;
            lock.unlock();
            // What goes wrong in a range is reported by the call that ends the frame.
            ls_batch_run_range(batch, range);
            lock.lock();
            if (--unfinished == 0) {
                changed.notify_all();
            }
        }
    }
};

constexpr const char *GRAPH = R"(
version 2
parameter pace float
clip walk
  event step 0 cosmetic
  event step 0.533 cosmetic
clip run
  event step 0 cosmetic
  event step 0.367 cosmetic
state move blend1d pace
  point walk 0
  point run 1
)";

struct Walker {
    Owned<ls_animator> animator;
    Owned<ls_lod> lod;
};

// A cache line to a matrix lets the batch stream.
struct alignas(64) Matrix {
    ls_mat4 matrix;
};

// Drops what is under 20 cm, but not the hand that might hold something.
Owned<ls_joint_set> far_joints(const ls_rig *rig) {
    uint32_t hand = 0;
    check(ls_rig_find_joint(rig, "hand_r", &hand));
    ls_joint_set_desc desc = defaults(ls_joint_set_desc_init);
    desc.smallest_reach = 0.2F;
    desc.pinned = &hand;
    desc.pinned_count = 1;
    return own(ls_joint_set_release, ls_joint_set_build, rig, &desc);
}

void run(uint32_t count) {
    const Owned<ls_rig> rig = load_rig(mannequin_path());
    const Owned<ls_graph> graph = own(ls_graph_release, ls_graph_parse, rig.get(), GRAPH, nullptr);
    const Owned<ls_joint_set> few_joints = far_joints(rig.get());
    std::vector<Walker> walkers;
    std::vector<ls_character> characters(count, defaults(ls_character_init));
    for (uint32_t i = 0; i < count; ++i) {
        const Walker &walker =
            walkers.emplace_back(Walker{own(ls_animator_destroy, ls_animator_create, graph.get(), nullptr),
                                        own(ls_lod_destroy, ls_lod_create, rig.get())});
        check(ls_animator_set_float(walker.animator.get(), 0, float(i % 11) / 10));
        check(ls_animator_seek(walker.animator.get(), 0, i * 0.037));
        // The index serves as the distance, and as the phase that makes neighbours take turns.
        const bool is_far = i >= count / 2;
        check(ls_lod_set_rate(walker.lod.get(), is_far ? 4 : 1, i, LS_BETWEEN_INTERPOLATE));
        check(ls_lod_set_joints(walker.lod.get(), is_far ? few_joints.get() : nullptr));
        characters[i].animator = walker.animator.get();
        characters[i].lod = walker.lod.get();
    }

    const unsigned thread_count = std::clamp(std::thread::hardware_concurrency(), 2U, 16U);
    JobSystem jobs(thread_count);
    ls_batch_options options = defaults(ls_batch_options_init);
    options.character_capacity = options.event_capacity = count;
    options.joint_capacity = ls_rig_joint_count(rig.get());
    options.range_capacity = 2 * thread_count;
    const Owned<ls_batch> batch = own(ls_batch_destroy, ls_batch_create, &options);

    std::vector<Matrix> palettes(size_t{count} * options.joint_capacity);
    ls_batch_frame frame = defaults(ls_batch_frame_init);
    frame.delta_seconds = 1.0 / 60;
    frame.palettes = palettes.data();
    frame.palette_stride_bytes = options.joint_capacity * sizeof(Matrix);
    frame.palette_capacity_bytes = palettes.size() * sizeof(Matrix);
    frame.parallel_for = JobSystem::parallel_for;
    frame.user = &jobs;

    constexpr int FRAMES = 30;
    std::vector<ls_batch_event> events(count);
    ls_batch_info info = defaults(ls_batch_info_init);
    uint32_t steps = 0;
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < FRAMES; ++i) {
        check(ls_batch_run(batch.get(), characters.data(), characters.size(), &frame));
        check(ls_batch_get_info(batch.get(), &info));
        check(ls_batch_events(batch.get(), events.data(), events.size()));
        // Only the near ones are heard.
        const auto is_near = [count](const ls_batch_event &step) { return step.character < count / 2; };
        steps += uint32_t(std::count_if(events.begin(), events.begin() + info.event_count, is_near));
    }
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    std::printf(
        "%u characters on %u threads: %.3f ms a frame, %u of them sampled in each; %u footsteps heard\n",
        count, thread_count, time.count() / FRAMES, info.evaluated_count, steps);
}

} // namespace

int main(int count, char **arguments) try {
    const long characters = count > 1 ? std::strtol(arguments[1], nullptr, 10) : 200;
    if (count > 2 || characters < 1 || characters > 1000000) {
        std::fputs("usage: crowd [CHARACTERS]\n", stderr);
        return 2;
    }
    run(uint32_t(characters));
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
