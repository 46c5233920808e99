// Files for tests, written and read without the engine.
#pragma once

#include <QByteArray>
#include <QList>
#include <QMap>
#include <QString>
#include <cstring>
#include <vector>

namespace quantscope::test {

QString project_path(const QString& relative);
QString fixture(const QString& name);

QByteArray read_file(const QString& path);
// Returns the bytes of every file within a folder, hidden ones too, by their paths relative to it.
QMap<QString, QByteArray> files_within(const QString& folder);
// Makes its folder, and returns the path.
QString write_file(const QString& path, const QByteArray& bytes);

template <class T>
QByteArray bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), static_cast<qsizetype>(values.size() * sizeof(T))};
}

template <class T>
std::vector<T> values_in(const QByteArray& bytes) {
  std::vector<T> values(static_cast<std::size_t>(bytes.size()) / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

struct NamedTensor {
  QString name;
  std::vector<qint64> shape;
  std::vector<float> values;
};

QByteArray safetensors(const std::vector<NamedTensor>& tensors);
// Returns a GGUF file of float32 tensors without metadata, laid out as ggml's specification says.
QByteArray gguf_file(const std::vector<NamedTensor>& tensors);
struct TypedArray {
  QString name;
  QString dtype;  // as safetensors spells it
  std::vector<qint64> shape;
  QByteArray bytes;
};
QByteArray safetensors_of_arrays(const std::vector<TypedArray>& arrays);
QByteArray safetensors_with_header(const QByteArray& header, const QByteArray& data);
// A tensor of a fixture that the peers wrote; empty where it has none.
QByteArray peer_bytes(const QString& name, const QString& fixture_name = "expected.safetensors");
// Of training.safetensors.
std::vector<float> peer_floats(const QString& name);

// Two layers in GPT-2's names and layout. One value of h.1.mlp.c_fc.weight, at [5, 9], is 500.
QString write_small_gpt2(const QString& folder);

using CsvRow = QMap<QString, QString>;
QList<CsvRow> parse_csv(const QByteArray& text);
// Both the names and the cells are joined by spaces.
QString cells(const CsvRow& row, const QString& names);

}  // namespace quantscope::test
