"""Random uses of the numerical library: sorting, selection, transforms, linear algebra and so on.

A program is a function of a Samples, which makes its inputs. Every array that it leaves unread is a result.
"""
