// The simulator with one more tool, which counts the instructions that threads execute.
#include <memory>

#include <ktest/sim/model/events.hpp>
#include <ktest/sim/tools/report/finding_counts.hpp>

namespace model = ktest::detail::sim::model;

struct instruction_counter {
  static inline unsigned long long total = 0;

  static std::unique_ptr<instruction_counter> start(model::grid_state& /*grid*/,
                                                    ktest::detail::sim::tools::report::pending_findings& /*found*/) {
    return std::make_unique<instruction_counter>();
  }

  static void on(const model::events::function_entry& event) { ++event.frame.watchers; }

  static void on(const model::events::instruction& event) {
    if (event.now.instruction->starts_statement != 0) total += static_cast<unsigned>(model::count_lanes(event.lanes));
  }
};

#define KTEST_DETAIL_EXTRA_TOOL ::instruction_counter
#include <ktest/sim.hpp>

unsigned long long executed_thread_instructions() { return instruction_counter::total; }
