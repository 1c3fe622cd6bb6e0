"""The workshop: the book's own code, with the bodies that matter left for a learner.

The core is `course`, `editing`, `importer`, `judging` and `report`. It needs only the
standard library and does no input or output, so the site runs it in the browser. A
learner's folder gets a copy of it, with `command` and `plugin` on top.
"""
