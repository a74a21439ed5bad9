#pragma once

// One draw call takes every character: an instance finds its matrices by its number.
constexpr const char *SKINNED_VERTEX = R"(#version 330 core
uniform mat4 camera;
uniform samplerBuffer placements, palettes;
uniform int joint_count;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 joints;
layout(location = 3) in vec4 weights;
out vec3 at, facing, colour;

mat4 fetch(samplerBuffer matrices, int index) {
    return mat4(texelFetch(matrices, 4 * index), texelFetch(matrices, 4 * index + 1),
                texelFetch(matrices, 4 * index + 2), texelFetch(matrices, 4 * index + 3));
}

void main() {
    mat4 skin = mat4(0);
    for (int i = 0; i < 4; ++i) {
        skin += weights[i] * fetch(palettes, gl_InstanceID * joint_count + int(joints[i]));
    }
    mat4 world = fetch(placements, gl_InstanceID) * skin;
    at = (world * vec4(position, 1)).xyz;
    facing = mat3(world) * normal;
    colour = gl_InstanceID == 0 ? vec3(0.95, 0.66, 0.36) : mix(vec3(0.3, 0.5, 0.85), vec3(0.85), fract(gl_InstanceID * 0.38));
    gl_Position = camera * vec4(at, 1);
})";

// Lines have no normal, and are not lit.
constexpr const char *PLAIN_VERTEX = R"(#version 330 core
uniform mat4 camera;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 paint;
out vec3 at, facing, colour;

void main() {
    at = position;
    facing = normal;
    colour = paint;
    gl_Position = camera * vec4(at, 1);
})";

constexpr const char *FRAGMENT = R"(#version 330 core
uniform mat4 sun_camera;
uniform vec3 sun, eye, sky;
uniform sampler2DShadow shadows;
in vec3 at, facing, colour;
out vec4 pixel;

void main() {
    if (facing == vec3(0)) {
        pixel = vec4(colour, 1);
        return;
    }
    vec3 normal = normalize(facing);
    vec3 spot = (sun_camera * vec4(at + 0.025 * normal, 1)).xyz * 0.5 + 0.5;
    float lit = 0;
    for (int i = 0; i < 4; ++i) {
        lit += 0.25 * textureLod(shadows, spot + vec3(i % 2 - 0.5, i / 2 - 0.5, 0) / 2048, 0);
    }
    float light = 0.45 + 0.12 * normal.y + 0.55 * lit * max(dot(normal, sun), 0);
    pixel = vec4(mix(colour * light, sky, smoothstep(6, 40, distance(at, eye))), 1);
})";
