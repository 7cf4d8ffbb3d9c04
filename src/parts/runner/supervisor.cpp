#include <ktest/runner/program_impl.hpp>
