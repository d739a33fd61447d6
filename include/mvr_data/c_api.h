/**
 * @file
 * @brief The C interface to MVR-Data. It needs no Arrow library.
 *
 * Generated from bindings/c by `make header`; do not edit.
 *
 * A function that can fail returns NULL on success, and otherwise an error that the caller frees; its outputs are then
 * not set. Each handle is freed once, by its own function, in any order. A NULL where a value is needed is an error.
 * Paths end in NUL. Other text is UTF-8 with a length. Arrow data crosses by Arrow's C Data and C Stream interfaces.
 */

#ifndef MVR_DATA_C_API_H
#define MVR_DATA_C_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ArrowArray;
struct ArrowArrayStream;
struct ArrowSchema;

/**
 * The role of the objects that are searched.
 */
#define MVR_BASE 0

/**
 * The role of the queries.
 */
#define MVR_QUERY 1

/**
 * The role of the judgments.
 */
#define MVR_GROUND_TRUTH 2

/**
 * What kind of thing went wrong. The numbers never change.
 */
typedef enum MvrErrorKind {
  /**
   * An argument or an input is not acceptable.
   */
  MVR_INVALID_INPUT = 1,
  /**
   * A value has a type that cannot be used here.
   */
  MVR_WRONG_TYPE = 2,
  /**
   * A package breaks a rule of the format.
   */
  MVR_DAMAGED = 3,
  /**
   * A package lacks a file that it must have.
   */
  MVR_INCOMPLETE = 4,
  /**
   * A path does not exist.
   */
  MVR_NOT_FOUND = 5,
  /**
   * The target exists, and is never replaced.
   */
  MVR_ALREADY_EXISTS = 6,
  /**
   * No object has the ID asked for.
   */
  MVR_UNKNOWN_ID = 7,
  /**
   * Any other failure of the operating system.
   */
  MVR_IO = 8,
  /**
   * A bug in this library. The message gives its location.
   */
  MVR_INTERNAL = 9,
} MvrErrorKind;

/**
 * Writes one shard.
 */
typedef struct MvrAppender MvrAppender;

/**
 * A payload or an object's vectors. It keeps its file mapped, also after its package is freed.
 */
typedef struct MvrBuffer MvrBuffer;

/**
 * A failure.
 */
typedef struct MvrError MvrError;

/**
 * What a package says about itself.
 */
typedef struct MvrManifest MvrManifest;

/**
 * A package, opened for reading or created for writing. Threads can share it.
 */
typedef struct MvrPackage MvrPackage;

/**
 * The verdict on a package.
 */
typedef struct MvrReport MvrReport;

/**
 * One table of a package. Threads can share it. The first lookup builds an index of its IDs.
 */
typedef struct MvrTable MvrTable;

/**
 * A list of texts.
 */
typedef struct MvrTexts MvrTexts;

/**
 * Borrowed UTF-8, which need not end in NUL. It is absent if `data` is NULL.
 */
typedef struct MvrText {
  /**
   * The first byte.
   */
  const char *data;
  /**
   * The number of bytes.
   */
  size_t size;
} MvrText;

/**
 * A path that ends in NUL.
 */
typedef const char *MvrPath;

/**
 * Every case of one broken rule.
 */
typedef struct MvrIssue {
  /**
   * Whether it makes the package invalid; if not, it is a warning.
   */
  bool is_error;
  /**
   * The rule.
   */
  struct MvrText code;
  /**
   * The file of the first case, relative to the root.
   */
  struct MvrText path;
  /**
   * The number of cases.
   */
  uint64_t count;
  /**
   * The first few cases.
   */
  struct MvrText message;
} MvrIssue;

/**
 * A manifest's keys. Those that are optional may be absent.
 */
typedef struct MvrManifestKeys {
  /**
   * The version of the format. It is ignored when a manifest is made.
   */
  struct MvrText format_version;
  /**
   * The collection's name.
   */
  struct MvrText data_name;
  /**
   * The collection's version; `1` if absent.
   */
  struct MvrText data_version;
  /**
   * What the collection is.
   */
  struct MvrText description;
  /**
   * The collection's licence.
   */
  struct MvrText license;
  /**
   * Where the collection came from.
   */
  struct MvrText source;
  /**
   * The publisher's own keys, as a JSON object.
   */
  struct MvrText extensions;
  /**
   * The name of the vectors' type. If it is absent, the package is Raw.
   */
  struct MvrText dtype;
  /**
   * How objects are scored; `chamfer` if absent.
   */
  struct MvrText scoring;
  /**
   * The values in one vector.
   */
  int64_t dimension;
} MvrManifestKeys;

/**
 * How a package is written.
 */
typedef struct MvrWriterOptions {
  /**
   * `none`, `lz4` or `zstd`; none if absent.
   */
  struct MvrText compression;
  /**
   * The size at which another pack of payloads begins.
   */
  uint64_t shard_bytes;
  /**
   * Whether the rules for rows and between tables are checked.
   */
  bool validate;
  /**
   * Whether payloads go into a few packs instead of a file each.
   */
  bool pack_payloads;
  /**
   * The codes of the allowed doubts, with commas between them; none if absent.
   */
  struct MvrText allow;
} MvrWriterOptions;

