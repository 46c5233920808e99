#include "engine/io/torch/torch_objects.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "engine/core/text.h"
#include "engine/io/limits.h"
#include "engine/io/torch/shared_views.h"

namespace quantscope {
namespace {

class TorchWalk {
 public:
  explicit TorchWalk(const TorchPickle& source)
      : shard_{source.file}, pickle_(source.objects), tensors_(source) {}

  Shard run() && {
    visit(pickle_.root(), "");
    const std::string skipped = some_of({skipped_.begin(), skipped_.end()});
    if (shard_.tensors.empty() && !skipped.empty())
      shard_.file->fail("it holds no tensors, only objects that are not known: " + skipped +
                        "; save a state_dict");
    if (!skipped.empty()) shard_.notes.emplace_back("Skipped objects that are not known: " + skipped + ".");
    if (shards_ > 0)
      shard_.notes.emplace_back(
          NoticeKind::incomplete,
          fmt::format("This file has only one rank's shard of {}; save the full state dict, or a distributed "
                      "checkpoint, and open that.",
                      counted(shards_, "tensor")));
    mark_tied_copies(shard_, views_);
    return std::move(shard_);
  }

 private:
  using Value = Pickle::Value;

  void visit(Pickle::Ref ref, const std::string& name) {
    tensors_.count_visits(1);
    const Value& value = pickle_[ref];
    if (!may_hold_tensors(value) || std::ranges::count(path_, ref) > 0) return;
    if (path_.size() == limits::kNesting)
      shard_.file->fail(fmt::format("its objects are nested deeper than the limit of {}", limits::kNesting));
    if (std::optional found =
            tensors_.find(value, name.empty() ? shard_.file->path().stem().string() : name)) {
      check_tensor_count(*shard_.file, shard_.tensors.size() + 1);
      shard_.tensors.push_back(std::move(found->tensor));
      views_.push_back(std::move(found->view));
      shards_ += found->is_shard ? 1 : 0;
      return;
    }
    path_.push_back(ref);
    const std::size_t first = shard_.tensors.size();
    if (value.kind == Value::Kind::call) visit_call(value, name);
    visit_items(value, name);
    if (pickle_.find(value, "param_groups") != Pickle::kNone && pickle_.find(value, "state") != Pickle::kNone)
      mark_optimizer(value, name, std::span(shard_.tensors).subspan(first));
    path_.pop_back();
  }

  static bool may_hold_tensors(const Value& value) {
    return value.kind == Value::Kind::call || !value.items.empty();
  }

  static std::string name_of_key(const Value& key, std::size_t position) {
    if (key.kind == Value::Kind::text) return key.text;
    return key.kind == Value::Kind::integer ? std::to_string(key.integer) : std::to_string(position);
  }

  void count_name_bytes(Count bytes) {
    name_bytes_ += bytes;
    if (name_bytes_ > limits::kHeaderBytes)
      shard_.file->fail(fmt::format("its names are longer than the limit of {} bytes", limits::kHeaderBytes));
  }

  void visit_child(Pickle::Ref ref, const std::string& parent, const Value& key, std::size_t position) {
    if (!may_hold_tensors(pickle_[ref])) return visit(ref, parent);
    const std::string part = name_of_key(key, position);
    count_name_bytes(parent.size() + part.size());
    visit(ref, parent.empty() ? part : parent + '.' + part);
  }

  void visit_items(const Value& value, const std::string& name) {
    const std::size_t width = value.has_keys ? 2 : 1;
    for (std::size_t i = 0; i < value.items.size(); i += width)
      visit_child(value.items[i + width - 1], name, pickle_[value.has_keys ? value.items[i] : Pickle::kNone],
                  i / width);
  }

