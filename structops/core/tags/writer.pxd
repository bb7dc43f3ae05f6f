cimport cython

from archives.guid cimport Guid
from structops.core.bag_base cimport BagBase
from structops.core.tags.tag cimport Tag

cdef int _STRUCT, _GUID, _BYTES, _NUMBER, _TEXT, _RECORD, _MAP, _STRUCTS, _BOOL, _ENDLESS
cdef Py_ssize_t _LARGEST
cdef bytes _EMPTY_MAP, _EMPTY_MAP_SIZE
cdef object _pack_size, _pack_counts, _pack_size_into

@cython.locals(loop=_Loop)
cpdef write_tagged(ar, shape, list values)

@cython.locals(loop=_Loop)
cpdef write_elements(ar, key, value, list keys, list values)

@cython.final
cdef class _Loop:
    cdef object ar, retag
    cdef bytearray buffer
    cdef list borrowed
    cdef bytes end_of_tags
    cdef Py_ssize_t depth
    cdef bint has_plain_text

    @cython.locals(buffer=bytearray, position=Py_ssize_t, tag=Tag, fast_path=int, start=Py_ssize_t, size=Py_ssize_t, bag=BagBase, guid=Guid)
    cdef members(self, tuple tags, list values, Py_ssize_t depth)

    @cython.locals(position=Py_ssize_t, bag=BagBase)
    cdef elements(self, key, kind, list keys, list values, Py_ssize_t depth)

    @cython.locals(keys=list, values=list, buffer=bytearray, start=Py_ssize_t, first=Py_ssize_t)
    cdef bint _container(self, Tag tag, value, Py_ssize_t depth) except -1

    @cython.locals(bag=BagBase)
    cdef _element(self, kind, layout, value, Py_ssize_t depth)

    cdef bint _numbers(self, Tag tag, value) except -1

    @cython.locals(start=Py_ssize_t)
    cdef _through_kind(self, Tag tag, value, Py_ssize_t depth)

    @cython.locals(size=Py_ssize_t)
    cdef _put_size(self, Py_ssize_t offset, Py_ssize_t start)
