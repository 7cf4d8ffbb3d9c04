// Assembles the program's own PTX. ptxas is slow to start and to read a module, so all that the tests will need of one
// image goes into one run, and only a run that fails is split.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/binary/nvidia/ptxas.hpp>
#include <ktest/binary/nvidia/toolkit.hpp>
#include <ktest/codegen/nvidia/machine_code.hpp>
#include <ktest/codegen/nvidia/ptxas_error_map.hpp>
#include <ktest/codegen/nvidia/selection.hpp>
#include <ktest/ptx/print.hpp>
#include <ktest/support/run_tool.hpp>

namespace ktest::detail::codegen::nvidia {

/// The part of a kernel's code that is in one image, and what ptxas made of it. Only -rdc gives a kernel several parts.
struct assembly {
  enum class state { waiting, assembled, rejected, overran, no_tool };

  const ptx_image* image;
  bool is_measured;
  std::vector<const ptx::definition*> functions{};
  state outcome = state::waiting;
  std::string message{};
  machine_code* product = nullptr;  // if it is measured and assembled
};

using assembly_list = support::stable_list<assembly>;

class assembler {
 public:
  explicit assembler(std::string cuda_path) : cuda_path_(std::move(cuda_path)) {}

  /// Records what an upcoming test will need, and starts nothing. `test` is a number that no other test has.
  void announce(const instance_list& instances, std::size_t test) {
    request(instances, [&](batch& needed) { needed.tests += std::exchange(needed.last_test, test) != test ? 1 : 0; });
  }

  /// Assembles these instances, along with all that was announced for their images, on all cores.
  void run(const instance_list& instances, const time_limit& limit) {
    support::stable_list<batch*> needed;
    request(instances, [&](batch& each) { needed.add(&each); });
    batch_list queue;
    for (batch* const each : needed) {
      if (!each->parts.empty()) queue.add(std::exchange(*each, {each->image, each->target}));
    }
    if (queue.empty()) return;
    if (programs_.empty()) programs_ = binary::nvidia::find_tools("ptxas", cuda_path_);
    if (programs_.empty()) {
      for (batch& each : queue)
        finish(each, assembly::state::no_tool, binary::nvidia::tool_is_missing("ptxas", cuda_path_));
      return;
    }

    const auto cores = static_cast<std::size_t>(std::max(1L, ::sysconf(_SC_NPROCESSORS_ONLN)));
    for (std::size_t first = 0, end = 0; first < queue.size(); first = end) {
      end = std::min(first + cores, queue.size());
      std::size_t most_tests = 1;
      for (std::size_t index = first; index < end; ++index) most_tests = std::max(most_tests, queue[index].tests);
      const double seconds = limit.allow_for(most_tests);
      support::tool_runs runs;
      for (std::size_t index = first; index < end; ++index) runs.emplace(call_for(queue[index], seconds));
      support::run_tools(runs);
      for (std::size_t index = first; index < end; ++index)
        take_result(queue[index], runs[index - first].result(), queue);
    }
    limit.restart();
  }

  /// The instance must have been run.
  [[nodiscard]] const assembly_list& results_for(const instance& subject) const {
    return *assemblies_.find(key_of(subject));
  }

 private:
  /// One run of ptxas.
  struct batch {
    /// After a failure that names no function, a run without any of the parts shows whether the rest of the image is at
    /// fault.
    enum class image_state { unknown, being_tested, valid };

    const ptx_image* image;
    architecture target;
    support::stable_list<assembly*> parts{};
    std::size_t tests = 0;  // how many announced it; the run may take as long as all of them together
    std::size_t last_test = support::not_found;
    std::size_t program = 0;  // in programs_
    image_state rest = image_state::unknown;
    bool has_failed = false;

    [[nodiscard]] bool is_measured() const {
      return support::any_of(parts, [](const assembly* part) { return part->is_measured; });
    }
  };
  using batch_list = support::stable_list<batch>;

  static std::string key_of(const void* object, architecture target) {
    return std::to_string(support::address_of(object)) + target.name();
  }
  static std::string key_of(const instance& subject) {
    return key_of(subject.code.functions[0].code, subject.target) + (subject.is_measured ? " measured" : "");
  }

  /// Adds new parts to the waiting batches, and calls visit(batch) for each batch that the instances wait for.
  template <class Visit>
  void request(const instance_list& instances, const Visit& visit) {
    for (const instance& subject : instances) {
      if (!subject.needs_ptxas) continue;
      assembly_list& parts = assemblies_.find_or_add(key_of(subject));
      const bool is_new = parts.empty();
      if (is_new) add_parts(subject, parts);
      for (assembly& part : parts) {
        if (part.outcome != assembly::state::waiting) continue;
        // The target is the kernel's: a callee's file may have only older PTX.
        batch& waiting = waiting_.find_or_add(key_of(part.image, subject.target), part.image, subject.target);
        if (is_new) waiting.parts.add(&part);
        visit(waiting);
      }
    }
  }

