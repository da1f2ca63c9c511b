#!/bin/sh
# fetch-dependency.sh check|dlpack|jinja2|netlib FOLDER
# Unpacks the distribution's own packages into FOLDER, without root, and keeps only what the build uses.
set -eu

name=$1
folder=$2
case $name in
check)
    packages="check libsubunit-dev"
    wanted="include/check*.h lib/*/libcheck_pic.a lib/*/libsubunit.a"
    ;;
dlpack)
    packages="libdlpack-dev"
    wanted="include/dlpack"
    ;;
jinja2)
    packages="python3-jinja2 python3-markupsafe"
    wanted="lib/python3/dist-packages/jinja2 lib/python3/dist-packages/markupsafe"
    ;;
netlib)
    packages="libblas-test libblas3 libgfortran5 libquadmath0"
    wanted="lib/*/blas/x?cblat[123] lib/*/blas/?in[23] lib/*/blas/libblas.so.3 lib/*/libgfortran.so.5 lib/*/libquadmath.so.0"
    ;;
*)
    echo "error: cannot fetch '$name'; expected check, dlpack, jinja2 or netlib" >&2
    exit 2
    ;;
esac

mkdir -p "$(dirname "$folder")"
work=$(cd "$(mktemp -d "$folder.XXXXXX")" && pwd)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM
mkdir -p "$work/lists/partial" "$work/cache" "$work/kept"

download() (
    cd "$work"
    # shellcheck disable=SC2086 # a list of words
    apt-get -q -o Acquire::Retries=1 -o Acquire::http::Timeout=20 "$@" download $packages
)

# The machine's package lists may be missing or old, and only root can update them, so make private ones.
download_with_new_lists() {
    set -- -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache"
    apt-get -q -o Acquire::Retries=1 -o Acquire::http::Timeout=20 "$@" update || true # one source may be down
    download "$@"
}

echo "FETCH $packages into $folder"
if ! { download || download_with_new_lists; } >"$work/log" 2>&1; then
    tail -n 3 "$work/log" >&2
    echo "error: $name is not installed and could not be fetched. Install it and run make again;" >&2
    echo "       on Debian or Ubuntu: sudo apt-get install pkg-config $packages" >&2
    exit 1
fi
for package in "$work"/*.deb; do dpkg -x "$package" "$work/root"; done
# shellcheck disable=SC2086 # a list of patterns
(cd "$work/root/usr" && cp -RL $wanted "$work/kept")
rm -rf "$folder"
mv "$work/kept" "$folder"
