#include "engine/analyses/columns.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace quantscope {
namespace {

using enum Column::Style;
constexpr bool kDetail = true;

struct Entry {
  std::string_view name;
  const char* title;
  Column::Style style;
  const char* help;
  bool detail = false;
};

constexpr auto kGlossary = std::to_array<Entry>({
    {"tensor", "Tensor", text, "The tensor's name in its source"},
    {"shape", "Shape", text, "Row-major, as stored"},
    {"other", "Other", text, "The checkpoint that is compared with the original"},
    {"other_dtype", "Other type", text, "The type in which the other checkpoint stores it"},
    {"other_tensor", "Other name", text, "Its name in the other checkpoint", kDetail},
    {"setting", "Setting", text, "A hyperparameter, or a key of the config or of the GGUF header"},
    {"original_value", "Original", text, "Its value in the original"},
    {"other_value", "Other", text, "Its value in the other checkpoint"},
    {"dtype", "Type", text, "The stored type", kDetail},
    {"elements", "Values", count, "The number of values", kDetail},
    {"axis", "Axis", count, "The output axis: a row is one index of it", kDetail},
    {"format", "Format", text, "The format's spec"},
    {"options", "Options", text, "What may follow the name, each after a colon"},
    {"description", "Description", text, "What the format is"},
    {"group", "Group", text, "The tensors that this row totals"},
    {"status", "Status", text, "ok, or what stands in the way"},
    {"kept", "Kept", text, "Whether totals leave this tensor at its source precision", kDetail},
    {"kind", "Kind", text, "weight, optimizer, buffer, or unread for a weight that could not be decoded"},
    {"note", "Note", text, "Why analyses treat this tensor differently"},
    {"backend", "Backend", text, "What computed this row", kDetail},
    {"bits_per_weight", "Bits", ratio, "Stored bits per value, scales and padding included"},
    {"bytes", "Size", bytes, "All that must be stored", kDetail},
    {"compression", "Compression", ratio, "How many times smaller than float32", kDetail},
    {"mse", "MSE", number, "Mean squared error", kDetail},
    {"rmse", "RMSE", number, "Root of the mean squared error", kDetail},
    {"mae", "MAE", number, "Mean absolute error", kDetail},
    {"max_abs_error", "Largest error", number, "The largest absolute error of any value", kDetail},
    {"sqnr_db", "SQNR dB", decibels,
     "Signal energy over error energy; higher is better, and 6 dB is about one bit"},
    {"weighted_sqnr_db", "Weighted dB", decibels,
     "SQNR with each value weighted by the mean square of its input channel"},
    {"cost", "Cost", number,
     "What plans minimise: predicted KL divergence, or without sensitivities the squared error", kDetail},
    {"cost_basis", "Basis", text, "What the cost measures: weight_error, output_error or loss", kDetail},
    {"cosine", "Cosine", cosine, "The cosine of the original and the restored values", kDetail},
    {"median_row_sqnr_db", "Median row dB", decibels,
     "The SQNR of the typical row; one huge weight cannot carry it"},
    {"worst_row_sqnr_db", "Worst row dB", decibels, "The lowest SQNR of any row that is not all zeros"},
    {"zeroed_share", "Zeroed", share, "The share of non-zero values that come back as zero"},
    {"dead_rows", "Dead rows", count, "Non-zero rows that come back as all zeros"},
    {"nonfinite", "Non-finite", count, "NaN and infinite values: coded as zero, left out of the metrics",
     kDetail},
    {"family", "Family", text, "The kind of format"},
    {"best_trade_off", "Best", text,
     "Whether no other format that holds every tensor is both as small and as exact"},
    {"code_bytes", "Codes", bytes, "The bytes of the codes", kDetail},
    {"scale_bytes", "Scales", bytes, "The bytes of scales, minima and zero points", kDetail},
    {"table_bytes", "Tables", bytes, "The bytes of levels that are fitted to each tensor", kDetail},
    {"padding_bytes", "Padding", bytes, "The bytes that fill up last blocks", kDetail},
    {"kept_bytes", "Kept", bytes, "The bytes of tensors that stay at their source precision", kDetail},
    {"unheld_bytes", "Not held", bytes, "The source bytes of tensors that the format cannot hold", kDetail},
    {"covered_share", "Covered", share,
     "Of the weights that are not kept, the share that the figures rest on"},
    {"covered_bits_per_weight", "Bits of covered", ratio,
     "Stored bits per value of the tensors that the SQNR rests on", kDetail},
    {"costliest_tensor", "Costliest tensor", text, "The quantized tensor with the highest cost"},
    {"worst_tensor", "Worst tensor", text, "The quantized tensor with the lowest SQNR"},
    {"worst_sqnr_db", "Its SQNR dB", decibels, "The SQNR of the worst tensor"},
    {"bin_low", "From", number, "The bin's lower edge, which it includes"},
    {"bin_high", "To", number, "The bin's upper edge, which only the last bin includes"},
    {"count", "Count", count, "The number of values"},
    {"share", "Share", share, "Of all finite values"},
    {"levels", "Levels", count, "How many of the typical block's levels lie in this bin"},
    {"first", "First", count, "The first row or column that this line covers"},
    {"last", "Last", count, "The last one; past 65,536 rows or columns, neighbours share a line"},
    {"rms", "RMS", number, "The root mean square of the original values"},
    {"code", "Code", count, "The stored code"},
    {"level", "Level", number, "What the code stands for, as a share of its block's absmax"},
    {"rank", "Rank", count, "By magnitude", kDetail},
    {"index", "Index", text, "On each of the tensor's own axes"},
    {"row", "Row", count, "Along the output axis", kDetail},
    {"column", "Column", count, "Along the other axes, flattened", kDetail},
    {"value", "Value", number, "The original value"},
    {"restored", "Restored", number, "The value after a round trip through the format"},
    {"error", "Error", number, "Restored minus original", kDetail},
    {"energy_share", "Energy", share, "This value's share of the tensor's sum of squares"},
    {"cumulative_energy_share", "Cumulative", share, "The share of this value and all larger ones"},
    {"block", "Block", count, "Values per scale"},
    {"threshold", "Threshold", number, "Values are clamped to this magnitude before they are quantized"},
    {"estimator", "Estimator", text, "The straight-through estimator, or a baseline"},
    {"bits", "Bits", count, "Bits per code", kDetail},
    {"x", "x", number, "The value that is quantized"},
    {"forward", "Forward", number, "The code times the step"},
    {"grad_input", "For x", number, "The gradient that the estimator hands back for x"},
    {"grad_scale", "Step gradient", number, "The gradient that the estimator hands back for the step"},
    {"grad_numeric", "Difference", number,
     "The upstream gradient times the central difference over ±0.0001 steps"},
    {"grad_smoothed", "Smoothed", number,
     "The upstream gradient times the exact derivative under Gaussian noise on x"},
    {"scale", "Step size", number, "The distance between two codes"},
    {"dead_share", "Dead", share, "The share of values whose gradient is zero at an upstream gradient of 1"},
    {"clipped_share", "Clipped", share, "The share of values beyond the lowest or the highest code"},
    {"grad_norm_ratio", "Norm ratio", ratio,
     "The norm of the gradient for x over that of the upstream gradient"},
    {"cosine_to_smoothed", "Cosine", ratio,
     "Of the gradient for x and the upstream gradient times the smoothed derivative"},
    {"step", "Updates", count, "The number of updates so far"},
    {"lr", "Rate", number, "The learning rate", kDetail},
    {"best_scale", "Best step size", number, "The step with the least squared error"},
    {"best_mse", "Its MSE", number, "The mean squared error at that step"},
    {"seed", "Seed", count, "Of the starting parameters and the batches"},
    {"loss", "Loss", number, "Over all the training data, or for a text over the next batch"},
    {"eval_loss", "Held-out loss", number,
     "On data that training never sees, in nats for a token or an image"},
    {"oscillating_share", "Oscillating", small_share,
     "The share of weights that keep flipping between two levels"},
    {"layer", "Layer", count, "The layer, counted from 0"},
    {"grad_norm", "Gradient norm", number, "Of the layer's matrices in the last update, after the estimator"},
    {"place", "Place", number, "The middle of a bin, from 0 at the level below to 1 at the level above"},
    {"weight_share", "Weights", small_share, "The share of all quantized weights that lie in the bin"},
    {"test_accuracy", "Test accuracy", share, "Of the 360 images that training never sees"},
    {"flip_rate", "Flip rate", small_share, "The share of codes that the last update changed"},
    {"problem", "Problem", text, "What the optimizers ran on", kDetail},
    {"optimizer", "Optimizer", text, "The optimizer's spec"},
    {"params", "Parameters", count, "The number of parameters"},
    {"steps", "Updates", count, "The number of updates that were asked for", kDetail},
    {"verdict", "Verdict", text, "Whether the run tracks the 32-bit one, drifts from it, or diverged"},
    {"drift", "Drift", number,
     "The distance from the 32-bit run, over how far that run has come from the start"},
    {"drift_share", "Of all drift", share, "This group's share of the squared distance from the 32-bit run"},
    {"suggested_spec", "Try", text, "The optimizer with the tensors that suffer most kept at 32 bits"},
    {"risk_rank", "Risk rank", count, "1 for the tensor whose updates this optimizer changes most"},
    {"tensors_at_risk", "At risk", count, "The number of tensors that are doubtful or unsafe"},
    {"riskiest_tensor", "Riskiest tensor", text, "The tensor whose updates this optimizer changes most"},
    {"max_abs_weight", "Largest weight", number, "The largest magnitude of any parameter"},
    {"v_zero_share", "Lost v", share, "The share of values whose v is positive, and is stored as zero"},
    {"first_nonfinite_step", "Not finite at", count,
     "The update after which a parameter or the loss was not finite", kDetail},
    {"diverged_step", "Diverged at", count, "The update after which the run was found to have diverged",
     kDetail},
    {"step_seconds", "Step time", seconds, "The median time of the optimizer's step alone"},
    {"time_ratio", "Of 32-bit", ratio,
     "That time over the 32-bit optimizer's. Eight bits cost most where all fits the cache"},
    {"param_bytes", "Weights", bytes, "The bytes of the float32 parameters"},
    {"m_bytes", "m", bytes, "The bytes of the first moment"},
    {"v_bytes", "v", bytes, "The bytes of the second moment"},
    {"overhead_bytes", "Overhead", bytes, "The bytes of the moments' scales or ranges"},
    {"state_bytes", "State", bytes, "The bytes of both moments and their overhead"},
    {"total_bytes", "Total", bytes, "The sum of this row's parts", kDetail},
    {"state_saving_pct", "State saved", per_cent, "Against the 32-bit optimizer's state"},
    {"total_saving_pct", "Total saved", per_cent, "Against its parameters and state together"},
    {"saving_per_slowdown", "Per 1 % time", number,
     "Per cent of state saved for each 1 % of extra time; inf where there is none"},
    {"meets_target", "Saves 70 %", text, "Whether at least 70 % of the state is saved"},
    {"m_rms", "m RMS", number, "The root mean square of the first moment, as it was read"},
    {"v_rms", "v RMS", number, "The root mean square of the second moment, as it was read"},
    {"m_sqnr_db", "m dB", decibels, "The SQNR of the first moment"},
    {"v_sqnr_db", "v dB", decibels, "The SQNR of the second moment"},
    {"update_error", "Update error", number,
     "The norm of the error of m/(√v + ε), over the norm of its true value"},
    {"max_update_ratio", "Largest update", number, "The largest m/(√v + ε), over the true largest"},
    {"weight_bytes", "Weights", bytes, "The bytes of the weights, with their scales"},
    {"gradient_bytes", "Gradients", bytes, "The bytes of a gradient for each parameter that is trained"},
    {"times", "Projected ×", count, "Above 1, the row is a projection to that many times the size"},
    {"fits", "Fits", text,
     "Whether the total is within the GPU's memory; a runtime's own buffers come on top"},
    {"master_bytes", "Master copy", bytes, "The bytes of the float32 copy of what is trained"},
    {"adapter_bytes", "Adapters", bytes, "The bytes of LoRA's matrices"},
    {"activation_bytes", "Activations", bytes,
     "The bytes that autograd keeps for the backward pass, logits included"},
    {"kv_bytes", "KV cache", bytes, "The bytes of the cached keys and values"},
    {"spare_bytes", "Left", bytes, "The bytes that are left on the GPU, if the row fits"},
    {"max_context", "Most context", count,
     "The longest context that fits at this batch, up to the model's own limit"},
    {"max_batch", "Most batch", count, "The largest batch that fits at this context"},
    {"max_bits_per_weight", "Most bits", ratio,
     "The most bits per weight that fit, for the tensors that are not kept"},
    {"max_weight_bytes", "Most weights", bytes, "The bytes that the whole model's weights may take", kDetail},
    {"kernel", "Kernel", text, "What was timed"},
    {"variant", "Variant", text, "The format, estimator or optimizer that it ran with"},
    {"device", "Device", text, "The processor or GPU that ran it", kDetail},
    {"threads", "Threads", count, "Threads of the processor"},
    {"repeats", "Repeats", count, "Timed samples, after a warm-up", kDetail},
    {"median_seconds", "Median", seconds, "The median time, with the data already in the backend's memory"},
    {"min_seconds", "Fastest", seconds, "The fastest sample", kDetail},
    {"max_seconds", "Slowest", seconds, "The slowest sample", kDetail},
    {"with_transfer_seconds", "With transfer", seconds,
     "On a GPU: the median with the copies to it and back"},
    {"elements_per_second", "Values/s", number, "At the median time", kDetail},
    {"gb_per_second", "GB/s", number, "Bytes read and written in every pass, at the median time"},
    {"limit_share", "Of limit", share,
     "GB/s over that of read (for analyze) or copy (for the others) in this run"},
    {"processor", "Processor", text, "The machine's processor", kDetail},
    {"vector_width", "Vectors", text, "The widest vector instructions that the cpu backend uses here",
     kDetail},
    {"card", "GPU", text, "The machine's usable NVIDIA GPU, if any", kDetail},
    {"version", "Version", text, "Of QuantScope", kDetail},
    {"baseline_seconds", "Earlier", seconds, "The median of the same work in the earlier report"},
    {"speedup", "Speed-up", ratio, "The earlier median over today's: above 1 is faster now"},
    {"speedup_low", "From", ratio, "The lowest speed-up that the noise of both runs allows"},
    {"speedup_high", "To", ratio, "The highest speed-up that the noise of both runs allows"},
    {"change", "Change", text, "faster, slower, no change within the noise, or unknown with too few samples"},
    {"gflops", "GFLOP/s", number, "Billions of multiplications and additions in a second"},
    {"spread", "Spread", share, "The distance between the samples' quartiles, over their median"},
    {"noisy", "Noisy", text, "Whether the spread is over 10 %"},
    {"median_low_seconds", "Median from", seconds, "The lower end of the median's 95 % interval", kDetail},
    {"median_high_seconds", "Median to", seconds, "The upper end of the median's 95 % interval", kDetail},
    {"date", "Date", text, "When the run began, in UTC", kDetail},
    {"system", "System", text, "The operating system", kDetail},
    {"cores", "Cores", count, "The logical processors that the program may use", kDetail},
    {"compiler", "Compiler", text, "What built the program, and in which configuration", kDetail},
    {"commit", "Commit", text, "Of the program's source", kDetail},
    {"candidate", "Candidate", text, "The original, a format, a plan, a mixture or another checkpoint"},
    {"tokens", "Tokens", count, "The number of tokens that were scored", kDetail},
    {"perplexity", "Perplexity", ratio,
     "The exponential of the mean negative log-likelihood; lower is better"},
    {"perplexity_error", "±", ratio, "The standard error of the perplexity"},
    {"kl", "KL", number, "The mean KL divergence from the original's predictions, in nats; lower is better"},
    {"kl_error", "±", number, "The standard error of the KL"},
    {"kl_median", "Median KL", number, "The KL of the typical token", kDetail},
    {"kl_p99", "99 % KL", number, "One token in a hundred has a higher KL than this", kDetail},
    {"kl_max", "Highest KL", number, "The highest KL of any token", kDetail},
    {"same_top_share", "Same top", share, "The share of positions whose most likely token is the original's"},
    {"kl_share", "Share", share, "This group's KL over the sum of all groups' KL"},
    {"activations", "Activations", text, "The format of the inputs of the layers' matrices", kDetail},
    {"method", "Method", text, "How the codes and scales were chosen"},
    {"kv", "KV cache", text, "The format of the keys and values", kDetail},
    {"window", "Window", count, "The stretch of the text, counted from 0"},
    {"position", "Position", count, "The place among the tokens, counted from 0"},
    {"token", "Token", count, "The token's id"},
    {"text", "Text", text, "The characters that the token completes"},
    {"nll", "Surprise", number, "The negative log-likelihood of the token, in nats"},
    {"absmax", "Largest", number, "The largest magnitude of any value"},
    {"outlier_ratio", "Outlier ratio", number, "The largest magnitude over the RMS"},
    {"kurtosis", "Kurtosis", number, "The fourth central moment over the squared variance; a Gaussian has 3"},
    {"check", "Check", text, "What was compared"},
    {"detail", "Detail", text, "The first difference, or why the backend cannot be used"},
});

}  // namespace

