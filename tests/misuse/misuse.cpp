// Misuses that must not compile. Each concept is also asserted for its well-formed twin, so that a misspelling in it
// cannot pass for a rejection.
#include <shoal/shoal.hpp>

#include <utility>

namespace shoal {
namespace {

// a[0] = b would change only a temporary handle. The twin names the handle first.
using SliceOfArray = decltype(std::declval<Array&>()[0]);
using ColumnOfFrame = decltype(std::declval<DataFrame&>()["x"]);

template <class Target>
concept Assignable = requires(Array b) { std::declval<Target>() = b; };
static_assert(Assignable<SliceOfArray&> && !Assignable<SliceOfArray>);
static_assert(Assignable<ColumnOfFrame&> && !Assignable<ColumnOfFrame>);

template <class Target>
concept Incrementable = requires { std::declval<Target>() += 1; };
static_assert(Incrementable<SliceOfArray&> && !Incrementable<SliceOfArray>);

// client.compute(a).values<double>() would dangle.
using Computed = decltype(std::declval<Client>().compute(Array()));

template <class Host>
concept LendsSpan = requires { std::declval<Host>().template values<double>(); };
static_assert(LendsSpan<Computed&> && !LendsSpan<Computed> && !LendsSpan<const Computed>);

// Options are set by name, as in {.chunks = 10}, and never by position, as in {10}.
template <class Options, class First>
concept Positional = requires(First first) { Options{first}; };
template <class Options, class First>
concept NamedOnly = !Positional<Options, First> && Positional<Options, detail::NamedOnly>;
static_assert(NamedOnly<ArrayOptions, Chunks>);
static_assert(NamedOnly<BlockOptions, std::int64_t>);
static_assert(NamedOnly<BlockOutput, DType>);
static_assert(NamedOnly<ClientOptions, std::filesystem::path>);
static_assert(NamedOnly<ClusterOptions, DeviceKind>);
static_assert(NamedOnly<ComputeOptions, Placement>);
static_assert(NamedOnly<CumulativeOptions, int>);
static_assert(NamedOnly<EyeOptions, std::int64_t>);
static_assert(NamedOnly<FrameOptions, std::int64_t>);
static_assert(NamedOnly<LikeOptions, DType>);
static_assert(NamedOnly<LinspaceOptions, bool>);
static_assert(NamedOnly<NormOptions, Axes>);
static_assert(NamedOnly<ReduceOptions, Axes>);
static_assert(NamedOnly<VarianceOptions, Axes>);
static_assert(NamedOnly<WaitOptions, std::chrono::milliseconds>);

// A length such as 1e3 or n / 2.0 would be cut short in silence.
template <class Number>
concept ChunkLength = requires(Number n) { zeros({8}, {.chunks = n}); };
static_assert(ChunkLength<int> && ChunkLength<std::size_t> && !ChunkLength<double>);

template <class Number>
concept ChunkLengthOfAxis = requires(Number n) { zeros({8, 8}, {.chunks = {4, n}}); };
static_assert(ChunkLengthOfAxis<int> && !ChunkLengthOfAxis<double>);

template <class Number>
concept AxisLength = requires(Number n) { zeros({8, n}); };
static_assert(AxisLength<int> && AxisLength<std::size_t> && !AxisLength<double>);

template <class Number>
concept OnlyLength = requires(Number n) { zeros({n}); };
static_assert(OnlyLength<int> && !OnlyLength<double>);

// Meant as an axis and keepdims, {0, true} would sum over axes 0 and 1.
template <class Second>
concept SecondAxis = requires(Array a, Second second) { a.sum({0, second}); };
static_assert(SecondAxis<int> && !SecondAxis<bool> && !SecondAxis<double>);

template <class Number>
concept Position = requires(Array a, Number n) { a[n]; };
static_assert(Position<int> && !Position<double>);

// Client::connect(LocalCluster::start()) would stop the cluster at the end of the statement.
using Started = decltype(LocalCluster::start());

template <class Cluster>
concept Connectable = requires { Client::connect(std::declval<Cluster>()); };
static_assert(Connectable<Started&> && !Connectable<Started>);

template <class Cluster, class... Token>
concept AsyncConnectable = requires(Token... token) { Client::async_connect(std::declval<Cluster>(), token...); };
static_assert(AsyncConnectable<Started&> && !AsyncConnectable<Started>);
static_assert(AsyncConnectable<Started&, boost::asio::deferred_t> &&
              !AsyncConnectable<Started, boost::asio::deferred_t>);

}  // namespace
}  // namespace shoal

int main() {}
