// The calls from a test file into the runner, which <ktest/main.hpp> or <ktest/runner.hpp> defines.
//
// A test file is compiled once for each architecture, and <string> alone would add half to that time. So all the logic
// lies behind these declarations, and text crosses them as a doctest::String.
#pragma once

#include <cstddef>
#include <type_traits>

#include <ktest/core/backend.hpp>
#include <ktest/core/code_kinds.hpp>
#include <ktest/core/doctest.hpp>
#include <ktest/core/location.hpp>
#include <ktest/core/number.hpp>
#include <ktest/core/option.hpp>
#include <ktest/core/stream_log.hpp>
#include <ktest/core/value.hpp>

namespace ktest::detail::core {

/// A C string, std::string or std::string_view as doctest's string.
template <class Text>
doctest::String text_of(const Text& text) {
  if constexpr (std::is_convertible_v<const Text&, doctest::String>) {
    return text;
  } else {
    return {text.data(), static_cast<unsigned>(text.size())};
  }
}

// ---- Before main: what the file holds

/// The evaluated arguments of a test's macro.
struct description;

/// The last three are tests of generated code: the program's own, that of a source, and that of a folder's sources.
enum class test_kind { device, host, own_code, source, suite };

struct test_entry {
  test_kind kind;
  location where;
  const void* file;                // identifies the translation unit
  bool decorated;                  // `describe` adds doctest's decorators
  void (*describe)(description&);  // evaluates the arguments after the name
  void (*body)();                  // test_kind::host
  const void* kernel;              // test_kind::device
  translation_unit unit{};
};

bool register_test(const test_entry& entry, const char* name, const doctest::detail::TestSuite& suite);
/// Appends to the list in a typed test's name. With `is_value`, only the type's template argument is appended.
void add_type_name(doctest::String& list, const doctest::String& type, bool is_value);
bool register_file(const backend& table, const void* log_symbol, const char* doctest_version);
bool register_streams();
void register_kernel(const void* kernel, const char* entry_name, const void* fat_binary);

void add_option(description& to, const option& value);
/// `name` is a pattern or a path, and `text` a source's own.
void set_subject(description& to, view looked_at, subject_kind what, const void* kernel, const doctest::String& name,
                 const doctest::String& text);
void add_expectation(description& to, expectation_kind what, const doctest::String& text, long long count,
                     double fraction, long long bytes);
doctest::detail::TestCase& decorated_case(description& of);

// ---- Assertions on the host. A site is "line\nfile\ntext".

/// Contiguous elements in host memory that are not numbers.
struct object_range {
  const void* first;
  std::size_t count;
  std::size_t bytes;  // of each
  bool is_plain;      // trivially copyable and not empty, so a kernel may have left it unwritten
  doctest::String (*show)(const void* object);
  array_shape shape;
};

void pass_assertion(const char* site);
void fail_assertion(const char* site, bool required, const doctest::String& left, relation compared,
                    const doctest::String& right);
void check_near(const char* site, number actual, number expected, const tolerance& allowed);
void check_range(const char* site, const number_range& actual, const number_range& expected, const tolerance& allowed);
void check_objects(const char* site, const object_range& actual, const object_range& expected,
                   bool (*are_equal)(const void*, const void*));
void check_text(const char* site, const doctest::String& text, std::size_t dropped, const void* context,
                void (*describe)(const void* context, description&));
void require_success(const char* site, int error_code);
[[noreturn]] void skip_test(const doctest::String& reason);

doctest::String value_text(const value& operand);
doctest::String quoted_text(const char* text, std::size_t size);

// ---- Test data

void draw_uniform(const number_sink& to, std::size_t count, number low, number high, location where);
void draw_runs(const number_sink& to, std::size_t count, long long least, long long most, location where);
void draw_normal(const number_sink& to, std::size_t count, double mean, double deviation, location where);
void count_up(const number_sink& to, std::size_t count, location where);
void list_edge_values(const number_sink& to);
/// Returns the first prime above 3 * tile. Ends the test if the tile is below 1 or too large.
int largest_edge_size(long long tile, location where);
/// `shape` gets the sizes of the axes, as std::size_t.
void load_npy(const number_sink& to, const number_sink& shape, const doctest::String& path, location where);
unsigned long long take_seed();
[[noreturn]] void refuse_bounds(number low, number high);

// ---- Loops

struct sweep_plan;

sweep_plan* open_sweep(const void* kernel, const option* options, std::size_t count);
void close_sweep(sweep_plan* plan);
std::size_t sweep_size(const sweep_plan& plan);
launch_shape sweep_shape(const sweep_plan& plan, std::size_t index);

/// These return false for an iteration that is skipped, because of --param or because an earlier worker has run it.
bool enter_configuration(const sweep_plan& plan, std::size_t index);
/// `text` holds "{?}" if the value cannot be printed. `identity` is the same in every run, and seeds random data.
bool enter_value(const doctest::String& label, const doctest::String& text, const doctest::String& identity,
                 std::size_t index, std::size_t count);
bool enter_seed(unsigned long long seed, std::size_t index, std::size_t count);
void leave_iteration();
/// Ends the test if `count` is below 1.
unsigned long long first_seed(long long count, location where);
void note_empty_loop(const doctest::String& label);
/// Returns `is_entered`. doctest does not report the subcases that its filters leave out.
bool note_subcase(bool is_entered);
/// KTEST_REQUIRE_TRAP. Returns false if the statement has already trapped in an earlier worker.
bool enter_required_trap();
void leave_required_trap(const char* site);

// ---- The device

/// Whether a simulator was linked in or preloaded.
bool has_simulator_marker();

const device_limits& current_device();

/// False when the device refuses the launch and `may_refuse` allows that.
bool launch_kernel(const void* kernel, const launch_shape& shape, void** arguments, bool may_refuse);
void synchronize_device(location where);
void before_reset(int ordinal) noexcept;
void after_reset(int ordinal) noexcept;

/// Poisoned memory between guard bytes.
void* allocate_buffer(std::size_t count, std::size_t element_bytes, std::size_t alignment, location where);
/// The same for a tensor, with `padding` guarded elements after each row and `offset` before the first. A negative
/// argument ends the test.
void* allocate_tensor(array_shape shape, std::size_t element_bytes, std::size_t alignment, long long padding,
                      long long offset, location where);
/// The index of an axis, which counts from the end if it is negative. Ends the test if there is no such axis.
std::size_t find_axis(array_shape shape, int axis, location where);
/// Ends the test unless the tensor has this many elements.
void require_element_count(array_shape shape, std::size_t count, location where);
void name_buffer(const void* elements, const doctest::String& name);
void release_buffer(void* elements) noexcept;
/// Makes sure that the next synchronisations check this buffer's guards, however many buffers there are.
void watch_buffer(const void* elements);
/// `from` holds one element, or all of them without padding.
void fill_buffer(void* elements, const void* from, std::size_t bytes);
/// Synchronises, and ends the test if `count` is more than the buffer has.
void prepare_read(const void* elements, std::size_t count, std::size_t available, location where);
enum class read_by { test, range_check };
void read_buffer(void* to, const void* elements, std::size_t bytes, location where, read_by reader);
/// Synchronises, and copies device memory that does not belong to a buffer.
void read_device(void* to, const void* from, std::size_t bytes, location where);

// ---- Text streams, which are reference-counted

struct stream_content {
  const char* text;  // until the next synchronisation
  std::size_t size;
  std::size_t dropped;
};

stream_handle open_stream(std::size_t size, std::size_t work_item_buffer_size, location where);
void share_stream(const stream_handle& stream) noexcept;
void release_stream(const stream_handle& stream) noexcept;
stream_content read_stream(const stream_handle& stream, location where);

}  // namespace ktest::detail::core
