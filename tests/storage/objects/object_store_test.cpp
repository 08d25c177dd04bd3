// What needs no server. tests/python/object_store*_test.py have the rest.
#include "core/os/system.hpp"
#include "storage/objects/aws_file.hpp"
#include "storage/objects/http_dates.hpp"
#include "storage/objects/http_response.hpp"
#include "storage/objects/s3_xml.hpp"
#include "storage/objects/site.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/shell.hpp"

#include <catch2/generators/catch_generators.hpp>

#include <sys/stat.h>

#include <fstream>
#include <set>

namespace shoal {
namespace {

namespace fs = std::filesystem;
using test::TempFolder;

void put(const ObjectStore& store, std::string_view key, std::string_view text) {
  store.put(key, std::as_bytes(std::span(text)));
}

std::string text_of(const Object* object) {
  return object == nullptr ? "absent"
                           : std::string(reinterpret_cast<const char*>(object->bytes.data()), object->bytes.size());
}

std::string get(const ObjectStore& store, const std::string& key, std::int64_t offset = 0,
                std::optional<std::int64_t> length = {}) {
  const ObjectRequest request{key, offset, length, 10};
  std::string text;
  store.get({&request, 1}, [&](std::size_t, const Object* object) { text = text_of(object); });
  return text;
}

ObjectStamp stamp_of(const ObjectStore& store, const std::string& key) {
  const ObjectRequest request{.key = key, .length = 0};
  ObjectStamp stamp;
  store.get({&request, 1}, [&](std::size_t, const Object* object) { stamp = object->stamp; });
  return stamp;
}

// Hides the machine's own AWS settings, and puts them back.
class AwsHome {
 public:
  AwsHome() {
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      if (text.starts_with("AWS_")) old_.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
    }
    for (const auto& [name, value] : old_) unsetenv(name.c_str());
    set("HOME", folder_.path());
  }
  AwsHome(const AwsHome&) = delete;
  AwsHome& operator=(const AwsHome&) = delete;
  ~AwsHome() {
    for (const auto& [name, value] : old_) value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }

  void set(const std::string& name, const std::string& value) {
    old_.try_emplace(name, environment_variable(name));
    setenv(name.c_str(), value.c_str(), 1);
  }
  void write(const std::string& name, const std::string& text) const { folder_.write(".aws/" + name, text); }

 private:
  TempFolder folder_;
  std::map<std::string, std::optional<std::string>> old_;
};

Site site_of(const StoreOptions& options = {}, const std::string& url = "s3://bucket/a") {
  return described_location(ObjectStore::open(url, options)->description()).site;
}

TEST_CASE("a folder gives whole objects and ranges, and tells which are absent") {
  const TempFolder folder;
  const auto store = ObjectStore::described(ObjectStore::open(folder.path() / "new", {})->description());
  put(*store, "c/0/1", "0123456789");
  put(*store, "empty", "");
  CHECK(get(*store, "c/0/1") == "0123456789");
  CHECK(get(*store, "c/0/1", 2, 3) == "234");
  CHECK(get(*store, "c/0/1", 8, 5) == "89");
  CHECK(get(*store, "c/0/1", 20, 5).empty());
  CHECK(get(*store, "c/0/1", -3) == "789");
  CHECK(get(*store, "c/0/1", -30) == "0123456789");
  CHECK(get(*store, "empty", -4).empty());
  CHECK(get(*store->below("c/"), "0/1", 9) == "9");
  CHECK(get(*store, "c/1/1") == "absent");
  CHECK(get(*store, "empty/1") == "absent");
  store->erase(std::vector<std::string>{"c/0/1", "c/0/2"});
  CHECK(get(*store, "c/0/1") == "absent");
  put(*store, "long", "0123456789a");
  CHECK_FAILS(invalid_argument, "long\" is too large", get(*store, "long"));
}

TEST_CASE("an object's bytes stay as they are while its taker reads another") {
  const TempFolder folder;
  const auto store = ObjectStore::open(folder.path(), {});
  put(*store, "a", "first");
  put(*store, "b", "second");
  const ObjectRequest request{.key = "a", .limit_bytes = 10};
  store->get({&request, 1}, [&](std::size_t, const Object* object) {
    CHECK(get(*store, "b") == "second");
    CHECK(text_of(object) == "first");
  });
}

TEST_CASE("a FIFO, a folder and a link that leads nowhere are errors, and not absent objects") {
  const TempFolder folder;
  const auto store = ObjectStore::open(folder.path(), {});
  REQUIRE(mkfifo((folder.path() / "fifo").c_str(), 0600) == 0);
  fs::create_directory(folder.path() / "folder");
  fs::create_symlink("nowhere", folder.path() / "link");
  CHECK_FAILS(io, "not a regular file", get(*store, "fifo"));
  CHECK_FAILS(io, "not a regular file", get(*store, "folder"));
  CHECK_FAILS(io, "a link to a file that is not there", get(*store, "link"));
  CHECK_FAILS(io, "cannot write", put(*store, "folder", "text"));
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 3);
}

