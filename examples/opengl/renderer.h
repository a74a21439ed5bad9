// Draws the world with OpenGL 3.3. Characters are skinned in the vertex shader.

#pragma once

#include "world.h"

#include <GL/glew.h>

// Its objects last as long as the OpenGL context.
class Renderer {
public:
    explicit Renderer(const lissom::Rig &rig);

    void draw(const World &world, Vec3 eye, Vec3 target, int width, int height, bool with_gizmos);

private:
    struct Geometry {
        GLuint array = 0;
        GLuint vertices = 0;
        GLsizei count = 0;
    };
    struct PlainVertex {
        Vec3 position, normal, colour;
    };

    static Geometry upload_character(const lissom::Rig &rig);
    static Geometry upload_terrain();
    void draw_lines(const World &world);

    GLuint skinned_program;
    GLuint plain_program;
    Geometry character;
    Geometry terrain;
    Geometry lines;
    std::vector<PlainVertex> line_vertices;
    GLuint placements;
    GLuint palettes;
    GLuint shadow_framebuffer = 0;
};
