// The ids are those that `tokenizers` and SentencePiece gave in tests/peers/make_tokenizer_fixtures.py.
#include <QTemporaryDir>

#include "engine/core/text.h"
#include "engine/io/text/plain_text.h"
#include "engine/model/tokenizer/tokenizer.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope;
using namespace quantscope::test;

class TokenizersTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  const std::string text_ = read_file(fixture("tokenizers/text.txt")).toStdString();

  static Tokenizer tokenizer_named(const QString& name) {
    const std::string path = fixture("tokenizers/" + name).toStdString();
    return name.endsWith(".gguf") ? read_gguf_tokenizer(std::make_shared<const InputFile>(path))
                                  : read_json_tokenizer(InputFile(path + "/tokenizer.json"));
  }

  QString model_with_tokenizer(const QString& name, const QByteArray& tokenizer) {
    const QString model = folder_.filePath(name);
    for (const char* file : {"/config.json", "/model.safetensors"})
      write_file(model + file, read_file(fixture("models/llama") + file));
    if (!tokenizer.isEmpty()) write_file(model + "/tokenizer.json", tokenizer);
    return model;
  }

 private Q_SLOTS:
  void the_ids_are_those_of_the_libraries_data() {
    QTest::addColumn<QString>("ids");
    for (const CsvRow& row : parse_csv(read_file(fixture("tokenizers/ids.csv"))))
      QTest::newRow(qPrintable(row["tokenizer"])) << row["ids"];
  }

  void the_ids_are_those_of_the_libraries() {
    QFETCH(QString, ids);
    QStringList found;
    for (const Token token : tokenizer_named(QTest::currentDataTag()).encode(text_))
      found.append(QString::number(token));
    QCOMPARE(found, ids.split(' '));
  }

  void the_texts_of_the_tokens_are_whole_characters_that_make_up_the_text() {
    for (const auto& [name, start] : {std::pair("gpt-2", ""), {"gemma", "<s>"}}) {
      const Tokenizer tokenizer = tokenizer_named(name);
      std::string joined;
      for (const std::string& text : tokenizer.texts_of(tokenizer.encode(text_))) {
        QCOMPARE(valid_utf8_length(text), text.size());
        joined += text;
      }
      QCOMPARE(joined, start + (*start != 0 ? replace_all(text_, kSpaceMark, " ") : text_));
    }
  }

  void a_text_is_the_same_in_every_encoding() {
    const QString text = "Grüße 😅\r\nb";
    const QByteArray utf16(reinterpret_cast<const char*>(text.utf16()), 2 * text.size());
    for (const QByteArray& bytes :
         {text.toUtf8(), QByteArray("\xEF\xBB\xBF" + text.toUtf8()), QByteArray("\xFF\xFE" + utf16)}) {
      QByteArray found;
      for (const CsvRow& row :
           cli_table({"tokenize", "sample-lm", "--text", write_file(folder_.filePath("t"), bytes)}))
        found += static_cast<char>(row["token"].toInt());
      QCOMPARE(found, text.toUtf8());
    }
    QS_CONTAINS(
        run_cli({"tokenize", "--text", write_file(folder_.filePath("latin"), "one\ncaf\xE9 noir")}).errors,
        "latin: line 2 is not UTF-8");
  }

  void the_start_token_begins_every_window() {
    const QString model =
        model_with_tokenizer("start", read_file(fixture("tokenizers/llama-bpe/tokenizer.json")));
    std::vector<float> ids;
    for (const CsvRow& row : cli_table({"tokenize", model})) ids.push_back(row["token"].toFloat());
    ids[8] = ids[0];
    const QString tokens =
        write_file(folder_.filePath("ids.safetensors"), safetensors({{"ids", {std::ssize(ids)}, ids}}));
    const QStringList command = {"evaluate", model, "--context", "8", "--windows", "2"};
    QCOMPARE(cli_table(command), cli_table(command + QStringList{"--tokens", tokens}));
  }

  void any_other_tokenizer_points_to_tokens() {
    const QByteArray known = read_file(fixture("tokenizers/qwen2/tokenizer.json"));
    for (const auto& [tokenizer, cause] :
         {std::pair<QByteArray, QString>("", "has no tokenizer.json"),
          {QByteArray(known).replace("\"BPE\"", "\"Unigram\""), "the type Unigram"},
          {QByteArray(known).replace("\"NFC\"", "\"Precompiled\""), "normalizer Precompiled"},
          {QByteArray(known).replace("(?i:", "(?i"), "is not valid"}}) {
      const QString errors = run_cli({"evaluate", model_with_tokenizer(cause, tokenizer)}).errors;
      QS_CONTAINS(errors.section(cause + "/", -1), cause);
      QS_CONTAINS(errors, "--tokens");
    }
    QS_CONTAINS(run_cli({"tokenize", fixture("models/llama.gguf")}).errors,
                "no vocabulary; tokenize the text yourself");
  }
};

QTEST_GUILESS_MAIN(TokenizersTest)
#include "tokenizers_test.moc"