TEST_CASE("no key leads out of its store") {
  const TempFolder folder;
  const AwsHome home;
  const auto location = GENERATE(true, false) ? folder.path().string() : "s3://bucket/a";
  const auto store = ObjectStore::open(location, {.anonymous = true, .endpoint_url = "http://127.0.0.1:0"});
  for (const std::string& key :
       std::vector<std::string>{"", "../a", "/a", "a/../../b", "a//b", std::string("a\0b", 3)}) {
    CHECK_FAILS(invalid_argument, "is not the name of something inside", get(*store, key));
    CHECK_FAILS(invalid_argument, "is not the name of something inside", put(*store, key, ""));
    CHECK_FAILS(invalid_argument, "is not the name of something inside", store->erase({&key, 1}));
  }
  CHECK_FAILS(invalid_argument, "is not the name of something inside", store->below(".."));
}

TEST_CASE("a folder's listing has the stamps that reads give, and ends at its limit or in a loop of links") {
  const TempFolder folder;
  const auto store = ObjectStore::open(folder.path(), {});
  for (const auto* key : {"zarr.json", "c/0/0", "c/1/0"}) put(*store, key, key);
  folder.write("c/.shoal-0123.tmp", "half");
  std::set<std::string> keys;
  const auto listing = store->list(3);
  for (const auto& [key, stamp] : listing.value()) {
    keys.insert(key);
    CHECK(stamp.version == stamp_of(*store, key).version);
  }
  CHECK(keys == std::set<std::string>{"zarr.json", "c/0/0", "c/1/0"});
  CHECK(store->list_folders() == std::vector<std::string>{"c"});
  CHECK(store->below("absent")->list(0).value().empty());
  CHECK_FALSE(store->list(2));
  for (const auto* name : {"left", "right"}) fs::create_directory_symlink(".", folder.path() / name);
  CHECK_FALSE(store->list(100));
}

TEST_CASE("a marked time lies between the files written before it and those written after") {
  const TempFolder folder;
  const auto store = ObjectStore::open(folder.path(), {});
  for (int round = 0; round < 3; ++round) {
    put(*store, "a", "old");
    const auto old = stamp_of(*store, "a");
    const auto mark = store->mark_time(0);
    std::ofstream(folder.path() / "a") << "new";
    CHECK(old.changed_ns <= mark);
    CHECK(stamp_of(*store, "a").changed_ns > mark);
    CHECK(stamp_of(*store, "a").version != old.version);
  }
}

TEST_CASE("paths and file URLs name the same folders") {
  const auto name = [](const std::string& location) { return ObjectStore::open(location, {})->name_of(""); };
  CHECK(name("/absent//a.zarr/./") == "/absent/a.zarr");
  CHECK(name("/absent/b/../a%20b") == "/absent/a%20b");
  CHECK(name("file:///absent/a%20b/") == "/absent/a b");
  CHECK(name("FILE://localhost/absent/100%") == "/absent/100%");
  CHECK(name("file://a.zarr") == (fs::current_path() / "a.zarr").string());
  CHECK(ObjectStore::open("/absent", {})->parent()->name_of("a") == "/a");
  CHECK(ObjectStore::open("/", {})->parent() == nullptr);
  CHECK_FAILS(invalid_argument, "is not a path", name(""));
  CHECK_FAILS(invalid_argument, "must be a path, or begin with s3://", name("gs://bucket/a"));
}

TEST_CASE("a URL's user, password and query go to its server, and into no name or error") {
  const AwsHome home;
  const auto store = ObjectStore::open("https://me:p%40ss@host:8443/a b/c.zarr/?sig=x%2F#top", {});
  CHECK(store->name_of("c/0") == "https://host:8443/a%20b/c.zarr/c/0");
  CHECK(store->parent()->below("d?")->name_of("") == "https://host:8443/a%20b/d%3F");
  const auto [site, prefix] = described_location(store->description());
  CHECK(site.user + " " + site.password == "me p@ss");
  CHECK(site.url_of(prefix) == "https://host:8443/a%20b/c.zarr?sig=x%2F");
  CHECK_FAILS(invalid_argument, "open \"https://host/a\": its host or port",
              site_of({}, "https://me:pa/ss@host/a?s=1"));
  CHECK_FAILS(invalid_argument, "open \"s3://bucket/a\": an s3:// URL", site_of({}, "s3://key:se/cret@bucket/a"));
  CHECK_FAILS(invalid_argument, "open \"s3://bucket/a\": an s3:// URL", site_of({}, "s3://bucket/a?secret=1"));
  CHECK_FAILS(invalid_argument, "open \"ftp://host/a\"", site_of({}, "ftp://me:pass@host/a?s"));
  CHECK_FAILS(invalid_argument, "must look like", site_of({.anonymous = true, .endpoint_url = "http://me:pass@host"}));
}

