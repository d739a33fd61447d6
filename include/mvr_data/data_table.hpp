/// @file
/// @brief One table of a package.
#pragma once

#include <arrow/table.h>
#include <arrow/type_traits.h>
#include <arrow/util/float16.h>

#include <algorithm>
#include <memory>
#include <mvr_data/batch_appender.hpp>
#include <mvr_data/detail/bridge.hpp>
#include <mvr_data/detail/checked_reader.hpp>
#include <mvr_data/manifest.hpp>
#include <mvr_data/vector_dtypes.hpp>
#include <mvr_data/vector_view.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace mvr_data {

/// Iterates a table's batches, and has its schema. It and its batches outlive whatever made it.
using BatchReader = arrow::RecordBatchReader;

/// One part of a Raw object. DatasetPackage::read_payload() gives its bytes.
struct Component {
  std::string component_id;  ///< Its name within the object, such as `title`.
  std::string modality;      ///< `text`, `image`, `audio`, `video` or any other word.
  std::string media_type;    ///< Its MIME type.
  std::string payload_uri;   ///< The name of its bytes within the package.
};

/// Reads a table of a published package, or writes one of a new package.
///
/// Copies are cheap, and can be shared between threads. The first lookup builds an index of the table's IDs.
class DataTable {
 public:
  /// Starts a pass over the table.
  [[nodiscard]] arrow::Result<std::shared_ptr<BatchReader>> make_batched_reader() const {
    return detail::stream(mvr_table_scan, handle_.get());
  }

  /// The whole table, over the mapped shards.
  [[nodiscard]] arrow::Result<std::shared_ptr<arrow::Table>> read_table() const {
    ARROW_ASSIGN_OR_RAISE(const auto scanner, make_batched_reader());
    return scanner->ToTable();
  }

  /// The number of rows.
  [[nodiscard]] arrow::Result<size_t> size() const { return detail::value<size_t>(mvr_table_size, handle_.get()); }

  /// Whether an object has this ID.
  [[nodiscard]] arrow::Result<bool> contains(std::string_view id) const {
    return detail::value<bool>(mvr_table_contains, handle_.get(), detail::text(id));
  }

  /// The objects' IDs, in row order.
  [[nodiscard]] arrow::Result<std::vector<std::string>> ids() const {
    return detail::texts(mvr_table_ids, handle_.get());
  }

  /// An object's vectors, without a copy; a KeyError if it is absent.
  ///
  /// `T` must be the package's dtype, such as `float`, `int8_t` or `arrow::util::Float16`; otherwise a TypeError.
  /// The vectors of a quantised package are decoded, to `float`.
  template <typename T>
  [[nodiscard]] arrow::Result<VectorView<T>> vectors(std::string_view id) const {
    return view<T>(detail::handle<MvrBuffer>(mvr_table_vectors, handle_.get(), detail::text(id)));
  }

  /// The decoded vectors in a row, counted from 0 across shards.
  template <typename T>
  [[nodiscard]] arrow::Result<VectorView<T>> vectors_at(size_t row) const {
    return view<T>(detail::handle<MvrBuffer>(mvr_table_vectors_at, handle_.get(), row));
  }

  /// An object's values as they are stored: for a quantised package, its codes. `T` must be their dtype.
  template <typename T>
  [[nodiscard]] arrow::Result<VectorView<T>> stored_vectors(std::string_view id) const {
    return view<T>(detail::handle<MvrBuffer>(mvr_table_stored_vectors, handle_.get(), detail::text(id)));
  }

  /// What each of an object's vectors stands for; a KeyError if the object is absent.
  ///
  /// The table has a row for each vector, and those of `token_id`, `token`, `span` and `box` that were stored. It is
  /// null if none were.
  [[nodiscard]] arrow::Result<std::shared_ptr<arrow::Table>> tokens(std::string_view id) const {
    ARROW_ASSIGN_OR_RAISE(const auto rows, detail::stream(mvr_table_tokens, handle_.get(), detail::text(id)));
    if (rows->schema()->num_fields() == 0) return std::shared_ptr<arrow::Table>();
    return rows->ToTable();
  }

