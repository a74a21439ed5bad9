// The ground. An engine would ask its physics.

#pragma once

#include "../support/maths.h"

inline float ground_height(float x, float z) {
    return 0.9F * std::sin(0.23F * x + 0.4F) * std::cos(0.19F * z) + 0.22F * std::sin(0.9F * x + 0.6F * z) +
           0.05F * std::sin(2.3F * x) * std::sin(2.1F * z);
}

inline Vec3 on_ground(Vec3 at) {
    return {at.x, ground_height(at.x, at.z), at.z};
}

inline Vec3 ground_normal(Vec3 at) {
    constexpr float STEP = 0.05F;
    return normalized({ground_height(at.x - STEP, at.z) - ground_height(at.x + STEP, at.z), 2 * STEP,
                       ground_height(at.x, at.z - STEP) - ground_height(at.x, at.z + STEP)});
}
