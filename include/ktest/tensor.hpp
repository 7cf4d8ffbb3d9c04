// ktest::tensor: an array of several dimensions in device memory. This header also has layouts and ktest::load_npy.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

#include <ktest/dsl/layouts.hpp>
#include <ktest/dsl/npy.hpp>
#include <ktest/ktest.hpp>

namespace ktest {
namespace detail::dsl {

/// Any integer, so that braces may mix their types. The runner refuses a negative one.
struct axis_size {
  template <class Integer, std::enable_if_t<std::is_integral_v<Integer> || std::is_enum_v<Integer>, int> = 0>
  constexpr axis_size(Integer size) : value(static_cast<std::size_t>(size)) {}

  std::size_t value;
};

/// A list of sizes in braces, or a vector of them.
struct tensor_shape {
  tensor_shape(std::initializer_list<axis_size> list) {
    for (const axis_size each : list) sizes.push_back(each.value);
  }

  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  tensor_shape(const std::vector<Integer>& list) : sizes(list.begin(), list.end()) {}

  [[nodiscard]] core::array_shape view() const { return {sizes.data(), sizes.size()}; }

  [[nodiscard]] std::size_t element_count() const {
    std::size_t count = 1;
    for (const std::size_t each : sizes) count *= each;
    return count;
  }

  std::vector<std::size_t> sizes;
};

}  // namespace detail::dsl

/// Row-major. A write to its padding fails the test, and on the simulator so does a read.
template <class T>
class tensor {
  using location = detail::core::location;
  using tensor_shape = detail::dsl::tensor_shape;

 public:
  using value_type = T;

  /// Poisoned, like a buffer.
  explicit tensor(tensor_shape sizes, layout how = dense, location where = location::here())
      : shape_(std::move(sizes)),
        layout_(how),
        elements_(
            typename buffer<T>::adopting(),
            detail::core::allocate_tensor(shape_.view(), sizeof(T), alignof(T), how.padding(), how.offset(), where),
            shape_.element_count()) {}

  tensor(tensor_shape sizes, const T& value, layout how = dense, location where = location::here())
      : tensor(std::move(sizes), how, where) {
    elements_.fill(&value, 1);
  }

  /// The values are in row-major order, without padding.
  tensor(tensor_shape sizes, const std::vector<T>& values, layout how = dense, location where = location::here())
      : tensor(std::move(sizes), how, where) {
    detail::core::require_element_count(shape_.view(), values.size(), where);
    elements_.fill(values);
  }

  tensor(tensor_shape sizes, std::initializer_list<T> values, layout how = dense, location where = location::here())
      : tensor(std::move(sizes), std::vector<T>(values), how, where) {}

  template <class Same>
  explicit tensor(const npy_array<Same>& loaded, layout how = dense, location where = location::here())
      : tensor(loaded.shape, static_cast<const std::vector<T>&>(loaded), how, where) {}

  [[nodiscard]] T* data() { return elements_.data(); }
  [[nodiscard]] const T* data() const { return elements_.data(); }
  /// The number of elements, without padding.
  [[nodiscard]] std::size_t size() const { return elements_.size(); }
  [[nodiscard]] int rank() const { return static_cast<int>(shape_.sizes.size()); }

  /// A negative axis counts from the end.
  [[nodiscard]] long long shape(int axis, location where = location::here()) const {
    return static_cast<long long>(shape_.sizes[detail::core::find_axis(shape_.view(), axis, where)]);
  }

  /// In elements.
  [[nodiscard]] long long stride(int axis, location where = location::here()) const {
    const auto outer = static_cast<int>(detail::core::find_axis(shape_.view(), axis, where));
    long long elements = 1;
    for (int inner = rank() - 1; inner > outer; --inner)
      elements *= shape(inner) + (inner == rank() - 1 ? layout_.padding() : 0);
    return elements;
  }

  /// Synchronises, then copies the elements in row-major order, without padding.
  [[nodiscard]] std::vector<T> to_host(location where = location::here()) const { return elements_.to_host(where); }

  /// Gives it a name in reports.
  template <class Text>
  tensor& named(const Text& name) & {
    elements_.named(name);
    return *this;
  }

  template <class Text>
  [[nodiscard]] tensor named(const Text& name) && {
    return std::move(named(name));
  }

  explicit operator detail::core::array_shape() const { return shape_.view(); }

 private:
  tensor_shape shape_;
  layout layout_;
  buffer<T> elements_;
};

template <class T>
tensor(const npy_array<T>&, layout = dense) -> tensor<T>;

template <class T>
inline constexpr bool detail::data::is_buffer<tensor<T>> = true;

}  // namespace ktest
