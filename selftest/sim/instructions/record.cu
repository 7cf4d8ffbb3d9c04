// Records what every form gives on a device, and replays such a record. SELFTEST_RECORD names the file.
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <ktest/ktest.hpp>
#include <ktest/support/file.hpp>

#include "judge.hpp"
#include "operands.hpp"
#include "product_operands.hpp"
#include "record_file.hpp"
#include "run.cuh"

namespace {

using namespace instructions;

constexpr std::size_t recorded_cases = 16;
constexpr std::size_t approximate_cases = 2048;

std::vector<word> operands_for(const form& of, operand_source& source, product_source& products) {
  std::vector<word> words;
  source.append_random_cases(of,
                             of.lanes > 1          ? 1
                             : of.is_approximate() ? approximate_cases / 4
                                                   : recorded_cases,
                             words);
  if (of.first_accumulator != 0 && of.results[0].is_floating()) {
    for (const value_range range : value_ranges) products.append_product(of, range, words);
  }
  for (std::size_t index = 0; of.is_approximate() && index < approximate_cases * 3 / 4; ++index) {
    for (const type& operand : of.operands)
      words.push_back(products.filled(operand, nullptr, index % 3 == 0 ? value_range::spread : value_range::ordinary));
  }
  return words;
}

std::string path() {
  const char* const named = std::getenv("SELFTEST_RECORD");
  if (named == nullptr) KTEST_SKIP("SELFTEST_RECORD names no file");
  return named;
}

record read_record() {
  const std::optional<std::string> text = ktest::detail::support::read_file(path());
  if (!text) throw std::runtime_error("cannot read " + path());
  return record_reader(*text).read();
}

void replay(const record& made) {
  test_each(made.forms, [&](const form& each) {
    const std::vector<word>& operands = made.operands.at(each.signature());
    const std::vector<word>& recorded = made.results.at(&each);
    if (each.model && made.architecture() != ktest::detail::core::current_device().architecture) {
      // Another test holds the simulator to the model on each architecture.
      return check(judge_all(each, operands, recorded,
                             [&](const word* own, std::size_t) { return each.model(own, made.architecture()); }));
    }
    if (!each.is_approximate()) return check(judge_by_results(each, operands, run(each, operands), recorded));
    // Two results within an error of the truth need not be within it of each other, so each is held to the truth.
    for (const bool is_recorded : ktest::each("recorded", {true, false})) {
      check(judge_by_reference(each, operands, is_recorded ? recorded : run(each, operands)));
    }
  });
}

}  // namespace

KTEST_HOST("record") {
  const std::string destination = path();
  const ktest::detail::core::device_limits& device = ktest::detail::core::current_device();
  record made;
  made.is_from_hardware = device.hardware;
  made.device = device.name + (", sm_" + std::to_string(device.architecture));
  operand_source source;
  product_source products;
  for (const form& each : all_forms()) {
    if (each.sm > device.architecture) continue;
    std::vector<word>& operands = made.operands[each.signature()];
    if (operands.empty()) operands = operands_for(each, source, products);
    made.add(each, run(each, operands));
  }
  std::FILE* const file = std::fopen(destination.c_str(), "w");
  if (file == nullptr) throw std::runtime_error("cannot write " + destination);
  KTEST_CHECK(std::fputs(write_record(made).c_str(), file) >= 0);
  KTEST_CHECK(std::fclose(file) == 0);
}

KTEST_HOST("replay") { replay(read_record()); }

KTEST_HOST("replay hardware") {
  const record made = read_record();
  if (!made.is_from_hardware)
    throw std::runtime_error("the simulator made this record, so it says nothing of hardware");
  replay(made);
  const std::size_t absent = all_forms().size() - made.forms.size();
  if (absent > 0) KTEST_SKIP((std::to_string(absent) + " forms are not in the record; the others match").c_str());
}
