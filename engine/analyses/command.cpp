#include "engine/analyses/command.h"

#include "engine/analyses/adam/adam_command.h"
#include "engine/analyses/benchmark/bench_command.h"
#include "engine/analyses/export/export_command.h"
#include "engine/analyses/formats/survey_command.h"
#include "engine/analyses/gradients/ste_command.h"
#include "engine/analyses/gradients/train_command.h"
#include "engine/analyses/memory/memory_command.h"
#include "engine/analyses/model/analyze_command.h"
#include "engine/analyses/plan/plan_command.h"
#include "engine/analyses/quality/activations_command.h"
#include "engine/analyses/quality/calibrate_command.h"
#include "engine/analyses/quality/evaluate_command.h"
#include "engine/analyses/quality/tokenize_command.h"
#include "engine/analyses/selftest/selftest_command.h"
#include "engine/analyses/tensor/inspect_command.h"
#include "engine/analyses/watch/watch_command.h"

namespace quantscope {

std::vector<Command> analysis_commands() {
  return {
      command_of<ListOptions, run_list>(
          {.title = "Tensors",
           .summary = "List a source's tensors, from its headers alone",
           .examples = {"hf:openai-community/gpt2", "sample --include 'layers.0.*' --csv -"},
           .has_figures = false}),
      command_of<AnalysisOptions, run_analyze>(
          {"Model",
           "Measure each format's error on each tensor",
           {"hf:openai-community/gpt2 --summary",
            "sample --format nf4 --format int8:block=row --csv errors.csv",
            "sample --summary --group-by role --keep 'embed.*'",
            "random:student:1024x1024:df=3 --format nf4:scale=dq"}}),
      command_of<InspectOptions, run_inspect>(
          {"Tensor",
           "Print the table behind one chart of the Tensor page",
           {"sample --tensor layers.5.mlp.down.weight --view largest",
            "sample --tensor embed.weight --view blocks --format nf4",
            "random:laplace:512x512 --view histogram --from -1 --to 1 --csv -"}}),
      command_of<CompareOptions, run_compare>(
          {.title = "Model",
           .summary = "Measure the error between two checkpoints, tensor by tensor",
           .examples = {"model-f16.gguf model-q4_k_m.gguf --summary --group-by role",
                        "base/ tuned/ --csv changes.csv"},
           .page = AnalysisOptions::kCommand}),
      command_of<EvaluateOptions, run_evaluate>(
          {.title = "Quality",
           .summary =
               "Run a language model, and measure the KL and perplexity of formats, plans and other files",
           .examples = {"sample-lm --format nf4 --format int8:block=row", "sample-lm --format nf4 --by role",
                        "sample-lm --format int8:block=row --activations int8:block=row --kv q4_0",
                        "hf:openai-community/gpt2 --text book.txt --plan plan.json --other gpt2-q4_0.gguf"},
           .is_run = true}),
      command_of<ActivationsOptions, run_activations>(
          {.title = "Activations",
           .summary = "Run a language model, and show the outliers in the input of each matrix",
           .examples = {"sample-lm", "sample-lm --activations int8 --activations fp8-e4m3 --csv inputs.csv"},
           .is_run = true}),
      command_of<CalibrateOptions, run_calibrate>(
          {.title = "Calibration",
           .summary = "Run a language model, and write an importance file or an imatrix",
           .examples = {"sample-lm --output importance.safetensors",
                        "hf:openai-community/gpt2 --calibration book.txt --output imatrix.gguf"},
           .has_table = false,
           .has_figures = false}),
      command_of<TokenizeOptions, run_tokenize>(
          {.title = "Tokens",
           .summary = "Print the tokens into which a model cuts a text",
           .examples = {"sample-lm --csv tokens.csv", "hf:openai-community/gpt2 --text book.txt"},
           .has_figures = false}),
      command_of<FormatListOptions, run_formats>({.title = "List of formats",
                                                  .summary = "List the formats and their options",
                                                  .examples = {"", "--csv -"},
                                                  .has_figures = false}),
      command_of<SurveyOptions, run_survey>(
          {"Formats",
           "Rank formats by their error against their true size",
           {"hf:openai-community/gpt2",
            "sample --common --also codebook:levels=-1,-0.3,0.3,1 --csv formats.csv"}}),
      command_of<PlanOptions, run_plan>(
          {.title = "Plan",
           .summary = "Choose a format for each tensor, for the least cost within a size",
           .examples = {"sample --bits 5 --runtime bitsandbytes --rule 'embed.*=int8:block=row'",
                        "hf:openai-community/gpt2 --size 70MB --importance importance.safetensors --output "
                        "plan.json"},
           .is_verdict = true}),
      command_of<ExportOptions, run_export>(
          {.title = "Export",
           .summary = "Write a quantized model for a runtime, or its restored values",
           .examples = {"sample-lm --runtime bitsandbytes --format nf4 --output sample-lm-nf4",
                        "./model --runtime llama.cpp --size 80MB --calibration book.txt --output q.gguf",
                        "sample --format nf4 --packed --output sample-nf4.safetensors",
                        "hf:openai-community/gpt2 --plan plan.json --output gpt2-planned",
                        "model.gguf --plan plan.json --llama-quantize --output types.txt"},
           .has_table = false,
           .has_figures = false}),
      {.summary = "Straight-through estimators: curve, probe, learn or train",
       .examples = {"curve --estimator lsq", "probe sample --summary", "train --help"},
       .name = "ste"},
      command_of<CurveOptions, run_ste_curve>({"Gradients: Curves",
                                               "The forward staircase and both gradients, as functions of x",
                                               {"--estimator lsq --at -4 --at 1.5 --at 3",
                                                "--formula 'mine=g*(abs(u)<=2)' --quantizer ternary --at 1.5",
                                                "--bits 2 --scale 0.5 --from -2 --to 2 --csv curves.csv"}}),
      command_of<ProbeOptions, run_ste_probe>(
          {"Gradients: Probe",
           "How much of each tensor gets no gradient, and how good the rest is",
           {"hf:openai-community/gpt2 --bits 4 --summary",
            "sample --estimator lsq --upstream random --csv probe.csv"}}),
      command_of<LearningOptions, run_ste_learn>(
          {"Gradients: Learn the step",
           "Descend on each tensor's step under squared error",
           {"random:normal:512x512 --bits 4",
            "sample --tensor embed.weight --estimator lsq-paper --csv path.csv"}}),
      command_of<TrainingOptions, run_ste_train>(
          {.title = "Gradients: Train",
           .summary = "Train with each estimator, on handwritten digits or with a transformer on text",
           .examples =
               {"--bits 2 --seeds 3 --scale-rule learned --summary",
                "--problem text --bits 2 --estimator lsq-paper --formula 'mine=g*(abs(u)<=2)' --summary",
                "hf:HuggingFaceTB/SmolLM2-135M-Instruct --text book.txt --quantizer nf4 --steps 10"},
           .is_run = true}),
      command_of<AdamOptions, run_adam>(
          {.title = "Adam: Compare",
           .summary = "Compare 32-bit and 8-bit Adam in training; `adam state` examines saved moments",
           .examples =
               {"--problem digits --seeds 3 --summary",
                "hf:HuggingFaceTB/SmolLM2-135M-Instruct --text book.txt --optimizer adam8-bnb --by role",
                "--problem sparse --optimizer adam8 --optimizer adam8-safe --csv sparse.csv",
                "start.npy --problem replay --gradients gradients.npy --optimizer adam8 --output end.npy",
                "state optimizer.safetensors"},
           .is_run = true}),
      command_of<StateOptions, run_adam_state>(
          {"Adam: Saved state",
           "What each codec would do to the moments in a checkpoint",
           {"optimizer.safetensors", "optimizer.safetensors --optimizer adam8:block=2048 --csv state.csv"}}),
      command_of<WatchOptions, run_watch>(
          {"Watch",
           "Read the log that quantscope.torch.watch keeps of your own training run",
           {"run.jsonl", "run.jsonl --summary", "run.jsonl --by tensor --csv run.csv"}}),
      command_of<MemoryOptions, run_memory>(
          {"Memory",
           "The memory that training, LoRA or serving needs, and the most that fits a GPU",
           {"config.json --scenario serve --context 32000 --card-gib 8",
            "config.json --scenario qlora --batch 4 --checkpointing --optimizer adam8-bnb",
            "--params 7B --card-gib 80",
            "hf:openai-community/gpt2 --format bf16 --times 1 --times 10 --times 100 --times 1000"}}),
      command_of<BenchmarkOptions, run_bench>(
          {.title = "Benchmark",
           .summary = "Time the kernels on this machine, in every combination of the options",
           .examples = {"--csv report.csv",
                        "--kernel analyze --format nf4 --elements 1048576 --threads 1 --threads 2",
                        "--baseline report.csv"},
           .is_run = true,
           .is_timing = true}),
      command_of<SelfTestOptions, run_selftest>(
          {.title = "Self-test",
           .summary = "Hold every backend, or the one named, to the reference",
           .examples = {"--csv checks.csv", "--backend cuda --large"},
           .has_figures = false})};
}

}  // namespace quantscope
