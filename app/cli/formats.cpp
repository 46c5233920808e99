#include "app/cli/output.h"
#include "engine/analyses/model/listings.h"

namespace quantscope::cli {

Command formats_command() {
  const auto run = [](const Arguments& arguments) {
    const Output output(arguments, {});
    output.write(format_listing());
    output.remark(
        "A spec is a name and its options, joined by colons: int8:block=row, nf4:block=128:scale=dq");
  };
  return {"formats", "List the formats and their options", {output_parameters()}, {"", "--csv -"}, run};
}

}  // namespace quantscope::cli
