/* Where a kernel's PTX comes from: the library, or a file under PTXELEM_PTX_DIR. The caller frees each text. */
#ifndef PXE_SOURCE_H
#define PXE_SOURCE_H

#include <stddef.h>

#include "core/kernel.h"
#include "core/status.h"

ptxelem_status pxe_embedded_text(char **text, const pxe_kernel *kernel, const pxe_image *image);

/* The text to load: the image's file under PTXELEM_PTX_DIR if there is one, which sets `is_override`. */
ptxelem_status pxe_text_to_load(char **text, bool *is_override, const pxe_kernel *kernel, const pxe_image *image);

/* The file that the text is from. */
void pxe_source_path(char *path, size_t size, const pxe_kernel *kernel, const pxe_image *image, bool is_override);

#endif
