#include "core/source.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

pxe_unit *pxe_units;

/* NULL unless it is set. */
static const char *override_folder(void)
{
    const char *folder = secure_getenv("PTXELEM_PTX_DIR");
    return folder && *folder ? folder : NULL;
}

void pxe_source_path(char *path, size_t size, const pxe_kernel *kernel, const pxe_image *image, bool is_override)
{
    const char *folder = is_override ? override_folder() : NULL;
    snprintf(path, size, "%s/%s/%s/%s.ptx", folder ? folder : "ptx", image->target, kernel->family, kernel->name);
}

ptxelem_status pxe_embedded_text(char **text, const pxe_kernel *kernel, const pxe_image *image)
{
    *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(text, &size);
    for (uint32_t i = 0; stream && i < image->line_count; i++) {
        const char *line = (const char *)kernel->lines + kernel->lines[kernel->line_numbers[image->first_line + i]];
        fwrite(line, 1, strcspn(line, "\n") + 1, stream);
    }
    bool complete = stream && !ferror(stream);
    if (stream && fclose(stream) == 0 && complete) return PTXELEM_OK;
    free(*text);
    *text = NULL;
    pxe_fail(PTXELEM_OUT_OF_MEMORY, PTXELEM_REASON_NONE, 0, "out of host memory");
    return PTXELEM_OUT_OF_MEMORY;
}

/* As on embedding, because the driver takes only ASCII. A byte order mark goes too. Lines keep their numbers. */
static void blank_comments(char *text)
{
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0) memset(text, ' ', 3);
    while ((text = strchr(text, '/'))) {
        const char *closing = text[1] == '*' ? strstr(text + 2, "*/") : NULL;
        const char *end = text[1] == '/' ? strchrnul(text, '\n') : closing ? closing + 2 : NULL;
        if (!end) text++;
        for (; end && text < end; text++) *text = *text == '\n' ? '\n' : ' ';
    }
}

/* Whether two modules give their entry the same name and parameters, whatever the spacing. */
static bool have_one_signature(const char *a, const char *b)
{
    for (a = strstr(a, ".entry"), b = strstr(b, ".entry"); a && b && *a && *b; a++, b++) {
        while (isspace((unsigned char)*a)) a++;
        while (isspace((unsigned char)*b)) b++;
        if (*a != *b || *a == ')' || !*a) return *a == ')' && *b == ')';
    }
    return false;
}

static ptxelem_status unusable(const char *path, const char *why)
{
    return pxe_fail(PTXELEM_MODULE_LOAD_FAILED, PTXELEM_REASON_NONE, 0, "PTXELEM_PTX_DIR: %s: %s", path, why);
}

/* Leaves `text` NULL if the folder has no such file. */
static ptxelem_status read_override(char **text, const char *folder, const char *path)
{
    struct stat facts;
    if (stat(folder, &facts) != 0) return unusable(folder, strerror(errno));
    FILE *file = fopen(path, "re");
    if (!file) return errno == ENOENT ? PTXELEM_OK : unusable(path, strerror(errno));
    size_t size = 0;
    ptxelem_status status = PTXELEM_OK;
    if (getdelim(text, &size, '\0', file) < 0) status = unusable(path, feof(file) ? "it is empty" : strerror(errno));
    fclose(file);
    return status;
}

/* A launch goes by what the generator knew of the kernel, and the driver would notice neither of these changes. */
static ptxelem_status check_override(const char *path, const char *text, const char *embedded, const pxe_image *image)
{
    if (!have_one_signature(text, embedded))
        return unusable(path, "the entry's name or parameters differ from what the loader uses");
    if (image->waits && !strstr(text, "griddepcontrol.wait"))
        return unusable(path, "it has no griddepcontrol.wait, but may be started before the kernel ahead of it ends");
    return PTXELEM_OK;
}

ptxelem_status pxe_text_to_load(char **text, bool *is_override, const pxe_kernel *kernel, const pxe_image *image)
{
    *is_override = false;
    PXE_TRY(pxe_embedded_text(text, kernel, image));
    const char *folder = override_folder();
    if (!folder) return PTXELEM_OK;

    char path[PATH_MAX], *edited = NULL;
    pxe_source_path(path, sizeof path, kernel, image, true);
    ptxelem_status status = read_override(&edited, folder, path);
    if (status == PTXELEM_OK && !edited) return PTXELEM_OK;
    if (status == PTXELEM_OK) {
        blank_comments(edited);
        status = check_override(path, edited, *text, image);
    }
    free(*text);
    if (status != PTXELEM_OK) free(edited);
    *is_override = status == PTXELEM_OK;
    *text = *is_override ? edited : NULL;
    return status;
}
