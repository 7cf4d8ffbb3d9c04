// Texture and surface objects: where their texels lie, and how they are sampled.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>

#include <ktest/sim/numeric/footprint.hpp>

namespace ktest::detail::sim::memory {

using numeric::address_mode;

enum class channel_kind : std::uint8_t { signed_integer, unsigned_integer, floating };

struct texel_format {
  channel_kind kind;
  unsigned channels;
  unsigned channel_bytes;

  [[nodiscard]] unsigned bytes() const { return channels * channel_bytes; }
};

/// Rows and slices of texels in global memory. A CUDA array is an allocation whose address the program never sees.
struct image {
  texel_format format;
  std::uint64_t address;
  std::uint64_t pitch;
  std::int64_t size[3];  // 1 on an axis that it lacks; layers count as the third
  int dimensions;        // of one layer
  bool is_layered = false;
  bool is_linear = false;  // bound to linear memory, which can be fetched from but not sampled

  [[nodiscard]] std::int64_t row_bytes() const { return size[0] * format.bytes(); }

  [[nodiscard]] std::uint64_t address_of(std::int64_t byte_in_row, std::int64_t y, std::int64_t z) const {
    return address + static_cast<std::uint64_t>(z * size[1] + y) * pitch + static_cast<std::uint64_t>(byte_in_row);
  }
};

struct sampling {
  address_mode address[3] = {};
  bool is_filtered = false;
  bool normalises_coordinates = false;
  bool normalises_integers = false;
  std::uint32_t border[4] = {};  // as a fetch gives it
};

struct image_object {
  image texels;
  bool is_surface;
  sampling how{};
};

/// A handle is never reused, even after a device reset, so a destroyed handle can be told from an invalid one.
class image_objects {
 public:
  [[nodiscard]] std::uint64_t add(const image_object& object) {
    return live_.emplace(next_handle++, object).first->first;
  }

  void remove(std::uint64_t handle) { live_.erase(handle); }

  [[nodiscard]] const image_object* find(std::uint64_t handle) const {
    const auto found = live_.find(handle);
    return found != live_.end() ? &found->second : nullptr;
  }

  [[nodiscard]] static bool was_given_out(std::uint64_t handle) {
    return handle >= first_handle && handle < next_handle;
  }

 private:
  static constexpr std::uint64_t first_handle = std::uint64_t{0x7E8} << 52;  // unlike any address or common number
  static inline std::atomic<std::uint64_t> next_handle{first_handle};

  std::map<std::uint64_t, image_object> live_;
};

}  // namespace ktest::detail::sim::memory
