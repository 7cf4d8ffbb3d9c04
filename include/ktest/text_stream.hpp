// ktest::text_stream: formatted output from kernels, after SYCL's stream.
#pragma once

#include <cstddef>
#include <string>
#include <type_traits>

#include <ktest/device/stream_writer.hpp>
#include <ktest/ktest.hpp>

namespace ktest {
namespace detail::dsl {

struct stream_setting {
  core::stream_item item;
  int amount;
};

/// Any other type is left to an operator<< of the user's.
template <class T>
inline constexpr bool is_printable =
    std::is_same_v<T, stream_setting> || (device::kind_of<T>() != core::value_kind::bytes && sizeof(scalar_of<T>) <= 8);

[[maybe_unused]] static const bool has_streams = core::register_streams();

}  // namespace detail::dsl

inline constexpr auto flush = detail::core::stream_item::flush;
inline constexpr auto endl = detail::core::stream_item::endl;
inline constexpr auto dec = detail::core::stream_item::dec;
inline constexpr auto hex = detail::core::stream_item::hex;
inline constexpr auto oct = detail::core::stream_item::oct;
inline constexpr auto showbase = detail::core::stream_item::showbase;
inline constexpr auto noshowbase = detail::core::stream_item::noshowbase;
inline constexpr auto showpos = detail::core::stream_item::showpos;
inline constexpr auto noshowpos = detail::core::stream_item::noshowpos;
inline constexpr auto fixed = detail::core::stream_item::fixed;
inline constexpr auto scientific = detail::core::stream_item::scientific;
inline constexpr auto hexfloat = detail::core::stream_item::hexfloat;
inline constexpr auto defaultfloat = detail::core::stream_item::defaultfloat;

__host__ __device__ constexpr detail::dsl::stream_setting setprecision(int digits) {
  return {detail::core::stream_item::precision, digits};
}

/// For the next operand only.
__host__ __device__ constexpr detail::dsl::stream_setting setw(int columns) {
  return {detail::core::stream_item::width, columns};
}

/// Kernels take it by value. All copies are one stream, and each thread has its own buffer and format in it.
class text_stream {
 public:
  /// Both sizes are in characters: of all the text, and of what one thread writes between two flushes.
  text_stream(std::size_t size, std::size_t work_item_buffer_size,
              detail::core::location where = detail::core::location::here())
      : handle_(detail::core::open_stream(size, work_item_buffer_size, where)) {}

  __host__ __device__ text_stream(const text_stream& other) : handle_(other.handle_) {
    KTEST_DETAIL_ON_HOST(detail::core::share_stream(handle_);)
  }

  __host__ __device__ text_stream& operator=(text_stream other) {
    const detail::core::stream_handle own = handle_;
    handle_ = other.handle_;
    other.handle_ = own;
    return *this;
  }

  __host__ __device__ ~text_stream() { KTEST_DETAIL_ON_HOST(detail::core::release_stream(handle_);) }

  [[nodiscard]] __host__ __device__ std::size_t size() const { return handle_.size; }
  [[nodiscard]] __host__ __device__ std::size_t work_item_buffer_size() const { return handle_.work_item_buffer_size; }

  /// Synchronises, and returns all the text that has been flushed.
  [[nodiscard]] std::string str(detail::core::location where = detail::core::location::here()) const {
    const detail::core::stream_content content = detail::core::read_stream(handle_, where);
    return {content.text, content.size};
  }

  /// Synchronises, and returns how many operands and flushes did not fit.
  [[nodiscard]] std::size_t dropped(detail::core::location where = detail::core::location::here()) const {
    return detail::core::read_stream(handle_, where).dropped;
  }

  template <class T, std::enable_if_t<detail::dsl::is_printable<detail::device::plain<T>>, int> = 0>
  __device__ const text_stream& operator<<(T operand) const {
    namespace core = detail::core;
    if constexpr (std::is_same_v<T, core::stream_item>) {
      detail::device::record_item(handle_, operand, 0, nullptr, 0);
    } else if constexpr (std::is_same_v<T, detail::dsl::stream_setting>) {
      detail::device::record_item(handle_, operand.item, operand.amount, nullptr, 0);
    } else if constexpr (std::is_same_v<T, const char*> || std::is_same_v<T, char*>) {
      detail::device::record_text(handle_, operand);
    } else {
      core::value captured{};
      detail::device::capture<detail::device::plain<T>>(operand, captured);
      detail::device::record_item(handle_, core::stream_item::value, 0, &captured, sizeof captured);
    }
    return *this;
  }

 private:
  friend __device__ text_stream test_stream();

  __device__ explicit text_stream(const detail::core::stream_handle& handle) : handle_(handle) {}

  detail::core::stream_handle handle_;
};

/// The running test's own stream, for a device test or any kernel. Its text is shown only with a failure.
[[nodiscard]] __device__ inline text_stream test_stream() {
  return text_stream(detail::device::bound_log->header.stream);
}

}  // namespace ktest
