// ktest::buffer: device memory that notices writes just outside it.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

#include <ktest/core/harness.hpp>

namespace ktest {
namespace detail::data {

/// std::vector<bool> holds bits, so bools travel as bytes.
template <class T>
using stored_as = std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>;

template <class T>
std::vector<T> from_stored(std::vector<stored_as<T>> values) {
  if constexpr (std::is_same_v<T, stored_as<T>>) {
    return values;
  } else {
    return {values.begin(), values.end()};
  }
}

template <class T>
std::vector<stored_as<T>> download(const T* elements, std::size_t count, std::size_t available, core::location where,
                                   core::read_by reader = core::read_by::test) {
  core::prepare_read(elements, count, available, where);
  std::vector<stored_as<T>> values(count);
  core::read_buffer(values.data(), elements, count * sizeof(T), where, reader);
  return values;
}

/// Whether a type's `data()` is memory that the runner allocated.
template <class T>
inline constexpr bool is_buffer = false;

}  // namespace detail::data

template <class T>
class tensor;

template <class T>
class buffer {
  using location = detail::core::location;
  /// Not an aggregate, so that the braces in `buffer<int2>(n, {0, 0})` cannot initialise it.
  struct call_site : location {
    constexpr explicit call_site(location where) : location(where) {}
  };
  using stored = detail::data::stored_as<T>;

 public:
  using value_type = T;

  /// Poisoned: each element is a NaN in every floating-point type, and an unlikely integer.
  explicit buffer(std::size_t count, call_site where = call_site(location::here()))
      : data_(static_cast<T*>(detail::core::allocate_buffer(count, sizeof(T), alignof(T), where))), size_(count) {}

  buffer(std::size_t count, const T& value, location where = location::here()) : buffer(count, call_site(where)) {
    fill(&value, 1);
  }

  buffer(std::initializer_list<T> values, location where = location::here()) : buffer(values.size(), call_site(where)) {
    fill(values.begin(), size_);
  }

  explicit buffer(const std::vector<T>& values, location where = location::here())
      : buffer(values.size(), call_site(where)) {
    fill(values);
  }

  buffer(buffer&& other) noexcept : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}

  buffer& operator=(buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }

  ~buffer() { detail::core::release_buffer(static_cast<void*>(data_)); }

  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Synchronises, then copies the first `count` elements.
  [[nodiscard]] std::vector<T> to_host(std::size_t count, location where = location::here()) const {
    return detail::data::from_stored<T>(detail::data::download(data_, count, size_, where));
  }

  [[nodiscard]] std::vector<T> to_host(location where = location::here()) const { return to_host(size_, where); }

  /// Gives it a name in reports.
  template <class Text>
  buffer& named(const Text& name) & {
    detail::core::name_buffer(data_, detail::core::text_of(name));
    return *this;
  }

  template <class Text>
  [[nodiscard]] buffer named(const Text& name) && {
    return std::move(named(name));
  }

 private:
  friend tensor<T>;
  struct adopting {
    explicit adopting() = default;
  };

  buffer(adopting, void* elements, std::size_t count) : data_(static_cast<T*>(elements)), size_(count) {}

  template <class Value>
  void fill(const Value* values, std::size_t count) {
    detail::core::fill_buffer(static_cast<void*>(data_), static_cast<const void*>(values), count * sizeof(T));
  }

  void fill(const std::vector<T>& values) {
    if constexpr (std::is_same_v<T, stored>) {
      fill(values.data(), size_);
    } else {
      fill(std::vector<stored>(values.begin(), values.end()).data(), size_);
    }
  }

  T* data_;
  std::size_t size_;
};

template <class T>
inline constexpr bool detail::data::is_buffer<buffer<T>> = true;

}  // namespace ktest
