// Assembles the program's own PTX. ptxas is slow to start and to read a module, so all that the tests will need of one
// image goes into one run, and only a run that fails is taken apart.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_set>
#include <utility>
#include <vector>

#include <ktest/binary/nvidia/ptxas.hpp>
#include <ktest/binary/nvidia/toolkit.hpp>
#include <ktest/codegen/blame.hpp>
#include <ktest/codegen/machine_code.hpp>
#include <ktest/codegen/model/settings.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/codegen/module_code.hpp>
#include <ktest/codegen/selection.hpp>
#include <ktest/ptx/print.hpp>
#include <ktest/support/run_tool.hpp>

namespace ktest::detail::codegen {

/// The part of a kernel's code that lies in one image, and how ptxas took it. Only -rdc gives a kernel several parts.
struct assembly {
  enum class state { waiting, assembled, rejected, overran, no_tool };

  const ptx_image* image = nullptr;
  std::vector<const ptx::definition*> functions{};
  state outcome = state::waiting;
  std::string message{};
  bool is_measured = false;
  std::shared_ptr<machine_code> product{};  // when it is measured and assembled
};

class assembler {
 public:
  explicit assembler(settings chosen) : settings_(std::move(chosen)) {}

  /// Takes note of what one test will need, and starts nothing.
  void expect(const std::vector<instance>& needed) {
    for (const batch_key& key : request(needed)) ++waiting_.at(key).tests;
  }

  /// Settles these, and with them all that is expected of their images, on as many cores as there are.
  void run(const std::vector<instance>& needed, const time_limit& limit) {
    std::vector<batch> queue;
    for (const batch_key& key : request(needed)) queue.push_back(std::move(waiting_.extract(key).mapped()));
    if (queue.empty()) return;
    if (!programs_) programs_ = binary::nvidia::find_tools("ptxas", settings_.cuda_path);
    if (programs_->empty()) {
      const std::string obstacle = binary::nvidia::tool_is_missing("ptxas", settings_.cuda_path);
      for (const batch& next : queue) settle(next, assembly::state::no_tool, obstacle);
      return;
    }

    const auto cores = static_cast<std::size_t>(std::max(1L, ::sysconf(_SC_NPROCESSORS_ONLN)));
    while (!queue.empty()) {
      std::vector<batch> wave;
      std::size_t most_tests = 1;
      for (; !queue.empty() && wave.size() < cores; queue.pop_back()) {
        most_tests = std::max(most_tests, wave.emplace_back(std::move(queue.back())).tests);
      }
      const double seconds = limit.allow_for(most_tests);
      std::vector<support::tool_call> calls;
      calls.reserve(wave.size());
      for (const batch& next : wave) calls.push_back(call_for(next, seconds));
      std::vector<support::tool_result> results = support::run_tools(calls);
      for (std::size_t index = 0; index < wave.size(); ++index)
        judge(std::move(wave[index]), std::move(results[index]), queue);
    }
    limit.restart();
  }

  /// Of an instance that has been run.
  [[nodiscard]] const std::vector<assembly>& results_for(const instance& subject) const {
    return assemblies_.at(key_of(subject));
  }

 private:
  using batch_key = std::pair<const ptx_image*, binary::architecture>;
  using instance_key = std::tuple<const ptx::definition*, binary::architecture, bool>;

  static instance_key key_of(const instance& subject) {
    return {subject.code.functions.front().code, subject.target, subject.is_measured};
  }

  struct batch {
    /// After a failure that names no culprit, a run without any of the parts shows whether the image itself is at
    /// fault.
    enum class image_state { untried, on_trial, sound };

    const ptx_image* image;
    binary::architecture target;
    std::vector<assembly*> parts{};
    std::size_t tests = 0;    // that announced it; a run may take as long as all of them
    std::size_t program = 0;  // in programs_
    image_state rest = image_state::untried;
    bool has_failed = false;

    [[nodiscard]] bool is_measured() const {
      return std::any_of(parts.begin(), parts.end(), [](const assembly* part) { return part->is_measured; });
    }
  };

  /// Adds what is new to the waiting batches. Gives those that the instances depend on.
  std::set<batch_key> request(const std::vector<instance>& needed) {
    std::set<batch_key> keys;
    for (const instance& subject : needed) {
      const auto [place, is_new] = assemblies_.try_emplace(key_of(subject));
      if (is_new) place->second = parts_of(subject.code);
      for (assembly& part : place->second) {
        part.is_measured = subject.is_measured;
        // A callee's file may have only older PTX than its kernel's.
        const batch_key key{part.image, subject.target};
        if (is_new) waiting_.try_emplace(key, batch{key.first, key.second}).first->second.parts.push_back(&part);
        if (part.outcome == assembly::state::waiting) keys.insert(key);
      }
    }
    return keys;
  }

