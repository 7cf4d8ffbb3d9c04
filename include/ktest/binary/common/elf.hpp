// The sections and function symbols of a 64-bit ELF file: a program, a library or a cubin.
#pragma once

#include <elf.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <ktest/binary/common/bytes.hpp>
#include <ktest/support/tables.hpp>

namespace ktest::detail::binary {
inline namespace common {

struct elf_function {
  std::string_view name;
  std::uint64_t address;  // as linked
  bool is_local;
  bool is_defined;
  bool is_cuda_kernel;  // in a cubin
  std::uint64_t index;  // in its symbol table
  std::uint64_t size;
};

/// The bytes must outlive this object and all that it returns. Every member throws `malformed`.
class elf_file {
 public:
  explicit elf_file(std::string_view bytes) : bytes_(bytes) {
    if (bytes.substr(0, SELFMAG) != ELFMAG) throw malformed("it is not an ELF file");
    const auto header = read<Elf64_Ehdr>(bytes, 0, "the ELF header");
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
      throw malformed("it is not a 64-bit little-endian ELF file");
    }
    if (header.e_shoff == 0) throw malformed("its ELF section headers were stripped");

    // Numbers that do not fit in the header's 16 bits are stored in section 0.
    constexpr const char* table = "the ELF section table";
    const auto first = read<Elf64_Shdr>(bytes, header.e_shoff, table);
    const std::uint64_t count = header.e_shnum != 0 ? header.e_shnum : first.sh_size;
    for (std::uint64_t index = 0; index < count; ++index) {
      sections_.add(read<Elf64_Shdr>(bytes, header.e_shoff + index * sizeof(Elf64_Shdr), table));
    }
    const std::string_view names = strings(header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link);
    for (std::size_t index = 0; index < count; ++index)
      by_name_.emplace(name_at(names, sections_[index].sh_name), index);
  }

  /// Returns null if there is no such section.
  [[nodiscard]] const Elf64_Shdr* section(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found != by_name_.end() ? &sections_[found->second] : nullptr;
  }

  /// A section's bytes. Empty if there is no such section.
  [[nodiscard]] std::string_view content(std::string_view name) const {
    const Elf64_Shdr* const found = section(name);
    return found != nullptr ? slice(bytes_, found->sh_offset, found->sh_size, "an ELF section") : "";
  }

  /// Reads both the full and the dynamic symbol table, so a function can appear twice. Undefined symbols without a type
  /// count as functions.
  [[nodiscard]] std::vector<elf_function> functions() const {
    constexpr unsigned cuda_entry = 0x10;  // in st_other; cuobjdump calls it STO_ENTRY
    std::vector<elf_function> result;
    unsigned kinds = 0;  // ELF allows one table of each kind; many that overlap would make this quadratic
    for (const Elf64_Shdr& table : sections_) {
      if (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) continue;
      if ((kinds >> table.sh_type & 1) != 0) throw malformed("it has two ELF symbol tables of one kind");
      kinds |= 1U << table.sh_type;
      const std::string_view symbols = slice(bytes_, table.sh_offset, table.sh_size, "an ELF symbol table");
      const std::string_view names = strings(table.sh_link);
      for (std::uint64_t offset = 0; offset < symbols.size(); offset += sizeof(Elf64_Sym)) {
        const auto symbol = read<Elf64_Sym>(symbols, offset, "an ELF symbol");
        const bool is_import = symbol.st_name != 0 && symbol.st_shndx == SHN_UNDEF;
        const int type = ELF64_ST_TYPE(symbol.st_info);
        if (type != STT_FUNC && (type != STT_NOTYPE || !is_import)) continue;
        result.push_back({name_at(names, symbol.st_name), symbol.st_value, ELF64_ST_BIND(symbol.st_info) == STB_LOCAL,
                          symbol.st_shndx != SHN_UNDEF, (symbol.st_other & cuda_entry) != 0, offset / sizeof symbol,
                          symbol.st_size});
      }
    }
    return result;
  }

 private:
  [[nodiscard]] std::string_view strings(std::uint64_t index) const {
    if (index >= sections_.size()) throw malformed("an ELF string table is missing");
    return slice(bytes_, sections_[index].sh_offset, sections_[index].sh_size, "an ELF string table");
  }

  static std::string_view name_at(std::string_view table, std::uint64_t offset) {
    if (offset > table.size()) throw malformed("an ELF name lies outside its string table");
    return until_nul(table.substr(offset));
  }

  std::string_view bytes_;
  support::stable_list<Elf64_Shdr> sections_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
};

}  // namespace common
}  // namespace ktest::detail::binary
