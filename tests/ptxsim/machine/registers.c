#include "ptxsim/machine/machine.h"

uint32_t true_lanes(const warp *w, operand reg, uint32_t mask)
{
    if (!w->cells[reg].spread) return w->cells[reg].same ? mask : 0;
    uint32_t found = 0;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) found |= (uint32_t)(w->lanes[reg][lane] != 0) << lane;
    return found & mask;
}

void write_same(warp *w, operand reg, uint32_t mask, uint64_t value)
{
    cell *c = &w->cells[reg];
    if (c->written & w->live & ~mask) {
        uint64_t lanes[WARP_SIZE];
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) lanes[lane] = value;
        write_lanes(w, reg, mask, lanes);
        return;
    }
    *c = (cell){value & low_bits(c->bits), mask, 0, c->bits, c->lent};
}

void write_lanes(warp *w, operand reg, uint32_t mask, const uint64_t lanes[restrict WARP_SIZE])
{
    cell *c = &w->cells[reg];
    uint64_t *restrict kept = w->lanes[reg], width = low_bits(c->bits), same = c->same;
    if (mask == UINT32_MAX) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) kept[lane] = lanes[lane] & width;
    } else {
        if (!c->spread)
            for (unsigned lane = 0; lane < WARP_SIZE; lane++) kept[lane] = same;
        EACH_LANE (lane, mask) kept[lane] = lanes[lane] & width;
    }
    c->spread = WARP_SIZE - 1;
    c->written |= mask;
}

void check_written(const warp *w, operand reg, uint32_t mask)
{
    uint32_t missing = mask & ~w->cells[reg].written;
    if (!missing) return;
    if (reg == REG_CARRY) fault(w, first_lane(missing), FAULT_OTHER, "reads the carry flag, which is unwritten");

    const kernel *k = w->block->launch->kernel;
    const char *name = k->program->text + k->declared.at[reg];
    int length = (int)strcspn(name, "<,; \n"), index = 0;
    while (k->declared.at[reg - index - 1] == k->declared.at[reg]) index++;
    char suffix[16] = "";
    if (name[length] == '<') snprintf(suffix, sizeof suffix, "%d", index);
    fault(w, first_lane(missing), FAULT_OTHER, "reads %.*s%s, which %s", length, name, suffix,
          w->cells[reg].lent ? "a wgmma has not finished with" : "is unwritten");
}
