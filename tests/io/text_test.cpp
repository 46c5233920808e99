#include <QTemporaryDir>

#include "engine/checkpoints/open_source.h"
#include "engine/io/text/csv_reader.h"
#include "engine/io/text/text_layout_error.h"
#include "engine/io/text/text_lines.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"

using namespace quantscope;
using namespace quantscope::test;

class TextTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  std::string file_of(const QByteArray& bytes) {
    return write_file(folder_.filePath("t"), bytes).toStdString();
  }

  static QByteArray utf16(const std::u16string& text, bool is_big_endian) {
    QByteArray bytes = bytes_of(std::vector(text.begin(), text.end()));
    for (qsizetype i = 0; is_big_endian && i < bytes.size(); i += 2) std::swap(bytes[i], bytes[i + 1]);
    return bytes;
  }

  QString lines_of(const QByteArray& bytes) {
    const InputFile file(file_of(bytes));
    QStringList found;
    for (TextLines lines(file, text_encoding_of(bytes.left(256).toStdString()).value()); lines.next();)
      found.append(QString::fromStdString(lines.text()));
    return found.join('|');
  }

  QString columns_of(const QByteArray& bytes) {
    const CsvColumns columns(file_of(bytes), {"name", "size"}, "a list");
    QStringList found;
    for (std::size_t row = 0; row < columns.rows(); ++row)
      found.append(QString::fromStdString(columns.text(row, "name") + '=' + columns.text(row, "size")));
    return found.join('|');
  }

 private Q_SLOTS:
  void utf16_is_decoded_in_either_order_with_or_without_a_mark() {
    for (const bool is_big : {false, true}) {
      QCOMPARE(lines_of(utf16(u"\uFEFFµ −1\r\n😀", is_big)), "µ −1|😀");
      QCOMPARE(lines_of(utf16(u"1,2\n3,4", is_big)), "1,2|3,4");
      QCOMPARE(lines_of(utf16(u"\uFEFF1\xD800"
                              u"2\xDC00\n3\xD800",
                              is_big)),
               "1\uFFFD2\uFFFD|3\uFFFD");
      QCOMPARE(lines_of(utf16(u"\uFEFF1\n2", is_big) + '\n'), "1|2");  // with half a unit at the end
      // The surrogate pair lies across the end of the first 65,536 bytes.
      QVERIFY(lines_of(utf16(std::u16string(32'767, u'a') + u"😀\n1.5", is_big)).endsWith("|1.5"));
    }
  }

  void named_columns_are_read_as_spreadsheets_and_people_write_them() {
    QCOMPARE(columns_of("\xEF\xBB\xBFSize;Name\r\n1,5;a\r\n;\r\n2;\"b;c\""), "a=1,5|b;c=2");
    QCOMPARE(columns_of(utf16(u"\uFEFF\x1B[1mA title\rname\tsize\rµ\t1\r", true)), "µ=1");
    QCOMPARE(columns_of("note, name, size\n \"two\nlines, \"\"quoted\"\"\",\t\"a,b\" , 1\n"), "a,b=1");
    QCOMPARE(columns_of("note,name,size\n#1,a,1\n5\" x;\"y,b,2\n#3,\"c\nd\",3\n"), "a=1|b=2|c\nd=3");
    QCOMPARE(columns_of("name,size,note\na,1,\"cut off"), "a=1");
    QCOMPARE(columns_of("name,size\n\"a\"b,1\n\""), "ab=1");
    QS_CONTAINS(error_of([&] { columns_of("name,size,note\n\"a\nb\",1,x\nc,2\n"); }),
                "line 4 has 2 fields, and the header has 3");
  }

  void only_a_row_that_does_not_fit_is_a_layout_error() {
    const auto is_layout_error = [](const std::string& spec) {
      try {
        open_source(spec);
      } catch (const Error& failure) {
        return std::optional(dynamic_cast<const TextLayoutError*>(&failure) != nullptr);
      }
      return std::optional<bool>();
    };
    QCOMPARE(is_layout_error(file_of("1,2.5\n3\n4,5\n")), true);
    QCOMPARE(is_layout_error("text:separator=comma:" + file_of("1.5,2\n3,x\n4,5\n6,7\n")), true);
    QCOMPARE(is_layout_error(file_of("Entry not found")), false);
    QCOMPARE(is_layout_error(file_of("1,2\n3,\"4\n")), false);
  }
};

QTEST_GUILESS_MAIN(TextTest)
#include "text_test.moc"
