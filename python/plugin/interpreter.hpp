#pragma once

#include <string>

namespace shoal::python {

// Holds the GIL of the worker's interpreter, which it starts if it is the first.
class InPython {
 public:
  // `installation` describes the client's Python, in fields that each end with a zero byte: its version as "3.12",
  // its libpython, its executable, and the folders of sys.path. Throws if the worker cannot run that version.
  explicit InPython(const std::string& installation);
  InPython(const InPython&) = delete;
  InPython& operator=(const InPython&) = delete;
  ~InPython();

 private:
  int gil_state_;
};

}  // namespace shoal::python
