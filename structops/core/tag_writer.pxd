cimport cython

from structops.core.tag cimport Tag

cdef int _STRUCT, _GUID, _BYTES, _NUMBER, _TEXT, _RECORD, _BOOL, _ENDLESS
cdef Py_ssize_t _LARGEST
cdef object _pack_size_into

@cython.locals(loop=_Loop)
cpdef write_tagged(ar, shape, list values)

@cython.locals(loop=_Loop, position=Py_ssize_t)
cpdef write_elements(ar, key, value, list keys, list values, locate)

@cython.final
cdef class _Loop:
    cdef object ar, retag
    cdef bytearray buffer
    cdef list borrowed
    cdef bytes end_of_tags
    cdef Py_ssize_t depth
    cdef bint has_plain_text

    @cython.locals(buffer=bytearray, position=Py_ssize_t, tag=Tag, shortcut=int, start=Py_ssize_t)
    cdef members(self, tuple tags, list values, Py_ssize_t depth)

    cdef layout_of(self, kind)
    cdef element(self, kind, layout, value)
    cdef bint _numbers(self, Tag tag, value) except -1

    @cython.locals(start=Py_ssize_t)
    cdef _through_kind(self, Tag tag, value, Py_ssize_t depth)

    @cython.locals(size=Py_ssize_t)
    cdef _put_size(self, Py_ssize_t offset, Py_ssize_t start)
