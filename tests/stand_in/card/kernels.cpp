// NOLINTBEGIN(bugprone-suspicious-include): the very sources that nvcc compiles
#include "engine/compute/cuda/launches.cu"
#include "engine/compute/cuda/training_launches.cu"
// NOLINTEND(bugprone-suspicious-include)
