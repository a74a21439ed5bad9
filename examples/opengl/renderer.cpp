#include "renderer.h"

#include "shaders.h"

#include <stdexcept>

namespace {

// Texture units. The shadow map's is empty while the map is drawn.
enum : GLint { PLACEMENTS, PALETTES, SHADOWS, NO_SHADOWS };
constexpr GLsizei SHADOW_SIZE = 2048;
constexpr Vec3 SKY{0.8F, 0.87F, 0.94F};

GLuint link(const char *vertex_source) {
    const GLuint program = glCreateProgram();
    for (const GLenum type : {GL_VERTEX_SHADER, GL_FRAGMENT_SHADER}) {
        const GLuint shader = glCreateShader(type);
        glShaderSource(shader, 1, type == GL_VERTEX_SHADER ? &vertex_source : &FRAGMENT, nullptr);
        glCompileShader(shader);
        GLint is_compiled = 0;
        glGetShaderiv(shader, GL_COMPILE_STATUS, &is_compiled);
        if (!is_compiled) {
            char log[1024];
            glGetShaderInfoLog(shader, sizeof log, nullptr, log);
            throw std::runtime_error(log);
        }
        glAttachShader(program, shader);
    }
    glLinkProgram(program);
    return program;
}

template <typename T> void fill(GLenum target, GLuint buffer, const std::vector<T> &items, GLenum usage) {
    glBindBuffer(target, buffer);
    glBufferData(target, GLsizeiptr(items.size() * sizeof(T)), items.data(), usage);
}

template <typename T> GLuint new_buffer(GLenum target, const std::vector<T> &items) {
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    fill(target, buffer, items, GL_STATIC_DRAW);
    return buffer;
}

// A vertex array over the bound buffer, whose attributes have these numbers of floats.
GLuint new_array(GLsizei stride, std::initializer_list<GLint> sizes) {
    GLuint array = 0;
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    GLuint location = 0;
    size_t offset = 0;
    for (const GLint size : sizes) {
        glEnableVertexAttribArray(location);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes the offset as a pointer.
        glVertexAttribPointer(location++, size, GL_FLOAT, GL_FALSE, stride, reinterpret_cast<void *>(offset));
        offset += size * sizeof(float);
    }
    return array;
}

void new_texture(GLint unit, GLenum target) {
    GLuint texture = 0;
    glGenTextures(1, &texture);
    glActiveTexture(GL_TEXTURE0 + unit);
    glBindTexture(target, texture);
}

// ls_mat4 is column-major, so a texel is a column.
GLuint new_matrix_buffer(GLint unit) {
    const GLuint buffer = new_buffer(GL_TEXTURE_BUFFER, std::vector{IDENTITY});
    new_texture(unit, GL_TEXTURE_BUFFER);
    glTexBuffer(GL_TEXTURE_BUFFER, GL_RGBA32F, buffer);
    return buffer;
}

GLuint new_shadow_map() {
    new_texture(SHADOWS, GL_TEXTURE_2D);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT24, SHADOW_SIZE, SHADOW_SIZE, 0, GL_DEPTH_COMPONENT,
                 GL_FLOAT, nullptr);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    const GLfloat sunlit[] = {1, 1, 1, 1};
    glTexParameterfv(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR, sunlit);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_BORDER);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_BORDER);
    GLint texture = 0;
    glGetIntegerv(GL_TEXTURE_BINDING_2D, &texture);
    GLuint framebuffer = 0;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, texture, 0);
    glDrawBuffer(GL_NONE);
    glReadBuffer(GL_NONE);
    return framebuffer;
}

// From the world to the axes of an eye, each then scaled.
ls_mat4 look_at(Vec3 eye, Vec3 target, Vec3 scale) {
    const Vec3 back = normalized(eye - target);
    const Vec3 right = normalized(cross(UP, back));
    const Vec3 x = right * scale.x, y = cross(back, right) * scale.y, z = back * scale.z;
    return from_columns({x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z},
                        {-dot(x, eye), -dot(y, eye), -dot(z, eye)});
}

