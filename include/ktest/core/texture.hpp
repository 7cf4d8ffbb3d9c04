// A texture as plain data, what a backend does for one, and the call into the runner that makes one.
#pragma once

#include <cstddef>

#include <ktest/core/backend.hpp>
#include <ktest/core/location.hpp>
#include <ktest/core/number.hpp>
#include <ktest/core/shape.hpp>

namespace ktest::detail::core {

enum class filter { nearest, linear };
enum class address { clamp, wrap, mirror, border };

inline const char* enumerator_name(filter value) { return value == filter::nearest ? "nearest" : "linear"; }

inline const char* enumerator_name(address value) {
  constexpr const char* names[] = {"clamp", "wrap", "mirror", "border"};
  return static_cast<unsigned>(value) < 4 ? names[static_cast<int>(value)] : "no address mode";
}

struct sampler {
  core::filter filter = core::filter::nearest;
  core::address address = core::address::clamp;  // on every axis
  bool normalized = false;                       // coordinates run from 0 to 1, and not to the size
};

struct texture_description {
  number_type channel;
  unsigned channels;
  int dimensions;
  extent size;
  sampler how;
  const void* texels;  // on the host; x runs fastest
  std::size_t count;

  [[nodiscard]] bool holds_integers() const { return channel.kind != value_kind::floating; }
  [[nodiscard]] bool normalizes_texels() const { return holds_integers() && channel.bytes < 4; }
};

struct texture_objects {
  void* array = nullptr;
  unsigned long long handle = 0;
};

/// Separate from `backend`, so that only a file with textures compiles it.
struct texture_backend {
  status (*largest)(int dimensions, extent& size);
  status (*create)(const texture_description& wanted, texture_objects& made);  // leaves nothing behind if it fails
};

/// Ends the test, saying why, if there can be no such texture.
texture_objects create_texture(const texture_backend& table, const texture_description& wanted, location where);

}  // namespace ktest::detail::core
