// The syntax of AWS's files `config` and `credentials`.
#pragma once

#include <map>
#include <string>

namespace shoal {

// Names are in lower case. A setting that is indented under "s3 =" is "s3.name".
using AwsSection = std::map<std::string, std::string>;
// By the text in the brackets, such as "default" or "profile work".
using AwsFile = std::map<std::string, AwsSection>;

// An error gives the path and the number of a line, but never its text.
AwsFile parse_aws_file(std::string_view text, std::string_view path);
// A file that cannot be opened is empty, as it is for AWS's own tools.
AwsFile read_aws_file(const std::string& path);

}  // namespace shoal
