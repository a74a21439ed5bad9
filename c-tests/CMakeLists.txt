# Each FOLDER/NAME.c or .cpp is a program with a main(), run as the tests FOLDER.NAME and FOLDER.NAME.sanitized
# under the label FOLDER. The sources in support/ and FOLDER/support/ are linked to it.

include(CheckCSourceCompiles)

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
if(NOT DEFINED LISSOM_SANITIZE AND NOT WIN32 AND NOT CMAKE_CROSSCOMPILING)
    set(CMAKE_REQUIRED_LINK_OPTIONS ${sanitizers})
    check_c_source_compiles("int main(void) { return 0; }" LISSOM_HAS_SANITIZERS)
    unset(CMAKE_REQUIRED_LINK_OPTIONS)
endif()
option(LISSOM_SANITIZE "Run each test also under the address and undefined behaviour sanitizers" ${LISSOM_HAS_SANITIZERS})

function(lissom_glob_sources result folder)
    file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.c" "${folder}/*.cpp")
    set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Links the rest of the arguments to a new target's users too.
function(lissom_add_test_support target folder)
    lissom_glob_sources(sources "${folder}")
    if(sources)
        add_library(${target} STATIC ${sources})
        lissom_set_up_program(${target})
        target_include_directories(${target} PUBLIC "${folder}")
        target_link_libraries(${target} PUBLIC ${ARGN})
    else()
        add_library(${target} INTERFACE)
        target_include_directories(${target} INTERFACE "${folder}")
        target_link_libraries(${target} INTERFACE ${ARGN})
    endif()
endfunction()

function(lissom_add_test name source support)
    set(target lissom.${name})
    add_executable(${target} "${source}")
    lissom_set_up_program(${target})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
    target_link_libraries(${target} PRIVATE ${support})
    lissom_add_check(${name} COMMAND ${target})
endfunction()

# The shared helpers, for one way of building. They link to the rest of the arguments.
function(lissom_add_harness suffix)
    lissom_add_test_support(lissom_harness${suffix} "${CMAKE_CURRENT_SOURCE_DIR}/support" ${ARGN})
    target_compile_definitions(lissom_harness${suffix} PRIVATE "LISSOM_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
    target_link_libraries(lissom_harness${suffix} PUBLIC "$<$<BOOL:${UNIX}>:m;pthread>")
endfunction()

function(lissom_add_all_tests suffix)
    lissom_add_harness("${suffix}" ${ARGN})
    file(GLOB labels CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *)
    list(REMOVE_ITEM labels CMakeLists.txt support)
    foreach(label IN LISTS labels)
        set(folder "${CMAKE_CURRENT_SOURCE_DIR}/${label}")
        set(support lissom_${label}_support${suffix})
        lissom_add_test_support(${support} "${folder}/support" lissom_harness${suffix})
        lissom_glob_sources(sources "${folder}")
        foreach(source IN LISTS sources)
            get_filename_component(name "${source}" NAME_WE)
            lissom_add_test(${label}.${name}${suffix} "${source}" ${support})
        endforeach()
    endforeach()
    target_link_libraries(lissom_action_support${suffix} PUBLIC lissom_animator_support${suffix})
endfunction()

lissom_add_all_tests("" lissom::lissom)

if(LISSOM_SANITIZE)
    add_library(lissom_sanitizers INTERFACE)
    target_compile_options(lissom_sanitizers INTERFACE ${sanitizers} -g -O0)
    target_link_options(lissom_sanitizers INTERFACE ${sanitizers})
    lissom_add_all_tests(.sanitized lissom::lissom lissom_sanitizers)
endif()

lissom_add_harness(.static lissom::static)
lissom_add_test(core.pose.static core/pose.c lissom_harness.static)

include(sdk/tests.cmake)

find_program(LISSOM_VALGRIND valgrind)
if(LISSOM_VALGRIND AND NOT CMAKE_CROSSCOMPILING)
    set(helgrind "${LISSOM_VALGRIND}" --tool=helgrind --error-exitcode=1 --quiet)
    add_test(NAME crowd.races.helgrind COMMAND ${helgrind} $<TARGET_FILE:lissom.crowd.races>)
    add_test(NAME crowd.races.helgrind_sees_one COMMAND ${helgrind} $<TARGET_FILE:lissom.crowd.races> race)
    set_tests_properties(crowd.races.helgrind_sees_one PROPERTIES PASS_REGULAR_EXPRESSION "Possible data race")
    set_tests_properties(crowd.races.helgrind crowd.races.helgrind_sees_one PROPERTIES LABELS crowd TIMEOUT 300)
    if(builds_tool)
        # Helgrind does not see Rust's mutexes, so it would report the USD loader's thread. A package needs none.
        set(package "${CMAKE_CURRENT_BINARY_DIR}/threads.lsr")
        add_test(NAME robustness.threads.cook
                 COMMAND $<TARGET_FILE:lissom::tool> cook "${PROJECT_SOURCE_DIR}/assets/mannequin.usda" -o "${package}")
        add_test(NAME robustness.threads.helgrind COMMAND ${helgrind} $<TARGET_FILE:lissom.robustness.threads> "${package}")
        set_tests_properties(robustness.threads.cook PROPERTIES LABELS robustness FIXTURES_SETUP threads_package)
        set_tests_properties(robustness.threads.helgrind PROPERTIES LABELS robustness FIXTURES_REQUIRED threads_package TIMEOUT 300)
    endif()
endif()

include(world/tests.cmake)
