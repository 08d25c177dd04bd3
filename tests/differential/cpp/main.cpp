// Builds and computes the arrays that differential.py asks for. A request and its reply are each a line of JSON,
// followed by as many bytes of values as its "size_bytes" says.
#include "call.hpp"
#include "element_type.hpp"

#include <shoal/shoal.hpp>

#include <nlohmann/json.hpp>

#include <iostream>

namespace {

using namespace shoal;
using namespace shoal::differential;
using Json = nlohmann::json;

Functions all_functions() {
  Functions all;
  for (const auto subject : {client_functions, creation_functions, elementwise_functions, fft_functions,
                             linalg_functions, manipulation_functions, order_functions, reduction_functions})
    all.merge(subject());
  return all;
}

struct Reply {
  void add(const Array& array, const HostArray& host) {
    const auto shape = host.shape();
    if (array.shape() != shape || array.dtype() != host.dtype())
      throw std::logic_error(to_string(array) + " was computed with another shape or dtype");
    with_element_type(host.dtype(), [&]<class T>(T) {
      const auto values = host.values<T>();
      bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    });
    std::vector<Ints> chunks;
    for (const auto& lengths : array.chunks()) chunks.emplace_back(lengths.begin(), lengths.end());
    json["arrays"].push_back(
        {{"dtype", to_string(host.dtype())}, {"shape", Ints(shape.begin(), shape.end())}, {"chunks", chunks}});
  }

  Json json;
  std::string bytes;
};

// Holds each array of a case twice: as its whole lazy expression, and as the persisted result of one step.
class Case {
 public:
  void step(const Client& client, const Json& request, std::string_view bytes, Reply& reply) {
    // Array 0 begins a new case, and a call that failed leaves its numbers to the next.
    fused_.resize(request.at("number"));
    unfused_.resize(fused_.size());
    const auto build = [&](const Arrays& earlier) {
      return functions_.at(request.at("call"))({{request, earlier}, bytes, client}).arrays;
    };
    const auto lazy = build(fused_);
    fused_.insert(fused_.end(), lazy.begin(), lazy.end());
    reply.json.update({{"built", lazy.size()}, {"arrays", Json::array()}});
    const auto arrays = request.at("lazy_operands") ? lazy : build(unfused_);
    const auto [kept, values] = client.evaluate(arrays, arrays);
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      if (request.at("ends_fusion")) fused_[unfused_.size()] = kept.at(i);
      unfused_.push_back(kept.at(i));
      reply.add(kept.at(i), values.at(i));
      if (request.at("print")) reply.json["texts"].push_back(to_string(values.at(i)));
    }
  }

  // One call for all the lazy expressions. The reply has those to keep first.
  void evaluate(const Client& client, const Json& request, Reply& reply) const {
    const auto keep = fused(request.at("keep"));
    const auto fetch = fused(request.at("fetch"));
    if (keep.empty() && fetch.size() == 1) return reply.add(fetch[0], client.compute(fetch[0]));
    const auto [kept, values] = client.evaluate(keep, fetch);
    for (std::size_t i = 0; i < keep.size(); ++i) reply.add(kept.at(i), client.compute(kept.at(i)));
    for (std::size_t i = 0; i < fetch.size(); ++i) reply.add(fetch[i], values.at(i));
  }

 private:
  Arrays fused(const Json& numbers) const {
    Arrays arrays;
    for (const auto& number : numbers) arrays.push_back(fused_.at(number));
    return arrays;
  }

  Functions functions_ = all_functions();
  Arrays fused_;
  Arrays unfused_;
};

// Clusters by their number of workers, each started when it is first needed.
class Clusters {
 public:
  Clusters(DeviceKind device, std::string memory_limit) : device_(device), memory_limit_(std::move(memory_limit)) {}

  const Client& client(int workers) {
    if (!clients_.contains(workers)) {
      clusters_[workers] =
          LocalCluster::start({.device = device_, .n_workers = workers, .device_memory_limit = memory_limit_});
      clients_[workers] = Client::connect(clusters_[workers]);
    }
    return clients_[workers];
  }

 private:
  DeviceKind device_;
  std::string memory_limit_;
  std::map<int, LocalCluster> clusters_;
  std::map<int, Client> clients_;
};

bool has_gpu() {
  const auto cluster = LocalCluster::start({.n_workers = 1, .device_memory_limit = "1GB"});
  return Client::connect(cluster).info().workers.at(0).device == DeviceKind::cuda;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string argument = argc > 1 ? argv[1] : "";
  if (argument == "has-gpu") return has_gpu() ? 0 : 4;
  if ((argument != "cpu" && argument != "cuda") || argc != 3)
    throw std::invalid_argument("takes has-gpu, or else cpu or cuda and each worker's memory limit");
  Clusters clusters(argument == "cpu" ? DeviceKind::cpu : DeviceKind::cuda, argv[2]);
  Case current;
  for (std::string line; std::getline(std::cin, line);) {
    const auto request = Json::parse(line);
    std::string bytes(request.at("size_bytes").get<std::size_t>(), '\0');
    std::cin.read(bytes.data(), std::ssize(bytes));
    const auto& client = clusters.client(request.at("workers"));
    Reply reply;
    try {
      if (request.contains("call")) {
        current.step(client, request, bytes, reply);
      } else {
        current.evaluate(client, request, reply);
      }
    } catch (const Error& error) {
      reply.json.update({{"error", error.what()}, {"code", to_string(error.code())}});
    }
    reply.json["size_bytes"] = reply.bytes.size();
    std::cout << reply.json << '\n' << reply.bytes << std::flush;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "differential_driver: " << error.what() << '\n';
  return 1;
}
