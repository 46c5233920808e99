#include "engine/compute/cuda/launches.cu"  // NOLINT(bugprone-suspicious-include): the very source that nvcc compiles
