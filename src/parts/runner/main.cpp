#include <ktest/runner/program.hpp>

int main(int argc, char** argv) { return ktest::detail::runner::run_program(argc, argv); }