TEST_CASE("a bucket's URL depends on its name, its region and its endpoint") {
  AwsHome home;
  const auto url = [](const std::string& bucket, const std::string& region = "") {
    return site_of({.anonymous = true, .region = region}, "s3://" + bucket).url_of("k");
  };
  CHECK(url("data") == "https://data.s3.us-east-1.amazonaws.com/k");
  CHECK(url("my.data", "eu-west-3") == "https://s3.eu-west-3.amazonaws.com/my.data/k");
  CHECK(url("data", "cn-north-1") == "https://data.s3.cn-north-1.amazonaws.com.cn/k");
  CHECK_FAILS(invalid_argument, "not the name of a region", url("data", "example.com/"));
  CHECK_FAILS(invalid_argument, "the name of a bucket", url("/a"));
  CHECK_FAILS(invalid_argument, "a name in its path", url("data/../other"));
  home.write("config",
             "[default]\nservices = own\ns3 =\n  addressing_style = virtual\n[services own]\ns3 =\n"
             "  endpoint_url = https://store.example/\nsts =\n  endpoint_url = https://sts.example\n");
  CHECK(url("data") == "https://data.store.example/k");
  home.write("config", "");
  home.set("AWS_ENDPOINT_URL", "http://[::1]:9000");
  CHECK(url("data") == "http://[::1]:9000/data/k");
  home.set("AWS_ENDPOINT_URL_S3", "https://store.example/s3/");
  CHECK(url("data") == "https://store.example/s3/data/k");
  home.set("AWS_ENDPOINT_URL_S3", "localhost:9000");
  CHECK_FAILS(invalid_argument, "must look like https://host", url("data"));
}

TEST_CASE("credentials come from the options, a named profile, the variables and the default profile, in that order") {
  AwsHome home;
  CHECK_FAILS(permission_denied, "no credentials for s3://bucket: set AWS_ACCESS_KEY_ID", site_of());
  home.write("credentials", "[default]\naws_access_key_id=A\naws_secret_access_key=a\naws_session_token=t\n");
  home.write("config",
             "[profile work]\naws_access_key_id=B\naws_secret_access_key=b\nregion=eu-west-3\nmax_attempts=9");
  CHECK(site_of().user + site_of().password + site_of().session_token == "Aat");
  home.set("AWS_PROFILE", "work");
  CHECK(site_of().user + site_of().session_token + site_of().region == "Beu-west-3");
  CHECK(site_of().attempts == 9);
  home.set("AWS_ACCESS_KEY_ID", "C\r");
  CHECK_FAILS(invalid_argument, "have no secret key", site_of());
  home.set("AWS_SECRET_ACCESS_KEY", "c");
  home.set("AWS_DEFAULT_REGION", "us-west-2");
  CHECK(site_of().user + site_of().region == "Cus-west-2");
  CHECK(site_of({.profile = "default"}).user == "A");
  CHECK(site_of({.profile = "default", .access_key = "D", .secret_key = "d"}).session_token.empty());
  CHECK(site_of({.anonymous = true}).user.empty());
  CHECK_FAILS(invalid_argument, "no AWS profile \"play\"", site_of({.profile = "play"}));
  CHECK_FAILS(invalid_argument, "a line break",
              site_of({.access_key = "D", .secret_key = "d", .session_token = "t\r\nx"}));
  home.set("AWS_MAX_ATTEMPTS", "0");
  CHECK_FAILS(invalid_argument, "AWS_MAX_ATTEMPTS", site_of());
}

TEST_CASE("a profile that needs a role, a sign-on or a program is refused by name") {
  const AwsHome home;
  const std::string setting = GENERATE("role_arn", "sso_session", "sso_start_url", "credential_process");
  home.write("config", fmt::format("[default]\n{} = x\naws_access_key_id = A\naws_secret_access_key = a\n", setting));
  CHECK_FAILS(permission_denied, "through " + setting, site_of());
  CHECK(site_of({.anonymous = true}).user.empty());
}