  void visit_call(const Value& call, const std::string& name) {
    const std::string& callable = pickle_[call.callable].text;
    const Value& state = pickle_[call.state];
    tensors_.count_visits(state.items.size());
    if (pickle_.find(state, "_parameters") != Pickle::kNone) {
      for (const char* part : {"_parameters", "_buffers", "_modules"}) visit(pickle_.find(state, part), name);
      // A quantized module keeps its weight and its bias in a plain attribute.
      visit_child(pickle_.find(state, "_packed_params"), name,
                  {.kind = Value::Kind::text, .text = "_packed_params"}, 0);
    } else if (callable.starts_with("__torch__.")) {
      visit(call.state, name);
    } else if (callable.ends_with(".ScriptObject") && !state.items.empty()) {
      visit(state.items[0], name);  // The name of its class follows.
    } else if (callable == "collections.OrderedDict") {
      // Python 2 passed the items as a list of pairs.
      for (const Pickle::Ref pair : pickle_.item(pickle_[call.arguments], 0).items) {
        tensors_.count_visits(1);
        if (pickle_[pair].items.size() == 2)
          visit_child(pickle_[pair].items[1], name, pickle_.item(pickle_[pair], 0), 0);
      }
    } else if (call.items.empty() && !is_plain_data(callable) && skipped_.size() < limits::kTensors) {
      skipped_.insert((callable.empty() ? "an object" : callable.substr(0, 100)) +
                      (name.empty() ? "" : " at " + name));
    }
  }

  static bool is_plain_data(const std::string& callable) {
    return (callable.starts_with("collections.") && !callable.ends_with("ChainMap")) ||
           callable.starts_with("__builtin__.") || callable.starts_with("builtins.") ||
           callable == "torch.Size" || callable == "torch.device" || callable == "_codecs.encode" ||
           callable.ends_with("multiarray.scalar");
  }

  // Each of an optimizer's groups lists the keys of its parameters, and since PyTorch 2.6 may list their
  // names.
  void mark_optimizer(const Value& optimizer, const std::string& name, std::span<StoredTensor> tensors) {
    std::map<std::string, std::pair<std::uint32_t, const std::string*>, std::less<>> parameters;
    const Value& groups = pickle_[pickle_.find(optimizer, "param_groups")];
    for (std::uint32_t i = 0; i < groups.items.size(); ++i) {
      const Value& group = pickle_.item(groups, i);
      const Value& keys = pickle_[pickle_.find(group, "params")];
      const Value& names = pickle_[pickle_.find(group, "param_names")];
      tensors_.count_visits(group.items.size() + keys.items.size());
      for (std::size_t k = 0; k < keys.items.size(); ++k)
        parameters[name_of_key(pickle_.item(keys, k), k)] = {i, &pickle_.item(names, k).text};
    }
    const std::string start = name.empty() ? "state." : name + ".state.";
    for (StoredTensor& tensor : tensors) {
      // Some checkpoints add the model to the optimizer's dictionary.
      const std::string_view own = tensor.info.name;
      if (own.starts_with(start.substr(0, start.size() - 6) + "param_groups."))
        tensor.info.use = TensorKind::optimizer;
      if (!own.starts_with(start)) continue;
      tensor.info.use = TensorKind::optimizer;
      const auto found =
          parameters.find(own.substr(start.size(), own.find('.', start.size()) - start.size()));
      if (found == parameters.end()) continue;
      tensor.parameter_group = found->second.first;
      tensor.info.owner = *found->second.second;
      count_name_bytes(tensor.info.owner.size());
    }
  }

  Shard shard_;
  const Pickle& pickle_;
  TorchTensors tensors_;
  std::vector<TorchTensors::View> views_;  // one for each of the shard's tensors
  std::vector<Pickle::Ref> path_;
  std::set<std::string> skipped_;
  Count shards_ = 0;  // the tensors of which only one rank's part is here
  Count name_bytes_ = 0;
};

}  // namespace

Shard collect_torch_tensors(const TorchPickle& source) {
  return TorchWalk(source).run();
}

}  // namespace quantscope
