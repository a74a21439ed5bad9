// Arithmetic on Lissom's vectors and matrices. An engine has its own.

#pragma once

#include <lissom.h>

#include <algorithm>
#include <cmath>

using Vec3 = ls_vec3;

constexpr float PI = 3.14159265F;
constexpr Vec3 UP{0, 1, 0};
constexpr ls_mat4 IDENTITY{{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}};

inline Vec3 operator+(Vec3 a, Vec3 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
}
inline Vec3 operator-(Vec3 a, Vec3 b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
}
inline Vec3 operator*(Vec3 a, float factor) {
    return {a.x * factor, a.y * factor, a.z * factor};
}
inline float dot(Vec3 a, Vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
inline Vec3 cross(Vec3 a, Vec3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline float length(Vec3 a) {
    return std::sqrt(dot(a, a));
}
inline Vec3 mix(Vec3 a, Vec3 b, float weight) {
    return a + (b - a) * weight;
}

// Of unit length; `fallback` for a vector that has no direction.
inline Vec3 normalized(Vec3 a, Vec3 fallback = UP) {
    const float size = length(a);
    return size > 1e-12F ? a * (1 / size) : fallback;
}

// Rises from 0 at `start` to 1 at `end`, level at both.
inline float smoothstep(float start, float end, float at) {
    const float t = std::clamp((at - start) / (end - start), 0.0F, 1.0F);
    return t * t * (3 - 2 * t);
}

inline Vec3 column(const ls_mat4 &matrix, size_t index) {
    return {matrix.m[4 * index], matrix.m[4 * index + 1], matrix.m[4 * index + 2]};
}

inline Vec3 position(const ls_mat4 &matrix) {
    return column(matrix, 3);
}

inline ls_mat4 from_columns(Vec3 x, Vec3 y, Vec3 z, Vec3 at) {
    return {{x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0, at.x, at.y, at.z, 1}};
}

// Stands at `at`, turned about Y by `heading` radians.
inline ls_mat4 placed(Vec3 at, float heading = 0) {
    const Vec3 forward{std::sin(heading), 0, std::cos(heading)};
    return from_columns(cross(UP, forward), UP, forward, at);
}

inline Vec3 transform_vector(const ls_mat4 &matrix, Vec3 v) {
    return column(matrix, 0) * v.x + column(matrix, 1) * v.y + column(matrix, 2) * v.z;
}

inline Vec3 transform_point(const ls_mat4 &matrix, Vec3 point) {
    return transform_vector(matrix, point) + position(matrix);
}

// The vector that `matrix` takes to `v`; zero if it has no inverse.
inline Vec3 untransform_vector(const ls_mat4 &matrix, Vec3 v) {
    const Vec3 x = column(matrix, 0);
    const Vec3 y = column(matrix, 1);
    const Vec3 z = column(matrix, 2);
    const float volume = dot(x, cross(y, z));
    return Vec3{dot(v, cross(y, z)), dot(v, cross(z, x)), dot(v, cross(x, y))} *
           (volume == 0 ? 0 : 1 / volume);
}

// Stays square to the surface under uneven scale and mirrors.
inline Vec3 transform_normal(const ls_mat4 &matrix, Vec3 n) {
    const Vec3 x = column(matrix, 0);
    const Vec3 y = column(matrix, 1);
    const Vec3 z = column(matrix, 2);
    return normalized((cross(y, z) * n.x + cross(z, x) * n.y + cross(x, y) * n.z) *
                      (1 / dot(x, cross(y, z))));
}

inline ls_mat4 operator*(const ls_mat4 &a, const ls_mat4 &b) {
    return from_columns(transform_vector(a, column(b, 0)), transform_vector(a, column(b, 1)),
                        transform_vector(a, column(b, 2)), transform_point(a, position(b)));
}

// The box round some points.
struct Bounds {
    Vec3 low{INFINITY, INFINITY, INFINITY};
    Vec3 high{-INFINITY, -INFINITY, -INFINITY};

    void add(Vec3 p) {
        low = {std::min(low.x, p.x), std::min(low.y, p.y), std::min(low.z, p.z)};
        high = {std::max(high.x, p.x), std::max(high.y, p.y), std::max(high.z, p.z)};
    }
    Vec3 centre() const { return mix(low, high, 0.5F); }
    float longest_side() const { return std::max({high.x - low.x, high.y - low.y, high.z - low.z}); }
};
