// Compares opened sources with the values that their own libraries decoded.
#pragma once

#include <QString>
#include <QStringList>
#include <memory>

#include "engine/core/tensor_source.h"

namespace quantscope::test {

std::shared_ptr<const TensorSource> open_fixture(const QString& name);

// `folder` is a folder of fixtures whose values.safetensors has tensors named FILE|TENSOR. Returns the names
// of those that the file lacks, or has with another shape or other values. The values are read in short
// pieces, along every axis, and may differ by a few roundings.
QStringList tensors_that_differ(const QString& folder);

// Returns the kind, the shape, the type and the remark of a tensor, joined by spaces.
QString description_of(const TensorSource& source, const char* tensor);
QString joined_notes(const TensorSource& source);
// Returns the names of all tensors of this kind, joined by spaces.
QString names_of_kind(const TensorSource& source, TensorKind kind);
// Copies the files of a folder of fixtures, so that a test can spoil them.
void copy_fixture_folder(const QString& name, const QString& target);

}  // namespace quantscope::test
