/* The C header alone, without Arrow, reads a package. */

#include <mvr_data/c_api.h>
#include <stdio.h>

#define EXPECT(holds) \
  if (!(holds)) return printf("line %d failed\n", __LINE__), 1

int main(int argc, char** argv) {
  MvrPackage* package = NULL;
  MvrTable* table = NULL;
  MvrBuffer* vectors = NULL;
  EXPECT(argc == 2 && !mvr_checksum_verify(argv[1]) && !mvr_package_open(argv[1], &package));
  EXPECT(!mvr_package_table(package, MVR_BASE, &table));
  mvr_package_free(package);

  MvrError* error = mvr_table_vectors(table, (MvrText){"absent", 6}, &vectors);
  EXPECT(error && mvr_error_kind(error) == MVR_UNKNOWN_ID);
  mvr_error_free(error);
  error = mvr_package_open(NULL, &package);
  EXPECT(error && mvr_error_kind(error) == MVR_INVALID_INPUT);
  mvr_error_free(error);

  EXPECT(!mvr_table_vectors(table, (MvrText){"a", 1}, &vectors));
  mvr_table_free(table);
  const MvrBytes bytes = mvr_buffer_bytes(vectors);
  EXPECT(bytes.size == 2 * sizeof(float) && ((const float*)bytes.data)[1] == 2.0f);
  mvr_buffer_free(vectors);
  return 0;
}
