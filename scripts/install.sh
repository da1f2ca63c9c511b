#!/bin/sh
# install.sh install|uninstall BUILD VERSION SONAME SYSTEM_LIBS
# `make install` runs this, with DESTDIR, BINDIR, INCLUDEDIR and LIBDIR in the environment.
set -eu
umask 022

action=$1 build=$2 version=$3 soname=$4 system_libs=$5
for folder in "$BINDIR" "$INCLUDEDIR" "$LIBDIR"; do
    case $folder in
    *[\"\$\;\\]*) problem="has one of \" \$ ; \\, which pkg-config or CMake would misread" ;;
    /*) continue ;;
    *) problem="is not an absolute path" ;;
    esac
    printf 'error: %s %s; choose another PREFIX\n' "$folder" "$problem" >&2
    exit 1
done
bin=$DESTDIR$BINDIR include=$DESTDIR$INCLUDEDIR lib=$DESTDIR$LIBDIR

if [ "$action" = uninstall ]; then
    rm -f "$bin/ptxelem-info" "$include/ptxelem.h" "$lib/pkgconfig/ptxelem.pc" \
        "$lib/libptxelem.a" "$lib/libptxelem.so" "$lib/$soname" "$lib/libptxelem.so.$version"
    rm -rf "$include/ptxelem" "$lib/cmake/ptxelem"
    exit
fi

mkdir -p "$bin" "$include/ptxelem" "$lib/pkgconfig" "$lib/cmake/ptxelem"
install "$build/ptxelem-info" "$bin"
install -m 644 include/ptxelem.h "$include"
install -m 644 include/ptxelem/*.h "$include/ptxelem"
install -m 644 "$build/libptxelem.a" "$lib"
install "$build/libptxelem.so" "$lib/libptxelem.so.$version"
ln -sf "libptxelem.so.$version" "$lib/$soname"
ln -sf "$soname" "$lib/libptxelem.so"

escaped() { printf '%s\n' "$1" | sed "s/[ '#]/\\\\&/g"; }

cat >"$lib/pkgconfig/ptxelem.pc" <<EOF
includedir=$(escaped "$INCLUDEDIR")
libdir=$(escaped "$LIBDIR")

Name: ptxelem
Description: GPU primitives in hand-tuned PTX
Version: $version
Cflags: -I\${includedir}
Libs: -L\${libdir} -lptxelem
Libs.private: $system_libs
EOF

# Its paths are relative, so the installed tree can move.
cat >"$lib/cmake/ptxelem/ptxelem-config.cmake" <<EOF
if(NOT TARGET ptxelem::ptxelem)
  get_filename_component(_ptxelem_lib "\${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_ptxelem_lib "\${_ptxelem_lib}/../.." ABSOLUTE)
  get_filename_component(_ptxelem_include "\${_ptxelem_lib}/$(realpath --relative-to="$lib" "$include")" ABSOLUTE)
  add_library(ptxelem::ptxelem SHARED IMPORTED)
  set_target_properties(ptxelem::ptxelem PROPERTIES
    IMPORTED_LOCATION "\${_ptxelem_lib}/libptxelem.so.$version"
    IMPORTED_SONAME $soname
    INTERFACE_INCLUDE_DIRECTORIES "\${_ptxelem_include}")
  add_library(ptxelem::static STATIC IMPORTED)
  set_target_properties(ptxelem::static PROPERTIES
    IMPORTED_LOCATION "\${_ptxelem_lib}/libptxelem.a"
    INTERFACE_LINK_LIBRARIES "$(echo "$system_libs" | tr ' ' ';')"
    INTERFACE_INCLUDE_DIRECTORIES "\${_ptxelem_include}")
endif()
EOF

cat >"$lib/cmake/ptxelem/ptxelem-config-version.cmake" <<EOF
set(PACKAGE_VERSION $version)
if(PACKAGE_FIND_VERSION_MAJOR EQUAL ${version%%.*} AND NOT PACKAGE_FIND_VERSION VERSION_GREATER PACKAGE_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_FIND_VERSION VERSION_EQUAL PACKAGE_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
EOF

echo "installed ptxelem $version in $lib; in a system folder, run ldconfig next"