// With the near plane at 0.1 m, and no far plane.
ls_mat4 perspective(Vec3 eye, Vec3 target, float aspect) {
    ls_mat4 matrix = look_at(eye, target, {2.6F / aspect, 2.6F, -1});
    for (size_t column = 0; column < 4; ++column) {
        matrix.m[4 * column + 3] = matrix.m[4 * column + 2];
    }
    matrix.m[14] -= 0.2F;
    return matrix;
}

} // namespace

Renderer::Geometry Renderer::upload_character(const lissom::Rig &rig) {
    struct Vertex {
        Vec3 position, normal;
        float joints[4], weights[4];
    };
    const lissom::Mesh mesh = rig.with_max_influences(4).value().mesh(0).value();
    const ls_mesh_info info = mesh.get_info().value();
    std::vector<Vertex> vertices(info.vertex_count);
    for (size_t index = 0; index < vertices.size(); ++index) {
        Vertex &vertex = vertices[index] = {info.positions[index], info.normals[index], {}, {}};
        for (size_t slot = 0; slot < 4; ++slot) {
            // The mesh numbers its own joints, and the palette is in the rig's order.
            vertex.joints[slot] = float(info.joint_map[info.joint_indices[4 * index + slot]]);
            vertex.weights[slot] = info.joint_weights[4 * index + slot];
        }
    }
    const std::vector<uint32_t> indices(info.triangles, info.triangles + size_t{3} * info.triangle_count);
    const GLuint buffer = new_buffer(GL_ARRAY_BUFFER, vertices);
    const GLuint array = new_array(sizeof(Vertex), {3, 3, 4, 4});
    new_buffer(GL_ELEMENT_ARRAY_BUFFER, indices);
    return {array, buffer, GLsizei(indices.size())};
}

Renderer::Geometry Renderer::upload_terrain() {
    constexpr uint32_t SIDE = 301;
    // Finer in the middle, where the characters are.
    const auto coordinate = [](uint32_t index) {
        const float share = 2 * float(index) / (SIDE - 1) - 1;
        return 25 * share + 45 * share * share * share;
    };
    std::vector<PlainVertex> vertices;
    std::vector<uint32_t> indices;
    for (uint32_t index = 0; index < SIDE * SIDE; ++index) {
        const Vec3 at = on_ground({coordinate(index % SIDE), 0, coordinate(index / SIDE)});
        const Vec3 normal = ground_normal(at);
        const Vec3 grass = mix({0.36F, 0.55F, 0.36F}, {0.6F, 0.7F, 0.42F}, smoothstep(-1, 1, at.y));
        vertices.push_back({at, normal, mix(grass, {0.47F, 0.5F, 0.33F}, smoothstep(0.98F, 0.9F, normal.y))});
        if (index % SIDE > 0 && index > SIDE) {
            indices.insert(indices.end(),
                           {index, index - SIDE, index - 1, index - 1, index - SIDE, index - SIDE - 1});
        }
    }
    const GLuint buffer = new_buffer(GL_ARRAY_BUFFER, vertices);
    const GLuint array = new_array(sizeof(PlainVertex), {3, 3, 3});
    new_buffer(GL_ELEMENT_ARRAY_BUFFER, indices);
    return {array, buffer, GLsizei(indices.size())};
}

