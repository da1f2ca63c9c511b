/* Watching which kernels a suite launches. */
#ifndef TEST_COVERAGE_H
#define TEST_COVERAGE_H

void coverage_start(void);

/* Compiles the family's kernels on all cores. One at a time, as tests meet them, it would take minutes on a GPU. */
void coverage_warm_up(const char *family);

/* Fails the test unless every kernel of the family has been launched, for every target that the device can run. */
void coverage_check(const char *family);

#endif
