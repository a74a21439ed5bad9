set(OpenGL_GL_PREFERENCE GLVND)
find_package(OpenGL QUIET)
find_package(GLEW QUIET)
find_package(glfw3 3.3 QUIET)

if(NOT TARGET OpenGL::GL OR NOT TARGET GLEW::GLEW OR NOT TARGET glfw)
    message(STATUS "The OpenGL example needs GLFW and GLEW, and is left out")
    if(LISSOM_BUILD_TESTS)
        lissom_add_check(examples.opengl COMMAND "${CMAKE_COMMAND}" -E echo "skipped: GLFW-or-GLEW is not installed")
    endif()
    return()
endif()

add_executable(lissom_opengl main.cpp renderer.cpp world.cpp)
lissom_set_up_program(lissom_opengl)
set_target_properties(lissom_opengl PROPERTIES OUTPUT_NAME opengl)
target_compile_definitions(lissom_opengl PRIVATE "LISSOM_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
target_link_libraries(lissom_opengl PRIVATE lissom::lissom OpenGL::GL GLEW::GLEW glfw)

if(LISSOM_BUILD_TESTS)
    lissom_add_check(examples.opengl NEEDS xvfb-run
                     COMMAND xvfb-run --auto-servernum "--server-args=-screen 0 1280x600x24" $<TARGET_FILE:lissom_opengl>
                             --crowd 12 --screenshot opengl.ppm)
    lissom_add_check(matching.opengl NEEDS xvfb-run
                     COMMAND xvfb-run --auto-servernum "--server-args=-screen 0 1280x600x24" $<TARGET_FILE:lissom_opengl>
                             --crowd 2 --hero matched --screenshot matched.ppm)
endif()
