// The container in which nvcc embeds one file's device code: PTX and cubins, for each architecture.
//
// NVIDIA does not document it. This is the layout that CUDA 12 and 13 write, and anything else is rejected.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/common/architecture.hpp>
#include <ktest/binary/common/bytes.hpp>
#include <ktest/binary/common/decompress.hpp>

namespace ktest::detail::binary::nvidia {

/// Followed by the images, each a header and a payload.
struct fat_binary_header {
  static constexpr std::uint32_t known_magic = 0xBA55ED50;
  static constexpr std::uint16_t known_version = 1;

  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t images_size;
};

struct image_header {
  static constexpr std::uint64_t debug_flag = 0x2;    // built with -G
  static constexpr std::uint64_t lz4_flag = 0x2000;   // one LZ4 block: CUDA 12.4, or --compress-mode=speed
  static constexpr std::uint64_t zstd_flag = 0x8000;  // one zstd frame: CUDA 13
  static constexpr std::uint64_t variant_a_flag = 0x100000;
  static constexpr std::uint64_t variant_f_flag = 0x200000;

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;      // includes the strings that follow these fields
  std::uint64_t payload_size;     // with its padding
  std::uint32_t compressed_size;  // 0 when it is not compressed
  std::uint32_t options_offset;   // of {u32 offset, u32 length}, which locates ptxas's options; 0 when there are none
  std::uint32_t code_version;
  std::uint32_t architecture_number;
  std::uint32_t source_name_offset;
  std::uint32_t source_name_length;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t uncompressed_size;  // 0 when it is not compressed
};
static_assert(sizeof(fat_binary_header) == 16 && sizeof(image_header) == 64);

enum class image_kind : std::uint16_t { ptx = 1, cubin = 2, lto_ir = 8 };

/// One form of the code, for one architecture. The views point into the container.
struct image {
  image_kind kind{};  // may be a value that has no name here
  architecture target{};
  compression method = compression::none;
  std::string_view payload{};
  std::uint64_t size = 0;  // of the payload, once it is decompressed
  std::string_view ptxas_options{};
  std::string_view record{};  // header and payload, as stored
  bool is_debug = false;
};

/// The image at the start of `bytes`.
[[nodiscard]] inline image read_image(std::string_view bytes) {
  const auto fields = read<image_header>(bytes, 0, "an image's header");
  if (fields.header_size < sizeof fields) {
    throw malformed("an image's header has the unknown size " + std::to_string(fields.header_size));
  }
  const std::string_view header = slice(bytes, 0, fields.header_size, "an image's header");
  const auto has = [&](std::uint64_t flag) { return (fields.flags & flag) != 0; };

  image result;
  result.kind = static_cast<image_kind>(fields.kind);
  result.target.number = fields.architecture_number;
  if (has(image_header::variant_a_flag)) result.target.variant = 'a';
  if (has(image_header::variant_f_flag)) result.target.variant = 'f';
  result.is_debug = has(image_header::debug_flag);
  result.payload = slice(bytes, header.size(), fields.payload_size, "an image");
  result.size = result.payload.size();
  result.record = bytes.substr(0, header.size() + result.payload.size());

  // Other kinds give the remaining fields other meanings.
  if (result.kind != image_kind::ptx && result.kind != image_kind::cubin) return result;
  if (has(image_header::lz4_flag) || has(image_header::zstd_flag)) {
    result.method = has(image_header::zstd_flag) ? compression::zstd : compression::lz4;
    result.payload = slice(result.payload, 0, fields.compressed_size, "a compressed image");
    result.size = fields.uncompressed_size;
  } else if (fields.compressed_size != 0) {
    throw malformed("an image is compressed in an unknown way (flags " + hexadecimal(fields.flags) + ")");
  }
  if (result.kind == image_kind::ptx && fields.options_offset != 0) {
    constexpr const char* what = "the list of ptxas options";
    const auto offset = read<std::uint32_t>(header, fields.options_offset, what);
    const auto length = read<std::uint32_t>(header, fields.options_offset + sizeof offset, what);
    result.ptxas_options = until_nul(slice(header, offset, length, what));
  }
  return result;
}

/// The images of the fat binary at the start of `bytes`, which may extend beyond it. Throws `malformed`.
[[nodiscard]] inline std::vector<image> read_fat_binary(std::string_view bytes) {
  const auto header = read<fat_binary_header>(bytes, 0, "the fat binary's header");
  if (header.magic != fat_binary_header::known_magic) {
    throw malformed("the fat binary starts with the unknown number " + hexadecimal(header.magic));
  }
  if (header.version != fat_binary_header::known_version) {
    throw malformed("the fat binary has the unknown version " + std::to_string(header.version));
  }
  std::vector<image> images;
  for (std::string_view rest = slice(bytes, header.header_size, header.images_size, "the fat binary"); !rest.empty();) {
    images.push_back(read_image(rest));
    rest.remove_prefix(images.back().record.size());
  }
  return images;
}

/// A fat binary with only this image, for NVIDIA's tools to read.
[[nodiscard]] inline std::string fat_binary_of(const image& only) {
  const fat_binary_header header{fat_binary_header::known_magic, fat_binary_header::known_version,
                                 sizeof(fat_binary_header), only.record.size()};
  std::string bytes(sizeof header, '\0');
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes.append(only.record);
}

[[nodiscard]] inline std::optional<std::string> decompress_image(const image& stored) {
  return decompress({stored.method, stored.payload, stored.size}, "the compressed code for " + stored.target.name());
}

}  // namespace ktest::detail::binary::nvidia