  static void add_parts(const instance& subject, assembly_list& to) {
    for (const ptx_definition& function : subject.code.functions) {
      assembly* const known = support::find_if(to, [&](const assembly& part) { return part.image == function.image; });
      (known != nullptr ? *known : to.add({function.image, subject.is_measured})).functions.push_back(function.code);
    }
  }

  /// Naming the entries is not enough: ptxas would still reject the others' instructions, and under -rdc it ignores
  /// the names. So the bodies that are not needed are left out of its input. But what ptxas inlines, and what an
  /// indirect call may reach, depends on them: to measure a kernel it gets the whole text, unless that has failed.
  [[nodiscard]] support::tool_call call_for(const batch& next, double seconds) const {
    support::number_index kept;
    std::vector<std::string_view> entries;
    for (const assembly* const part : next.parts) {
      if (next.rest == batch::image_state::being_tested) break;
      for (const ptx::definition* const function : part->functions) {
        if (support::add_new(kept, support::address_of(function)) && function->what == ptx::definition::kind::kernel)
          entries.push_back(function->name);
      }
    }
    const auto is_kept = [&](const ptx::definition& function) {
      return kept.count(support::address_of(&function)) != 0;
    };
    const bool measures = next.is_measured();
    support::tool_call call{programs_[next.program],
                            binary::nvidia::ptxas_arguments(next.target, next.image->ptxas_options, entries,
                                                            measures ? support::tool_product_path : "/dev/null"),
                            measures && !next.has_failed ? std::string(next.image->parsed.text)
                                                         : ptx::text_with_only(next.image->parsed, is_kept),
                            seconds};
    if (measures) call.arguments.push_back("-v");
    call.has_product = measures;
    return call;
  }

  static void finish(batch& done, assembly::state outcome, const std::string& message) {
    for (assembly* const part : done.parts) {
      part->outcome = outcome;
      part->message = message;
    }
  }

  /// Finishes the parts that the result decides, and queues the others again.
  void take_result(batch& done, support::tool_result& result, batch_list& queue) {
    using kind = support::tool_result::kind;
    if (const std::string unfit = binary::nvidia::why_unfit(result, programs_[done.program]); !unfit.empty()) {
      if (++done.program < programs_.size()) return static_cast<void>(queue.add(std::move(done)));
      finish(done, assembly::state::no_tool,
             "no ptxas suits PTX " + std::string(done.image->parsed.version) + " for " + done.target.name() + " (" +
                 unfit + "; name the build's own toolkit with --cuda-path=DIR)");
    } else if (result.outcome == kind::overran) {
      finish(done, assembly::state::overran,
             result.summary + ", working on " + support::counted(done.parts.size(), "kernel") +
                 "\nraise --timeout, or choose one test with --test to assemble its kernel alone");
    } else if (result.outcome == kind::failed && done.is_measured() && !done.has_failed) {
      queue.add(std::move(done)).has_failed = true;
    } else if (result.outcome == kind::failed) {
      reject_faulty_parts(done, ptxas_error_map(*done.image, result), queue);
    } else if (done.rest == batch::image_state::being_tested) {
      done.rest = batch::image_state::valid;
      bisect(done, queue);
    } else {
      finish(done, assembly::state::assembled, "");
      if (!done.is_measured()) return;
      machine_code& product =
          products_.emplace(std::move(result.product), done.target, std::string_view(result.output));
      for (assembly* const part : done.parts) part->product = &product;
    }
  }

  static void reject_faulty_parts(batch& done, const ptxas_error_map& errors, batch_list& queue) {
    if (done.parts.size() == 1 || done.rest == batch::image_state::being_tested)
      return finish(done, assembly::state::rejected, errors.all_errors());
    support::stable_list<assembly*> others;
    for (assembly* const part : done.parts) {
      part->message = errors.errors_in(part->functions);
      if (part->message.empty()) others.emplace(part);
      if (!part->message.empty()) part->outcome = assembly::state::rejected;
    }
    if (others.size() == done.parts.size()) {
      if (done.rest == batch::image_state::valid) return bisect(done, queue);
      done.rest = batch::image_state::being_tested;
    }
    // ptxas stops at the first stage that finds an error, so the others may still have one.
    if (!others.empty()) queue.add(std::move(done)).parts = std::move(others);
  }

  static void bisect(const batch& whole, batch_list& queue) {
    for (std::size_t index = 0; index < whole.parts.size(); ++index) {
      if (index == 0 || index == whole.parts.size() / 2)
        queue.add(
            {whole.image, whole.target, {}, whole.tests, whole.last_test, whole.program, whole.rest, whole.has_failed});
      queue.back().parts.emplace(whole.parts[index]);
    }
  }

  std::string cuda_path_;
  std::vector<std::string> programs_;
  support::stable_map<assembly_list> assemblies_;  // by instance
  support::stable_map<batch> waiting_;             // by image and target
  support::stable_list<machine_code> products_;
};

}  // namespace ktest::detail::codegen::nvidia
