// Tensor copies: each rank, swizzle and edge of a box, against a loop over elements.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "layout_case.hpp"

namespace hopper {

struct box {
  CUtensorMapDataType type;
  std::size_t element_bytes;
  std::vector<cuuint64_t> sizes;
  std::vector<cuuint32_t> sides;
  std::vector<int> corner;
  int swizzle_mode = 0;
  std::vector<cuuint32_t> steps = std::vector<cuuint32_t>(sizes.size(), 1);
  std::size_t tile = 0;  // its offset in shared memory
  bool fills_with_nan = false;
  bool is_built_in_kernel = false;
  std::size_t host_offset = 0;  // of the map while it is encoded, from a multiple of 128

  static constexpr std::size_t shared_bytes = 4096;

  /// In bytes, with padding. The last is the size of the tensor.
  [[nodiscard]] std::vector<cuuint64_t> strides() const {
    std::vector<cuuint64_t> all{(sizes[0] * element_bytes + 31) / 16 * 16};
    for (std::size_t axis = 1; axis < sizes.size(); ++axis) all.push_back(all.back() * sizes[axis] + 16);
    return all;
  }

  [[nodiscard]] CUtensorMap map_of(const buffer& tensor) const {
    alignas(128) char room[2 * sizeof(CUtensorMap)] = {};
    SELFTEST_DRIVER(cuTensorMapEncodeTiled, reinterpret_cast<CUtensorMap*>(room + host_offset), type,
                    static_cast<cuuint32_t>(sizes.size()), tensor.address(), sizes.data(), strides().data(),
                    sides.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
                    static_cast<CUtensorMapSwizzle>(swizzle_mode), CU_TENSOR_MAP_L2_PROMOTION_NONE,
                    static_cast<CUtensorMapFloatOOBfill>(fills_with_nan));
    CUtensorMap map{};
    std::memcpy(&map, room + host_offset, sizeof map);
    return map;
  }

  /// Calls `visit` with each element's offset in shared memory, and that in the tensor or -1.
  void for_each_element(const std::function<void(std::size_t, long)>& visit) const {
    const std::size_t span = std::size_t{16} << swizzle_mode;
    const std::size_t pitch = std::max(sides[0] * element_bytes, span);
    for (std::size_t count = 0;; ++count) {
      std::size_t rest = count;
      long offset = 0;
      bool is_inside = true;
      for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        const std::size_t step = axis == 0 ? 1 : steps[axis];
        const std::size_t length = (sides[axis] + step - 1) / step;
        const long index = corner[axis] + static_cast<long>(rest % length * step);
        is_inside &= index >= 0 && index < static_cast<long>(sizes[axis]);
        offset += index * static_cast<long>(axis == 0 ? element_bytes : strides()[axis - 1]);
        rest /= length;
      }
      if (rest != 0) return;
      visit(swizzle(tile + count / sides[0] * pitch + count % sides[0] * element_bytes, span), is_inside ? offset : -1);
    }
  }

  [[nodiscard]] std::string rank() const { return "." + to_string(sizes.size()) + "d"; }

  [[nodiscard]] std::string operand() const {
    std::string list;
    for (const int each : corner) list += (list.empty() ? "" : ", ") + to_string(each);
    return "[%map, {" + list + "}]";
  }

  /// The first warp builds the map of u16 from zeros in `s`, and publishes it at the end of %in.
  [[nodiscard]] std::string build_map(const buffer& tensor) const {
    std::string text =
        "{ setp.ge.u32 %p, %t, 32; @%p bra built; mad.lo.u32 %r0, %t, 4, %s; st.shared.u32 [%r0+8192], 0;"
        "bar.warp.sync -1;";
    const auto set = [&](const std::string& field, const std::string& values, const char* width = "32") {
      text += "@%first tensormap.replace.tile." + field + ".shared::cta.b1024.b" + width + " [s+8192], " + values + ";";
    };
    set("global_address", to_string(reinterpret_cast<std::uintptr_t>(tensor.address())), "64");
    set("rank", to_string(sizes.size() - 1));
    set("elemtype", "1");
    set("swizzle_mode", to_string(swizzle_mode));
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      const std::string which = to_string(axis) + ", ";
      set("global_dim", which + to_string(sizes[axis]));
      set("box_dim", which + to_string(sides[axis]));
      set("element_stride", which + to_string(steps[axis]));
      if (axis + 1 < sizes.size()) set("global_stride", which + to_string(strides()[axis]), "64");
    }
    return text +
           "bar.warp.sync -1; add.u64 %map, %in, 4096; tensormap.cp_fenceproxy.global.shared::cta.tensormap::"
           "generic.release.gpu.sync.aligned [%map], [s+8192], 128;"
           "fence.proxy.tensormap::generic.acquire.gpu [%map], 128; built: }";
  }
};

inline bytes random_bytes(std::size_t count, unsigned seed) {
  std::mt19937 draw(seed);
  bytes all(count);
  for (std::uint8_t& each : all) each = static_cast<std::uint8_t>(draw());
  return all;
}

