// Fat binaries, ELF files and ptxas's messages, whole and damaged.
#include <doctest/doctest.h>

#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <ktest/binary/common/decompress.hpp>
#include <ktest/binary/common/elf.hpp>
#include <ktest/binary/common/host_symbols.hpp>
#include <ktest/binary/embedded_code.hpp>
#include <ktest/binary/nvidia/fat_binary.hpp>
#include <ktest/binary/nvidia/ptxas.hpp>

#include "builders.hpp"

namespace {

using namespace ktest::detail::binary;
using namespace ktest::detail::binary::nvidia;
namespace build = selftest;
using ktest::detail::support::contains;
using ktest::detail::support::join;

constexpr const char* content = ".version 8.0\n.target sm_75\n";

std::string three_images() {
  return build::fat_binary(build::image(1, 75, content, 0, "-O2 -g") + build::image(2, 80, content, build::lz4) +
                           build::image(1, 90, content, build::zstd | build::variant_a));
}

/// Empty when all of it can be read.
std::string error_in(std::string_view fat_binary) {
  try {
    for (const image& found : read_fat_binary(fat_binary)) {
      if (!decompress_image(found)) return "the library is missing";
    }
    return "";
  } catch (const malformed& error) {
    return error.what();
  }
}

std::string error_with(std::string bytes, std::size_t offset, std::uint64_t value, std::size_t size) {
  build::put(bytes, offset, value, size);
  return error_in(bytes);
}

TEST_CASE("a fat binary gives each image's kind, architecture, options and content") {
  const std::string bytes = three_images() + "whatever follows in memory";
  const std::vector<image> images = read_fat_binary(bytes);
  REQUIRE(images.size() == 3);
  CHECK(images[0].kind == image_kind::ptx);
  CHECK(images[1].kind == image_kind::cubin);
  CHECK(images[0].target.name() == "sm_75");
  CHECK(images[2].target.name() == "sm_90a");
  CHECK(std::string(images[0].ptxas_options) == "-O2 -g");
  for (const image& found : images) CHECK(std::string(until_nul(decompress_image(found).value())) == content);

  const std::string alone = fat_binary_of(images[2]);
  CHECK(alone == build::fat_binary(build::image(1, 90, content, build::zstd | build::variant_a)));
}

TEST_CASE("an image that shrank enormously is still decompressed") {
  const std::string run(100000, '0');
  const std::string bytes = build::fat_binary(build::image(1, 75, run, build::zstd));
  CHECK(bytes.size() < 200);
  CHECK(decompress_image(read_fat_binary(bytes).at(0)).value() == run);
}

TEST_CASE("an unknown or inconsistent fat binary is refused with what was found") {
  for (const std::uint64_t method : {build::lz4, build::zstd}) {
    const std::string bytes = build::fat_binary(build::image(1, 75, content, method));
    CHECK(error_in(bytes).empty());
    CHECK(contains(error_with(bytes, 0, 0x1234, 4), "unknown number 0x1234"));
    CHECK(contains(error_with(bytes, 4, 2, 2), "unknown version 2"));
    CHECK(contains(error_with(bytes, 8, ~std::uint64_t{0}, 8), "the fat binary is truncated"));
    CHECK(contains(error_with(bytes, 16 + 4, 0, 4), "unknown size 0"));
    CHECK(contains(error_with(bytes, 16 + 20, 0xFFFFFFFF, 4), "ptxas options is truncated"));
    CHECK(contains(error_with(bytes, 16 + 40, 0x10000, 8), "compressed in an unknown way (flags 0x10000)"));
    for (const std::uint64_t size : {5ULL, 5000ULL, 1ULL << 30, 1ULL << 60}) {
      CHECK(contains(error_with(bytes, 16 + 56, size, 8), "the compressed code for sm_75 is damaged"));
    }
  }
}

TEST_CASE("code that would decompress to 2 GiB is refused by that limit") {
  const std::string bytes = build::fat_binary(build::image(1, 75, content + std::string(70000, ' '), build::zstd));
  CHECK(
      contains(error_with(bytes, 16 + 56, 1ULL << 31, 8), "the compressed code for sm_75 is past the limit of 2 GiB"));
  CHECK(contains(error_with(bytes, 16 + 56, (1ULL << 31) - 1, 8), "is damaged"));
}

TEST_CASE("every truncation of a fat binary is refused, and no damage crashes the reader") {
  const std::string whole = three_images();
  std::size_t refused = 0;
  for (auto end = whole.begin(); end != whole.end(); ++end) {
    const std::vector<char> part(whole.begin(), end);
    if (contains(error_in({part.data(), part.size()}), "truncated")) ++refused;
  }
  CHECK(refused == whole.size());

  std::mt19937 random(1);
  refused = 0;
  for (int round = 0; round < 3000; ++round) {
    const std::vector<char> bytes = build::damaged(whole, random);
    if (!error_in({bytes.data(), bytes.size()}).empty()) ++refused;
  }
  CHECK(refused > 500);
}

TEST_CASE("an ELF file gives its sections, and tells kernels from other functions") {
  const std::string bytes = build::cubin({"kernel"}, {"helper"});
  const elf_file file(bytes);
  CHECK(file.section(".symtab") != nullptr);
  CHECK(file.section(".sym") == nullptr);
  const std::vector<elf_function> functions = file.functions();
  REQUIRE(functions.size() == 2);
  CHECK(std::string(functions[0].name) == "kernel");
  CHECK(functions[0].is_cuda_kernel);
  CHECK_FALSE(functions[1].is_cuda_kernel);
}

TEST_CASE("symbol tables that could multiply one another's bytes are refused") {
  std::string bytes = build::cubin({"kernel"});
  bytes.replace(64, 64, bytes.substr(192, 64));
  CHECK_THROWS_WITH(static_cast<void>(elf_file(bytes).functions()), "it has two ELF symbol tables of one kind");
}

TEST_CASE("every truncation of an ELF file is refused, and no damage crashes the reader") {
  const auto is_refused = [](const std::vector<char>& bytes) {
    try {
      const elf_file file({bytes.data(), bytes.size()});
      return file.section(".absent") != nullptr || file.functions().size() > bytes.size();
    } catch (const malformed&) {
      return true;
    }
  };
  const std::string whole = build::cubin({"kernel"}, {"helper"});
  CHECK_FALSE(is_refused({whole.begin(), whole.end()}));
  std::size_t refused = 0;
  for (auto end = whole.begin(); end != whole.end(); ++end) refused += is_refused({whole.begin(), end}) ? 1U : 0U;
  CHECK(refused == whole.size());

  std::mt19937 random(2);
  refused = 0;
  for (int round = 0; round < 3000; ++round) refused += is_refused(build::damaged(whole, random)) ? 1U : 0U;
  CHECK(refused > 300);
}

TEST_CASE("wrappers become modules, with linked files under their link and a problem for each bad wrapper") {
  struct {
    std::array<char, 4> fat_binaries{};
    std::array<std::uintptr_t, 3> linked{};
    std::array<fat_binary_wrapper, 7> wrappers{};
  } memory;
  const auto address = [](const auto& object) { return reinterpret_cast<std::uintptr_t>(&object); };
  const auto fat_binary = [&](std::size_t index) { return address(memory.fat_binaries[index]); };
  constexpr std::uint32_t magic = 0x466243B1;
  memory.linked = {fat_binary(0), fat_binary(1), 0};
  memory.wrappers = {{{magic, 1, fat_binary(0), 0},
                      {magic, 2, fat_binary(2), address(memory.linked)},
                      {magic, 1, fat_binary(1), 0},
                      {magic, 1, fat_binary(3), 0},
                      {magic, 1, 16, 0},
                      {magic, 9, fat_binary(3), 0},
                      {7, 1, fat_binary(3), 0}}};
  const loaded_file file{"program", "", 0, {{reinterpret_cast<const char*>(&memory), sizeof memory}}};

  const std::vector<embedded_module> modules = read_wrappers(file, file.memory_at(address(memory.wrappers)));
  REQUIRE(modules.size() == 5);
  CHECK(modules[0].wrapper == &memory.wrappers[1]);
  CHECK(modules[0].sources.size() == 2);
  CHECK(modules[1].sources.size() == 1);
  CHECK(modules[1].problem.empty());
  CHECK(contains(modules[2].problem, "points outside"));
  CHECK(contains(modules[3].problem, "unknown version 9"));
  CHECK(contains(modules[4].problem, "unknown number 0x7"));
}

TEST_CASE("this process's files can be searched, and its local functions named") {
  CHECK(join(find_embedded_code().problems, "\n").empty());
  host_symbols symbols;
  const host_symbol* const symbol = symbols.find(reinterpret_cast<const void*>(&error_in));
  REQUIRE(symbol != nullptr);
  CHECK(contains(symbol->name, "error_in"));
  CHECK(symbol->is_local);
  CHECK(symbols.find(&symbols) == nullptr);
  CHECK(symbols.find(nullptr) == nullptr);
}

TEST_CASE("ptxas gets the stored options and the entries, unless they would not fit in one argument") {
  CHECK(join(ptxas_arguments({90, 'a'}, " -c  -maxrregcount=32 ", {"f", "g"}), " ") ==
        "-arch=sm_90a -c -maxrregcount=32 -e f,g /proc/self/fd/0 -o /dev/null");
  const std::string huge(200000, 'k');
  CHECK(join(ptxas_arguments({75}, "", {huge}), " ") == "-arch=sm_75 /proc/self/fd/0 -o /dev/null");
}

TEST_CASE("ptxas's errors are told from its other messages, and from its being too old") {
  const auto errors = ptxas_errors(
      "ptxas info    : 0 bytes gmem\n"
      "ptxas /proc/self/fd/0, line 2; warning : Unused\n"
      "ptxas /proc/self/fd/0, line 23; error   : Not a name of any known instruction: 'frob'\n"
      "ptxas fatal   : Value 'sm_100f' is not defined for option 'gpu-name'\n"
      "ptxas fatal   : Ptx assembly aborted due to errors\n");
  REQUIRE(errors.size() == 2);
  CHECK(errors[0].line == 23);
  CHECK(std::string(errors[0].message) == "Not a name of any known instruction: 'frob'");
  CHECK_FALSE(asks_for_another_ptxas(errors[0]));
  CHECK(errors[1].line == 0);
  CHECK(asks_for_another_ptxas(errors[1]));
}

}  // namespace
