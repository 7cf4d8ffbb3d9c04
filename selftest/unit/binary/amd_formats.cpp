// Offload bundles, MessagePack and code objects, whole and damaged; and occupancy, against clang's own figure.
#include <doctest/doctest.h>

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <ktest/binary/amd/amdgcn.hpp>
#include <ktest/binary/amd/occupancy.hpp>
#include <ktest/binary/amd/offload_bundle.hpp>
#include <ktest/binary/amd/rocm.hpp>
#include <ktest/binary/amd/wrappers.hpp>
#include <ktest/codegen/amd/module.hpp>
#include <ktest/support/run_tool.hpp>

#include "builders.hpp"

namespace {

using namespace ktest::detail;
using namespace ktest::detail::binary;
using namespace ktest::detail::binary::amd;
using namespace std::string_literals;
using selftest::put;

template <class Work>
std::string error_in(const Work& work) {
  try {
    work();
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

std::string bundle_of(const std::vector<std::pair<std::string, std::string>>& entries) {
  std::string bytes = "__CLANG_OFFLOAD_BUNDLE__";
  put(bytes, bytes.size(), entries.size(), 8);
  std::string contents;
  for (const auto& [name, content] : entries) {
    for (const std::size_t number : {512 + contents.size(), content.size(), name.size()})
      put(bytes, bytes.size(), number, 8);
    bytes += name;
    contents += content;
  }
  bytes.resize(512);
  return bytes + contents;
}

/// One stored block, and its Adler-32.
std::string zlib_stream(const std::string& content) {
  std::string bytes = "\x78\x01\x01";
  put(bytes, 3, content.size() | ~content.size() << 16, 4);
  std::uint32_t low = 1, high = 0;
  for (const char each : content) high = (high + (low = (low + static_cast<unsigned char>(each)) % 65521)) % 65521;
  bytes += content;
  put(bytes, bytes.size(), __builtin_bswap32(high << 16 | low), 4);
  return bytes;
}

std::string compressed(const std::string& plain, unsigned version, unsigned method) {
  const std::string payload = method == 0 ? zlib_stream(plain) : selftest::zstd_frame(plain);
  const std::size_t width = version < 3 ? 4 : 8;
  std::string bytes = "CCOB";
  put(bytes, 4, version | method << 16, 4);
  if (version > 1) put(bytes, 8, 16 + 2 * width + payload.size(), width);
  put(bytes, bytes.size(), plain.size(), width);
  return bytes + "8 hashes" + payload;
}

/// "target=content" for each entry, or the error.
std::string summary_of(const std::string& bytes) {
  std::string storage, text;
  const std::string error = error_in([&] {
    for (const bundle_entry& entry : codegen::amd::open_bundle(bytes, storage)) {
      text.append(entry.target).append("=").append(entry.content).append(" ");
    }
  });
  return error + text;
}

std::string some_bundle() {
  return bundle_of({{"host-x86_64-unknown-linux--", ""},
                    {"hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+", "one"},
                    {"hip-amdgcn-amd-amdhsa-gfx1030", "two"},
                    {"hip-spirv64-amd-amdhsa--amdgcnspirv", "three"}});
}

TEST_CASE("a bundle gives the same entries however it is compressed, and is refused wherever it is cut") {
  std::vector<std::string> forms{some_bundle()};
  for (const unsigned version : {1U, 2U, 3U}) {
    for (const unsigned method : {0U, 1U}) forms.push_back(compressed(some_bundle(), version, method));
  }
  for (const std::string& bytes : forms) {
    CHECK(summary_of(bytes + "whatever follows in memory") == "gfx90a:xnack+=one gfx1030=two =three ");
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      const std::string error = summary_of(bytes.substr(0, size));
      REQUIRE_MESSAGE((support::contains(error, "is truncated") || support::contains(error, "is damaged")), error);
    }
  }
  CHECK(summary_of(compressed(some_bundle(), 4, 1)) == "the compressed offload bundle has the unknown version 4");
  CHECK(summary_of(compressed(some_bundle(), 2, 2)) == "the compressed offload bundle has the unknown method 2");
  CHECK(summary_of(std::string(64, 'x')) == "the offload bundle has an unknown format");
}

TEST_CASE("MessagePack's numbers are read at every width, and every other value is skipped whole") {
  const std::string numbers = "\x7F\xCC\xFF\xCD\x01\x02\xCE\x01\x02\x03\x04\xCF\x01\0\0\0\0\0\0\x02"s;
  message_pack widths(numbers, "it");
  for (const std::uint64_t each : {0x7FULL, 0xFFULL, 0x102ULL, 0x1020304ULL, 0x100000000000002ULL})
    CHECK(widths.number() == each);

  const auto padded = [](const std::string& head, std::size_t bytes) { return head + std::string(bytes, '\xC1'); };
  for (const std::string& value : {"\xC0"s,
                                   "\xC3"s,
                                   "\xFF"s,
                                   padded("\xA3", 3),
                                   padded("\xD9\x02", 2),
                                   padded("\xDA\x01\0"s, 256),
                                   padded("\xDB\0\0\0\x01"s, 1),
                                   padded("\xC4\x02", 2),
                                   padded("\xC5\0\x02"s, 2),
                                   padded("\xC6\0\0\0\x02"s, 2),
                                   padded("\xC7\x02", 3),
                                   padded("\xC8\0\x02"s, 3),
                                   padded("\xC9\0\0\0\x02"s, 3),
                                   padded("\xCA", 4),
                                   padded("\xCB", 8),
                                   padded("\xD0", 1),
                                   padded("\xD1", 2),
                                   padded("\xD2", 4),
                                   padded("\xD3", 8),
                                   padded("\xD4", 2),
                                   padded("\xD5", 3),
                                   padded("\xD6", 5),
                                   padded("\xD7", 9),
                                   padded("\xD8", 17),
                                   "\x82\x01\x91\x02\x03\x80"s,
                                   "\xDC\0\x01\x01"s,
                                   "\xDD\0\0\0\x01\x01"s,
                                   "\xDE\0\x01\x01\x01"s,
                                   "\xDF\0\0\0\x01\x01\x01"s,
                                   std::string(100000, '\x91') + "\x01"}) {
    const std::string bytes = value + '\x2A';
    message_pack reader(bytes, "it");
    reader.skip();
    CHECK(reader.number() == 42);
  }
  CHECK(error_in([] { message_pack("\xC1", "it").skip(); }) == "it holds the byte 0xc1, which begins no value");
  CHECK(error_in([] { return message_pack("\xA1x", "it").number(); }) == "it should hold a whole number at offset 0");
}

/// OpenCL needs neither HIP's headers nor its libraries. The output has clang's remarks on each kernel's resources.
support::tool_result compile(const std::string& source, const std::string& processor, const char* flag = "-O1") {
  const std::vector<std::string> clangs = find_rocm_or_llvm("clang");
  REQUIRE_MESSAGE(!clangs.empty(), "this test needs clang 19 or later");
  support::tool_call call{
      clangs.front(),
      {"-x", "cl", "--target=amdgcn-amd-amdhsa", "-mcpu=" + processor, "-nogpulib", "-O1", flag,
       "-Rpass-analysis=kernel-resource-usage", "-fno-caret-diagnostics", "-c", support::tool_input_path, "-o", "-"},
      source};
  call.has_product = true;
  support::tool_result result = support::run_tool(call);
  REQUIRE_MESSAGE(result.outcome == support::tool_result::kind::succeeded, result.output);
  return result;
}

std::string kernel_using(const std::string& name, const std::string& last_register, int lds_bytes) {
  const std::string lds = lds_bytes == 0 ? "" : "volatile local char a[" + std::to_string(lds_bytes) + "]; a[i] = 1;";
  return "kernel __attribute__((reqd_work_group_size(256, 1, 1))) void " + name + "(int i) { " + lds +
         R"( __asm volatile("" ::: ")" + last_register + "\"); }\n";
}

TEST_CASE("MessagePack of any depth is skipped") {
  const std::string deep = std::string(1'000'000, '\x91') + "\x01\x07";
  message_pack reader(deep, "the note");
  reader.skip();
  CHECK(reader.number() == 7);
}

TEST_CASE("occupancy is what clang works out") {
  std::string source;
  for (const int vgpr : {0, 24, 32, 48, 63, 64, 72, 84, 96, 120, 127, 128, 168, 192, 255}) {
    source += kernel_using("v" + std::to_string(vgpr), "v" + std::to_string(vgpr), 0);
  }
  for (const int sgpr : {70, 82, 90, 101})
    source += kernel_using("s" + std::to_string(sgpr), "s" + std::to_string(sgpr), 0);
  for (const int kib : {1, 8, 13, 20, 33, 64}) source += kernel_using("l" + std::to_string(kib), "v0", kib << 10);

  const std::pair<unsigned, const char*> builds[] = {
      {0x906, "-O1"},  {0x90a, "-O1"},  {0x942, "-O1"},  {0x1010, "-O1"},      {0x1030, "-O1"},
      {0x1100, "-O1"}, {0x1102, "-O1"}, {0x1201, "-O1"}, {0x1100, "-mcumode"}, {0x1100, "-mwavefrontsize64"}};
  for (const auto& [number, flag] : builds) {
    const std::string processor = architecture{number, 0, true}.name();
    const support::tool_result built = compile(source, processor, flag);
    const compute_unit& unit = *find_compute_unit(number);
    const std::vector<amd_kernel> kernels = read_code_object(built.product).kernels;
    REQUIRE(kernels.size() == 25);
    for (const amd_kernel& kernel : kernels) {
      const std::string label = "Occupancy [waves/SIMD]: ";
      const std::size_t at = built.output.find(label, built.output.find("Function Name: " + kernel.name + " "));
      const auto waves = static_cast<unsigned>(std::stoul(built.output.substr(at + label.size(), 3)));
      // clang counts single waves, but only whole groups are resident: here one or two waves for each SIMD.
      const unsigned step = unit.is_rdna() ? 256 / kernel.wave_size / (kernel.spans_two_units ? 4 : 2) : 1;
      INFO(processor, " ", std::string(flag), " ", kernel.name);
      CHECK(amd_occupancy(unit, kernel, 256) * static_cast<double>(unit.waves) ==
            doctest::Approx(waves - waves % step));
    }
  }
  CHECK(find_compute_unit(0x2000) == nullptr);
}

TEST_CASE("a damaged code object is read or refused, and a missing figure is never taken for 0") {
  const std::string whole = compile(kernel_using("k", "v9", 64), "gfx90a").product;
  const amd_kernel kernel = read_code_object(whole).kernels.at(0);
  CHECK(kernel.vgprs == 10);
  CHECK(kernel.lds_bytes == 64);
  CHECK(kernel.max_group_size == 256);

  const auto error_after = [&](const std::string& right, const std::string& wrong) {
    return error_in([&] { return read_code_object(support::replace_all(whole, right, wrong)); });
  };
  CHECK(error_after(".vgpr_spill_count", ".vgpr_spilt_count") == "the metadata note gives no .vgpr_spill_count for k");
  CHECK(error_after(".wavefront_size\x40", ".wavefront_size\0"s) == "the metadata note gives k waves of 0 lanes");
  CHECK(error_after("amdhsa.kernels", "amdhsa.kernelz") ==
        "the code object has no metadata note that lists its kernels");

  std::mt19937 random(6);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = whole;
    for (int count = 0; count < 4; ++count) bytes[random() % bytes.size()] = static_cast<char>(random());
    refused += error_in([&] { codegen::amd::machine_code(bytes, {0x90a, 0, true}); }).empty() ? 0 : 1;
  }
  CHECK(refused > 100);
}

