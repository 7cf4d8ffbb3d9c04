// Defines what <ktest/core/harness.hpp> declares. Each function is a thin call into the registry or the running test.
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>

#include <ktest/core/harness.hpp>
#include <ktest/core/simulator.hpp>
#include <ktest/runner/execution/assertions.hpp>
#include <ktest/runner/execution/buffers.hpp>
#include <ktest/runner/execution/generators.hpp>
#include <ktest/runner/execution/loops.hpp>
#include <ktest/runner/execution/placeholder_device.hpp>
#include <ktest/runner/execution/range_checks.hpp>
#include <ktest/runner/execution/registry.hpp>
#include <ktest/runner/execution/streams.hpp>
#include <ktest/runner/execution/sweeps.hpp>
#include <ktest/runner/execution/textures.hpp>
#include <ktest/runner/format/type_name.hpp>

namespace ktest::detail::runner::execution {

[[noreturn]] inline void refuse_outside_test() {
  exit_with_usage_error(
      "ktest::device(), assertions, loops, launches and buffers work only while a test is running: "
      "move the call from namespace scope or main into a test's body or its options");
}

[[nodiscard]] inline running_test& running() {
  running_test* const test = current_test::find();
  if (test == nullptr) refuse_outside_test();
  return *test;
}

/// For assertions, which a thread may still make after its test has ended.
[[nodiscard]] inline running_test* running_or_null() {
  if (this_process == nullptr) refuse_outside_test();
  return current_test::find();
}

[[nodiscard]] inline std::string to_string(const doctest::String& text) { return {text.c_str(), text.size()}; }

/// It cannot wait for main: doctest's classes differ between versions, and the file is about to pass some to the
/// runner.
inline void require_same_doctest(const std::string& version) {
  if (version == DOCTEST_VERSION_STR) return;
  exit_with_usage_error("a test file was compiled with doctest " + version +
                        ", and the runner with " DOCTEST_VERSION_STR ": use one for both");
}

/// Before a reset it reads what would be lost. After one it binds the assertion log again.
inline void collect_around_reset(int ordinal, bool is_before) {
  running_test* const test = current_test::find();
  if (test != nullptr && ordinal == test->run.device)
    collect(*test, test->where(), {nullptr, data::guard_scope::all, is_before});
}

}  // namespace ktest::detail::runner::execution

