#include "casting.h"

#include "handles.h"

#include <cstring>

namespace {

// The shorter of two names is the plainer clip: "walk" rather than "walk_backwards".
const ls_clip *plainest(const std::vector<const ls_clip *> &clips,
                        std::initializer_list<const char *> words) {
    const ls_clip *best = nullptr;
    for (const ls_clip *clip : clips) {
        const char *name = ls_clip_name(clip);
        if (mentions(name, words) &&
            (best == nullptr || std::strlen(name) < std::strlen(ls_clip_name(best)))) {
            best = clip;
        }
    }
    return best;
}

std::optional<Limb> limb_ending_at(const Anatomy &body, uint32_t tip) {
    const uint32_t middle = tip == LS_NO_JOINT ? tip : body.joints[tip].parent;
    const uint32_t root = middle == LS_NO_JOINT ? middle : body.joints[middle].parent;
    if (root == LS_NO_JOINT) {
        return std::nullopt;
    }
    const float upper = length(body.at(middle) - body.at(root));
    const float lower = length(body.at(tip) - body.at(middle));
    // A bone much shorter than its partner leaves the tip almost nowhere to go.
    if (std::min(upper, lower) <= 0.2F * (upper + lower)) {
        return std::nullopt;
    }
    Vec3 reach{};
    if (body.joints[tip].role == Role::hand) {
        reach = normalized(body.at(tip) - body.at(middle)) * (0.7F * lower);
    }
    return Limb{root, tip, untransform_vector(body.joints[tip].rest, reach), upper + lower + length(reach)};
}

} // namespace

std::vector<const ls_clip *> choose_clips(const ls_rig *rig) {
    std::vector<const ls_clip *> all(ls_rig_clip_count(rig));
    for (uint32_t index = 0; index < all.size(); ++index) {
        check(ls_rig_clip(rig, index, &all[index]));
    }
    std::vector<const ls_clip *> chosen;
    const auto choose = [&](const ls_clip *clip) {
        if (clip != nullptr && chosen.size() < 4 && std::count(chosen.begin(), chosen.end(), clip) == 0) {
            chosen.push_back(clip);
        }
    };
    choose(plainest(all, {"idle", "stand"}));
    choose(plainest(all, {"wave"}));
    choose(plainest(all, {"run", "jog"}));
    choose(plainest(all, {"walk"}));
    if (chosen.size() < 2) {
        choose(ls_rig_default_clip(rig));
        std::for_each(all.begin(), all.end(), choose);
    }
    return chosen;
}

std::optional<Limb> choose_limb(const Anatomy &body) {
    std::optional<Limb> best = limb_ending_at(body, body.rightmost(Role::hand));
    if (best) {
        return best;
    }
    for (uint32_t tip = 0; tip < body.joints.size(); ++tip) {
        const std::optional<Limb> limb = limb_ending_at(body, tip);
        if (limb && (!best || limb->length > best->length)) {
            best = limb;
        }
    }
    return best;
}
