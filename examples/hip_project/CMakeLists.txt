cmake_minimum_required(VERSION 3.25)
project(my-hip-project LANGUAGES CXX HIP)

find_package(ktest REQUIRED)

add_library(test-objects OBJECT tests.hip)
target_link_libraries(test-objects PUBLIC ktest::main)

add_executable(tests)
target_link_libraries(tests PRIVATE test-objects)
add_executable(tests-simulated)
target_link_libraries(tests-simulated PRIVATE test-objects ktest::sim-hip)

enable_testing()
ktest_discover_tests(tests)
ktest_discover_tests(tests-simulated TEST_PREFIX "simulated: ")