TEST_CASE("a module skips generic code, and tells two of one architecture apart") {
  const std::string object = compile(kernel_using("k", "v9", 0), "gfx90a").product;
  const std::string prefix = "hipv4-amdgcn-amd-amdhsa--";
  const std::string both = bundle_of(
      {{prefix + "gfx90a:xnack-", object}, {prefix + "gfx90a:xnack+", object}, {prefix + "gfx11-generic", ""}});
  const codegen::amd::module_code module(embedded_module{nullptr, "program", {both}});
  CHECK((*module.kernels().find("k"))[1].features == ":xnack+");
  CHECK(support::join(module.unread(), ",") == "gfx11-generic");

  const std::string portable = bundle_of({{"hip-spirv64-amd-amdhsa--amdgcnspirv", "x"}});
  CHECK_THROWS_WITH_AS(codegen::amd::module_code(embedded_module{nullptr, "program", {portable}}),
                       "the program holds only SPIR-V, which is not for a specific architecture", codegen::skipped);
}

TEST_CASE("a listing has labels and names for addresses, and no padding") {
  const amdgcn_listing listing(
      R"(
0000000000000100 <callee>:
	s_setpc_b64 s[30:31]                // 000000000100: BE80481E
	s_code_end                          // 000000000104: BF9F0000
0000000000000200 <kernel>:
	s_getpc_b64 s[0:1]                  // 000000000200: BE804700
	s_sext_i32_i16 s1, s1               // 000000000204: BE810F01
	s_add_co_u32 s0, s0, 0xfffffefc     // 000000000208: 8000FF00 FFFFFEFC
	s_add_co_ci_u32 s1, s1, -1          // 000000000210: 8201FF01 FFFFFFFF
	s_swappc_b64 s[30:31], s[0:1]       // 000000000218: BE9E4900
	s_cbranch_scc0 65534                // 00000000021C: BFA1FFFE <kernel+0x18>
	s_add_co_u32 s0, s0, 4              // 000000000220: 80008400
	s_branch 65526                      // 000000000224: BFA0FFF6 <kernel>
	s_nop 0                             // 000000000228: BF800000
)",
      {{"callee", 0x100, true, true, false, 1, 4}, {"kernel", 0x200, false, true, false, 2, 0x28}});
  CHECK(listing.from("kernel").text ==
        "kernel:\n.L1:\ns_getpc_b64 s[0:1]\ns_sext_i32_i16 s1, s1\ns_add_co_u32 s0, s0, callee@rel32@lo\n"
        "s_add_co_ci_u32 s1, s1, callee@rel32@hi\n.L2:\ns_swappc_b64 s[30:31], s[0:1]\ns_cbranch_scc0 .L2\n"
        "s_add_co_u32 s0, s0, 4\ns_branch .L1\ncallee:\ns_setpc_b64 s[30:31]\n");
  CHECK_FALSE(listing.from("kernel").has_unknown_callee);
}

