/// @file
/// @brief The three tables.
#pragma once

#include <mvr_data/c_api.h>

#include <cstdint>
#include <string_view>

/// Reads, writes and verifies MVR-Data packages. Failures are an arrow::Status; nothing throws.
namespace mvr_data {

/// One of a package's three tables.
class TableRole {
 public:
  /// The objects that are searched.
  static constexpr TableRole base() noexcept { return TableRole(MVR_BASE); }
  /// The queries.
  static constexpr TableRole query() noexcept { return TableRole(MVR_QUERY); }
  /// The relevance judgments.
  static constexpr TableRole ground_truth() noexcept { return TableRole(MVR_GROUND_TRUTH); }

  /// The role's name, which is also its folder's.
  [[nodiscard]] std::string_view name() const noexcept {
    const MvrText name = mvr_role_name(number_);
    return {name.data, name.size};
  }

  /// The role's number in the C interface.
  [[nodiscard]] constexpr uint32_t number() const noexcept { return number_; }

  /// Whether two roles are the same.
  constexpr bool operator==(const TableRole&) const noexcept = default;

 private:
  explicit constexpr TableRole(uint32_t number) noexcept : number_(number) {}

  uint32_t number_;
};

}  // namespace mvr_data
