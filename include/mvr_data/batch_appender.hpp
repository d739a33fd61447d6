/// @file
/// @brief One shard, written batch by batch.
#pragma once

#include <memory>
#include <mvr_data/detail/bridge.hpp>
#include <string>
#include <utility>
#include <vector>

namespace mvr_data {

/// Writes one shard. It is closed by close(), by its destructor, or by the package's finish(). It is move-only.
class BatchAppender final {
 public:
  /// Brings a batch to the table's schema, checks it and writes it. A refused batch writes nothing.
  ///
  /// Warnings, such as for all-zero vectors, are added to `warnings` if it is given.
  arrow::Status append_batch(const arrow::RecordBatch& batch, std::vector<std::string>* warnings = nullptr) {
    // The C interface carries no buffer sizes, so only this side can check them.
    ARROW_RETURN_NOT_OK(batch.Validate());
    ArrowArray array{};
    ArrowSchema schema{};
    ARROW_RETURN_NOT_OK(arrow::ExportRecordBatch(batch, &array, &schema));
    return detail::keep_warnings(detail::texts(mvr_appender_append, handle_.get(), &array, &schema), warnings);
  }

  /// Checks and writes a shared batch. A refused batch writes nothing.
  arrow::Status append_batch(const std::shared_ptr<arrow::RecordBatch>& batch,
                             std::vector<std::string>* warnings = nullptr) {
    return batch ? append_batch(*batch, warnings) : arrow::Status::Invalid("the batch is null");
  }

  /// Ends the shard. Closing again does nothing.
  arrow::Status close() { return detail::check(mvr_appender_close(handle_.get())); }

 private:
  friend class DataTable;

  explicit BatchAppender(detail::Handle<MvrAppender> handle) noexcept : handle_(std::move(handle)) {}

  detail::Handle<MvrAppender> handle_;
};

}  // namespace mvr_data
