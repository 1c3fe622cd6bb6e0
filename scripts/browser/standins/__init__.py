"""The little that the package needs of two libraries which have no wheel for a browser.

Each module here is served under the library's own name, so the package runs unchanged.
tests/web/test_standins.py holds each to the real library.
"""
