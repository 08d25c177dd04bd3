"""Views of overlapping windows. There is no `as_strided`, since a chunked array has no strides."""

from shoal.array._views import sliding_window_view

__all__ = ["sliding_window_view"]
