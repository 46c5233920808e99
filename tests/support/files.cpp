#include "tests/support/files.h"

#include <QDirIterator>
#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <QtEndian>
#include <stdexcept>

#include "tests/support/tensors.h"

namespace quantscope::test {

QString project_path(const QString& relative) {
  return PROJECT_FOLDER "/" + relative;
}

QString fixture(const QString& name) {
  return project_path("tests/fixtures/" + name);
}

QByteArray read_file(const QString& path) {
  QFile file(path);
  return file.open(QFile::ReadOnly) ? file.readAll() : QByteArray();
}

QMap<QString, QByteArray> files_within(const QString& folder) {
  QMap<QString, QByteArray> files;
  for (QDirIterator each(folder, QDir::Files | QDir::Hidden, QDirIterator::Subdirectories); each.hasNext();) {
    const QString path = each.next();
    files[QDir(folder).relativeFilePath(path)] = read_file(path);
  }
  return files;
}

QString write_file(const QString& path, const QByteArray& bytes) {
  QDir().mkpath(QFileInfo(path).path());
  QFile file(path);
  if (!file.open(QFile::WriteOnly) || file.write(bytes) != bytes.size()) {
    throw std::runtime_error("cannot write " + path.toStdString());
  }
  return path;
}

QByteArray safetensors_with_header(const QByteArray& header, const QByteArray& data) {
  return bytes_of(std::vector<qint64>{header.size()}) + header + data;
}

QByteArray safetensors(const std::vector<NamedTensor>& tensors) {
  std::vector<TypedArray> arrays;
  arrays.reserve(tensors.size());
  for (const auto& [name, shape, values] : tensors) arrays.push_back({name, "F32", shape, bytes_of(values)});
  return safetensors_of_arrays(arrays);
}

QByteArray safetensors_of_arrays(const std::vector<TypedArray>& arrays) {
  QJsonObject header;
  QByteArray data;
  for (const TypedArray& array : arrays) {
    QJsonArray shape;
    for (const qint64 extent : array.shape) shape.append(extent);
    const qint64 begin = data.size();
    data += array.bytes;
    header[array.name] = QJsonObject{
        {"dtype", array.dtype}, {"shape", shape}, {"data_offsets", QJsonArray{begin, data.size()}}};
  }
  return safetensors_with_header(QJsonDocument(header).toJson(QJsonDocument::Compact), data);
}

QByteArray peer_bytes(const QString& name, const QString& fixture_name) {
  const QByteArray file = read_file(fixture(fixture_name));
  const auto length = qFromLittleEndian<qint64>(file.data());
  const QJsonValue offsets = QJsonDocument::fromJson(file.mid(8, length))[name]["data_offsets"];
  return file.mid(8 + length + offsets[0].toInteger(), offsets[1].toInteger() - offsets[0].toInteger());
}

std::vector<float> peer_floats(const QString& name) {
  return values_in<float>(peer_bytes(name, "training.safetensors"));
}

QString write_small_gpt2(const QString& folder) {
  std::vector<NamedTensor> tensors = {{"wte.weight", {64, 32}, gaussian(2048, 9)}};
  for (const int layer : {0, 1}) {
    const QString prefix = QString("h.%1.").arg(layer);
    tensors.push_back({prefix + "attn.bias", {1, 1, 4, 4}, std::vector<float>(16, 1)});
    tensors.push_back({prefix + "attn.c_proj.weight", {32, 32}, gaussian(1024, layer)});
    tensors.push_back({prefix + "ln_1.weight", {32}, gaussian(32, layer + 2)});
    tensors.push_back({prefix + "mlp.c_fc.weight", {32, 128}, gaussian(4096, layer + 4)});
  }
  tensors.back().values[5 * 128 + 9] = 500;
  write_file(folder + "/model.safetensors", safetensors(tensors));
  write_file(folder + "/config.json", R"({"model_type": "gpt2"})");
  return folder;
}

QString cells(const CsvRow& row, const QString& names) {
  QStringList found;
  for (const QString& name : names.split(' ')) found.append(row.value(name, "absent"));
  return found.join(' ');
}

QList<CsvRow> parse_csv(const QByteArray& text) {
  static const QRegularExpression field(R"re(\G(?:"((?:[^"]|"")*)"|([^,"\r\n]*))(,|\r?\n))re");
  QList<QStringList> lines(1);
  for (const QRegularExpressionMatch& match : field.globalMatch(QString::fromUtf8(text))) {
    lines.last().append(match.captured(1).replace("\"\"", "\"") + match.captured(2));
    if (match.captured(3) != ",") lines.emplace_back();
  }
  QList<CsvRow> rows;
  for (qsizetype line = 1; line + 1 < lines.size(); ++line) {
    if (lines[line].size() != lines[0].size())
      throw std::runtime_error("a CSV row is not as long as its header");
    CsvRow& row = rows.emplace_back();
    for (qsizetype i = 0; i < lines[0].size(); ++i) row[lines[0][i]] = lines[line][i];
  }
  return rows;
}

QByteArray gguf_file(const std::vector<NamedTensor>& tensors) {
  const auto pad = [](QByteArray& bytes) { bytes.append(-bytes.size() & 31, '\0'); };
  QByteArray header = "GGUF" + bytes_of<quint32>({3}) + bytes_of<qint64>({std::ssize(tensors), 0});
  QByteArray data;
  for (const auto& [name, shape, values] : tensors) {
    header += bytes_of<qint64>({name.size()}) + name.toUtf8() +
              bytes_of<quint32>({static_cast<quint32>(shape.size())}) +
              bytes_of(std::vector<qint64>(shape.rbegin(), shape.rend())) + bytes_of<quint32>({0}) +
              bytes_of<qint64>({data.size()});
    pad(data += bytes_of(values));
  }
  pad(header);
  return header + data;
}

}  // namespace quantscope::test
