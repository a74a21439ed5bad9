# A user's project. It gets Lissom from the git URL FETCH, from the folder SUBDIRECTORY, or else as a package.

cmake_minimum_required(VERSION 3.21)
project(game C CXX)

if(FETCH)
    include(FetchContent)
    FetchContent_Declare(lissom GIT_REPOSITORY "${FETCH}" GIT_TAG main)
    FetchContent_MakeAvailable(lissom)
elseif(SUBDIRECTORY)
    add_subdirectory("${SUBDIRECTORY}" lissom)
else()
    find_package(lissom 0.1 REQUIRED)
    find_package(lissom REQUIRED)
endif()

add_executable(shared main_job.c)
target_link_libraries(shared PRIVATE lissom::lissom)
add_executable(static main_job.c)
target_link_libraries(static PRIVATE lissom::static)

add_executable(no_exceptions no_exceptions.cpp)
target_link_libraries(no_exceptions PRIVATE lissom::lissom)
target_compile_features(no_exceptions PRIVATE cxx_std_17)
target_compile_options(no_exceptions PRIVATE -fno-exceptions -fno-rtti)

lissom_cook(shared SOURCE hero.usda OUTPUT cooked/hero.lsr PROFILE hero)
file(GENERATE OUTPUT library.txt CONTENT $<TARGET_FILE:lissom::lissom>)
