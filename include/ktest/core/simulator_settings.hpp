// The simulator's settings. Each is the flag --sim-NAME of a ktest program, and the variable KTEST_SIM_NAME in any.
#pragma once

namespace ktest::detail::core {

struct simulator_setting {
  enum class key { device, checks, schedules, seed, suppressions, library, breaks, threads, approximations, coverage };

  key id;
  const char* name;
  const char* value_name;  // empty for a switch, whose variable is 1 or 0
  const char* help;
};

inline constexpr simulator_setting simulator_settings[] = {
    {simulator_setting::key::device, "device", "NAME",
     "the GPU to simulate (default: h100, or the first that fits the PTX)"},
    {simulator_setting::key::checks, "checks", "LIST",
     "none, or some of race,uninit,sync (together: all, the default) and leak,strict"},
    {simulator_setting::key::schedules, "schedules", "N", "run each test under N thread schedules (default 1)"},
    {simulator_setting::key::seed, "seed", "N", "the seed of the first schedule (default 0: in order, in lockstep)"},
    {simulator_setting::key::suppressions, "suppressions", "FILE",
     "findings to ignore, by kind and function or source line"},
    {simulator_setting::key::library, "library", "PATTERN",
     "headers that a finding's heading passes over; may be repeated"},
    {simulator_setting::key::breaks, "break", "", "raise SIGTRAP at the first finding"},
    {simulator_setting::key::threads, "threads", "N",
     "with --sim-checks=none, run thread blocks on N host threads (default 1)"},
    {simulator_setting::key::approximations, "approximations", "MODE",
     "approximate instructions give the nearest result (the default), or the worst that PTX allows"},
    {simulator_setting::key::coverage, "coverage", "FILE", "the same as --coverage"},
};

}  // namespace ktest::detail::core
