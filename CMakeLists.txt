cmake_minimum_required(VERSION 3.21)

file(STRINGS Cargo.toml lissom_version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" lissom_version "${lissom_version}")
project(lissom VERSION ${lissom_version} DESCRIPTION "A skeletal animation runtime" LANGUAGES C CXX)

option(LISSOM_BUILD_TESTS "Build the C tests" ${PROJECT_IS_TOP_LEVEL})
option(LISSOM_BUILD_EXAMPLES "Build the C++ examples" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug uses cargo's dev profile; all others, release" FORCE)
    endif()
endif()

include(cmake/Libraries.cmake)
include(cmake/Programs.cmake)

if(LISSOM_BUILD_TESTS)
    enable_testing()
    add_subdirectory(c-tests)
endif()
if(LISSOM_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()
