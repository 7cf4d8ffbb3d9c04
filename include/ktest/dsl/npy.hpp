// ktest::load_npy: an array that NumPy or PyTorch saved.
#pragma once

#include <cstddef>
#include <vector>

#include <ktest/core/harness.hpp>
#include <ktest/dsl/generators.hpp>

namespace ktest {

/// The elements in row-major order.
template <class T>
struct npy_array : std::vector<T> {
  std::vector<std::size_t> shape;

  explicit operator detail::core::array_shape() const { return {shape.data(), shape.size()}; }
};

/// Converts each element to T. A relative path starts at the folder of the file that makes this call.
template <class T, class Text>
[[nodiscard]] npy_array<T> load_npy(const Text& path, detail::core::location where = detail::core::location::here()) {
  npy_array<T> array;
  static_cast<std::vector<T>&>(array) = detail::dsl::generate<T>([&](const detail::core::number_sink& to) {
    detail::core::load_npy(to, detail::dsl::sink_for<std::size_t>(array.shape), detail::core::text_of(path), where);
  });
  return array;
}

}  // namespace ktest
