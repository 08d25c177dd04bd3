// What gives NumPy's mutable arrays and views to immutable expressions. The GIL guards all of it.
#pragma once

#include "array/api/indexing.hpp"
#include "array/lower/expression.hpp"

#include <boost/intrusive/list_hook.hpp>

namespace shoal::python {

class Selection;
class Variable;

// All of a variable, or a part of it. Copies are views of the same elements.
class Handle {
 public:
  // Of a new variable.
  explicit Handle(Expr value);
  explicit Handle(std::shared_ptr<Selection> selection);

  Expr read() const;
  // The values broadcast, and take this array's dtype.
  void write(const Operand& values) const;

  Dims shape() const;
  DType dtype() const;
  Variable& variable() const { return *variable_; }
  // Whether NumPy might lay out the result of an elementwise function of it otherwise than row-major.
  bool is_permuted() const;
  bool is_row_major() const;
  bool is_writable() const;
  bool is_same_view_as(const Handle& other) const;
  void forbid_writes() { is_read_only_ = true; }

  Handle part(const Region& region) const;
  // A view where NumPy would give one, and else nothing.
  std::optional<Handle> reshaped(const Shape& wanted) const;

  using Reader = std::function<Array(const Array& base)>;
  using Writer = std::function<Array(const Array& base, const Array& values)>;
  // A view of any other kind. Without a writer it is read-only.
  Handle derived(Reader reader, Writer writer = {}) const;

 private:
  friend class Variable;

  Dims strides() const;

  std::shared_ptr<Variable> variable_;
  std::optional<Region> region_;
  bool is_read_only_ = false;
};

// The elements that views share. It has an expression, or is derived from the handle of another, or is a selection
// until its shape or its values are needed.
class Variable : public boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
 public:
  explicit Variable(Expr value);
  explicit Variable(std::shared_ptr<Selection> selection);
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable();

  // Null if it is derived, or a selection.
  const Expr& value() const { return value_; }
  const std::shared_ptr<Selection>& selection() const { return selection_; }
  // Changes one that is a selection. The dtype and the mask must stay.
  void write_selection(std::shared_ptr<Selection> selection) { selection_ = std::move(selection); }
  // For an expression with the same values, such as the persisted ones.
  void substitute(Expr same);

  bool is_scalar = false;           // NumPy's scalars never change in place
  bool has_unknown_layout = false;  // NumPy's would follow that of a transposed operand

 private:
  friend class Handle;

  struct Link {
    Handle base;
    Handle::Reader reader;
    Handle::Writer writer;
    bool is_reshape = false;
    // Set if NumPy might have copied: the base's version then, after which neither may change.
    std::optional<std::uint64_t> doubted_at{};
    std::weak_ptr<const Expression> last_read{};
    std::uint64_t last_source = 0;  // the serial of the expression that it came from
  };

  const Variable& root() const { return link_ ? link_->base.variable_->root() : *this; }
  Expr read();
  void write(Expr value);
  void settle_link();
  void settle_selection();

  DType dtype_;
  Dims shape_;
  Dims strides_;  // NumPy's, in elements; empty if they are row-major
  Expr value_;
  std::unique_ptr<Link> link_;
  std::shared_ptr<Selection> selection_;
  std::uint64_t version_ = 0;
};

}  // namespace shoal::python
