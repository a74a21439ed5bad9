# Each NAME.cpp is a program, linked with support/, and run without arguments as the test examples.NAME.

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
file(GLOB example_sources CONFIGURE_DEPENDS *.cpp)
