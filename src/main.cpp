#include <ktest/main.hpp>
