#include "tests/support/decoded_values.h"

#include <algorithm>
#include <cmath>

#include "engine/checkpoints/open_source.h"
#include "engine/core/tensor_view.h"
#include "engine/core/text.h"
#include "tests/support/files.h"

namespace quantscope::test {
namespace {

bool views_agree(const TensorView& ours, const TensorView& theirs) {
  const std::vector<float> wanted = read_all_floats(theirs);
  const auto is_near = [](float a, float b) { return std::abs(a - b) <= 1e-6F * std::abs(b) + 1e-9F; };
  const Count piece = ours.size() > 1000 ? 331 : 7;
  for (Count first = 0; first < ours.size(); first += piece) {
    const std::vector<float> got = read_floats(ours, {first, std::min(first + piece, ours.size())});
    if (!std::equal(got.begin(), got.end(), &wanted[first], is_near)) return false;
  }
  return std::ranges::equal(read_all_floats(ours), wanted, is_near);
}

}  // namespace

std::shared_ptr<const TensorSource> open_fixture(const QString& name) {
  return open_source(fixture(name).toStdString());
}

QStringList tensors_that_differ(const QString& folder) {
  // The expected values are read as they are stored, whatever their names suggest.
  const auto expected = open_fixture(folder + "/values.safetensors");
  QStringList differing;
  if (expected->catalog().tensors.empty()) differing.append("there are no expected values");
  for (std::size_t i = 0; i < expected->catalog().tensors.size(); ++i) {
    const TensorInfo& info = expected->catalog().tensors[i];
    const QStringList place = QString::fromStdString(info.name).split('|');
    const auto source = open_fixture(folder + '/' + place[0]);
    const std::vector<TensorInfo>& all = source->catalog().tensors;
    const auto found = std::ranges::find(all, place[1].toStdString(), &TensorInfo::name);
    bool agrees = found != all.end() && found->has_values() && found->shape == info.shape;
    for (int axis = 0; agrees && axis < std::ssize(info.shape); ++axis)
      agrees =
          views_agree({*source, static_cast<std::size_t>(found - all.begin()), axis}, {*expected, i, axis});
    if (!agrees) differing.append(place.join('|'));
  }
  return differing;
}

QString description_of(const TensorSource& source, const char* tensor) {
  const TensorInfo& info = source.catalog().tensors[source.catalog().index_of(tensor)];
  return QString::fromStdString(
             join({std::string(name_of(info.kind())), shape_text(info.shape), info.stored_type, info.remark},
                  " "))
      .trimmed();
}

QString joined_notes(const TensorSource& source) {
  return QString::fromStdString(join(texts_of(source.catalog().notes), " "));
}

QString names_of_kind(const TensorSource& source, TensorKind kind) {
  QStringList names;
  for (const TensorInfo& info : source.catalog().tensors) {
    if (info.kind() == kind) names.append(info.name.c_str());
  }
  return names.join(' ');
}

void copy_fixture_folder(const QString& name, const QString& target) {
  const QMap<QString, QByteArray> files = files_within(fixture(name));
  for (auto file = files.begin(); file != files.end(); ++file)
    write_file(target + '/' + file.key(), file.value());
}

}  // namespace quantscope::test
