#pragma once

#include <cstdint>

#include "engine/io/input_file.h"

namespace quantscope {

// A zip file is a PyTorch checkpoint or a NumPy .npz. A legacy_torch file is what torch.save wrote before
// PyTorch 1.6, and a distributed_torch file is the .metadata of a distributed checkpoint.
enum class FileKind : std::uint8_t {
  safetensors,
  npy,
  zip,
  legacy_torch,
  distributed_torch,
  onnx,
  gguf,
  json,
  text
};

// The end of a message about a file that does not open.
inline constexpr const char* kKindsThatOpen =
    "what opens is safetensors, NumPy, PyTorch, ONNX, GGUF and tables of numbers in text";

// Tells the kind from the first 512 bytes. For a file of any other kind, it throws an error that says what
// the file is and what to do with it.
FileKind detect_kind(const InputFile& file);

// The JSON member that holds the version of a workspace.
inline constexpr const char* kWorkspaceKey = "quantscope_workspace";
inline constexpr const char* kWorkspaceSuffix = ".quantscope";

// Returns whether the file has the suffix of a workspace, or is JSON that mentions kWorkspaceKey. It does not
// parse the file, so a damaged workspace is recognised too.
bool is_workspace_file(const std::filesystem::path& path);

// The first member of the first line of a training run's log. It holds the log's version.
inline constexpr const char* kWatchLogKey = "quantscope_watch";
bool is_watch_log(const std::filesystem::path& path);

}  // namespace quantscope
