#include <nlohmann/json.hpp>

#include "engine/io/json/json_fields.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"

using namespace quantscope;
using namespace quantscope::test;

class JsonTest : public QObject {
  Q_OBJECT

  const InputFile file_{fixture("stored/plan-1.json").toStdString()};  // errors only take its name

  QString refusal_of(const std::string& text, Count most_values = 1000) {
    return error_of([&] { parse_json_object(text, file_, most_values); });
  }

 private Q_SLOTS:
  void members_are_sorted_and_the_last_of_a_key_is_kept() {
    const Json read =
        parse_json_object(R"({"b": 1, /* note */ "a": [{"d": null, "c": -1.5}, []], "b": true})", file_);
    QCOMPARE(read.dump(), R"({"a":[{"c":-1.5,"d":null},[]],"b":true})");
  }

  void the_limits_are_exact() {
    const auto nested = [](Count depth) {
      return R"({"a":)" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + '}';
    };
    QCOMPARE(refusal_of(nested(limits::kNesting)), "no error");
    QS_CONTAINS(refusal_of(nested(limits::kNesting + 1)), "nested deeper than the limit of 64");
    QCOMPARE(refusal_of(R"({"a": [1, "x"]})", 4), "no error");
    QS_CONTAINS(refusal_of(R"({"a": [1, "x"]})", 3), "more values than the limit of 3");
  }

  void bad_text_is_refused_with_its_cause() {
    QS_CONTAINS(refusal_of(R"({"a": 1)"), "at byte 8: it is cut short");
    QVERIFY(refusal_of("{\"a\": \"\xFF\"}").endsWith("not valid UTF-8 JSON, at byte 8"));
    QS_CONTAINS(refusal_of(R"({"a": 1e999})"), "a number in the JSON overflows");
    QS_CONTAINS(refusal_of("[1]"), "the JSON is not an object");
  }

  void what_json_lacks_has_a_spelling_of_ours() {
    QCOMPARE(json_bytes("a\xFF").dump(), R"({"hex":"61ff"})");
    QCOMPARE(json_bytes("µ").dump(), "\"µ\"");
    QCOMPARE(json_number(-HUGE_VAL).dump(), R"(["-inf"])");
    QVERIFY(json_number(NAN).is_null());
    QS_CONTAINS(error_of([] { json_name("a\xFF"); }), "JSON cannot hold a name that is not UTF-8");
  }

  void a_damaged_member_is_named() {
    const Json read = parse_json_object(R"({"runs": [{}, {"shape": [2, -3], "seed": 5}]})", file_);
    const JsonFields run = JsonFields(read, file_, "the file").objects("runs")[1];
    QS_CONTAINS(error_of([&] { static_cast<void>(run.get<Shape>("shape")); }),
                "damaged: runs[1] of the file: its shape must be whole numbers");
    QS_CONTAINS(error_of([&] { static_cast<void>(run.index("seed", 5)); }), "its seed must be below 5");
    QVERIFY(!run.optional<Count>("steps"));
  }
};

QTEST_GUILESS_MAIN(JsonTest)
#include "json_test.moc"
