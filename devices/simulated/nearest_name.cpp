#include "simulated/nearest_name.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

#include <xpsim/detail/message.hpp>

namespace xpsim::detail {
namespace {

constexpr std::size_t longest_compared = 100;

bool same_letter(char a, char b) {
  return std::tolower(static_cast<unsigned char>(a)) == std::tolower(static_cast<unsigned char>(b));
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = diagonal + (same_letter(letter, b[j]) ? 0 : 1);
      diagonal = std::exchange(row[j + 1], std::min({replaced, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

// Leaving out a part of the name costs half an edit.
std::size_t half_edits(std::string_view name, std::string_view valid) {
  const std::string_view without_prefix = valid.substr(valid.rfind('.') + 1);
  const std::string_view without_suffix = valid.substr(0, valid.rfind('_'));
  return std::min({2 * edit_distance(name, valid), 2 * edit_distance(name, without_prefix) + 1,
                   2 * edit_distance(name, without_suffix) + 1});
}

}  // namespace

std::string nearest_name(std::string_view name, std::span<const std::string> names) {
  name = name.substr(0, longest_compared);
  return *std::min_element(names.begin(), names.end(), [&](const std::string& a, const std::string& b) {
    return half_edits(name, a) < half_edits(name, b);
  });
}

std::string unknown_name(std::string_view what, std::string_view name, std::span<const std::string> names) {
  return join({"There is no ", what, " \"", name, "\". Did you mean \"", nearest_name(name, names), "\"?"});
}

}  // namespace xpsim::detail
