/* Packing the items of a list into the parameters of a few launches. */
#ifndef PXE_MAP_TABLE_H
#define PXE_MAP_TABLE_H

#include "map/map.h"

typedef struct {
    pxe_map_problem problem;
    enum { PXE_MAP_EMPTY, PXE_MAP_IN_A_TABLE, PXE_MAP_ALONE } route;
    bool is_pending; /* the pass in hand has yet to put it in a table */
} pxe_map_item;

/* Decides the route of an item that has been checked. Only dense items fit a table. */
void pxe_map_route(pxe_map_item *item);

ptxelem_status pxe_map_emit_items(pxe_sink *sink, pxe_map_item *items, size_t count);

#endif
