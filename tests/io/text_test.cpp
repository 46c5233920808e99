#include <QTemporaryDir>

#include "engine/checkpoints/load_format.h"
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

  void a_codebook_has_every_level_that_was_written() {
    for (const auto& [text, levels] : {std::pair("0\n0.5\n1\n1.5\n2\n", "0,0.25,0.5,0.75,1"),
                                       {"0\n0,5\n1\n1,5\n2\n", "0,0.25,0.5,0.75,1"},
                                       {"0\n0.25\n0.5\n", "0,0.5,1"},
                                       {"0\n1\n2\n4\n", "0,0.25,0.5,1"},
                                       {"0\n-0.5\n1\n", "-0.5,0,1"},
                                       {"level\n0\n0.25\n1.0\n", "0,0.25,1"},
                                       {"0\n-1.0\n0.0\n0.5\n", "-1,0,0.5"},
                                       {"Table 1\nnf4\n-1\n0.5\n", "-1,0.5"},
                                       {"code,level\n0,-1\n1,0.25\n2,0.5\n", "-1,0.25,0.5"},
                                       {"level,code\n-1,0\n0.25,1\n0.5,2\n", "-1,0.25,0.5"},
                                       {",level\n,-1\n,0.25\n,0.5\n", "-1,0.25,0.5"},
                                       {"levels,-1,0.5,1\n", "-1,0.5,1"},
                                       {"－１\n０．５\n1\n", "-1,0.5,1"}})
      QCOMPARE(read_levels(file_of(text)).levels, levels);
    // Only the user knows whether this begins with the header that pandas writes.
    const std::string path = file_of("0\n-1.0\n0.5\n");
    QS_CONTAINS(error_of([&] { read_levels(path); }), "file=text:OPTION=VALUE:PATH");
    QCOMPARE(load_format("codebook:file=text:skip=1:" + path + ":block=32").canonical,
             load_format("codebook:levels=-1,0.5:block=32").canonical);
  }

  void a_codebook_loses_no_level_in_silence() {
    for (const auto& [text, reason] : {std::pair("-l\n0.5\n1\n", "'-l', is taken for a title"),
                                       {"?\n0.5\n1\n", "'?', is taken for a title"},
                                       {"level\nabout 2\n0.5\n1\n", "'about 2', is taken for a title"},
                                       {"level\n\"\"\n0.5\n1\n", "the level nan"},
                                       {"name,level\na,\nb,0.5\nc,1\n", "line 2 is taken for a title"},
                                       {"name,level\na,(1)\nb,0.5\nc,1\n", "'(1)', is taken for a title"},
                                       {",0.5,1\n", "the level nan"},
                                       {"-1,x,0.25,0.5,1\n", "column 2 is left out"}})
      QS_CONTAINS(error_of([&, bytes = text] { read_levels(file_of(bytes)); }), reason);
    // A word could be a title and a blank line a gap, so these are read, with a note.
    QS_CONTAINS(read_levels(file_of("abc\n0.5\n1\n")).note.c_str(),
                "has 2 levels. Read as text with decimal points, without 1 line");
    for (const char* text : {"\n0.5\n1\n", "level\n\n0.5\n1\n"})
      QS_CONTAINS(read_levels(file_of(text)).note.c_str(), "Left out 1 row of nothing but empty cells");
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
