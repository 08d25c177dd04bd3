#include "functions/plugins.hpp"

#include "core/ir/kernel.hpp"
#include "tests/functions/library/functions.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/shell.hpp"

#include <set>

namespace shoal::test {
namespace {

namespace fs = std::filesystem;
using detail::address_of;
using detail::decode_value;
using detail::encode_value;

const detail::ValueReader none("");

int in_the_program() { return 1; }
SHOAL_FUNCTION(in_the_program);

std::string edition_file(int edition) {
  const auto programs = fs::read_symlink("/proc/self/exe").parent_path();
  return read_file(programs / ".." / "lib" / ("libshoal_edition_" + std::to_string(edition) + ".so"));
}

}  // namespace

TEST_CASE("a function is described by its name, signature, library and build") {
  const auto function = describe_function(address_of(library::repeat));
  CHECK(function.name == "repeat");
  CHECK(function.signature == "std::string(std::string const&, int)");
  CHECK(fs::path(function.library).is_absolute());
  CHECK(fs::path(function.library).filename() == "libshoal_block_functions.so");
  // The note holds the id as bytes.
  std::string id;
  for (std::size_t i = 0; i < function.build.size(); i += 2) {
    id += static_cast<char>(std::stoi(function.build.substr(i, 2), nullptr, 16));
  }
  CHECK(contains(read_file(function.library), std::string("GNU\0", 4) + id));
  CHECK(id.size() >= 8);

  CHECK_FAILS(invalid_argument, "is not registered", describe_function(address_of(library::not_registered)));
  CHECK_FAILS(invalid_argument, "in_the_program is in the program itself",
              describe_function(address_of(in_the_program)));
  CHECK_FAILS(invalid_argument, "functions that a worker is running", this_worker());
}

TEST_CASE("a call returns the result, or says why it cannot") {
  Plugins plugins(false);
  const auto repeat = describe_function(address_of(library::repeat));
  const auto bytes = encode_value(std::pair(std::string("ab"), 3));
  const detail::ValueReader arguments(bytes);
  CHECK(decode_value<std::string>(std::get<std::string>(plugins.call(repeat, arguments, false))) == "ababab");
  CHECK_FAILS(task_failed, "repeat failed on this process: malformed value", plugins.call(repeat, none, false));
  CHECK_FAILS(invalid_argument, "do not suit copy_on_host",
              plugins.call(describe_function(address_of(library::copy_on_host)), none, false));
  CHECK_FAILS(task_failed, "throw_a_number failed on this process: it threw something",
              plugins.call(describe_function(address_of(library::throw_a_number)), none, false));

  const auto call_with = [&](std::string FunctionRef::* field, const char* value) {
    auto changed = repeat;
    changed.*field = value;
    return plugins.call(changed, arguments, false);
  };
  CHECK_FAILS(unavailable, "other is missing on", call_with(&FunctionRef::name, "other"));
  CHECK_FAILS(version_mismatch, "another signature", call_with(&FunctionRef::signature, "int(int)"));
  CHECK_FAILS(version_mismatch, "another build", call_with(&FunctionRef::build, "0123"));
}

TEST_CASE("a library that cannot be loaded is reported with the cause") {
  const TempFolder folder;
  const auto broken = folder.write("broken.so", std::string(1000, 'x'));
  Plugins plugins(false);
  CHECK_FAILS(unavailable, "No such file", plugins.load(folder.path() / "absent.so"));
  CHECK_FAILS(unavailable, "invalid ELF header", plugins.load(broken));
  plugins.add(broken);
  CHECK_FAILS(unavailable, "invalid ELF header", plugins.call({.name = "anything"}, none, false));
}

TEST_CASE("a rebuilt library is loaded beside its earlier build, and only when it may be") {
  const TempFolder folder;
  const auto path = folder.write("library.so", edition_file(1));
  const FunctionRef unknown{.name = "edition", .signature = "int()", .library = path, .build = "0123"};
  Plugins plugins(false);
  CHECK_FAILS(unavailable, "edition is missing", plugins.call(unknown, none, false));
  CHECK_FAILS(version_mismatch, "another build", Plugins(true).call(unknown, none, false));
  REQUIRE(functions_named("edition").size() == 1);

  fs::remove(path);
  folder.write("library.so", edition_file(2));
  plugins.load(path);
  plugins.load(path);
  std::multiset<int> editions;
  for (const auto& function : functions_named("edition")) {
    editions.insert(decode_value<int>(std::get<std::string>(plugins.call(function, none, false))));
  }
  CHECK(editions == std::multiset{1, 2});
}

TEST_CASE("a block call survives its encoding, and is known as the user's code") {
  const Kernel call =
      BlockCall{{"f", "void()", "/lib.so", "ab", 16}, {"", "nine byte"}, {DType::int8}, {DType::float32}, {2, 3}};
  const auto words = encode(call);
  CHECK((decode_kernel(words) == call));
  CHECK(is_user_code(words));
  CHECK(function_name(words) == "f");
  CHECK_FAILS(invalid_argument, "cut short", decode_kernel(std::span(words).first(words.size() - 1)));
  CHECK_FALSE(is_user_code(encode(Kernel(Routine()))));
  CHECK(function_name(encode(Kernel(Routine()))).empty());
}

}  // namespace shoal::test
