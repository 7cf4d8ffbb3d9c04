// The runner, doctest's implementation and main. Include it in exactly one file, best a .cpp.
#pragma once

#include <ktest/runner.hpp>

int main(int argc, char** argv) { return ktest::run(argc, argv); }