namespace ktest::detail::core {

namespace execution = runner::execution;
namespace format = runner::format;
using execution::running;
using execution::running_or_null;
using execution::to_string;

bool register_test(const test_entry& entry, const char* name, const doctest::detail::TestSuite& suite) {
  execution::program_registry().tests.push_back({entry, name, suite});
  return true;
}

void add_type_name(doctest::String& list, const doctest::String& type, bool is_value) {
  if (list.size() != 0) list += ", ";
  list += format::readable_type_name(is_value ? format::template_argument(type.c_str()) : type.c_str()).c_str();
}

bool register_file(const backend& table, const void* log_symbol, const char* doctest_version) {
  execution::require_same_doctest(doctest_version);
  execution::program_registry().add_file(table, log_symbol);
  return true;
}

bool register_streams() { return execution::program_registry().has_streams = true; }

void register_kernel(const void* kernel, const char* entry_name, const void* fat_binary) {
  execution::program_registry().kernels.push_back({kernel, entry_name, fat_binary});
}

void add_option(description& to, const option& value) { to.options.push_back(value); }

void set_subject(description& to, view looked_at, subject_kind what, const void* kernel, const doctest::String& name,
                 const doctest::String& text) {
  to.code.looked_at = looked_at;
  to.code.code = {what, kernel, to_string(name), to_string(text)};
}

void add_expectation(description& to, expectation_kind what, const doctest::String& text, long long count,
                     double fraction, long long bytes) {
  to.code.expectations.push_back({what, to_string(text), count, fraction});
  to.code.expectations.back().bytes = bytes;
}

doctest::detail::TestCase& decorated_case(description& of) { return *of.decorated; }

void pass_assertion(const char* site) {
  if (!execution::skips_check(running_or_null(), site)) execution::pass_check(running_or_null(), site);
}

void fail_assertion(const char* site, bool required, const doctest::String& left, relation compared,
                    const doctest::String& right) {
  const std::string values = format::comparison_text(to_string(left), compared, to_string(right));
  execution::fail_assertion(running_or_null(), format::failure_at_site(site, values), required);
}

void check_near(const char* site, number actual, number expected, const tolerance& allowed) {
  execution::check_near(running_or_null(), site, actual, expected, allowed);
}

void check_range(const char* site, const number_range& actual, const number_range& expected, const tolerance& allowed) {
  execution::check_range(actual.is_buffer || expected.is_buffer ? &running() : running_or_null(), site, actual,
                         expected, allowed);
}

void check_objects(const char* site, const object_range& actual, const object_range& expected,
                   bool (*are_equal)(const void*, const void*)) {
  execution::check_objects(running_or_null(), site, actual, expected, are_equal);
}

void check_text(const char* site, const doctest::String& text, std::size_t dropped, const void* context,
                void (*describe)(const void* context, description&)) {
  description written{nullptr};
  describe(context, written);
  execution::check_text(running(), site, {text.c_str(), text.size()}, dropped, written.code.expectations);
}

void require_success(const char* site, int error_code) {
  execution::require_success(running_or_null(), site, error_code);
}

void skip_test(const doctest::String& reason) {
  running().skip(reason.size() > 0 ? to_string(reason) : "KTEST_SKIP gave no reason");
}

doctest::String value_text(const value& operand) {
  return format::value_text(operand, execution::program_registry().backend).c_str();
}

doctest::String quoted_text(const char* text, std::size_t size) { return format::in_quotes({text, size}).c_str(); }

void draw_uniform(const number_sink& to, std::size_t count, number low, number high, location where) {
  execution::draw_uniform(running(), to, count, low, high, where);
}

void draw_runs(const number_sink& to, std::size_t count, long long least, long long most, location where) {
  execution::draw_runs(running(), to, count, least, most, where);
}

void draw_normal(const number_sink& to, std::size_t count, double mean, double deviation, location where) {
  execution::draw_normal(running(), to, count, mean, deviation, where);
}

int largest_edge_size(long long tile, location where) {
  constexpr long long most = 1 << 29;
  if (tile >= 1 && tile <= most) return execution::largest_edge_size(tile);
  running().fail_and_stop(execution::failure_at(where, "ktest::edge_sizes was given " + std::to_string(tile) +
                                                           ": a tile has 1 to " + std::to_string(most) + " elements"));
}

void load_npy(const number_sink& to, const number_sink& shape, const doctest::String& path, location where) {
  execution::load_npy(running(), to, shape, to_string(path), where);
}

void count_up(const number_sink& to, std::size_t count, location where) {
  execution::count_up(running(), to, count, where);
}

void list_edge_values(const number_sink& to) { execution::list_edge_values(to); }

unsigned long long take_seed() {
  execution::running_test& test = running();
  test.record.use_seed();
  return test.random.seed();
}

void refuse_bounds(number low, number high) {
  const std::string bounds =
      format::comparison_text(format::number_text(low), relation::less_equal, format::number_text(high));
  running().fail_and_stop(
      execution::failure_at(running().where(), execution::failure_at_site(bounds_site(), "").heading, bounds));
}

sweep_plan* open_sweep(const void* kernel, const option* options, std::size_t count) {
  return new sweep_plan(execution::plan_sweep(running(), kernel, {options, options + count}));
}

void close_sweep(sweep_plan* plan) { delete plan; }

std::size_t sweep_size(const sweep_plan& plan) { return plan.shapes.size(); }

launch_shape sweep_shape(const sweep_plan& plan, std::size_t index) { return plan.shapes.at(index); }

bool enter_configuration(const sweep_plan& plan, std::size_t index) {
  return execution::enter_configuration(running(), plan, index);
}

bool enter_value(const doctest::String& label, const doctest::String& text, const doctest::String& identity,
                 std::size_t index, std::size_t count) {
  return execution::enter_iteration(
      running(), {runner::report::iteration::kind::value, to_string(label), to_string(text), index + 1 == count},
      to_string(identity), index);
}

unsigned long long first_seed(long long count, location where) {
  if (count >= 1) return running().run.seed;
  running().fail_and_stop(execution::failure_at(
      where, "ktest::seeds was given " + std::to_string(count) + ": a loop needs at least one seed"));
}

bool enter_seed(unsigned long long seed, std::size_t index, std::size_t count) {
  return execution::enter_seed(running(), seed, index, count);
}

void leave_iteration() { execution::leave_iteration(running()); }

void note_empty_loop(const doctest::String& label) { running().selected.note_empty_loop(to_string(label)); }

bool note_subcase(bool is_entered) {
  if (!is_entered) running().selected.meet_subcase();
  return is_entered;
}

bool enter_required_trap() { return execution::enter_required_trap(running()); }
void leave_required_trap(const char* site) { execution::leave_required_trap(running(), site); }

bool has_simulator_marker() {
  // In a program that is not position-independent, the linker has already made a missing weak symbol null.
  return &ktest_simulator_is_present != nullptr || ::dlsym(RTLD_DEFAULT, "ktest_simulator_is_present") != nullptr;
}

const device_limits& current_device() {
  if (const device_limits* const placeholder = execution::placeholder_device::take()) return *placeholder;
  execution::require_session(running());
  return running().device.limits();
}

bool launch_kernel(const void* kernel, const launch_shape& shape, void** arguments, bool may_refuse) {
  const bool ran = execution::launch_and_wait(running(), kernel, shape, arguments, may_refuse);
  if (ran) running().pass();
  return ran;
}

void synchronize_device(location where) {
  execution::require_session(running());
  execution::synchronize(running(), where);
}

void before_reset(int ordinal) noexcept { execution::collect_around_reset(ordinal, true); }
void after_reset(int ordinal) noexcept { execution::collect_around_reset(ordinal, false); }

void* allocate_buffer(std::size_t count, std::size_t element_bytes, std::size_t alignment, location where) {
  return execution::allocate_buffer(running(), {count, element_bytes, alignment, where});
}

void* allocate_tensor(array_shape shape, std::size_t element_bytes, std::size_t alignment, long long padding,
                      long long offset, location where) {
  return execution::allocate_tensor(running(), {0, element_bytes, alignment, where}, shape, padding, offset);
}

std::size_t find_axis(array_shape shape, int axis, location where) {
  return execution::find_axis(running(), shape, axis, where);
}

void require_element_count(array_shape shape, std::size_t count, location where) {
  execution::require_element_count(running(), shape, count, where);
}

void name_buffer(const void* elements, const doctest::String& name) {
  execution::name_buffer(running(), elements, to_string(name));
}

texture_objects create_texture(const texture_backend& table, const texture_description& wanted, location where) {
  return execution::create_texture(running(), table, wanted, where);
}

void release_buffer(void* elements) noexcept {
  if (elements != nullptr) execution::release_buffer(execution::current_test::find(), elements);
}

void watch_buffer(const void* elements) { execution::watch_buffer(running(), elements); }

void fill_buffer(void* elements, const void* from, std::size_t bytes) {
  execution::fill_buffer(running(), elements, from, bytes);
}

void prepare_read(const void* elements, std::size_t count, std::size_t available, location where) {
  execution::prepare_read(running(), elements, count, available, where);
}

void read_buffer(void* to, const void* elements, std::size_t bytes, location where, read_by reader) {
  execution::read_buffer(running(), to, elements, bytes, where, reader);
}

void read_device(void* to, const void* from, std::size_t bytes, location where) {
  execution::read_device(running(), to, from, bytes, where);
}

stream_handle open_stream(std::size_t size, std::size_t work_item_buffer_size, location where) {
  return execution::make_stream(running(), size, work_item_buffer_size, where);
}

void share_stream(const stream_handle& stream) noexcept {
  const std::lock_guard lock(execution::program_streams().mutex);
  ++execution::open_stream::of(stream).references;
}

void release_stream(const stream_handle& stream) noexcept {
  execution::release_stream(execution::current_test::find(), stream);
}

stream_content read_stream(const stream_handle& stream, location where) {
  execution::synchronize(running(), where);
  if (running().has_left_out_groups) running().refuse_left_out(execution::failure_at(where, "a stream's text"));
  const format::stream_text& content = execution::open_stream::of(stream).content;
  return {content.text.data(), content.text.size(), content.dropped_operands + content.dropped_flushes};
}

}  // namespace ktest::detail::core
