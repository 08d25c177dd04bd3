#pragma once

#include <shoal/column.hpp>

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace shoal {

// Columns by name, in an immutable AVL tree. A changed tree shares all but one path with the old one, so a change takes
// logarithmic time and memory, and neither tree keeps the other's columns alive.
class ColumnTree {
 public:
  // Null if there is no such column.
  const Column* find(const std::string& name) const;
  // A new column goes last, and a replaced one keeps its position.
  ColumnTree with(const std::string& name, Column values) const;
  std::vector<std::pair<std::string, Column>> in_order() const;

 private:
  struct Named;
  struct Node;

  const Named* find_column(const std::string& name) const;

  std::shared_ptr<const Node> root_;
  std::size_t size_ = 0;
};

}  // namespace shoal