/// A kernel at 0x200 that has these instructions, each as LLVM 22 prints it for gfx1250, with its encoding.
amdgcn_text gfx1250_kernel(const std::vector<std::pair<std::string, std::string>>& instructions) {
  std::string text = "\tv_rcp_f32_e32 v0, v0 // 100: 7E005500\n\ts_set_pc_i64 s[30:31] // 104: BE80481E\n";
  std::uint64_t address = 0x200;
  for (const auto& [instruction, encoding] : instructions) {
    text += support::join(
        std::vector{"\t" + instruction + " //", hexadecimal(address).substr(2) + ":", encoding + "\n"}, " ");
    address += (encoding.size() + 1) / 9 * 4;
  }
  return amdgcn_listing(text, {{"callee", 0x100, true, true, false, 1, 8},
                               {"kernel", 0x200, false, true, false, 2, address - 0x200}})
      .from("kernel");
}

TEST_CASE("calls are followed on gfx1250, and one that cannot be followed is reported") {
  const std::pair<std::string, std::string> get_pc{"s_get_pc_i64 s[4:5]", "BE844700"},
      add{"s_add_nc_u64 s[4:5], s[4:5], 0xfffffffffffffefc", "A984FE04 FFFFFEFC FFFFFFFF"},
      call{"s_swap_pc_i64 s[30:31], s[4:5]", "BE9E4904"}, tail_call{"s_set_pc_i64 s[4:5]", "BE804804"},
      load{"s_load_b64 s[4:5], s[0:1], 0x0", "F4002100 F8000000"}, loop{"s_cbranch_scc1 65532", "BFA2FFFC"};
  for (const auto& last : {call, tail_call}) {
    const amdgcn_text code = gfx1250_kernel({get_pc, add, last});
    CHECK(support::contains(code.text, "s_add_nc_u64 s[4:5], s[4:5], callee@rel64\n"));
    CHECK(support::contains(code.text, "callee:\nv_rcp_f32"));
    CHECK_FALSE(code.has_unknown_callee);
    CHECK(gfx1250_kernel({load, last}).has_unknown_callee);
    CHECK(gfx1250_kernel({get_pc, add, call, load, last}).has_unknown_callee);
  }
  CHECK(gfx1250_kernel({get_pc, add, call, load, loop}).has_unknown_callee);
  CHECK(
      gfx1250_kernel({get_pc, {"s_add_nc_u64 s[4:5], s[4:5], 0x1000", "A984FF04 00001000"}, call}).has_unknown_callee);
  CHECK(gfx1250_kernel({get_pc, add, {"s_exchange_pc_u64 s[30:31], s[4:5]", "BE9E4904"}}).has_unknown_callee);
}

}  // namespace