std::optional<Column> find_column(std::string_view name) {
  for (const Entry& entry : kGlossary) {
    if (entry.name == name)
      return Column{std::string(name), entry.title, entry.style, entry.help, entry.detail};
  }
  return std::nullopt;
}

Column column(std::string_view name) {
  if (std::optional<Column> found = find_column(name)) return std::move(*found);
  throw std::logic_error("no column is named " + std::string(name));
}

Column main_column(std::string_view name) {
  Column main = column(name);
  main.detail = false;
  return main;
}

std::function<Cell(const ErrorMetrics&)> metric_cell(std::string_view name) {
  const auto optional = [](auto member) {
    return [member](const ErrorMetrics& metrics) { return optional_cell(std::invoke(member, metrics)); };
  };
  if (name == "rms") return optional(&ErrorMetrics::rms);
  if (name == "mse") return optional(&ErrorMetrics::mse);
  if (name == "rmse") return optional(&ErrorMetrics::rmse);
  if (name == "mae") return optional(&ErrorMetrics::mae);
  if (name == "max_abs_error") return optional(&ErrorMetrics::max_abs_error);
  if (name == "sqnr_db") return optional(&ErrorMetrics::sqnr_db);
  if (name == "cosine") return optional(&ErrorMetrics::cosine);
  if (name == "median_row_sqnr_db") return optional(&ErrorMetrics::median_row_sqnr_db);
  if (name == "worst_row_sqnr_db") return optional(&ErrorMetrics::worst_row_sqnr_db);
  if (name == "zeroed_share") return optional(&ErrorMetrics::zeroed_share);
  if (name == "dead_rows") return [](const ErrorMetrics& metrics) { return count_cell(metrics.dead_rows); };
  if (name == "nonfinite")
    return [](const ErrorMetrics& metrics) { return count_cell(metrics.sums.nonfinite); };
  throw std::logic_error("no metric is named " + std::string(name));
}

}  // namespace quantscope
