/* A program whose only operation is fma, and which preloads what its argument names. */
#include "../../support/program.h"

int main(int argc, char **argv)
{
    require(ptxelem_preload(argv[argc - 1], 0));
    ptxelem_tensor empty = ptxelem_vector(NULL, PTXELEM_F32, 0, 1);
    require(ptxelem_fma(&empty, &empty, &empty, &empty, NULL));
    return EXIT_SUCCESS;
}
