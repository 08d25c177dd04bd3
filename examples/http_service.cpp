// An HTTP service that answers many requests at once from one shoal client, each within a deadline.
//
//   GET /pi?samples=1000000&deadline_ms=500    estimates pi from random points
//
// `http_service PORT` serves on loopback until it is stopped. Without a port it tries itself out, and exits.
#include <shoal/shoal.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_future.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include <charconv>
#include <cmath>
#include <iostream>
#include <numbers>

namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using Request = http::request<http::string_body>;
using Response = http::response<http::string_body>;
using namespace std::chrono_literals;

// Nothing if it is there, but is no number in the range.
std::optional<std::int64_t> parameter(std::string target, const std::string& name, std::int64_t usual,
                                      std::int64_t most) {
  std::ranges::replace(target, '?', '&');
  const auto at = target.find('&' + name + '=');
  if (at == std::string::npos) return usual;
  const auto* last = target.data() + std::min(target.find('&', at + 1), target.size());
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(target.data() + at + name.size() + 2, last, value);
  return error == std::errc() && end == last && value >= 1 && value <= most ? std::optional(value) : std::nullopt;
}

Response reply(http::status status, const std::string& text) {
  Response response(status, 11, text + '\n');
  response.set(http::field::content_type, "text/plain");
  response.prepare_payload();
  return response;
}

asio::awaitable<Response> answer(shoal::Client client, std::string target) {
  if (target.substr(0, target.find('?')) != "/pi") co_return reply(http::status::not_found, "try /pi");
  const auto samples = parameter(target, "samples", 1'000'000, 100'000'000'000);
  const auto deadline_ms = parameter(target, "deadline_ms", 10'000, 600'000);
  if (!samples || !deadline_ms) co_return reply(http::status::bad_request, "samples or deadline_ms is out of range");

  shoal::RandomState random(7);
  const auto x = random.uniform(0, 1, {*samples});
  const auto y = random.uniform(0, 1, {*samples});
  // At the deadline the workers stop too. Small requests go before large ones.
  const shoal::ComputeOptions options{.timeout = std::chrono::milliseconds(*deadline_ms),
                                      .priority = *samples <= 1'000'000 ? 1 : 0};
  try {
    const auto estimate = co_await client.async_compute(4 * (x * x + y * y < 1).mean(), options);
    co_return reply(http::status::ok, std::to_string(estimate.item<double>()));
  } catch (const shoal::Error& error) {
    const bool is_late = error.code() == shoal::Errc::cancelled;
    co_return reply(is_late ? http::status::gateway_timeout : http::status::service_unavailable, error.what());
  }
}

// Ends with an exception when the other side closes the connection, or stays silent.
asio::awaitable<void> converse(shoal::Client client, boost::beast::tcp_stream stream) {
  boost::beast::flat_buffer buffer;
  for (bool goes_on = true; goes_on;) {
    Request request;
    stream.expires_after(30s);
    co_await http::async_read(stream, buffer, request);
    auto response = co_await answer(client, request.target());
    response.keep_alive(goes_on = request.keep_alive());
    stream.expires_after(30s);
    co_await http::async_write(stream, response);
  }
}

asio::awaitable<void> serve(shoal::Client client, tcp::acceptor acceptor) {
  while (true) {
    boost::beast::tcp_stream stream(co_await acceptor.async_accept());
    asio::co_spawn(acceptor.get_executor(), converse(client, std::move(stream)), asio::detached);
  }
}

asio::awaitable<Response> get(tcp::endpoint server, std::string target) {
  boost::beast::tcp_stream stream(co_await asio::this_coro::executor);
  co_await stream.async_connect(server);
  const Request request(http::verb::get, target, 11);
  co_await http::async_write(stream, request);
  boost::beast::flat_buffer buffer;
  Response response;
  co_await http::async_read(stream, buffer, response);
  co_return response;
}

void try_out(asio::io_context& io, const tcp::endpoint& server) {
  const auto ask = [&](const char* target) { return asio::co_spawn(io, get(server, target), asio::use_future); };
  const auto require = [](bool holds, const Response& response) {
    if (!holds) throw std::runtime_error("an unexpected answer: " + response.body());
  };
  auto hopeless = ask("/pi?samples=100000000000&deadline_ms=20");
  auto mistaken = ask("/pi?samples=many");
  std::vector<std::future<Response>> small(32);
  for (auto& each : small) each = ask("/pi?samples=200000&deadline_ms=120000");

  for (auto& each : small) {
    const auto response = each.get();
    require(response.result() == http::status::ok && std::abs(std::stod(response.body()) - std::numbers::pi) < 0.02,
            response);
  }
  const auto late = hopeless.get();
  require(late.result() == http::status::gateway_timeout, late);
  const auto refused = mistaken.get();
  require(refused.result() == http::status::bad_request, refused);
  std::cout << small.size() << " requests were answered beside one that " << late.body();
}

}  // namespace

int main(int argc, char** argv) try {
  const auto cluster = shoal::LocalCluster::start();
  asio::io_context io;
  const auto port = static_cast<std::uint16_t>(argc > 1 ? std::stoi(argv[1]) : 0);
  tcp::acceptor acceptor(io, {asio::ip::address_v4::loopback(), port});
  const auto server = acceptor.local_endpoint();
  const auto client = shoal::Client::connect(cluster);
  auto served = asio::co_spawn(io, serve(client, std::move(acceptor)), asio::use_future);
  std::cout << "Serving http://" << server << "/pi\n" << std::flush;

  const std::jthread thread([&](const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [&] { io.stop(); });
    io.run();
  });
  argc > 1 ? served.get() : try_out(io, server);
  client.close();  // so that no call outlives `io`
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
