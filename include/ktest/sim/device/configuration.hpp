// Parses the simulator's settings. A ktest program passes its flags on; the rest come from KTEST_SIM_* variables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/core/simulator_settings.hpp>
#include <ktest/sim/device/models.hpp>
#include <ktest/sim/engine.hpp>
#include <ktest/sim/tools/coverage/recorder.hpp>
#include <ktest/sim/tools/report/suppressions.hpp>
#include <ktest/support/path.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::device {

using tools::report::suppression;
using tools::report::wrong_setting;

struct named_check {
  const char* name;
  bool checks::* is_on;
  bool is_in_all;
};

inline constexpr named_check named_checks[] = {
    {"race", &checks::race, true},  {"uninit", &checks::uninit, true},  {"sync", &checks::sync, true},
    {"leak", &checks::leak, false}, {"strict", &checks::strict, false},
};

struct configuration {
  const device_model* model = nullptr;  // until it is named, or first needed
  settings engine{};
  unsigned schedules = 1;
  /// Copies share the list, and so its counts of hidden findings.
  std::shared_ptr<std::vector<suppression>> suppressions = std::make_shared<std::vector<suppression>>();
  tools::report::library_patterns libraries{};
  bool breaks = false;

  /// The checks are not thread-safe, and a seeded schedule has to be reproducible, so both need a single host thread.
  [[nodiscard]] settings in_effect() const {
    settings result = engine;
    if (engine.wanted.any() || engine.seed != 0) result.threads = 1;
    return result;
  }

  /// The name of a default check that is off. Null from the number of those on.
  [[nodiscard]] const char* disabled_check(std::size_t index) const {
    for (const named_check& each : named_checks) {
      if (each.is_in_all && !(engine.wanted.*each.is_on) && index-- == 0) return each.name;
    }
    return nullptr;
  }
};

[[nodiscard]] inline const device_model* parse_model(const std::string& name) {
  std::string choices;
  const std::vector<const device_model*> models = named_models();
  for (const device_model* const model : models) {
    if (model->name == name) return model;
    if (!choices.empty()) choices += model == models.back() ? " or " : ", ";
    choices += model->name;
  }
  throw wrong_setting("there is no device '" + name + "': choose " + choices);
}

[[nodiscard]] inline checks parse_checks(std::string_view list) {
  checks wanted;
  for (const named_check& each : named_checks) wanted.*each.is_on = false;
  if (list == "none") return wanted;
  for (const std::string_view word : support::split(list, ',')) {
    bool is_known = false;
    for (const named_check& each : named_checks) {
      if (support::trim(word) == each.name || (support::trim(word) == "all" && each.is_in_all))
        is_known = wanted.*each.is_on = true;
    }
    if (!is_known) throw wrong_setting("it takes none, or some of all,race,uninit,sync,leak,strict");
  }
  return wanted;
}

[[nodiscard]] inline unsigned parse_count(std::string_view text, unsigned most) {
  const std::uint64_t count = support::parse_integer<std::uint64_t>(text).value_or(0);
  if (count < 1 || count > most) throw wrong_setting("it takes a whole number from 1 to " + std::to_string(most));
  return static_cast<unsigned>(count);
}

[[nodiscard]] inline std::uint64_t parse_seed(std::string_view text) {
  if (const auto seed = support::parse_integer<std::uint64_t>(text)) return *seed;
  throw wrong_setting("it takes a whole number, from 0 and below 2^64");
}

inline void add_libraries(std::string_view list, tools::report::library_patterns& into) {
  for (const std::string_view pattern : support::split(list, ',')) {
    if (support::trim(pattern).empty()) throw wrong_setting("it takes folders or files, such as vendor,tiles/*.cuh");
    into.emplace_back(support::trim(pattern));
  }
}

[[nodiscard]] inline bool parse_switch(std::string_view text) {
  if (text != "0" && text != "1") throw wrong_setting("it takes 1 or 0");
  return text == "1";
}

[[nodiscard]] inline bool parse_approximations(std::string_view text) {
  if (text != "nearest" && text != "worst") throw wrong_setting("it takes nearest or worst");
  return text == "worst";
}

inline void parse_setting(const core::simulator_setting& setting, const std::string& value, configuration& into) {
  using key = core::simulator_setting::key;
  switch (setting.id) {
    case key::device: into.model = parse_model(value); break;
    case key::checks: into.engine.wanted = parse_checks(value); break;
    case key::schedules: into.schedules = parse_count(value, 1'000'000); break;
    case key::seed: into.engine.seed = parse_seed(value); break;
    case key::threads: into.engine.threads = parse_count(value, 1024); break;
    case key::library: add_libraries(value, into.libraries); break;
    case key::breaks: into.breaks = parse_switch(value); break;
    case key::approximations: into.engine.worst_approximations = parse_approximations(value); break;
    case key::coverage:
      tools::coverage::set_file(support::absolute_path(value));
      into.engine.measures_coverage = true;
      break;
    case key::suppressions:
      into.suppressions = std::make_shared<std::vector<suppression>>(tools::report::load_suppressions(value));
      break;
  }
}

[[nodiscard]] inline std::string variable_of(const core::simulator_setting& setting) {
  std::string name = "KTEST_SIM_";
  for (const char letter : std::string_view(setting.name)) name += static_cast<char>(letter - 'a' + 'A');
  return name;
}

/// Combines the variables with the flags that override them. Its functions throw `wrong_setting`.
class configuration_source {
 public:
  /// Once the device is in use its model cannot change, nor can a check begin that would have needed its history.
  void set(std::string_view name, const std::string& value, bool has_device) {
    for (const core::simulator_setting& setting : core::simulator_settings) {
      if (setting.name != name) continue;
      configuration changed = current_;
      parse_setting(setting, value, changed);
      const checks& before = current_.engine.wanted;
      const checks& after = changed.engine.wanted;
      if (has_device && (changed.model != current_.model || after.race > before.race || after.uninit > before.uninit)) {
        throw wrong_setting("the program is already using the " + std::string(current_.model->name) + ": set " +
                            variable_of(setting) + " instead");
      }
      current_ = std::move(changed);
      is_overridden(setting) = true;
      return;
    }
    throw wrong_setting("the simulator has no setting '" + std::string(name) + "'");
  }

  /// The first call reads the variables.
  [[nodiscard]] configuration& get() {
    if (!std::exchange(has_read_variables_, true)) {
      for (const core::simulator_setting& setting : core::simulator_settings) read_variable(setting);
    }
    if (current_.model == nullptr) current_.model = &model_for_program();
    return current_;
  }

 private:
  bool& is_overridden(const core::simulator_setting& setting) {
    return overridden_[&setting - core::simulator_settings];
  }

  void read_variable(const core::simulator_setting& setting) {
    const char* const value = std::getenv(variable_of(setting).c_str());
    if (value == nullptr || *value == '\0' || is_overridden(setting)) return;
    try {
      parse_setting(setting, value, current_);
    } catch (const wrong_setting& mistake) {
      throw wrong_setting(variable_of(setting) + "=" + value + ": " + mistake.what());
    }
  }

  configuration current_;
  bool overridden_[std::size(core::simulator_settings)] = {};
  bool has_read_variables_ = false;
};

}  // namespace ktest::detail::sim::device
