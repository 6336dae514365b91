// The common functions of OpenMP, for host code. nvcc finds them in gcc, but clang has them in a package of their own.
#pragma once

extern "C" {
int omp_get_max_threads();
int omp_get_num_procs();
int omp_get_num_threads();
int omp_get_thread_num();
double omp_get_wtime();
void omp_set_num_threads(int);
}
