/// @file
/// @brief One object's vectors.
#pragma once

#include <cstddef>
#include <memory>
#include <mvr_data/detail/bridge.hpp>
#include <span>
#include <utility>

namespace mvr_data {

/// An object's vectors, in the mapped shard. The view keeps the shard mapped; its spans last as long as any copy of it.
template <typename T>
class VectorView {
 public:
  /// The number of vectors.
  [[nodiscard]] size_t rows() const noexcept { return values_.size() / dimension_; }
  /// The values in one vector.
  [[nodiscard]] size_t dimension() const noexcept { return dimension_; }
  /// All values, vector after vector.
  [[nodiscard]] std::span<const T> values() const noexcept { return values_; }
  /// One vector. `row` must be less than rows().
  std::span<const T> operator[](size_t row) const noexcept { return values_.subspan(row * dimension_, dimension_); }

 private:
  friend class DataTable;

  explicit VectorView(detail::Handle<MvrBuffer> buffer)
      : buffer_(std::move(buffer)), dimension_(mvr_buffer_dimension(buffer_.get())) {
    const MvrBytes bytes = mvr_buffer_bytes(buffer_.get());
    values_ = {reinterpret_cast<const T*>(bytes.data), bytes.size / sizeof(T)};
  }

  std::shared_ptr<const MvrBuffer> buffer_;
  size_t dimension_;
  std::span<const T> values_;
};

}  // namespace mvr_data