inline void round_to_tf32(std::uint8_t* place) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, place, 4);
  const std::uint32_t rest = bits % 0x2000;
  bits += (rest > 0x1000 || (rest == 0x1000 && (bits & 0x2000) != 0) ? 0x2000 : 0) - rest;
  std::memcpy(place, &bits, 4);
}

/// Gives the shared memory of each block. With two blocks, the first loads for both by multicast.
inline outcome load(const box& shape, unsigned blocks) {
  bytes values = random_bytes(shape.strides().back(), 1);
  const bool rounds = shape.type == CU_TENSOR_MAP_DATA_TYPE_TFLOAT32;
  for (std::size_t at = 0; rounds && at < values.size(); at += 4) {
    values[at + 3] &= 0xBF;  // finite
    values[at + 3] |= 1;
    if (at % 16 < 8) values[at] = 0, values[at + 1] &= 0xF0;
  }
  bytes image(box::shared_bytes, 0xEE);
  std::size_t total = 0;
  shape.for_each_element([&](std::size_t in_tile, long in_tensor) {
    for (std::size_t at = 0; at < shape.element_bytes; ++at, ++total) {
      const std::uint8_t fill = !shape.fills_with_nan ? 0 : at % 2 == 0 ? 0xF7 : 0x7F;
      image.at(in_tile + at) = in_tensor < 0 ? fill : values.at(static_cast<std::size_t>(in_tensor) + at);
    }
    if (rounds && in_tensor >= 0) round_to_tf32(&image[in_tile]);
  });

  const buffer tensor(values), in(bytes(box::shared_bytes + 128, 0xEE)), out(bytes(blocks * box::shared_bytes));
  const std::string meet = blocks == 1 ? "bar.sync 0;" : "barrier.cluster.arrive; barrier.cluster.wait;";
  const std::string body =
      (shape.is_built_in_kernel ? shape.build_map(tensor) : "") + "@%first mbarrier.init.shared.b64 [m], 1;" +
      copy_shared(true, "%in", box::shared_bytes) + "@%first mbarrier.arrive.expect_tx.shared.b64 _, [m], " +
      to_string(total) + ";" + meet + "mov.u32 %r2, %ctaid.x; setp.eq.and.u32 %first, %r2, 0, %first;" +
      "@%first cp.async.bulk.prefetch.tensor" + shape.rank() + ".L2.global " + shape.operand() + ";" +
      "@%first cp.async.bulk.tensor" + shape.rank() + ".shared::cluster.global.mbarrier::complete_tx::bytes" +
      (blocks == 1 ? "" : ".multicast::cluster") + " [s+" + to_string(shape.tile) + "], " + shape.operand() + ", [m]" +
      (blocks == 1 ? ";" : ", 3;") +
      // A wrong count of bytes must not hang a GPU.
      "mov.u32 %r3, 0; again: mbarrier.try_wait.parity.shared.b64 %p, [m], 0, 1000; add.u32 %r3, %r3, 1;"
      "setp.lt.and.u32 %p, %r3, 100000, !%p; @%p bra again;" +
      meet + "mad.wide.u32 %out, %r2, 4096, %out;" + copy_shared(false, "%out", box::shared_bytes);
  run_body(body, in, out, shape.map_of(tensor), {blocks, 128, 0, blocks == 1 ? 0 : blocks});
  bytes expected;
  for (unsigned block = 0; block < blocks; ++block) expected.insert(expected.end(), image.begin(), image.end());
  return {out.content(), expected};
}

using reduction = std::uint32_t (*)(std::uint32_t old, std::uint32_t given);

/// Gives the tensor. With no `name` it is a plain store, and otherwise a reduction of words.
inline outcome store(const box& shape, const std::string& name = "", reduction combine = nullptr) {
  bytes expected = random_bytes(shape.strides().back(), 2);
  bytes image = random_bytes(box::shared_bytes, 3);
  for (bytes* const each : {&expected, &image}) {
    // Floats from 0.5 to 2, so that no sum is special.
    for (std::size_t at = 3; shape.type == CU_TENSOR_MAP_DATA_TYPE_FLOAT32 && at < each->size(); at += 4)
      (*each)[at] = 0x3F;
  }
  const buffer tensor(expected), in(image);
  shape.for_each_element([&](std::size_t in_tile, long in_tensor) {
    if (in_tensor < 0) return;
    std::uint8_t* const place = &expected.at(static_cast<std::size_t>(in_tensor));
    if (combine == nullptr) return static_cast<void>(std::memcpy(place, &image.at(in_tile), shape.element_bytes));
    std::uint32_t words[2];
    std::memcpy(&words[0], place, 4);
    std::memcpy(&words[1], &image.at(in_tile), 4);
    words[0] = combine(words[0], words[1]);
    std::memcpy(place, &words[0], 4);
  });
  run_body(copy_shared(true, "%in", box::shared_bytes) + "@%first cp" + (name.empty() ? "" : ".reduce") +
               ".async.bulk.tensor" + shape.rank() + ".global.shared::cta" + name + ".bulk_group " + shape.operand() +
               ", [s+" + to_string(shape.tile) + "]; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
           in, tensor, shape.map_of(tensor));
  return {tensor.content(), expected};
}

