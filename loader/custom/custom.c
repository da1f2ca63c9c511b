/* The user's own elementwise operations, by name. */
#include "ptxelem/custom.h"

#include <string.h>

#include "catalog.h"
#include "map/map.h"

#define DECLARE(unit) extern const pxe_map_op pxe_##unit;
#define ADDRESS(unit) &pxe_##unit,
PXE_CUSTOM_UNITS(DECLARE)
static const pxe_map_op *const ops[] = {PXE_CUSTOM_UNITS(ADDRESS) NULL};

static ptxelem_status refuse_name(const char *name)
{
    ptxelem_status status = pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "name", 0, 0,
                                       "there is no operation \"%.100s\"; this build has", name);
    for (const pxe_map_op *const *op = ops; *op; op++) pxe_explain("%s %s", op == ops ? "" : ",", (*op)->name);
    if (!*ops) pxe_explain(" none, as it was made without OPS=folder");
    return status;
}

static ptxelem_status check_call(const pxe_map_op *op, const char *name, int count, const void *operands)
{
    PXE_TRY(pxe_require(name, "name"));
    if (!op) return refuse_name(name);
    if (count == op->argument_count) return pxe_require(operands, "operands");
    ptxelem_status status = pxe_refuse(PTXELEM_REASON_INVALID_ARGUMENT, "count", count, op->argument_count,
                                       "count is %d, but %s takes %d:", count, name, op->argument_count);
    for (int k = 0; k < op->argument_count; k++) pxe_explain(" %s", op->arguments[k].name);
    return status;
}

ptxelem_status ptxelem_custom(const char *name, int count, const ptxelem_tensor *const *operands,
                              const ptxelem_options *options)
{
    const pxe_map_op *const *op = ops;
    while (name && *op && strcmp((*op)->name, name) != 0) op++;
    PXE_TRY(pxe_report("custom", check_call(*op, name, count, (const void *)operands)));
    return pxe_map(*op, operands, options);
}
