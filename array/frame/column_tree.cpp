#include "array/frame/column_tree.hpp"

#include <algorithm>
#include <array>

namespace shoal {

struct ColumnTree::Named {
  std::string name;
  Column values;
  std::size_t position;
};

struct ColumnTree::Node {
  using Tree = std::shared_ptr<const Node>;
  using Entry = std::shared_ptr<const Named>;

  Entry column;
  std::array<Tree, 2> children;  // with the earlier names, and with the later
  int height;

  static int height_of(const Tree& tree) { return tree ? tree->height : 0; }

  // `child` goes on `side`, and `other` opposite it.
  static Tree join(const Entry& column, int side, Tree child, Tree other) {
    const auto height = 1 + std::max(height_of(child), height_of(other));
    if (side == 1) child.swap(other);
    return std::make_shared<const Node>(Node{column, {std::move(child), std::move(other)}, height});
  }

  // As `join`, for a child that may be two levels taller than the other.
  static Tree join_balanced(const Entry& column, int side, const Tree& child, const Tree& other) {
    if (height_of(child) <= height_of(other) + 1) return join(column, side, child, other);
    const auto& outer = child->children[side];
    const auto& inner = child->children[1 - side];
    if (height_of(outer) >= height_of(inner)) return join(child->column, side, outer, join(column, side, inner, other));
    return join(inner->column, side, join(child->column, side, outer, inner->children[side]),
                join(column, side, inner->children[1 - side], other));
  }

  static Tree insert(const Tree& tree, const Entry& column) {
    if (!tree) return join(column, 0, nullptr, nullptr);
    const auto order = column->name.compare(tree->column->name);
    if (order == 0) return join(column, 0, tree->children[0], tree->children[1]);
    const int side = order > 0 ? 1 : 0;
    return join_balanced(tree->column, side, insert(tree->children[side], column), tree->children[1 - side]);
  }

  static void collect(const Tree& tree, std::vector<std::pair<std::string, Column>>& columns) {
    if (!tree) return;
    columns[tree->column->position] = {tree->column->name, tree->column->values};
    for (const auto& child : tree->children) collect(child, columns);
  }
};

const ColumnTree::Named* ColumnTree::find_column(const std::string& name) const {
  for (const auto* node = root_.get(); node != nullptr;) {
    const auto order = name.compare(node->column->name);
    if (order == 0) return node->column.get();
    node = node->children[order > 0 ? 1 : 0].get();
  }
  return nullptr;
}

const Column* ColumnTree::find(const std::string& name) const {
  const auto* column = find_column(name);
  return column != nullptr ? &column->values : nullptr;
}

ColumnTree ColumnTree::with(const std::string& name, Column values) const {
  const auto* replaced = find_column(name);
  auto changed = *this;
  const auto position = replaced != nullptr ? replaced->position : changed.size_++;
  changed.root_ = Node::insert(root_, std::make_shared<const Named>(Named{name, std::move(values), position}));
  return changed;
}

std::vector<std::pair<std::string, Column>> ColumnTree::in_order() const {
  std::vector<std::pair<std::string, Column>> columns(size_);
  Node::collect(root_, columns);
  return columns;
}

}  // namespace shoal
