// NOLINTBEGIN(bugprone-suspicious-include): the very sources that nvcc compiles
#include "engine/backends/cuda/launches.cu"
#include "engine/backends/cuda/training_launches.cu"
// NOLINTEND(bugprone-suspicious-include)
