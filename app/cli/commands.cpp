#include "app/cli/command.h"

namespace quantscope::cli {

std::vector<Command> all_commands() {
  return {list_command(),   analyze_command(), inspect_command(), compare_command(), formats_command(),
          survey_command(), plan_command(),    export_command(),  ste_command(),     adam_command(),
          memory_command(), bench_command(),   selftest_command()};
}

}  // namespace quantscope::cli
