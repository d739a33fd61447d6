/// @file
/// @brief Converts the C interface's values. Nothing here is public.
#pragma once

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/result.h>
#include <arrow/status.h>
#include <arrow/type.h>
#include <mvr_data/c_api.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mvr_data::detail {

struct Free {
  void operator()(MvrAppender* handle) const noexcept { mvr_appender_free(handle); }
  void operator()(MvrBuffer* handle) const noexcept { mvr_buffer_free(handle); }
  void operator()(MvrError* handle) const noexcept { mvr_error_free(handle); }
  void operator()(MvrManifest* handle) const noexcept { mvr_manifest_free(handle); }
  void operator()(MvrPackage* handle) const noexcept { mvr_package_free(handle); }
  void operator()(MvrReport* handle) const noexcept { mvr_report_free(handle); }
  void operator()(MvrTable* handle) const noexcept { mvr_table_free(handle); }
  void operator()(MvrTexts* handle) const noexcept { mvr_texts_free(handle); }
};

template <typename T>
using Handle = std::unique_ptr<T, Free>;

inline arrow::StatusCode status_code(MvrErrorKind kind) noexcept {
  switch (kind) {
    case MVR_WRONG_TYPE:
      return arrow::StatusCode::TypeError;
    case MVR_INCOMPLETE:
    case MVR_NOT_FOUND:
    case MVR_IO:
      return arrow::StatusCode::IOError;
    case MVR_ALREADY_EXISTS:
      return arrow::StatusCode::AlreadyExists;
    case MVR_UNKNOWN_ID:
      return arrow::StatusCode::KeyError;
    case MVR_INTERNAL:
      return arrow::StatusCode::UnknownError;
    default:
      return arrow::StatusCode::Invalid;
  }
}

inline arrow::Status check(MvrError* error) {
  const Handle<MvrError> owned(error);
  return owned ? arrow::Status(status_code(mvr_error_kind(error)), mvr_error_message(error)) : arrow::Status::OK();
}

/// Calls a function whose last parameter receives a T.
template <typename T, typename Function, typename... Arguments>
arrow::Result<T> value(Function function, Arguments... arguments) {
  T out{};
  ARROW_RETURN_NOT_OK(check(function(arguments..., &out)));
  return out;
}

template <typename T, typename Function, typename... Arguments>
arrow::Result<Handle<T>> handle(Function function, Arguments... arguments) {
  ARROW_ASSIGN_OR_RAISE(T * out, value<T*>(function, arguments...));
  return Handle<T>(out);
}

template <typename Function, typename... Arguments>
arrow::Result<std::shared_ptr<arrow::Schema>> schema(Function function, Arguments... arguments) {
  ARROW_ASSIGN_OR_RAISE(auto out, value<ArrowSchema>(function, arguments...));
  return arrow::ImportSchema(&out);
}

template <typename Function, typename... Arguments>
arrow::Result<std::shared_ptr<arrow::RecordBatchReader>> stream(Function function, Arguments... arguments) {
  ARROW_ASSIGN_OR_RAISE(auto out, value<ArrowArrayStream>(function, arguments...));
  return arrow::ImportRecordBatchReader(&out);
}

inline MvrText text(std::string_view view) noexcept { return {view.empty() ? "" : view.data(), view.size()}; }

inline MvrText optional_text(const std::optional<std::string>& given) noexcept {
  return given ? text(*given) : MvrText{};
}

/// The codes of allowed doubts, as the C API takes them.
inline std::string with_commas(const std::vector<std::string>& codes) {
  std::string joined;
  for (const auto& code : codes) joined += code + ',';
  return joined;
}

inline std::string copy(MvrText given) { return given.data ? std::string(given.data, given.size) : std::string(); }

inline std::optional<std::string> optional_copy(MvrText given) {
  return given.data ? std::optional(copy(given)) : std::nullopt;
}

inline std::vector<std::string> copy(const Handle<MvrTexts>& list) {
  std::vector<std::string> copies(mvr_texts_count(list.get()));
  for (size_t index = 0; index < copies.size(); ++index) copies[index] = copy(mvr_texts_at(list.get(), index));
  return copies;
}

template <typename Function, typename... Arguments>
arrow::Result<std::vector<std::string>> texts(Function function, Arguments... arguments) {
  ARROW_ASSIGN_OR_RAISE(const auto list, handle<MvrTexts>(function, arguments...));
  return copy(list);
}

template <typename Function, typename... Arguments>
arrow::Result<std::string> one_text(Function function, Arguments... arguments) {
  ARROW_ASSIGN_OR_RAISE(const auto list, handle<MvrTexts>(function, arguments...));
  return copy(mvr_texts_at(list.get(), 0));
}

inline arrow::Status keep_warnings(const arrow::Result<std::vector<std::string>>& given,
                                   std::vector<std::string>* kept) {
  if (given.ok() && kept) kept->insert(kept->end(), given->begin(), given->end());
  return given.status();
}

}  // namespace mvr_data::detail
