// The simulator's settings, each declared once. A ktest program passes its flags on; the rest come from KTEST_SIM_*.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/core/simulator_settings.hpp>
#include <ktest/sim/engine.hpp>
#include <ktest/sim/runtime/devices.hpp>
#include <ktest/sim/tools/report/suppressions.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::runtime {

using tools::report::load_suppressions, tools::report::suppression, tools::report::wrong_setting;

struct configuration {
  const device_model* model = &device_models.front();
  settings asked{};
  unsigned schedules = 1;
  std::shared_ptr<std::vector<suppression>> suppressions = std::make_shared<std::vector<suppression>>();

  /// A checker follows one thread, and a schedule has to repeat.
  [[nodiscard]] settings in_effect() const {
    return {asked.wanted, asked.seed, asked.wanted.any() || asked.seed != 0 ? 1 : asked.threads};
  }
};

[[nodiscard]] inline const device_model* read_model(const std::string& name) {
  if (const device_model* const model = find_model(name)) return model;
  throw wrong_setting(no_such_model(name));
}

[[nodiscard]] inline checks read_checks(std::string_view list) {
  if (list == "all") return {};
  checks wanted{false, false, false};
  if (list == "none") return wanted;
  for (const std::string_view word : support::split(list, ',')) {
    const std::string_view name = support::trim(word);
    bool* const chosen = name == "race"     ? &wanted.race
                         : name == "uninit" ? &wanted.uninit
                         : name == "sync"   ? &wanted.sync
                                            : nullptr;
    if (chosen == nullptr) throw wrong_setting("it takes all, none, or some of race,uninit,sync");
    *chosen = true;
  }
  return wanted;
}

[[nodiscard]] inline unsigned read_count(std::string_view text, unsigned most) {
  const unsigned count = support::parse_integer<unsigned>(text).value_or(0);
  if (count < 1 || count > most) throw wrong_setting("it takes a whole number from 1 to " + std::to_string(most));
  return count;
}

[[nodiscard]] inline std::uint64_t read_seed(std::string_view text) {
  if (const auto seed = support::parse_integer<std::uint64_t>(text)) return *seed;
  throw wrong_setting("it takes a whole number, from 0 and below 2^64");
}

using setting = core::simulator_setting;

[[nodiscard]] inline std::string variable_of(const setting& which) {
  std::string result = "KTEST_SIM_";
  for (const char letter : std::string_view(which.name)) result += static_cast<char>(letter - 'a' + 'A');
  return result;
}

inline void apply(const setting& which, configuration& to, const std::string& value) {
  switch (which.id) {
    case setting::key::device: to.model = read_model(value); break;
    case setting::key::checks: to.asked.wanted = read_checks(value); break;
    case setting::key::schedules: to.schedules = read_count(value, 1'000'000); break;
    case setting::key::seed: to.asked.seed = read_seed(value); break;
    case setting::key::suppressions:
      to.suppressions = std::make_shared<std::vector<suppression>>(load_suppressions(value));
      break;
    case setting::key::threads: to.asked.threads = read_count(value, 1024); break;
  }
}

[[nodiscard]] inline std::vector<const char*> disabled_checks(const checks& wanted) {
  std::vector<const char*> names;
  if (!wanted.race) names.push_back("race");
  if (!wanted.uninit) names.push_back("uninit");
  if (!wanted.sync) names.push_back("sync");
  return names;
}

/// Its functions throw `wrong_setting`.
class configurator {
 public:
  /// It hides its variable. Once the device is in use, what it is and what it tracks cannot change.
  void set(std::string_view name, const std::string& value, bool has_device) {
    const auto is_named = [&](const setting& each) { return each.name == name; };
    const auto* const chosen =
        std::find_if(std::begin(core::simulator_settings), std::end(core::simulator_settings), is_named);
    if (chosen == std::end(core::simulator_settings))
      throw wrong_setting("the simulator has no setting '" + std::string(name) + "'");
    configuration changed = current_;
    apply(*chosen, changed, value);
    const auto tracks_more = [&](bool checks::* check) {
      return changed.asked.wanted.*check && !(current_.asked.wanted.*check);
    };
    if (has_device && (changed.model != current_.model || tracks_more(&checks::race) || tracks_more(&checks::uninit))) {
      throw wrong_setting("the program is already using the " + std::string(current_.model->name) + ": set " +
                          variable_of(*chosen) + " instead");
    }
    current_ = std::move(changed);
    given_.insert(chosen);
  }

  void select_seed(std::uint64_t seed) { current_.asked.seed = seed; }

  /// The variables are read when the first call needs them.
  [[nodiscard]] const configuration& get() {
    if (!std::exchange(has_read_variables_, true)) {
      for (const setting& each : core::simulator_settings) read_variable(each);
    }
    return current_;
  }

 private:
  void read_variable(const setting& which) {
    const char* const value = std::getenv(variable_of(which).c_str());
    if (value == nullptr || *value == '\0' || given_.count(&which) != 0) return;
    try {
      apply(which, current_, value);
    } catch (const wrong_setting& error) {
      throw wrong_setting(variable_of(which) + "=" + value + ": " + error.what());
    }
  }

  configuration current_;
  std::set<const setting*> given_;
  bool has_read_variables_ = false;
};

}  // namespace ktest::detail::sim::runtime
