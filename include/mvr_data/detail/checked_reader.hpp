/// @file
/// @brief Makes a caller's reader safe to export. Nothing here is public.
#pragma once

#include <arrow/record_batch.h>

#include <exception>
#include <memory>

namespace mvr_data::detail {

/// A C stream declares its schema once, so a batch of another type would be read out of bounds.
class CheckedReader final : public arrow::RecordBatchReader {
 public:
  explicit CheckedReader(arrow::RecordBatchReader& source) : source_(&source), schema_(source.schema()) {}

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    // An exception cannot pass through the library's frames.
    try {
      failure_ = read_checked(batch);
    } catch (const std::exception& error) {
      failure_ = arrow::Status::UnknownError("the reader threw: ", error.what());
    } catch (...) {
      failure_ = arrow::Status::UnknownError("the reader threw");
    }
    return failure_;
  }

  /// The source's own status, which a C stream would reduce to a number.
  [[nodiscard]] const arrow::Status& failure() const noexcept { return failure_; }

 private:
  arrow::Status read_checked(std::shared_ptr<arrow::RecordBatch>* batch) {
    ARROW_RETURN_NOT_OK(source_->ReadNext(batch));
    if (!*batch) return arrow::Status::OK();
    if (!(*batch)->schema()->Equals(*schema_)) return arrow::Status::Invalid("a batch's schema is not its reader's");
    return (*batch)->Validate();
  }

  arrow::RecordBatchReader* source_;
  std::shared_ptr<arrow::Schema> schema_;
  arrow::Status failure_;
};

}  // namespace mvr_data::detail
