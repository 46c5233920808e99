#include <algorithm>

#include "engine/workspace/commands.h"
#include "tests/support/checks.h"

using namespace quantscope;
using namespace quantscope::test;

struct ExampleOptions {
  static constexpr const char* kCommand = "example";
  std::filesystem::path input = "in";
  Count bits = 4;
  std::optional<double> rate;
  Words tags = {"a"};
  std::string mode = "fast";
  bool is_checked = true;

  OptionFields fields() {
    return {positional(input, "input", ""),
            option(bits, "bits", "B", "").within(2, 8),
            option(rate, "rate", "X", "").without({"bits"}),
            option(tags, "tag", "T", ""),
            option(mode, "mode", "M", "").one_of({"fast", "slow"}),
            option(is_checked, "no-check", "", "").inverted()};
  }
};

class OptionFieldsTest : public QObject {
  Q_OBJECT

  static Arguments text_of(const OptionFields& fields) {
    Arguments arguments;
    for (const OptionField& field : fields) arguments[field.name] = field.text();
    return arguments;
  }

  // Sets the field to a value that is not its default, and returns that. It is empty if none could be read.
  static Words change(const OptionField& field) {
    const Words usual = field.text();
    Words candidates = {"5",         "0.30000000000000004", "w*=1", "w*=keep", "nf4:block=32",
                        "ewgs-tanh", "adam8-safe",          "64",   "2"};
    if (!field.choices.empty()) candidates = field.choices;
    if (field.kind == OptionField::Kind::flag) candidates = {"on"};
    // A real number must keep all its digits.
    if (field.type != OptionField::Type::whole)
      std::ranges::rotate(candidates, candidates.begin() + (candidates.size() > 1 ? 1 : 0));
    for (const std::string& value : candidates) {
      if (Words{value} != usual && error_of([&] { field.read({value}); }) == "no error") return {value};
    }
    return {};
  }

  static void add_command_rows() {
    QTest::addColumn<QString>("name");
    for (const Command& command : all_commands()) {
      if (command.run != nullptr) QTest::newRow(command.name.c_str()) << QString::fromStdString(command.name);
    }
  }

  static DescribedOptions current_defaults() {
    QFETCH(const QString, name);
    return find_command(name.toStdString())->describe();
  }

 private Q_SLOTS:
  void text_sets_the_members_and_comes_back() {
    const Arguments arguments = {
        {"input", {"x"}}, {"rate", {"-1e-07"}}, {"tag", {"b", "c"}}, {"no-check", {"on"}}};
    const auto options = options_from<ExampleOptions>(arguments);
    QVERIFY(options.input == "x" && options.bits == 4 && options.rate == -1e-7 && !options.is_checked);
    QCOMPARE(options.tags, Words({"b", "c"}));
    QVERIFY((invocation_of(options) == Invocation{"example", arguments}));
    QVERIFY((invocation_of(ExampleOptions()).arguments == Arguments{{"input", {"in"}}}));
  }

  void bad_text_is_refused_by_name() {
    const auto error = [](const Arguments& arguments) {
      return error_of([&] { options_from<ExampleOptions>(arguments); });
    };
    QCOMPARE(error({{"bits", {"8"}}}), "no error");
    for (const char* value : {"1", "9", "-4", "4.0", ""})
      QCOMPARE(error({{"bits", {value}}}),
               QString("--bits must be a whole number from 2 to 8, not '%1'").arg(value));
    QCOMPARE(error({{"rate", {"nan"}}}), "--rate must be a finite number such as 0.5, not 'nan'");
    QCOMPARE(error({{"mode", {"x"}}}), "--mode: x not in {fast,slow}");
    QCOMPARE(error({{"no-check", {"yes"}}}), "--no-check must be on or off, not 'yes'");
    QCOMPARE(error({{"input", {"a", "b"}}}), "INPUT may be given only once");
    QCOMPARE(error({{"bits", {"4"}}, {"rate", {"1"}}}), "--rate and --bits do not go together");
    QCOMPARE(error({{"size", {"1"}}}), "there is no option 'size'");
  }

  void defaults_come_back_through_text_data() { add_command_rows(); }

  void defaults_come_back_through_text() {
    const DescribedOptions defaults = current_defaults();
    const DescribedOptions read = current_defaults();
    const Arguments text = text_of(defaults.fields);
    QCOMPARE(text.size(), defaults.fields.size());  // No name comes twice.
    for (const auto& argument : text) read_arguments(read.fields, {argument});
    QVERIFY(text_of(read.fields) == text);
    for (const auto& [name, values] : changed_arguments(read.fields, defaults.fields))
      QVERIFY2(find_field(read.fields, name)->kind == OptionField::Kind::positional, name.c_str());
  }

  void a_changed_value_comes_back_and_changes_no_other_data() { add_command_rows(); }

  void a_changed_value_comes_back_and_changes_no_other() {
    const DescribedOptions defaults = current_defaults();
    for (const OptionField& field : defaults.fields) {
      const DescribedOptions changed = current_defaults();
      Arguments expected = text_of(defaults.fields);
      expected[field.name] = change(*find_field(changed.fields, field.name));
      QVERIFY2(!expected[field.name].empty() && text_of(changed.fields) == expected, field.name.c_str());

      const DescribedOptions read = current_defaults();
      read_arguments(read.fields, changed_arguments(changed.fields, defaults.fields));
      QVERIFY2(text_of(read.fields) == expected, field.name.c_str());
    }
  }

  void commands_refuse_options_that_do_not_go_together() {
    int refused = 0;
    for (const Command& command : all_commands()) {
      const DescribedOptions described = command.run != nullptr ? command.describe() : DescribedOptions();
      for (const OptionField& field : described.fields) {
        for (const std::string& other : field.excluded) {
          QVERIFY2(find_field(described.fields, other) != nullptr, other.c_str());
          Context context;
          QS_CONTAINS(error_of([&] { command.run({{field.name, {"1"}}, {other, {"1"}}}, context); }),
                      "do not go together");
          ++refused;
        }
      }
    }
    QVERIFY(refused > 20);
  }

  void an_invocation_becomes_a_line_for_a_shell() {
    QCOMPARE(
        command_text({"ste probe", {{"source", {"my model"}}, {"summary", {"on"}}, {"upstream", {"-1"}}}}),
        "quantscope-cli ste probe 'my model' --upstream=-1 --summary");
    const Invocation plain{"analyze", {{"format", {"nf4", "int8"}}}};
    QVERIFY(
        ask_the_same(plain, {"analyze", {{"format", {"int8", "nf4"}}, {"seed", {"0"}}, {"threads", {"1"}}}}));
    QVERIFY(!ask_the_same(plain, {"analyze", {{"format", {"nf4"}}}}));
  }
};

QTEST_GUILESS_MAIN(OptionFieldsTest)
#include "option_fields_test.moc"
