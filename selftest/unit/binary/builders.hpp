// Fat binaries and cubins for the tests, written byte by byte so that they do not share the reader's structs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace selftest {

inline void put(std::string& bytes, std::size_t offset, std::uint64_t value, std::size_t size) {
  bytes.resize(std::max(bytes.size(), offset + size));
  for (std::size_t index = 0; index < size; ++index) bytes[offset + index] = static_cast<char>(value >> (8 * index));
}

inline constexpr std::uint64_t lz4 = 0x2000;
inline constexpr std::uint64_t zstd = 0x8000;
inline constexpr std::uint64_t variant_a = 0x100000;

/// One run of literals, of at least 15 bytes.
inline std::string lz4_block(const std::string& content) {
  const std::size_t beyond = content.size() - 15;
  return "\xF0" + std::string(beyond / 255, '\xFF') + static_cast<char>(beyond % 255) + content;
}

/// One block, of at most 128 KiB: stored, or as a run when all bytes are equal.
inline std::string zstd_frame(const std::string& content) {
  const bool is_run = content.find_first_not_of(content[0]) == std::string::npos;
  std::string frame = "\x28\xB5\x2F\xFD\xA0";
  put(frame, 5, content.size(), 4);
  put(frame, 9, content.size() << 3 | (is_run ? 3 : 1), 3);
  return frame + (is_run ? content.substr(0, 1) : content);
}

inline std::string image(unsigned kind, unsigned architecture, const std::string& content, std::uint64_t flags = 0,
                         const std::string& options = "") {
  std::string payload = (flags & lz4) != 0 ? lz4_block(content) : (flags & zstd) != 0 ? zstd_frame(content) : content;
  std::string header(72, '\0');
  if ((flags & (lz4 | zstd)) != 0) {
    put(header, 16, payload.size(), 4);
    put(header, 56, content.size(), 8);
  }
  header += options;
  for (std::string* part : {&header, &payload}) part->resize((part->size() + 8) / 8 * 8);
  put(header, 0, kind, 2);
  put(header, 4, header.size(), 4);
  put(header, 8, payload.size(), 8);
  put(header, 20, 64, 4);
  put(header, 28, architecture, 4);
  put(header, 40, flags, 8);
  put(header, 64, 72, 4);
  put(header, 68, options.size(), 4);
  return header + payload;
}

inline std::string fat_binary(const std::string& images) {
  std::string header = "\x50\xED\x55\xBA\x01";
  put(header, 6, 16, 2);
  put(header, 8, images.size(), 8);
  return header + images;
}

/// An ELF file with the sections .strtab and .symtab, which lists these kernels and functions.
inline std::string cubin(const std::vector<std::string>& kernels, const std::vector<std::string>& functions = {}) {
  std::string names("\0.strtab\0.symtab\0", 17);
  std::string symbols(24, '\0');
  for (const std::vector<std::string>* list : {&kernels, &functions}) {
    for (const std::string& name : *list) {
      const std::size_t start = symbols.size();
      put(symbols, start, names.size(), 4);
      put(symbols, start + 4, list == &kernels ? 0x1012 : 0x12, 2);  // a global function, and whether an entry
      put(symbols, start + 6, 1, 2);
      symbols.resize(start + 24);
      names.append(name).push_back('\0');
    }
  }
  std::string file = "\177ELF\2\1\1";
  put(file, 40, 64, 8);  // where the three section headers are
  put(file, 60, 3, 2);
  put(file, 62, 1, 2);
  const auto section = [&](std::size_t header, unsigned name, unsigned type, const std::string& content) {
    put(file, header, name, 4);
    put(file, header + 4, type, 4);
    put(file, header + 24, file.size(), 8);
    put(file, header + 32, content.size(), 8);
    put(file, header + 40, 1, 4);
    file += content;
  };
  file.resize(256);
  section(128, 1, 3, names);
  section(192, 9, 2, symbols);
  return file;
}

/// With a few bytes changed. A vector has no spare capacity, in which an overread would escape the sanitizer.
inline std::vector<char> damaged(const std::string& bytes, std::mt19937& random) {
  std::vector<char> result(bytes.begin(), bytes.end());
  for (auto changes = 1 + random() % 3; changes > 0; --changes) {
    const auto value = random() % 2 == 0 ? 0xFF : random();
    result[random() % result.size()] = static_cast<char>(value);
  }
  return result;
}

}  // namespace selftest
