// The FileCheck pattern language, on any text. Other folders include this header alone, and use:
//
//   parse(directives, prefix_rule)  gives a script, for run()
//   parse_pattern(text)             gives a lone_pattern, for expect_present(), expect_absent() and expect_count()
//
// Each gives a diagnostic when something is wrong.
#pragma once

#include <ktest/match/diagnostic.hpp>
#include <ktest/match/lone_pattern.hpp>
#include <ktest/match/run.hpp>
#include <ktest/match/script.hpp>
