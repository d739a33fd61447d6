# Installs the library, moves the installation, builds the example against it and scans a package.
set -eu
cmake=$1 source=$2 build=$3 generator=$4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$cmake" --install "$build" --prefix "$work/installed"
mv "$work/installed" "$work/moved"
"$cmake" -S "$source/examples/cpp" -B "$work/build" -G "$generator" -DCMAKE_PREFIX_PATH="$work/moved"
"$cmake" --build "$work/build"
test "$("$work/build/count_vectors" "$source/tests/frozen/embedded-plain")" = "3 objects, 6 vectors"
