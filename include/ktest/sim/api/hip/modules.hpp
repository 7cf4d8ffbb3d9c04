// The calls that clang writes into a program to register its device code, and those that load code at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include <ktest/binary/amd/wrappers.hpp>
#include <ktest/sim/api/hip/bundles.hpp>
#include <ktest/sim/device/launches.hpp>
#include <ktest/support/file.hpp>

namespace ktest::detail::sim::api::hip {

/// The host's pointer to a __managed__ variable is set before main, when the device is not chosen yet. So it points at
/// the variable's initial value on the host, and the device is given that memory when it first runs the module's code.
struct managed_storage {
  std::uint64_t module;
  std::string name;
  void* bytes;
  std::size_t size;
};

[[nodiscard]] inline std::vector<managed_storage>& managed_variables(call& now) {
  return now.host().front_end.as<std::vector<managed_storage>>();
}

/// In device code the variable's name is that of a pointer.
inline void bind_managed_variables(call& now, const code_module& home) {
  for (const managed_storage& each : managed_variables(now)) {
    if (each.module != home.number) continue;
    static_cast<void>(
        now.device().state.memory.adopt(each.bytes, each.size, "the variable " + model::source_name(each.name)));
    if (allocation* const pointer = now.device().code.load(home)->linked.find_variable(each.name))
      std::memcpy(pointer->whole.bytes, static_cast<const void*>(&each.bytes), sizeof each.bytes);
  }
}

/// A program's bundle has no length, so its own header is trusted for that.
[[nodiscard]] inline std::string_view unbounded(const void* start) {
  return {static_cast<const char*>(start), std::size_t{1} << 40};
}

[[nodiscard]] inline std::string_view bundle_of(const void* wrapper) {
  return unbounded(as_pointer(static_cast<const binary::amd::bundle_wrapper*>(wrapper)->bundle));
}

struct embedded_bundle : bundle_source {
  explicit embedded_bundle(const void* at) : bundle_source(bundle_of(at)), wrapper(at) {}

  const void* wrapper;
};

inline void* register_module(call& now, const void* wrapper) {
  const auto added = std::make_shared<code_module>(code_module{std::make_shared<embedded_bundle>(wrapper)});
  return now.host().code.add_module(added, number_of(static_cast<void*>(&added->front_end_word)));
}

inline void register_symbol(call& now, void* handle, const void* on_host, const char* name, bool is_kernel) {
  registry& code = now.host().code;
  code.add_symbol(on_host, {code.module_at(handle), amdgcn::translated_name(name), is_kernel});
}

/// backend/hip_registration.hpp defines it in a ktest program. It is seen here only if the simulator is linked into the
/// same file, and so has replaced the functions with which that header learns of kernels.
extern "C" __attribute__((weak, visibility("hidden"))) void ktest_note_hip_kernel(const void* kernel, const char* name,
                                                                                  const void* wrapper);

/// clang passes further arguments to this and the next, which the code makes redundant.
inline void register_kernel(call& now, void* handle, const void* on_host, const char*, const char* name) {
  register_symbol(now, handle, on_host, name, true);
  if (ktest_note_hip_kernel != nullptr)
    ktest_note_hip_kernel(on_host, name,
                          static_cast<const embedded_bundle&>(*now.host().code.module_at(handle)->source).wrapper);
}

inline void register_variable(call& now, void* handle, const void* on_host, const char*, const char* name) {
  register_symbol(now, handle, on_host, name, false);
}

inline void register_managed_variable(call& now, void* handle, void** pointer, void* initial, const char* name,
                                      std::size_t bytes) {
  managed_variables(now).push_back(
      {now.host().code.module_at(handle)->number, amdgcn::translated_name(name), initial, bytes});
  *pointer = initial;
}

/// For texture references and surface references, whose use is then unsupported.
inline void register_nothing(call&) {}

[[nodiscard]] inline handle load_bundle(call& now, std::string bytes) {
  require(support::starts_with(bytes, "__CLANG_OFFLOAD_BUNDLE__") || binary::amd::is_compressed_bundle(bytes),
          hipErrorInvalidImage);
  const auto source = std::make_shared<bundle_source>(std::move(bytes));
  require(source->entry_for(now.model()).has_value(), hipErrorNoBinaryForGpu);
  return load_module(now, source);
}

inline void load_module_file(call& now, void** result, const char* path) {
  require(result != nullptr && path != nullptr);
  std::optional<std::string> bytes = support::read_file(path);
  if (!bytes) throw hip_error(hipErrorFileNotFound);
  if (support::starts_with(*bytes, ELFMAG))
    throw unsupported_feature("a code object outside a bundle: build it with hipcc --genco");
  *result = load_bundle(now, std::move(*bytes));
}

inline void load_module_data(call& now, void** result, const void* image) {
  require(result != nullptr && image != nullptr);
  const std::string_view bytes = unbounded(image);
  if (support::starts_with(bytes, ELFMAG))
    throw unsupported_feature("a code object outside a bundle: build it with hipcc --genco");
  require(bytes[0] == '_' || binary::amd::is_compressed_bundle(bytes), hipErrorInvalidImage);
  std::string_view last = bytes.substr(0, 0);
  if (binary::amd::is_compressed_bundle(bytes)) {
    last = binary::amd::read_compressed_bundle(bytes).payload;
  } else {
    for (const bundle_entry& each : binary::amd::read_bundle(bytes))
      last = each.content.data() > last.data() ? each.content : last;
  }
  *result = load_bundle(
      now, std::string(bytes.substr(0, static_cast<std::size_t>(last.data() - bytes.data()) + last.size())));
}

inline void get_module_kernel(call& now, void** result, const void* key, const char* name) {
  require(result != nullptr && name != nullptr);
  const registry& code = now.host().code;
  for (const std::uint64_t each : code.module_at(key)->symbols) {
    if (code.kernel_at(as_pointer(each)).name == amdgcn::translated_name(name)) return void(*result = as_pointer(each));
  }
  throw hip_error(hipErrorNotFound);
}

inline void get_module_variable(call& now, void** address, std::size_t* bytes, const void* key, const char* name) {
  require(name != nullptr);
  const allocation* const found =
      now.device().code.load(*now.host().code.module_at(key))->linked.find_variable(amdgcn::translated_name(name));
  if (found == nullptr) throw hip_error(hipErrorNotFound);
  if (address != nullptr) *address = as_pointer(found->whole.address);
  if (bytes != nullptr) *bytes = found->whole.size;
}

inline void unload_loaded_module(call& now, const void* key) {
  now.finish_work();
  unload_module(now, key);
}

}  // namespace ktest::detail::sim::api::hip