/**
 * Borrowed bytes.
 */
typedef struct MvrBytes {
  /**
   * The first byte.
   */
  const uint8_t *data;
  /**
   * The number of bytes.
   */
  size_t size;
} MvrBytes;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * A role's name, which lasts forever. It is absent if there is no such role.
 */
struct MvrText mvr_role_name(uint32_t role);

/**
 * An error's kind.
 */
enum MvrErrorKind mvr_error_kind(const struct MvrError *error);

/**
 * An error's message: one line, or one for each doubt. It ends in NUL and lasts as long as the error.
 */
const char *mvr_error_message(const struct MvrError *error);

/**
 * Frees an error.
 */
void mvr_error_free(struct MvrError *_error);

/**
 * Checks the files against what was sealed. The error names those that differ.
 */
struct MvrError *mvr_checksum_verify(MvrPath root);

/**
 * Seals the files as they are now. Data that has changed, gone or come is a doubt.
 */
struct MvrError *mvr_checksum_refresh(MvrPath root);

/**
 * Seals the files as they are now, in spite of the doubts whose codes `allow` has, with commas between them.
 */
struct MvrError *mvr_checksum_refresh_allowing(MvrPath root, struct MvrText allow);

/**
 * Hashes the files as they are now. The list holds the digest, in hex.
 */
struct MvrError *mvr_checksum_compute(MvrPath root, struct MvrTexts **out);

/**
 * Finds every rule that a package breaks. `detail` hashes every file. `against` is NULL, or must have the same IDs.
 */
struct MvrError *mvr_validate(MvrPath root, bool detail, MvrPath against, struct MvrReport **out);

/**
 * Whether no issue is an error.
 */
bool mvr_report_is_valid(const struct MvrReport *report);

/**
 * The number of issues.
 */
size_t mvr_report_count(const struct MvrReport *report);

/**
 * One issue, whose texts last as long as the report. Errors come before warnings.
 */
struct MvrError *mvr_report_issue(const struct MvrReport *report, size_t index, struct MvrIssue *out);

/**
 * Frees a report.
 */
void mvr_report_free(struct MvrReport *_report);

/**
 * Makes a manifest from its keys.
 */
struct MvrError *mvr_manifest_make(const struct MvrManifestKeys *keys, struct MvrManifest **out);

/**
 * Reads the manifest of the package at `root`.
 */
struct MvrError *mvr_manifest_load(MvrPath root, struct MvrManifest **out);

/**
 * Reads a manifest file of any name, to start a package with.
 */
struct MvrError *mvr_manifest_from_file(MvrPath path, struct MvrManifest **out);

/**
 * A manifest's keys, which last as long as it does.
 */
struct MvrError *mvr_manifest_keys(const struct MvrManifest *manifest, struct MvrManifestKeys *out);

/**
 * The canonical schema of a table.
 */
struct MvrError *mvr_manifest_schema(const struct MvrManifest *manifest, uint32_t role, struct ArrowSchema *out);

/**
 * Frees a manifest.
 */
void mvr_manifest_free(struct MvrManifest *_manifest);

/**
 * The default options.
 */
struct MvrWriterOptions mvr_writer_options(void);

/**
 * Opens a published package. It opens no shard and checks no checksum.
 */
struct MvrError *mvr_package_open(MvrPath root, struct MvrPackage **out);

/**
 * Starts a package at `root`, where nothing may be.
 */
struct MvrError *mvr_package_create(MvrPath root,
                                    const struct MvrManifest *manifest,
                                    struct MvrWriterOptions options,
                                    struct MvrPackage **out);

/**
 * Where the package is, or will be. The path lasts as long as the package.
 */
const char *mvr_package_root(const struct MvrPackage *package);

/**
 * A copy of the package's manifest.
 */
struct MvrError *mvr_package_manifest(const struct MvrPackage *package, struct MvrManifest **out);

/**
 * The table of a role.
 */
struct MvrError *mvr_package_table(const struct MvrPackage *package, uint32_t role, struct MvrTable **out);

/**
 * Stores bytes in a new Raw package, once however often they are given. The list holds their URI.
 */
struct MvrError *mvr_package_add_payload(const struct MvrPackage *package,
                                         struct MvrBytes bytes,
                                         struct MvrTexts **out);

/**
 * Stores a file's bytes in a new Raw package, once however often they are given, and gives their URI.
 */
struct MvrError *mvr_package_add_payload_file(const struct MvrPackage *package, MvrPath path, struct MvrTexts **out);

/**
 * A payload's bytes, whether it is loose or packed.
 */
struct MvrError *mvr_package_read_payload(const struct MvrPackage *package, struct MvrText uri, struct MvrBuffer **out);

/**
 * Checks, seals, syncs and publishes. If a rule fails, add what is missing and call again.
 */
struct MvrError *mvr_package_finish(const struct MvrPackage *package);

/**
 * Frees a package. An unfinished one is discarded.
 */
void mvr_package_free(struct MvrPackage *package);

/**
 * The schema of a Raw package's objects and queries.
 */
