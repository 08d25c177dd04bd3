#include "storage/objects/aws_settings.hpp"

#include "core/base/fail.hpp"
#include "core/os/system.hpp"
#include "storage/objects/aws_file.hpp"
#include "storage/objects/names.hpp"

#include <algorithm>

namespace shoal {
namespace {

constexpr std::int64_t max_attempts = 100;

std::string first_of(std::initializer_list<std::string> choices) {
  const auto* found = std::ranges::find_if_not(choices, &std::string::empty);
  return found == choices.end() ? "" : *found;
}

std::string value_in(const AwsSection& section, const std::string& name) {
  const auto found = section.find(name);
  return found == section.end() ? "" : found->second;
}

std::string with_home(const std::string& path) {
  return path.starts_with("~/") ? first_variable({"HOME"}) + path.substr(1) : path;
}

struct Profile {
  std::string name{};
  std::string files{};  // for messages
  AwsSection in_credentials{};
  AwsSection in_config{};
  AwsSection services{};

  std::string operator[](const std::string& setting) const {
    return first_of({value_in(in_credentials, setting), value_in(in_config, setting)});
  }
};

Profile find_profile(const StoreOptions& options) {
  const auto name = first_of({options.profile, first_variable({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}), "default"});
  const auto config_path = with_home(first_of({first_variable({"AWS_CONFIG_FILE"}), "~/.aws/config"}));
  const auto credentials_path =
      with_home(first_of({first_variable({"AWS_SHARED_CREDENTIALS_FILE"}), "~/.aws/credentials"}));
  auto config = read_aws_file(config_path);
  auto credentials = read_aws_file(credentials_path);
  const auto section = name == "default" && !config.contains("profile default") ? name : "profile " + name;
  const auto files = fmt::format("{:?} or {:?}", credentials_path, config_path);
  if (name != "default" && !config.contains(section) && !credentials.contains(name)) {
    fail(Errc::invalid_argument, "there is no AWS profile {:?} in {}", name, files);
  }
  Profile profile{name, files, credentials[name], config[section]};
  profile.services = config["services " + profile["services"]];
  return profile;
}

// False if there is neither key. `source` completes "the credentials in".
bool take_keys(Site& site, std::string_view access, std::string_view secret, std::string_view token,
               std::string_view source) {
  site.user = trimmed(access);
  site.password = trimmed(secret);
  site.session_token = trimmed(token);
  if (site.user.empty() != site.password.empty()) {
    fail(Errc::invalid_argument, "the credentials in {} have no {} key", source,
         site.user.empty() ? "access" : "secret");
  }
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
  if (std::ranges::any_of(site.user + site.password + site.session_token, is_control)) {
    fail(Errc::invalid_argument, "the credentials in {} hold a line break or another control character", source);
  }
  return !site.user.empty();
}

void refuse_any(const Profile& profile, std::initializer_list<const char*> settings) {
  for (const auto* setting : settings) {
    if (profile[setting].empty()) continue;
    fail(Errc::permission_denied,
         "the AWS profile {:?} gets its credentials through {}, which shoal does not do; set AWS_ACCESS_KEY_ID, "
         "AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN as `aws configure export-credentials --format env` prints them",
         profile.name, setting);
  }
}

void add_credentials(Site& site, const StoreOptions& options, const Profile& profile) {
  if (take_keys(site, options.access_key, options.secret_key, options.session_token, "the options")) return;
  // A profile that the call names comes before the variables. One that AWS_PROFILE names comes after them.
  if (options.profile.empty() &&
      take_keys(site, first_variable({"AWS_ACCESS_KEY_ID"}), first_variable({"AWS_SECRET_ACCESS_KEY"}),
                first_variable({"AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN"}),
                "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")) {
    return;
  }
  const auto take_from = [&](const AwsSection& section) {
    return take_keys(site, value_in(section, "aws_access_key_id"), value_in(section, "aws_secret_access_key"),
                     first_of({value_in(section, "aws_session_token"), value_in(section, "aws_security_token")}),
                     fmt::format("the AWS profile {:?}", profile.name));
  };
  // The order is that of AWS's own tools, so that a profile never stands for another identity here.
  refuse_any(profile, {"role_arn", "sso_account_id", "sso_role_name"});
  if (take_from(profile.in_credentials)) return;
  refuse_any(profile, {"sso_session", "sso_start_url", "login_session", "credential_process"});
  if (take_from(profile.in_config)) return;
  fail(Errc::permission_denied,
       "there are no credentials for s3://{}: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or put keys in the "
       "profile {:?} of {}; for a public bucket, ask for anonymous access (anon in Python's storage_options). The role "
       "of an instance or a container is not used",
       site.bucket, profile.name, profile.files);
}

}  // namespace

void add_aws_settings(Site& site, const StoreOptions& options) {
  const auto profile = find_profile(options);
  if (!options.anonymous) add_credentials(site, options, profile);
  site.region =
      first_of({options.region, first_variable({"AWS_REGION", "AWS_DEFAULT_REGION"}), profile["region"], "us-east-1"});
  site.endpoint =
      first_of({options.endpoint_url, first_variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}),
                value_in(profile.services, "s3.endpoint_url"), profile["endpoint_url"], profile["s3.endpoint_url"]});
  const auto style = profile["s3.addressing_style"];
  site.has_bucket_in_host = style == "virtual" || (style != "path" && site.endpoint.empty());
  site.certificates = with_home(first_of({first_variable({"AWS_CA_BUNDLE"}), profile["ca_bundle"]}));
  std::error_code error;
  if (!site.certificates.empty() && scheme_of(site.endpoint) != "http" &&
      !std::filesystem::exists(site.certificates, error)) {
    fail(Errc::invalid_argument, "AWS_CA_BUNDLE or ca_bundle names {:?}, which is not there", site.certificates);
  }
  site.attempts = attempts_in(first_of({first_variable({"AWS_MAX_ATTEMPTS"}), profile["max_attempts"]}), site.attempts);
}

std::string first_variable(std::initializer_list<const char*> names) {
  for (const auto* name : names) {
    const auto value = environment_variable(name).value_or("");
    if (!trimmed(value).empty()) return std::string(trimmed(value));
  }
  return {};
}

std::int64_t attempts_in(const std::string& text, std::int64_t otherwise) {
  const auto attempts = text.empty() ? otherwise : count_in(text).value_or(0);
  if (attempts < 1) {
    fail(Errc::invalid_argument, "AWS_MAX_ATTEMPTS or max_attempts is {:?}, but must be a whole number above 0", text);
  }
  return std::min(attempts, max_attempts);
}

}  // namespace shoal
