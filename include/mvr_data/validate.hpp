/// @file
/// @brief Validation of a whole package.
#pragma once

#include <cstdint>
#include <filesystem>
#include <mvr_data/detail/bridge.hpp>
#include <optional>
#include <string>
#include <vector>

namespace mvr_data {

/// Whether an issue makes a package invalid.
enum class Severity : uint8_t {
  error,    ///< It does.
  warning,  ///< It does not.
};

/// Every case of one broken rule.
struct Issue {
  Severity severity = Severity::error;  ///< Whether it makes the package invalid.
  std::string code;                     ///< The rule.
  std::string path;                     ///< The file of the first case, relative to the root.
  uint64_t count = 0;                   ///< The number of cases.
  std::string message;                  ///< The first few cases.
};

/// The verdict on a package.
struct ValidationReport {
  bool valid = false;         ///< Whether no issue is an error.
  std::vector<Issue> issues;  ///< The errors, then the warnings.
};

/// What validate() checks beyond the layout, the schemas and every row.
struct ValidateOptions {
  bool detail = false;                                          ///< Also hash every file and payload.
  std::optional<std::filesystem::path> against = std::nullopt;  ///< Also require the same IDs as in this package.
};

/// Reports every rule that the package at `root` breaks. A failure means that it could not be examined.
inline arrow::Result<ValidationReport> validate(const std::filesystem::path& root,
                                                const ValidateOptions& options = {}) {
  const char* against = options.against ? options.against->c_str() : nullptr;
  ARROW_ASSIGN_OR_RAISE(const auto found,
                        detail::handle<MvrReport>(mvr_validate, root.c_str(), options.detail, against));
  ValidationReport report{mvr_report_is_valid(found.get()), {}};
  for (size_t index = 0; index < mvr_report_count(found.get()); ++index) {
    ARROW_ASSIGN_OR_RAISE(const auto issue, detail::value<MvrIssue>(mvr_report_issue, found.get(), index));
    report.issues.push_back({issue.is_error ? Severity::error : Severity::warning, detail::copy(issue.code),
                             detail::copy(issue.path), issue.count, detail::copy(issue.message)});
  }
  return report;
}

}  // namespace mvr_data
