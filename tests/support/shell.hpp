#pragma once

#include <filesystem>
#include <string>

namespace shoal::test {

// Removed, with all that it holds, when it goes.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }
  // Makes the folders on the way too.
  std::filesystem::path write(const std::filesystem::path& name, const std::string& content) const;

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& file);

struct Ran {
  int status;
  std::string out;
  std::string err;
};

// Runs a bash script with the built shoal program on its PATH.
Ran run_shell(const std::string& script);

// False for one that has ended, collected or not.
bool is_running(int pid);

inline bool contains(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

}  // namespace shoal::test