inline void add_reductions(std::vector<layout_case>& all) {
  using word = std::uint32_t;
  const auto add = [&](const std::string& name, CUtensorMapDataType type, const char* type_name, reduction combine) {
    all.push_back({"reduce" + name + "." + type_name,
                   [=] { return store({type, 4, {22, 9}, {16, 8}, {8, 4}, 2}, name, combine); }});
  };
  constexpr CUtensorMapDataType u32 = CU_TENSOR_MAP_DATA_TYPE_UINT32;
  add(".add", u32, "u32", [](word a, word b) { return a + b; });
  add(".max", u32, "u32", [](word a, word b) { return std::max(a, b); });
  add(".inc", u32, "u32", [](word a, word b) { return a >= b ? 0 : a + 1; });
  add(".dec", u32, "u32", [](word a, word b) { return a == 0 || a > b ? b : a - 1; });
  add(".and", u32, "u32", [](word a, word b) { return a & b; });
  add(".or", u32, "u32", [](word a, word b) { return a | b; });
  add(".xor", u32, "u32", [](word a, word b) { return a ^ b; });
  add(".min", CU_TENSOR_MAP_DATA_TYPE_INT32, "s32",
      [](word a, word b) { return static_cast<int>(a) < static_cast<int>(b) ? a : b; });
  add(".add", CU_TENSOR_MAP_DATA_TYPE_FLOAT32, "f32", [](word a, word b) {
    return __builtin_bit_cast(word, __builtin_bit_cast(float, a) + __builtin_bit_cast(float, b));
  });
}

inline void add_box_cases(std::vector<layout_case>& all) {
  const auto add_load = [&](const std::string& name, const box& shape, unsigned blocks = 1) {
    all.push_back({"load." + name, [=] { return load(shape, blocks); }});
  };
  const auto add_both = [&](const std::string& name, const box& shape) {
    add_load(name, shape);
    all.push_back({"store." + name, [=] { return store(shape); }});
  };
  constexpr CUtensorMapDataType u16 = CU_TENSOR_MAP_DATA_TYPE_UINT16;
  for (int mode = 0; mode < 4; ++mode) {
    const std::string name = "swizzle_" + to_string(mode == 0 ? 0 : 16 << mode);
    const cuuint32_t row = mode == 0 ? 24 : 8U << mode;
    add_both(name, {u16, 2, {100, 20}, {row, 16}, {8, 2}, mode});
    add_both(name + ".past_the_end", {u16, 2, {67, 20}, {row, 16}, {56, 11}, mode});
    add_load(name + ".before_the_start", {u16, 2, {100, 20}, {row, 16}, {-8, -3}, mode});
    add_both(name + ".tile_at_384", {u16, 2, {100, 20}, {row, 16}, {8, 2}, mode, {1, 1}, 384});
    if (mode != 0) add_both(name + ".short_rows", {u16, 2, {100, 20}, {row / 2, 16}, {8, 2}, mode});
  }
  add_both("outside", {u16, 2, {100, 20}, {32, 4}, {104, 30}});
  add_both("larger_than_the_tensor", {u16, 2, {5, 3}, {32, 8}, {0, 0}});
  add_both("1d", {CU_TENSOR_MAP_DATA_TYPE_UINT8, 1, {250}, {208}, {64}});
  add_both("3d", {CU_TENSOR_MAP_DATA_TYPE_FLOAT64, 8, {9, 5, 6}, {4, 3, 4}, {6, 3, 1}, 1});
  add_both("4d", {u16, 2, {16, 4, 5, 3}, {8, 3, 2, 3}, {8, 2, 1, 1}});
  add_both("5d", {u16, 2, {32, 3, 3, 4, 3}, {32, 2, 2, 3, 2}, {0, 1, 2, 0, 2}, 2});
  add_both("element_strides", {u16, 2, {32, 20, 9}, {16, 11, 8}, {8, 12, 1}, 0, {1, 3, 2}});
  add_load("element_strides.before_the_start", {u16, 2, {32, 20}, {16, 16}, {0, -5}, 0, {1, 4}});
  add_load("nan.f16", {CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, {11, 3}, {16, 4}, {0, 0}, 0, {1, 1}, 0, true});
  add_load("nan.f32", {CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 4, {11, 3}, {16, 4}, {0, 0}, 0, {1, 1}, 0, true});
  add_load("nan.f64", {CU_TENSOR_MAP_DATA_TYPE_FLOAT64, 8, {11, 3}, {16, 4}, {0, 0}, 0, {1, 1}, 0, true});
  add_load("tf32", {CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, 4, {30, 8}, {32, 8}, {0, 0}});
  add_load("multicast", {u16, 2, {100, 20}, {64, 16}, {48, 8}, 3}, 2);
  add_load("replaced_fields", {u16, 2, {40, 9, 4}, {32, 6, 2}, {16, 5, 1}, 2, {1, 2, 1}, 0, false, true});
  add_load("map_misaligned_on_host", {u16, 2, {100, 20}, {32, 4}, {0, 0}, 0, {1, 1}, 0, false, false, 16});
  add_reductions(all);
}

}  // namespace hopper