Renderer::Renderer(const lissom::Rig &rig)
    : skinned_program(link(SKINNED_VERTEX)), plain_program(link(PLAIN_VERTEX)),
      character(upload_character(rig)), terrain(upload_terrain()), placements(new_matrix_buffer(PLACEMENTS)),
      palettes(new_matrix_buffer(PALETTES)), shadow_framebuffer(new_shadow_map()) {
    lines.vertices = new_buffer(GL_ARRAY_BUFFER, line_vertices);
    lines.array = new_array(sizeof(PlainVertex), {3, 3, 3});
    glUseProgram(skinned_program);
    glUniform1i(glGetUniformLocation(skinned_program, "placements"), PLACEMENTS);
    glUniform1i(glGetUniformLocation(skinned_program, "palettes"), PALETTES);
    glUniform1i(glGetUniformLocation(skinned_program, "joint_count"), GLint(rig.joint_count()));
}

void Renderer::draw(const World &world, Vec3 eye, Vec3 target, int width, int height, bool with_gizmos) {
    fill(GL_TEXTURE_BUFFER, placements, world.placements, GL_STREAM_DRAW);
    fill(GL_TEXTURE_BUFFER, palettes, world.palettes, GL_STREAM_DRAW);

    const Vec3 sun = normalized({0.6F, 0.8F, 0.3F});
    const Vec3 centre = target + normalized(target - eye) * 8;
    const ls_mat4 sun_camera = look_at(centre + sun, centre, {1 / 16.0F, 1 / 16.0F, -1 / 100.0F});
    const ls_mat4 camera = perspective(eye, target, float(width) / float(std::max(height, 1)));
    const auto use = [&](GLuint program, const ls_mat4 &matrix, GLint shadows) {
        glUseProgram(program);
        glUniformMatrix4fv(glGetUniformLocation(program, "camera"), 1, GL_FALSE, matrix.m);
        glUniformMatrix4fv(glGetUniformLocation(program, "sun_camera"), 1, GL_FALSE, sun_camera.m);
        glUniform1i(glGetUniformLocation(program, "shadows"), shadows);
        for (const auto &[name, value] : {std::pair{"sun", sun}, {"eye", eye}, {"sky", SKY}}) {
            glUniform3f(glGetUniformLocation(program, name), value.x, value.y, value.z);
        }
    };
    const auto draw_characters = [&](const ls_mat4 &matrix, GLint shadows) {
        use(skinned_program, matrix, shadows);
        glBindVertexArray(character.array);
        glDrawElementsInstanced(GL_TRIANGLES, character.count, GL_UNSIGNED_INT, nullptr,
                                GLsizei(world.placements.size()));
    };

    glEnable(GL_DEPTH_TEST);
    glBindFramebuffer(GL_FRAMEBUFFER, shadow_framebuffer);
    glViewport(0, 0, SHADOW_SIZE, SHADOW_SIZE);
    glClear(GL_DEPTH_BUFFER_BIT);
    draw_characters(sun_camera, NO_SHADOWS);

    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    glViewport(0, 0, width, height);
    glClearColor(SKY.x, SKY.y, SKY.z, 1);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    draw_characters(camera, SHADOWS);
    use(plain_program, camera, SHADOWS);
    glBindVertexArray(terrain.array);
    glDrawElements(GL_TRIANGLES, terrain.count, GL_UNSIGNED_INT, nullptr);
    if (with_gizmos) {
        draw_lines(world);
    }
}

void Renderer::draw_lines(const World &world) {
    line_vertices.assign({{world.firefly, {}, {1, 0.3F, 0.2F}}});
    for (const ls_gizmo_line &line : world.gizmo_lines) {
        const Vec3 colour =
            Vec3{float(line.colour[0]), float(line.colour[1]), float(line.colour[2])} * (1 / 255.0F);
        line_vertices.insert(line_vertices.end(), {{line.start, {}, colour}, {line.end, {}, colour}});
    }
    fill(GL_ARRAY_BUFFER, lines.vertices, line_vertices, GL_STREAM_DRAW);
    glBindVertexArray(lines.array);
    glDisable(GL_DEPTH_TEST);
    glDrawArrays(GL_LINES, 1, GLsizei(line_vertices.size() - 1));
    glPointSize(10);
    glDrawArrays(GL_POINTS, 0, 1);
}
