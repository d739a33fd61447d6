/// @file
/// @brief A package's checksums.
#pragma once

#include <filesystem>
#include <mvr_data/detail/bridge.hpp>
#include <string>
#include <vector>

namespace mvr_data {

/// Verifies and writes a package's checksums. A checksum finds damage; it does not prove who published.
struct Checksum {
  /// Checks the files against what was sealed. A mismatch is Invalid, and names the files that differ.
  static arrow::Status verify(const std::filesystem::path& root) {
    return detail::check(mvr_checksum_verify(root.c_str()));
  }

  /// Seals the files as they are now. Data that has changed, gone or come is Invalid, unless `allow` has
  /// `data-changed`.
  static arrow::Status refresh(const std::filesystem::path& root, const std::vector<std::string>& allow = {}) {
    return detail::check(mvr_checksum_refresh_allowing(root.c_str(), detail::text(detail::with_commas(allow))));
  }

  /// The digest, in hex, of the files as they are now.
  static arrow::Result<std::string> compute(const std::filesystem::path& root) {
    return detail::one_text(mvr_checksum_compute, root.c_str());
  }
};

}  // namespace mvr_data
