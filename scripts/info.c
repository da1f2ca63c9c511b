/* ptxelem-info: the devices, and the kernels of the shared library. */
#include <ptxelem.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] =
    "usage: ptxelem-info                      the devices, and the number of kernels\n"
    "       ptxelem-info list [WHICH]         the kernels of a family, or that match a pattern\n"
    "       ptxelem-info ptx KERNEL [TARGET]  its PTX, by default for its most specific target\n";

enum { MAX_GROUPS = 1024 };

typedef struct {
    const char *family, *target;
    int kernels, cubins;
} group;

static int succeeds(ptxelem_status status)
{
    if (status != PTXELEM_OK) fprintf(stderr, "%s\n", ptxelem_last_error()->message);
    return status == PTXELEM_OK;
}

static void print_devices(void)
{
    int count = 0;
    ptxelem_status status = ptxelem_device_count(&count);
    for (int i = 0; i < count && status == PTXELEM_OK; i++) {
        ptxelem_device d;
        status = ptxelem_device_facts(&d, i);
        if (status == PTXELEM_OK)
            printf("device %d: %s, compute capability %d.%d, %d multiprocessors, %zu MiB, CUDA %d.%d\n", i, d.name,
                   d.capability / 10, d.capability % 10, d.multiprocessors, d.memory_bytes >> 20,
                   d.driver_version / 1000, d.driver_version % 1000 / 10);
    }
    if (status != PTXELEM_OK) puts(ptxelem_last_error()->message);
}

static void tally(const ptxelem_kernel *kernel, void *groups)
{
    group *g = groups, *last = g + MAX_GROUPS - 1;
    while (g < last && g->family && (strcmp(g->family, kernel->family) != 0 || strcmp(g->target, kernel->target) != 0))
        g++;
    *g = (group){kernel->family, kernel->target, g->kernels + 1, g->cubins + kernel->has_cubin};
}

static int print_summary(void)
{
    static group groups[MAX_GROUPS];
    printf("ptxelem %s\n", ptxelem_version());
    print_devices();
    if (!succeeds(ptxelem_each_kernel("*", tally, groups))) return EXIT_FAILURE;
    printf("\n%-10s %-8s %8s %8s\n", "family", "target", "kernels", "cubins");
    for (const group *g = groups; g < groups + MAX_GROUPS && g->family; g++)
        printf("%-10s %-8s %8d %8d\n", g->family, g->target, g->kernels, g->cubins);
    return EXIT_SUCCESS;
}

static void print_name(const ptxelem_kernel *kernel, void *unused)
{
    (void)unused;
    printf("%-10s %-8s %s%s\n", kernel->family, kernel->target, kernel->name, kernel->has_cubin ? " +cubin" : "");
}

typedef struct {
    const char *name, *target;
    bool is_printed;
} request;

static void print_if_wanted(const ptxelem_kernel *kernel, void *data)
{
    request *r = data;
    if (r->is_printed || strcmp(r->name, kernel->name) != 0) return;
    r->is_printed = !r->target || strcmp(r->target, kernel->target) == 0;
    if (r->is_printed) fputs(kernel->ptx, stdout);
}

static int print_ptx(request r)
{
    if (!succeeds(ptxelem_each_kernel(r.name, print_if_wanted, &r))) return EXIT_FAILURE;
    if (r.is_printed) return EXIT_SUCCESS;
    fprintf(stderr, "there is no kernel %s for %s; `ptxelem-info list '%s'` shows what there is\n", r.name,
            r.target ? r.target : "any target", r.name);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc == 1) return print_summary();
    if (argc <= 3 && strcmp(argv[1], "list") == 0)
        return succeeds(ptxelem_each_kernel(argc == 3 ? argv[2] : "*", print_name, NULL)) ? EXIT_SUCCESS : EXIT_FAILURE;
    if ((argc == 3 || argc == 4) && strcmp(argv[1], "ptx") == 0) return print_ptx((request){argv[2], argv[3], false});
    bool wants_help = strcmp(argv[1], "--help") == 0;
    fputs(USAGE, wants_help ? stdout : stderr);
    return wants_help ? EXIT_SUCCESS : EXIT_FAILURE;
}