struct MvrError *mvr_schema_raw(struct ArrowSchema *out);

/**
 * The schema of an Embedded package's objects and queries.
 */
struct MvrError *mvr_schema_embedded(int64_t dimension, struct MvrText dtype, struct ArrowSchema *out);

/**
 * The schema of the judgments.
 */
struct MvrError *mvr_schema_ground_truth(struct ArrowSchema *out);

/**
 * The Arrow type that a name such as `float16` stands for.
 */
struct MvrError *mvr_dtype_parse(struct MvrText name, struct ArrowSchema *out);

/**
 * The name of an Arrow type, which lasts forever. The type stays the caller's.
 */
struct MvrError *mvr_dtype_name(const struct ArrowSchema *dtype, struct MvrText *out);

/**
 * The names of all dtypes. The caller frees the list.
 */
struct MvrTexts *mvr_dtype_names(void);

/**
 * The table's shards, relative to the root, in numeric order.
 */
struct MvrError *mvr_table_shards(const struct MvrTable *table, struct MvrTexts **out);

/**
 * Starts a pass over the table. The stream and its batches outlive the table and its package.
 */
struct MvrError *mvr_table_scan(const struct MvrTable *table, struct ArrowArrayStream *out);

/**
 * The number of rows.
 */
struct MvrError *mvr_table_size(const struct MvrTable *table, size_t *out);

/**
 * The objects' IDs, in row order.
 */
struct MvrError *mvr_table_ids(const struct MvrTable *table, struct MvrTexts **out);

/**
 * Whether an object has this ID.
 */
struct MvrError *mvr_table_contains(const struct MvrTable *table, struct MvrText id, bool *out);

/**
 * An object's vectors, one after another, without a copy. A quantised package's vectors are decoded, to float32.
 */
struct MvrError *mvr_table_vectors(const struct MvrTable *table, struct MvrText id, struct MvrBuffer **out);

/**
 * The decoded vectors in a row, counted from 0 across shards.
 */
struct MvrError *mvr_table_vectors_at(const struct MvrTable *table, size_t row, struct MvrBuffer **out);

/**
 * An object's values as they are stored: for a quantised package, its codes.
 */
struct MvrError *mvr_table_stored_vectors(const struct MvrTable *table, struct MvrText id, struct MvrBuffer **out);

/**
 * A Raw object's components, as four texts each: ID, modality, media type and payload URI.
 */
struct MvrError *mvr_table_components(const struct MvrTable *table, struct MvrText id, struct MvrTexts **out);

/**
 * A copy of the rows with these `count` IDs, in this order.
 */
struct MvrError *mvr_table_take(const struct MvrTable *table,
                                const struct MvrText *ids,
                                size_t count,
                                struct ArrowArrayStream *out);

/**
 * An object's tokens, with a row for each vector. The stream has no column if none are stored.
 */
struct MvrError *mvr_table_tokens(const struct MvrTable *table, struct MvrText id, struct ArrowArrayStream *out);

/**
 * Writes a stream, which it releases, as exactly one shard; or nothing, if any row is refused. Gives warnings.
 */
struct MvrError *mvr_table_write(const struct MvrTable *table,
                                 struct ArrowArrayStream *stream,
                                 struct MvrTexts **warnings);

/**
 * Opens the table's next shard. Several may be open at once.
 */
struct MvrError *mvr_table_appender(const struct MvrTable *table, struct MvrAppender **out);

/**
 * Frees a table.
 */
void mvr_table_free(struct MvrTable *table);

/**
 * Checks and writes a batch, and releases it and its schema. A refused batch writes nothing. Gives warnings.
 */
struct MvrError *mvr_appender_append(const struct MvrAppender *appender,
                                     struct ArrowArray *batch,
                                     struct ArrowSchema *schema,
                                     struct MvrTexts **warnings);

/**
 * Ends the shard. Closing again does nothing.
 */
struct MvrError *mvr_appender_close(const struct MvrAppender *appender);

/**
 * Closes and frees an appender. A failure to close is reported by mvr_package_finish.
 */
void mvr_appender_free(struct MvrAppender *appender);

/**
 * The number of texts.
 */
size_t mvr_texts_count(const struct MvrTexts *texts);

/**
 * One text, which lasts as long as the list. It is absent past the end.
 */
struct MvrText mvr_texts_at(const struct MvrTexts *texts, size_t index);

/**
 * Frees a list.
 */
void mvr_texts_free(struct MvrTexts *_texts);

/**
 * The bytes, which last as long as the buffer and must not be written. Vectors are aligned for their dtype.
 */
struct MvrBytes mvr_buffer_bytes(const struct MvrBuffer *buffer);

/**
 * The values in each of a buffer's vectors; 0 for a payload.
 */
size_t mvr_buffer_dimension(const struct MvrBuffer *buffer);

/**
 * The name of the dtype of a buffer's vectors, which lasts forever. It is absent for a payload.
 */
struct MvrText mvr_buffer_dtype(const struct MvrBuffer *buffer);

/**
 * Frees a buffer.
 */
void mvr_buffer_free(struct MvrBuffer *_buffer);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MVR_DATA_C_API_H */