  /// A Raw object's components; a KeyError if it is absent.
  [[nodiscard]] arrow::Result<std::vector<Component>> components(std::string_view id) const {
    ARROW_ASSIGN_OR_RAISE(const auto fields, detail::texts(mvr_table_components, handle_.get(), detail::text(id)));
    std::vector<Component> components;
    for (size_t at = 0; at < fields.size(); at += 4)
      components.push_back({fields[at], fields[at + 1], fields[at + 2], fields[at + 3]});
    return components;
  }

  /// A copy of the rows with these IDs, in this order. Quantised vectors are decoded.
  [[nodiscard]] arrow::Result<std::shared_ptr<arrow::Table>> take(const std::vector<std::string>& ids) const {
    std::vector<MvrText> views(ids.size());
    std::ranges::transform(ids, views.begin(), detail::text);
    ARROW_ASSIGN_OR_RAISE(const auto rows, detail::stream(mvr_table_take, handle_.get(), views.data(), views.size()));
    return rows->ToTable();
  }

  /// Opens the table's next shard. Several may be open at once.
  [[nodiscard]] arrow::Result<std::shared_ptr<BatchAppender>> make_batched_writer() const {
    ARROW_ASSIGN_OR_RAISE(auto appender, detail::handle<MvrAppender>(mvr_table_appender, handle_.get()));
    return std::make_shared<BatchAppender>(BatchAppender(std::move(appender)));
  }

  /// Writes exactly one shard, or nothing if any row is refused. Warnings are added to `warnings` if it is given.
  arrow::Status write_table(const arrow::Table& table, std::vector<std::string>* warnings = nullptr) const {
    ARROW_RETURN_NOT_OK(table.Validate());
    arrow::TableBatchReader batches(table);
    return write_table(batches, warnings);
  }

  /// Writes a shared table as exactly one shard, or nothing if any row is refused.
  arrow::Status write_table(const std::shared_ptr<arrow::Table>& table,
                            std::vector<std::string>* warnings = nullptr) const {
    return table ? write_table(*table, warnings) : arrow::Status::Invalid("the table is null");
  }

  /// Writes a reader's batches as one shard, one at a time. If the reader fails, its own status is returned.
  arrow::Status write_table(arrow::RecordBatchReader& batches, std::vector<std::string>* warnings = nullptr) const {
    const auto checked = std::make_shared<detail::CheckedReader>(batches);
    ArrowArrayStream stream{};
    ARROW_RETURN_NOT_OK(arrow::ExportRecordBatchReader(checked, &stream));
    const auto written = detail::texts(mvr_table_write, handle_.get(), &stream);
    ARROW_RETURN_NOT_OK(checked->failure());
    return detail::keep_warnings(written, warnings);
  }

 private:
  friend class DataReader;
  friend class DatasetPackage;

  DataTable() = default;
  explicit DataTable(detail::Handle<MvrTable> handle) : handle_(std::move(handle)) {}

  template <typename T>
  static std::shared_ptr<arrow::DataType> dtype_of() {
    if constexpr (std::is_same_v<T, arrow::util::Float16>) {
      return arrow::float16();
    } else {
      return arrow::CTypeTraits<T>::type_singleton();
    }
  }

  template <typename T>
  static arrow::Result<VectorView<T>> view(arrow::Result<detail::Handle<MvrBuffer>> found) {
    static const std::string wanted = VectorDtypes::name(dtype_of<T>()).ValueOr("");
    ARROW_ASSIGN_OR_RAISE(auto buffer, std::move(found));
    const std::string dtype = detail::copy(mvr_buffer_dtype(buffer.get()));
    if (dtype != wanted) return arrow::Status::TypeError("the vectors are ", dtype, ", and not of the type asked for");
    return VectorView<T>(std::move(buffer));
  }

  std::shared_ptr<const MvrTable> handle_;
};

}  // namespace mvr_data