TEST_CASE("AWS's files are read as editors save them, and an error shows none of their text") {
  const std::string text =
      "; mine\r\n[ profile  \"a b\" ] # work\r\n  AWS_Access_Key_ID : 'A' ; old\r\n\r\n  secret=x/y#z==\t\r\n[b]\r\n";
  const AwsFile expected{{"profile a b", {{"aws_access_key_id", "A"}, {"secret", "x/y#z=="}}}, {"b", {}}};
  std::string wide = "\xFF\xFE";
  for (const char c : text) wide += {c, '\0'};
  for (const auto& saved : {text, "\xEF\xBB\xBF" + text, wide}) CHECK(parse_aws_file(saved, "f") == expected);
  CHECK_FAILS(invalid_argument, "line 2 of \"f\" is neither", parse_aws_file("[a]\r\n[b\r\nkey = A", "f"));
  CHECK_FAILS(invalid_argument, "line 1 of \"f\" is neither", parse_aws_file("key = A", "f"));
  CHECK(read_aws_file("/dev/null").empty());
  CHECK_FAILS(invalid_argument, "too large", read_aws_file("/dev/zero"));
}

TEST_CASE("a listing's keys are unescaped, and no part of a page passes for a page") {
  const auto page_with = [](std::string_view more) {
    return fmt::format(R"(<?xml version="1.0"?><ListBucketResult xmlns="http://s3/"><Prefix/><!-- <Key> --><Contents>)"
                       R"(<Key>a+%2B&amp;&#x20AC;&#233;<![CDATA[<]]></Key><ETag>&quot;e1&quot;</ETag><Size>7</Size>)"
                       R"(<LastModified>1994-11-06T08:49:37.999Z</LastModified></Contents>)"
                       R"(<CommonPrefixes><Prefix>b%2F</Prefix></CommonPrefixes>{}</ListBucketResult>)",
                       more);
  };
  CHECK(parse_listing_page(page_with("")).value().objects.at(0).key == "a+%2B&€é<");
  const auto xml = page_with(
      "<IsTruncated>true</IsTruncated><NextContinuationToken>t+%2F</NextContinuationToken><EncodingType>url</"
      "EncodingType>");
  const auto page = parse_listing_page(xml).value();
  const auto& [key, stamp] = page.objects.at(0);
  CHECK(key == "a +&€é<");
  CHECK(stamp.version == version_of_tag("W/\"e1\""));
  CHECK(stamp.size_bytes == 7);
  CHECK(stamp.changed_ns == 784111777'000'000'000);
  CHECK(stamp.changed_ns == header_time_ns("Sun, 06 Nov 1994 08:49:37 GMT"));
  CHECK(page.folders == std::vector<std::string>{"b/"});
  CHECK(page.next_token == "t+%2F");
  for (std::size_t size = 0; size < xml.size(); ++size) REQUIRE_FALSE(parse_listing_page(xml.substr(0, size)));
  CHECK_FALSE(parse_listing_page(page_with("<IsTruncated>true</IsTruncated>")));
  CHECK_FALSE(parse_listing_page("<html><body/></html>"));
}

TEST_CASE("a response gives the wanted bytes, whether it has that range, the whole object, or no length") {
  const auto answer = [](const ObjectRequest& request, std::initializer_list<const char*> head, std::string_view body) {
    RemoteResponse response(request);
    for (const auto* line : {"HTTP/1.1 302 Found\r\n", "Content-Length: 3\r\n"}) response.add_header(line);
    for (const auto* line : head) response.add_header(line);
    for (std::size_t at = 0; at < body.size() && response.add_body(body.substr(at, 3));) at += 3;
    if (!response.finish()) return std::string(response.is_too_large() ? "too large" : "short");
    return fmt::format("{} of {}", response.body(), response.stamp().size_bytes);
  };
  const ObjectRequest middle{"", 4, 2, 4};
  const ObjectRequest end{"", -2, {}, 4};
  for (const auto* length : {"Content-Length: 10", "Transfer-Encoding: chunked"}) {
    CHECK(answer(middle, {"HTTP/2 200", length}, "0123456789") == "45 of 10");
    CHECK(answer(end, {"HTTP/2 200", length}, "0123456789") == "89 of 10");
    CHECK(answer({"", 12, 2, 4}, {"HTTP/2 200", length}, "0123456789") == " of 10");
    CHECK(answer({"", 0, {}, 4}, {"HTTP/2 200", length}, "0123456789") == "too large");
  }
  CHECK(answer(middle, {"HTTP/2 206", "content-range: bytes 4-5/10"}, "45") == "45 of 10");
  CHECK(answer(middle, {"HTTP/2 206", "content-range: bytes 2-7/10"}, "234567") == "45 of 10");
  CHECK(answer(middle, {"HTTP/2 206", "content-range: bytes 5-6/10"}, "56") == "short");
  CHECK(answer(end, {"HTTP/2 206", "content-range: bytes 0-1/10"}, "01") == "short");
  CHECK(answer(end, {"HTTP/2 206", "content-range: bytes 8-9/*"}, "89") == "short");
}

}  // namespace
}  // namespace shoal
