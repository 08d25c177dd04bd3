#include "cluster/gpus.hpp"
#include "functions/plugins.hpp"
#include "tests/functions/library/functions.hpp"
#include "tests/support/test_cluster.hpp"

namespace shoal::test {

using namespace library;

TEST_ON_BOTH_DEVICES("map_blocks cuts other inputs like the first, and passes its arguments") {
  const TestCluster test(device, 2);
  const auto a = counting({5, 7}, {2, 3});
  const auto b = counting({7, 5}, {4, 1}).T() * 3;
  const auto result = map_blocks(scale_and_add, {a, b}, {}, 1000);
  CHECK(result.chunks() == a.chunks());
  CHECK(test.ints(result) == test.ints(a * 1000 + b));
  CHECK(test.ints(map_blocks(scale_and_add, {result + 1, a}, {}, -1).sum()) == test.ints((a - result - 1).sum()));
}

TEST_CASE("axes of one length that are cut in different places are not paired") {
  CHECK_FAILS(invalid_argument, "an axis of 6, cut in different places",
              map_blocks(scale_and_add, {counting({1, 6}, 4), counting({6}, 3)}, {}, 1));
}

TEST_ON_BOTH_DEVICES("an input of another shape is paired by chunks, or shared") {
  const TestCluster test(device, 2);
  const auto a = counting({4, 6}, {2, 3});
  const auto row = counting({6}, 3) * 7;
  CHECK(test.ints(map_blocks(scale_and_add, {a, row}, {}, 100)) == test.ints(a * 100 + row));
  CHECK(test.ints(map_blocks(scale_and_add, {a, a.max()}, {}, 100)) == test.ints(a * 100 + 23));
  const auto sums = map_blocks(block_sum, {a}, {.outputs = {{.chunk_shape = Shape{1, 1}}}});
  CHECK(test.ints(map_blocks(scale_and_add, {a, sums}, {}, 0)[{Slice{.step = 2}, Slice{.step = 3}}]) ==
        Ints{24, 42, 96, 114});
  CHECK_FAILS(invalid_argument, "input 1 has shape (6,) in (3,) chunks",
              map_blocks(scale_and_add, {a, row.rechunk(2)}, {}, 1));
}

TEST_ON_BOTH_DEVICES("map_blocks_n makes outputs of their own dtypes and chunk shapes, in one call a chunk") {
  const TestCluster test(device, 2);
  const auto x = test.client.persist(counting({7}, std::vector<Shape>{{3, 0, 4}}));
  const auto outputs =
      map_blocks_n(parity_half_and_sum, {x},
                   {.outputs = {{.dtype = DType::boolean}, {.dtype = DType::float64}, {.chunk_shape = Shape{1}}}});
  const auto before = test.total(&WorkerInfo::tasks_run);
  const auto values = test.client.evaluate({}, outputs).values;
  CHECK(test.total(&WorkerInfo::tasks_run) - before == 3);
  CHECK(values[0].dtype() == DType::boolean);
  CHECK(values[0].to_vector<std::int64_t>() == Ints{0, 1, 0, 1, 0, 1, 0});
  CHECK(values[1].to_vector<double>() == Reals{0, 0.5, 1, 1.5, 2, 2.5, 3});
  CHECK(values[2].to_vector<std::int64_t>() == Ints{3, 0, 18});
  CHECK(test.ints(outputs[2].sum()) == Ints{21});
}

TEST_CASE("a chunk shape may keep, add and drop axes") {
  const TestCluster test(DeviceKind::cpu, 1);
  const auto x = counting({3, 2}, {2, -1});
  const auto with = [&](const Shape& shape) {
    return map_blocks(block_sum, {x}, {.outputs = {{.chunk_shape = shape}}});
  };
  CHECK(with({-1, 1}).chunks() == std::vector<Shape>{{2, 1}, {1}});
  CHECK(test.ints(with({-1, 1})) == Ints{6, 6, 9});
  CHECK(with({2, 1, 1}).shape() == Shape{2, 2, 1});
  CHECK(test.ints(with({2, 1, 1})) == Ints{6, 9, 6, 9});
  CHECK(with({1}).shape() == Shape{2});
  CHECK(test.ints(with({1})) == Ints{6, 9});
  CHECK_FAILS(invalid_argument, "drops an axis that has several chunks", with({}));
  CHECK_FAILS(invalid_argument, "a length is negative", with({-2, 1}));
  CHECK_FAILS(invalid_argument, "a length is negative", with({-1, 1, 1}));
  CHECK_FAILS(invalid_argument, "too large", with({INT64_MAX, 1}));
}

TEST_ON_BOTH_DEVICES("a block knows its place, and empty ones are skipped") {
  const TestCluster test(device, 2);
  const auto x = counting({5, 7}, std::vector<Shape>{{2, 0, 3}, {3, 4}});
  CHECK(test.ints(map_blocks(write_positions, {x * 0}, {.depth = {2, 0}})) == test.ints(x));
  // On a GPU, a call of this would throw.
  CHECK(test.client.compute(map_blocks(copy_on_host, {counting({0, 3}, 2)}, {.depth = 1})).shape() == Shape{0, 3});
  CHECK(test.ints(map_blocks(block_sum, {x.sum()}, {.depth = 1})) == Ints{595});
}

TEST_ON_BOTH_DEVICES("each piece of scratch is apart from the others, and is freed") {
  const TestCluster test(device, 1);
  const auto x = counting({9}, std::vector<Shape>{{2, 4, 3}});
  CHECK(test.ints(map_blocks(add_reverse, {x}, {}, 0)) == Ints{1, 1, 7, 7, 7, 7, 14, 14, 14});
  CHECK_FAILS(out_of_memory, "add_reverse needs 1.1 PB", test.ints(map_blocks(add_reverse, {x}, {}, 1ULL << 50)));
  CHECK(test.ints(map_blocks(add_reverse, {x}, {}, 1 << 20)) == Ints{1, 1, 7, 7, 7, 7, 14, 14, 14});
  CHECK(eventually([&] { return test.used_bytes() == 0; }));
}

TEST_CASE("a block function's exception names its message, function and worker") {
  const TestCluster test(DeviceKind::cpu, 1);
  const auto worker = test.client.info().workers[0];
  const auto x = counting({6}, 2);
  const auto failing = map_blocks(throw_at, {x}, {}, 4, "no {} here");
  CHECK_FAILS(task_failed, "throw_at failed on " + worker.name + ": no {} here", test.ints(failing.sum()));
  CHECK_FAILS(task_failed, "holds float32, not int64", test.ints(map_blocks(copy_on_host, {x.astype(DType::float32)})));
  CHECK_FAILS(task_failed, "there is no input 1", test.ints(map_blocks(read_second_input, {x})));
  CHECK(test.ints(map_blocks(write_worker_pid, {x})) == Ints(6, worker.pid));
}

TEST_CASE("map_blocks refuses what it cannot call") {
  const auto x = counting({6}, 2);
  CHECK_FAILS(invalid_argument, "is not registered", map_blocks(not_registered, {x}));
  CHECK_FAILS(invalid_argument, "needs an input", map_blocks(copy_on_host, {}));
  CHECK_FAILS(invalid_argument, "empty handle", map_blocks(copy_on_host, {x, Array()}));
  CHECK_FAILS(invalid_argument, "use map_blocks_n", map_blocks(copy_on_host, {x}, {.outputs = {{}, {}}}));
}

TEST_CASE("a launch that fails in a library's own CUDA runtime fails its task, and no other", "[gpu]") {
  require_gpus(1);
  const TestCluster test(DeviceKind::cuda, 1);
  const auto x = test.client.persist(counting({10'000}, 2500));
  const auto expected = test.ints(x);
  for (const auto copy : {copy_in_blocks_of, copy_from_host_code}) {
    // The first leaves the right answer in the memory that the second's output gets.
    CHECK(test.ints(map_blocks(copy, {x}, {}, 1024)) == expected);
    CHECK_FAILS(task_failed, "a CUDA launch or call failed", test.ints(map_blocks(copy, {x}, {}, 2048)));
    CHECK(test.ints(map_blocks(copy, {x}, {}, 256)) == expected);
  }
  CHECK_FAILS(task_failed, "the block is on a GPU", test.ints(map_blocks(copy_on_host, {x})));
}

// Without a GPU every launch fails, in the library's runtime alone.
TEST_CASE("a launch without a GPU is seen through either kind of registration") {
  if (this_machine(DeviceKind::automatic).gpu_count > 0) SKIP("a GPU is visible");
  for (const auto copy : {copy_in_blocks_of, copy_from_host_code}) {
    std::int64_t value = 0;
    detail::BlockFrame frame{.device = DeviceKind::cuda};
    frame.inputs.push_back(frame.block({{0}, {1}}, DType::int64, &value));
    frame.outputs.push_back(frame.block({{0}, {1}}, DType::int64, &value));
    const auto threads = detail::encode_value(256);
    const detail::ValueReader arguments(threads);
    CHECK_FAILS(task_failed, "a CUDA launch or call failed",
                Plugins(false).call(describe_function(detail::address_of(copy)), arguments, frame));
  }
}

}  // namespace shoal::test