  static std::vector<assembly> parts_of(const kernel_code& code) {
    std::vector<assembly> parts;
    for (const ptx_definition& function : code.functions) {
      const auto is_its = [&](const assembly& part) { return part.image == function.image; };
      const auto found = std::find_if(parts.begin(), parts.end(), is_its);
      (found != parts.end() ? *found : parts.emplace_back(assembly{function.image})).functions.push_back(function.code);
    }
    return parts;
  }

  /// Naming the entries is not enough: ptxas would still reject the others' instructions, and under -rdc it ignores
  /// the names. So the bodies that are not needed are left out of its input. But what ptxas inlines, and what an
  /// indirect call may reach, depends on them: to measure a kernel it gets the whole text, unless that has failed.
  [[nodiscard]] support::tool_call call_for(const batch& next, double seconds) const {
    std::unordered_set<const ptx::definition*> kept;
    std::vector<std::string_view> entries;
    for (const assembly* const part : next.parts) {
      if (next.rest == batch::image_state::on_trial) break;
      for (const ptx::definition* const function : part->functions) {
        if (kept.insert(function).second && function->what == ptx::definition::kind::kernel) {
          entries.push_back(function->name);
        }
      }
    }
    const bool measures = next.is_measured();
    support::tool_call call{(*programs_)[next.program],
                            binary::nvidia::ptxas_arguments(next.target, next.image->ptxas_options, entries,
                                                            measures ? support::tool_product_path : "/dev/null"),
                            measures && !next.has_failed ? std::string(next.image->parsed.text)
                                                         : ptx::text_with_only(next.image->parsed, kept),
                            seconds};
    if (measures) call.arguments.emplace_back("-v");
    call.has_product = measures;
    return call;
  }

  static void settle(const batch& done, assembly::state outcome, const std::string& message) {
    for (assembly* const part : done.parts) {
      part->outcome = outcome;
      part->message = message;
    }
  }

  /// Settles the parts that the result decides, and queues the others again.
  void judge(batch done, support::tool_result result, std::vector<batch>& queue) const {
    using kind = support::tool_result::kind;
    if (const std::string unfit = binary::nvidia::why_unfit(result, (*programs_)[done.program]); !unfit.empty()) {
      if (++done.program < programs_->size()) return queue.push_back(std::move(done));
      settle(done, assembly::state::no_tool,
             "no ptxas suits PTX " + std::string(done.image->parsed.version) + " for " + done.target.name() + " (" +
                 unfit + "; name the build's own toolkit with --cuda-path=DIR)");
    } else if (result.outcome == kind::overran) {
      settle(done, assembly::state::overran,
             result.summary + ", working on " + support::counted(done.parts.size(), "kernel") +
                 "\nraise --timeout, or choose one test with --test to assemble its kernel alone");
    } else if (result.outcome == kind::failed && done.is_measured() && !done.has_failed) {
      done.has_failed = true;
      queue.push_back(std::move(done));
    } else if (result.outcome == kind::failed) {
      find_culprits(std::move(done), result, queue);
    } else if (done.rest == batch::image_state::on_trial) {
      done.rest = batch::image_state::sound;
      halve(std::move(done), queue);
    } else {
      settle(done, assembly::state::assembled, "");
      if (!done.is_measured()) return;
      const auto product = std::make_shared<machine_code>(std::move(result.product), done.target, result.output);
      for (assembly* const part : done.parts) part->product = product;
    }
  }

  static void find_culprits(batch done, const support::tool_result& result, std::vector<batch>& queue) {
    const blame errors(*done.image, result);
    if (done.parts.size() == 1 || done.rest == batch::image_state::on_trial) {
      return settle(done, assembly::state::rejected, errors.all_errors());
    }
    std::vector<assembly*> unblamed;
    for (assembly* const part : done.parts) {
      part->message = errors.errors_in(part->functions);
      if (part->message.empty()) unblamed.push_back(part);
      if (!part->message.empty()) part->outcome = assembly::state::rejected;
    }
    if (unblamed.size() == done.parts.size()) {
      if (done.rest == batch::image_state::sound) return halve(std::move(done), queue);
      done.rest = batch::image_state::on_trial;
    }
    // ptxas stops at the first stage that finds an error, so the others are not yet known to be sound.
    done.parts = std::move(unblamed);
    if (!done.parts.empty()) queue.push_back(std::move(done));
  }

  static void halve(batch whole, std::vector<batch>& queue) {
    const std::size_t half = whole.parts.size() / 2;
    queue.emplace_back(whole).parts.resize(half);
    whole.parts.erase(whole.parts.begin(), whole.parts.begin() + static_cast<std::ptrdiff_t>(half));
    queue.push_back(std::move(whole));
  }

  settings settings_;
  std::optional<std::vector<std::string>> programs_;
  std::map<instance_key, std::vector<assembly>> assemblies_;
  std::map<batch_key, batch> waiting_;
};

}  // namespace ktest::detail::codegen
