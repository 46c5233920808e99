// The archives here are written field by field from PKWARE's APPNOTE.TXT, sections 4.3 and 4.5.3.
#include <QTemporaryDir>

#include "engine/io/zip_archive.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"

using namespace quantscope;
using namespace quantscope::test;

namespace {

QByteArray little(qint64 value, int width) {
  return bytes_of(std::vector{value}).left(width);
}

struct ZipStyle {
  bool zip64_sizes = false;
  bool zip64_offsets = false;
  int padding = 0;  // bytes of an extra field that only the local header has
  QByteArray comment;
};

// The entries are stored, and are named by their positions. Their checksums are left at zero.
QByteArray zip_of(const QByteArrayList& contents, const ZipStyle& style) {
  QByteArray file;
  QByteArray directory;
  for (qsizetype i = 0; i < contents.size(); ++i) {
    const QByteArray name = QByteArray::number(i);
    const QByteArray common = little(45, 2) + QByteArray(12, 0);  // the version, and all up to the sizes
    const qint64 size = contents[i].size();
    const QByteArray wide = (style.zip64_sizes ? little(size, 8).repeated(2) : "") +
                            (style.zip64_offsets ? little(file.size(), 8) : "");
    const QByteArray extra =
        "XX" + little(1, 2) + 'x' + (wide.isEmpty() ? "" : little(1, 2) + little(wide.size(), 2) + wide);
    directory += "PK\1\2" + little(45, 2) + common + little(style.zip64_sizes ? -1 : size, 4).repeated(2) +
                 little(name.size(), 2) + little(extra.size(), 2) + little(4, 2) + QByteArray(8, 0) +
                 little(style.zip64_offsets ? -1 : file.size(), 4) + name + extra + "note";
    file += "PK\3\4" + common + little(size, 4).repeated(2) + little(name.size(), 2) +
            little(4 + style.padding, 2) + name + "FB" + little(style.padding, 2) +
            QByteArray(style.padding, 'Z') + contents[i];
  }
  QByteArray end = "PK\5\6" + little(0, 4) + little(contents.size(), 2).repeated(2) +
                   little(directory.size(), 4) + little(file.size(), 4);
  if (style.zip64_offsets) {
    end = "PK\6\6" + little(44, 8) + little(45, 2).repeated(2) + little(0, 8) +
          little(contents.size(), 8).repeated(2) + little(directory.size(), 8) + little(file.size(), 8) +
          "PK\6\7" + little(0, 4) + little(file.size() + directory.size(), 8) + little(1, 4) + "PK\5\6" +
          little(0, 4) + QByteArray(12, '\xFF');
  }
  return file + directory + end + little(style.comment.size(), 2) + style.comment;
}

}  // namespace

class ZipTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  ZipArchive opened(const QByteArray& bytes) {
    return ZipArchive(
        std::make_shared<const InputFile>(write_file(folder_.filePath("a"), bytes).toStdString()));
  }

  static QByteArrayList contents_of(const ZipArchive& archive) {
    QByteArrayList contents;
    for (const ZipArchive::Entry& entry : archive.entries()) {
      contents.append(QByteArray(static_cast<qsizetype>(entry.size), 0));
      archive.bytes_of(entry)({0, entry.size}, contents.back().data());
    }
    return contents;
  }

 private Q_SLOTS:
  void stored_entries_are_found_in_every_style() {
    // The last is an archive itself, so the file's tail has two end records.
    const QByteArrayList contents = {"first", "", "third", zip_of({"inner"}, {})};
    for (const ZipStyle& style : {ZipStyle(),
                                  {.padding = 59},
                                  {.zip64_sizes = true},
                                  {.zip64_offsets = true},
                                  {.zip64_sizes = true, .zip64_offsets = true, .padding = 7},
                                  {.comment = "PK\5\6 and then a comment that is no end record"},
                                  {.zip64_offsets = true, .comment = QByteArray(65'535, 'c')}})
      QCOMPARE(contents_of(opened(zip_of(contents, style))), contents);
    QVERIFY(opened(zip_of({}, {})).entries().empty());
  }

  void more_entries_than_the_plain_end_record_can_count() {
    QByteArrayList contents;
    for (int i = 0; i < 70'000; ++i) contents.append(QByteArray::number(7 * i));
    QCOMPARE(contents_of(opened(zip_of(contents, {.zip64_offsets = true}))), contents);
  }

  void an_entry_that_runs_past_the_end_is_refused_when_it_is_read() {
    const ZipArchive archive = opened(zip_of({"first"}, {}).replace(28, 2, little(1000, 2)));
    // 30 fixed bytes, a name of 1, extra fields of 1,000 and data of 5.
    QS_CONTAINS(error_of([&] { contents_of(archive); }), "truncated: expected at least 1036 bytes");
  }

  void a_directory_past_the_limit_is_refused() {
    // A directory of over 59,000 bytes is claimed 2,000 times.
    const QByteArray archive = zip_of(QByteArrayList(1100, "x"), {});
    QS_CONTAINS(error_of([&] { opened(archive + archive.right(22).repeated(2000)); }),
                "its directory is larger than the limit");
  }
};

QTEST_GUILESS_MAIN(ZipTest)
#include "zip_test.moc"
